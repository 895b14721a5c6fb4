/* Memory that is released all at once. Running out ends the program, so no caller checks. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

/* Starts zeroed. */
struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left;
};

/* The exit status when memory runs out: 1 unless the program sets its own. */
extern int arena_exit_status;

_Noreturn void arena_out_of_memory(void);

/* Closes a stream of open_memstream, which may be NULL. If it ran out of memory, so does this; fclose would not say. */
void memory_stream_close(FILE *stream, char *const *text);

/* What to undo before that exit. */
extern struct exit_hook {
    void (*run)(void *context);
    void *context;
} arena_exit_hook;

/* Like malloc, but it ends the program too. Each main gives it to Jansson, which may otherwise drop a byte of a string
 * when an allocation fails, and report nothing. */
void *malloc_or_exit(size_t size) __attribute__((returns_nonnull));

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t count, size_t item_size) __attribute__((returns_nonnull));
void arena_free(struct arena *arena);
#define AUTO_ARENA __attribute__((cleanup(arena_free)))
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

/* Copies `length` bytes and adds a NUL. */
char *arena_copy(struct arena *arena, const void *bytes, size_t length);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_lowered(struct arena *arena, const char *text); /* ASCII letters in lower case */
/* A copy with `new` in the place of each `old`, which is not empty. */
char *arena_replace(struct arena *arena, const char *text, const char *old, const char *new);
char *arena_printf(struct arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *arena_vprintf(struct arena *arena, const char *format, va_list args) __attribute__((format(printf, 2, 0)));

/* A growing array in an arena. Starts zeroed; pushing may move the items. */
#define LIST(type)              \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Returns `items`, or a larger copy of them, with room for `extra` more. */
void *arena_reserve(struct arena *arena, void *items, size_t count, size_t *capacity, size_t extra, size_t item_size)
    __attribute__((returns_nonnull));

#define LIST_RESERVE(arena, list, extra)                                                          \
    ((list)->items = arena_reserve(arena, (list)->items, (list)->count, &(list)->capacity, extra, \
                                   sizeof(__typeof__(*(list)->items))))

/* The value must not itself push to the same list. */
#define LIST_PUSH(arena, list, ...) (LIST_RESERVE(arena, list, 1), (list)->items[(list)->count++] = (__VA_ARGS__))

#endif
