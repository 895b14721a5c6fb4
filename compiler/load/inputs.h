/* Reading files, and keeping account of which were read. */
#ifndef COMPILER_LOAD_INPUTS_H
#define COMPILER_LOAD_INPUTS_H

#include "base/arena.h"

#include <stdbool.h>

enum { SHA256_DIGITS = 64 };

/* `data` is NULL where there is nothing. */
struct bytes {
    const char *data;
    size_t size;
};

/* Something whose content went into a compilation. */
struct input {
    const char *name;
    const char *path; /* as it was opened, so perhaps relative; NULL for a built-in */
    struct bytes bytes;
};

typedef LIST(struct input) input_list;

/* Refuses all but a regular file, since a pipe that a policy names could keep polc waiting for ever. On failure,
 * errno is set and `problem` has the cause in words. */
struct bytes input_read(struct arena *arena, const char *path, size_t limit, const char **problem);

/* In lower-case hex. */
const char *input_sha256(struct arena *arena, struct bytes bytes);

#endif
