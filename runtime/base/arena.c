#include "base/arena.h"

#include "base/text.h"

#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1 // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): gcc's name for it
#endif
#endif

/* Under AddressSanitizer each allocation is a block of its own, so that an overrun is seen. */
#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_SIZE = 0 };
#else
enum { BLOCK_SIZE = 32 * 1024 };
#endif

/* Most arenas are small and brief, such as the one for each exec. */
enum { FIRST_BLOCK_SIZE = 4 * 1024 };

struct arena_block {
    struct arena_block *next;
    max_align_t data[];
};

int arena_exit_status = 1;
struct exit_hook arena_exit_hook;

_Noreturn void arena_out_of_memory(void)
{
    fputs("error: out of memory\n", stderr);
    struct exit_hook hook = arena_exit_hook;
    arena_exit_hook.run = NULL; /* it may run out of memory too */
    if (hook.run)
        hook.run(hook.context);
    exit(arena_exit_status);
}

void *malloc_or_exit(size_t size)
{
    void *memory = malloc(size ? size : 1);
    if (!memory)
        arena_out_of_memory();
    return memory;
}

static char *add_block(struct arena *arena, size_t size, bool zeroed)
{
    struct arena_block *block = zeroed ? calloc(1, sizeof *block + size) : malloc(sizeof *block + size);
    if (!block)
        arena_out_of_memory();
    block->next = arena->blocks;
    arena->blocks = block;
    return (char *)block->data;
}

void *arena_alloc(struct arena *arena, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
        arena_out_of_memory();
    if (size + 1 > BLOCK_SIZE / 4)
        return add_block(arena, size, true);

    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (size >= arena->left) {
        arena->left = !arena->blocks && size < FIRST_BLOCK_SIZE ? FIRST_BLOCK_SIZE : BLOCK_SIZE;
        arena->next = add_block(arena, arena->left, false);
    }
    char *result = arena->next;
    arena->next += size;
    arena->left -= size;
    /* Zeroing a block as a whole would fault in pages that a short run, such as a hook, never uses. */
    return memset(result, 0, size);
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    *arena = (struct arena){0};
}

char *arena_copy(struct arena *arena, const void *bytes, size_t length)
{
    char *copy = arena_alloc(arena, length + 1, 1);
    if (length > 0)
        memcpy(copy, bytes, length);
    return copy;
}

char *arena_lowered(struct arena *arena, const char *text)
{
    char *copy = arena_strdup(arena, text);
    for (char *at = copy; *at; at++)
        *at = to_lower(*at);
    return copy;
}

char *arena_replace(struct arena *arena, const char *text, const char *old, const char *new)
{
    size_t count = 0;
    for (const char *at = text; (at = strstr(at, old)); at += strlen(old))
        count++;
    char *copy = arena_alloc(arena, strlen(text) + count * strlen(new) + 1, 1), *end = copy;
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
        end = stpcpy((char *)memcpy(end, text, (size_t)(found - text)) + (found - text), new);
    stpcpy(end, text);
    return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_vprintf(struct arena *arena, const char *format, va_list args)
{
    char usual[512];
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(usual, sizeof usual, format, args);
    if (length < 0)
        arena_out_of_memory();

    char *text = arena_alloc(arena, (size_t)length + 1, 1);
    if ((size_t)length < sizeof usual)
        memcpy(text, usual, (size_t)length);
    else
        vsnprintf(text, (size_t)length + 1, format, again);
    va_end(again);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}

void *arena_reserve(struct arena *arena, void *items, size_t count, size_t *capacity, size_t extra, size_t item_size)
{
    if (items && extra <= *capacity - count)
        return items;
    *capacity = 2 * count + extra + 3;
    void *larger = arena_alloc(arena, *capacity, item_size);
    if (items)
        memcpy(larger, items, count * item_size);
    return larger;
}

void memory_stream_close(FILE *stream, char *const *text)
{
    if (!stream || ferror(stream) || fclose(stream) != 0 || !*text)
        arena_out_of_memory();
}
