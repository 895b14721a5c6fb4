/* One thread's working memory, and the limits on what one call may use.
 *
 * A call takes memory by moving a pointer, and holds nothing else. So one that reaches a limit can simply jump back to
 * where it began, and nothing in between has to check. */
#ifndef ENGINE_SCRATCH_H
#define ENGINE_SCRATCH_H

#include "base/text.h"

#include <polrt.h>
#include <setjmp.h>
#include <stdint.h>

#define LIMIT_SUBJECT_BYTES (1U << 20)
#define LIMIT_DEPTH 200U
#define LIMIT_MEMORY (128U << 20)
#define LIMIT_WORK (1U << 29) /* roughly, bytes looked at */

#define MAX_UNDECIDED_REGEXES 16U /* as many as can give up within LIMIT_WORK */

/* When a pattern was last seen, as serial numbers, so that nothing need be cleared between calls. */
struct pattern_mark {
    uint32_t candidate, listed, matched;
};

struct polrt_scratch {
    char *next, *end, *start;
    size_t work_left;
    unsigned depth;
    uint32_t serial;
    struct pattern_mark *marks; /* one for each pattern */
    uint32_t *candidates;       /* likewise */
    struct polrt_verdict verdict;
    const char *limit;                                           /* the one that was reached, as a message */
    const struct blob_pattern *undecided[MAX_UNDECIDED_REGEXES]; /* the regexes that gave up during this call */
    unsigned undecided_count;
    jmp_buf give_up;
};

/* Forgets the last call. The caller then sets `give_up` with _setjmp. */
void scratch_reset(polrt_scratch *scratch);

_Noreturn void scratch_give_up(polrt_scratch *scratch, const char *limit);

/* Not zeroed, and aligned for any of our types. NULL if there is no room. */
static inline void *scratch_try_alloc(polrt_scratch *scratch, size_t size)
{
    if (size > (size_t)(scratch->end - scratch->next))
        return NULL;
    void *memory = scratch->next;
    scratch->next += (size + 15) & ~(size_t)15;
    return memory;
}

__attribute__((returns_nonnull)) static inline void *scratch_alloc(polrt_scratch *scratch, size_t size)
{
    void *memory = scratch_try_alloc(scratch, size);
    if (!memory)
        scratch_give_up(scratch, "Judging this needs more than the limit of 128 MiB of memory");
    return memory;
}

/* A new struct, filled in place: SCRATCH_NEW(scratch, struct word, .flags = 0). */
#define SCRATCH_NEW(scratch, type, ...)                     \
    __extension__({                                         \
        type *made_ = scratch_alloc(scratch, sizeof(type)); \
        *made_ = (type){__VA_ARGS__};                       \
        made_;                                              \
    })

static inline void scratch_charge(polrt_scratch *scratch, size_t work)
{
    if (work > scratch->work_left)
        scratch_give_up(scratch, "Judging this needs more than the limit of 2^29 steps of work");
    scratch->work_left -= work;
}

/* Every recursion that input can drive goes between these two. */
static inline void scratch_descend(polrt_scratch *scratch)
{
    scratch_charge(scratch, 16);
    if (++scratch->depth > LIMIT_DEPTH)
        scratch_give_up(scratch, "The command is nested deeper than the limit of 200 levels");
}

static inline void scratch_ascend(polrt_scratch *scratch)
{
    scratch->depth--;
}

/* A growing array. Starts zeroed; pushing may move the items. */
#define VECTOR(type)            \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

typedef VECTOR(struct text) text_list;

void *scratch_grow(polrt_scratch *scratch, const void *items, size_t count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

/* The place of one more item, for the caller to fill. */
#define VECTOR_ADD(scratch, vector)                                                                              \
    ((vector)->count == (vector)->capacity                                                                       \
         ? (void)((vector)->items = scratch_grow(scratch, (vector)->items, (vector)->count, &(vector)->capacity, \
                                                 sizeof(__typeof__(*(vector)->items))))                          \
         : (void)0,                                                                                              \
     &(vector)->items[(vector)->count++])

/* Text that is put together from pieces. Starts zeroed. While the pieces lie side by side, nothing is copied, so they
 * must outlive it. */
struct builder {
    struct text text;
    char *buffer;
    size_t capacity;
};

void builder_copy_in(polrt_scratch *scratch, struct builder *builder, struct text piece);

static inline void builder_add(polrt_scratch *scratch, struct builder *builder, struct text piece)
{
    if (!builder->buffer && builder->text.length == 0)
        builder->text = piece;
    else if (!builder->buffer && piece.at == text_end(builder->text))
        builder->text.length += piece.length;
    else if (piece.length)
        builder_copy_in(scratch, builder, piece);
}

static inline void builder_add_byte(polrt_scratch *scratch, struct builder *builder, char byte)
{
    if (builder->text.length < builder->capacity)
        builder->buffer[builder->text.length++] = byte;
    else
        builder_copy_in(scratch, builder, (struct text){&byte, 1});
}

/* Adds `word`, after a space unless it is the first. */
static inline void builder_add_word(polrt_scratch *scratch, struct builder *builder, struct text word)
{
    if (builder->text.length)
        builder_add_byte(scratch, builder, ' ');
    builder_add(scratch, builder, word);
}

/* A copy that ends in NUL. */
char *scratch_string(polrt_scratch *scratch, struct text text) __attribute__((returns_nonnull));

struct text scratch_concat(polrt_scratch *scratch, struct text a, struct text b);

#endif
