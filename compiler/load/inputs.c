#include "load/inputs.h"

#include "base/files.h"
#include "parse/source.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>
#include <sys/stat.h>

struct bytes input_read(struct arena *arena, const char *path, size_t limit, const char **problem)
{
    struct bytes bytes = {0};
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        *problem = S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file";
        errno = EINVAL;
        return bytes;
    }
    bytes.data = file_read(arena, path, limit, &bytes.size);
    if (!bytes.data)
        *problem = errno == EFBIG ? arena_printf(arena, "it is larger than the limit of %zu MiB", limit / MIB)
                                  : strerror(errno);
    return bytes;
}

const char *input_sha256(struct arena *arena, struct bytes bytes)
{
    unsigned char hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(hash, (const unsigned char *)bytes.data, bytes.size);
    return sodium_bin2hex(ARENA_NEW(arena, char, SHA256_DIGITS + 1), SHA256_DIGITS + 1, hash, sizeof hash);
}
