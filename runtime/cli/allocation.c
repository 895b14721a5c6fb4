/* The linker sends the allocations of polrt, and of the libraries that are linked into it, through here. Libseccomp
 * needs that: when one fails it may crash, or leave a rule out of a filter and report success. */
#include "base/arena.h"

#include <stdbool.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the names that --wrap wants
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size), *__wrap_realloc(void *old, size_t size);

static void *or_exit(void *memory, bool wanted)
{
    if (!memory && wanted)
        arena_out_of_memory();
    return memory;
}

void *__wrap_malloc(size_t size)
{
    return or_exit(__real_malloc(size), size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return or_exit(__real_calloc(count, size), count && size);
}

void *__wrap_realloc(void *old, size_t size)
{
    return or_exit(__real_realloc(old, size), size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
