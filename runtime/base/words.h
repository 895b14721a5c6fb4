/* Lists of strings, such as a program's arguments. A plain list ends in NULL, and a NULL list is an empty one. */
#ifndef BASE_WORDS_H
#define BASE_WORDS_H

#include "base/arena.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline size_t words_count(const char *const *words)
{
    size_t count = 0;
    while (words && words[count])
        count++;
    return count;
}

static inline bool words_contain(const char *const *words, const char *word)
{
    for (; words && *words; words++)
        if (strcmp(*words, word) == 0)
            return true;
    return false;
}

/* One that grows in an arena, and borrows its strings. Starts zeroed. */
struct words {
    const char **items;
    size_t count, capacity;
};

/* Adds each word up to the NULL, and keeps a NULL after the last so that the items can serve as an argv. */
void words_add(struct arena *arena, struct words *words, ...) __attribute__((sentinel));
void words_add_all(struct arena *arena, struct words *words, const char *const *list);
const char *words_join(struct arena *arena, const struct words *words, const char *after_each);
bool words_have(const struct words *words, const char *word);

/* Whether `name` fits one of the space-separated shell patterns. */
bool name_fits(const char *name, const char *patterns);

#endif
