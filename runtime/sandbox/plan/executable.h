/* What the kernel needs, beside the file itself, to start a program. */
#ifndef SANDBOX_EXECUTABLE_H
#define SANDBOX_EXECUTABLE_H

#include "base/arena.h"

#include <stdbool.h>

struct executable {
    bool elf;
    const char *loader;      /* an ELF file's PT_INTERP, or NULL */
    const char *interpreter; /* the path after #!, or NULL */
    const char *command;     /* what that is to look up on PATH, if it is env */
};

struct executable executable_read(struct arena *arena, const char *path);

/* A copy of an ELF loader that still loads programs for the kernel, but cannot be run as one itself, which would start
 * any readable file. NULL, with errno, on failure. */
const char *executable_tame_loader(struct arena *arena, const char *path, size_t *size);

#endif
