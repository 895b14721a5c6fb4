#include "base/words.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

void words_add(struct arena *arena, struct words *words, ...)
{
    va_list args;
    va_start(args, words);
    for (const char *word; (word = va_arg(args, const char *));)
        LIST_PUSH(arena, words, word);
    va_end(args);
    LIST_RESERVE(arena, words, 1);
    words->items[words->count] = NULL;
}

void words_add_all(struct arena *arena, struct words *words, const char *const *list)
{
    for (; list && *list; list++)
        words_add(arena, words, *list, NULL);
}

const char *words_join(struct arena *arena, const struct words *words, const char *after_each)
{
    size_t size = 1;
    for (size_t i = 0; i < words->count; i++)
        size += strlen(words->items[i]) + strlen(after_each);
    char *text = arena_alloc(arena, size, 1), *next = text;
    for (size_t i = 0; i < words->count; i++)
        next = stpcpy(stpcpy(next, words->items[i]), after_each);
    return text;
}

bool words_have(const struct words *words, const char *word)
{
    for (size_t i = 0; i < words->count; i++)
        if (strcmp(words->items[i], word) == 0)
            return true;
    return false;
}

bool name_fits(const char *name, const char *patterns)
{
    while (*patterns) {
        char pattern[NAME_MAX];
        size_t length = strcspn(patterns, " ");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, patterns);
        if (fnmatch(pattern, name, 0) == 0)
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}
