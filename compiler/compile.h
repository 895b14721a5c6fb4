/* The stages in a row: load, merge, emit. */
#ifndef COMPILER_COMPILE_H
#define COMPILER_COMPILE_H

#include "load/load.h"

struct compilation {
    struct loader loader;
    struct document document; /* of a blob: empty, but for the tests of a file that names it */
    polrt_policy *policy;     /* NULL after an error */

    /* Set if the policy belongs to something else, such as an entry of a cache. */
    void (*release)(void *owner);
    void *owner;
};

/* Prepares to compile `policy`: YAML, a blob, builtin:NAME, or NULL for that of the project round the current folder.
 * All that comes of it lives in `arena`. */
struct compilation compilation_new(struct arena *arena, struct diag *diag, const char *policy);

/* Reports every error, and returns whether there was none. */
bool compilation_run(struct compilation *compilation);

void compilation_close(struct compilation *compilation);
#define AUTO_COMPILATION __attribute__((cleanup(compilation_close)))

#endif
