/* Absolute paths without a final slash, and what they lead to on this machine. */
#ifndef BASE_REAL_PATHS_H
#define BASE_REAL_PATHS_H

#include "base/path_map.h"
#include "base/paths.h"

#include <stdbool.h>
#include <sys/stat.h>

bool path_exists(const char *path);

/* Whether names there ignore letter case, as they usually do on macOS. */
bool path_ignores_case(const char *path);

/* Also true of a broken link, and of a path that cannot be looked at. */
bool path_may_exist(const char *path);

struct link {
    const char *path, *target;
};

struct trace {
    const char *real;        /* without symbolic links, as far as it exists */
    const char *reached;     /* as much of `real` as could be looked at */
    int error;               /* 0 if that is all of it */
    struct stat status;      /* of `real`, if there is no error */
    LIST(struct link) links; /* those passed on the way, each at its own real path */
};

struct trace path_trace(struct arena *arena, const char *path);

/* For many traces in a short time, which pass through the same few folders. Its paths live in their arena. */
struct seen_folders {
    struct path_map statuses;
};

struct trace path_trace_among(struct arena *arena, struct seen_folders *seen, const char *path);

/* The file, or the folder on the way to it, by which this user could change what `path` holds; or NULL. For root, one
 * by which some other user could. */
const char *path_open_to_users(struct arena *arena, const char *path);

/* The first line of a small regular file, or NULL. */
const char *path_first_line(struct arena *arena, const char *path);

/* Like chmod, but it does not follow a symbolic link. */
bool path_set_mode(const char *path, mode_t mode);

/* Like open, but a symbolic link anywhere in the path is ELOOP. It cannot create a file. */
int path_open_exactly(const char *path, int flags);
int path_open_exactly_at(int folder, const char *path, int flags);

/* Whether a regular file could be written by way of a descriptor that is open now, or of another name. */
bool path_may_have_writer(const char *path);

#endif
