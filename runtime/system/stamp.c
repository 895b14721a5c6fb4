#include "system/stamp.h"

#include <string.h>
#include <sys/stat.h>

#ifdef __APPLE__
#define st_ctim st_ctimespec
#endif

struct stamp stamp_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (struct stamp){0};

    struct stamp stamp = {.device = (uint64_t)status.st_dev, .inode = status.st_ino};
    if (!S_ISDIR(status.st_mode)) {
        stamp.size = (uint64_t)status.st_size;
        stamp.changed_ns = (int64_t)status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec;
    }
    return stamp;
}

bool stamp_equal(struct stamp a, struct stamp b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}
