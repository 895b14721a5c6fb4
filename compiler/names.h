/* A hash table from names to pointers, in an arena. */
#ifndef COMPILER_NAMES_H
#define COMPILER_NAMES_H

#include "base/arena.h"

/* Starts zeroed. It borrows the names. */
struct names {
    struct name_slot *slots;
    size_t count, capacity;
};

/* NULL if the name is absent. */
const void *names_get(const struct names *names, const char *name);

/* Returns the value that this one replaces, or NULL. */
const void *names_put(struct arena *arena, struct names *names, const char *name, const void *value);

#endif
