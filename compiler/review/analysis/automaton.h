/* The texts that one pattern fits, as an automaton over bytes that is made deterministic only where it is walked. */
#ifndef REVIEW_ANALYSIS_AUTOMATON_H
#define REVIEW_ANALYSIS_AUTOMATON_H

#include "common/dictionary.h"

#include <polrt_blob.h>

/* Where any byte will do, they are preferred in this order. */
#define AUTOMATON_PLAINEST "xyzabcdefghijklmnopqrstuvw1234567890 -._/XYZABCDEFGHIJKLMNOPQRSTUVW=:,+@%~"

struct byte_set {
    uint64_t words[4];
};

static inline bool byte_set_has(const struct byte_set *set, unsigned byte)
{
    return set->words[byte / 64] >> byte % 64 & 1;
}

struct byte_set byte_range(unsigned low, unsigned high);
struct byte_set byte_union(struct byte_set a, struct byte_set b);
struct byte_set byte_complement(struct byte_set set);

/* With the other case of each ASCII letter. */
struct byte_set byte_caseless(struct byte_set set);

enum assertion { AT_START, AT_END, AT_LINE_START, AT_LINE_END, AT_BOUNDARY, NOT_AT_BOUNDARY };

/* Nodes that every automaton has: no way on, the end of the text, and any text at all. */
enum { NODE_DEAD, NODE_END, NODE_REST };

/* States likewise. The last stands for all those past the limit, of which nothing is known. */
enum { STATE_DEAD, STATE_SURE, STATE_LOST };

struct automaton {
    struct arena *arena;
    bool exact; /* or else it accepts more than the pattern fits */
    uint32_t start;

    uint8_t classes[256]; /* bytes of one class are never told apart */
    unsigned class_count;
    bool has_assertions;
    LIST(struct automaton_node) nodes;
    LIST(struct automaton_state) states;
    struct dictionary state_numbers;
    uint32_t *seen, *stack, *reached, serial;
};

/* ---- Building, from the end backwards: each returns a node that leads on to `next` ---- */

struct automaton *automaton_new(struct arena *arena);
uint32_t automaton_byte(struct automaton *automaton, struct byte_set set, uint32_t next);
uint32_t automaton_run(struct automaton *automaton, struct byte_set set, uint32_t next); /* any number of them */
uint32_t automaton_either(struct automaton *automaton, uint32_t one, uint32_t other);
uint32_t automaton_assert(struct automaton *automaton, enum assertion assertion, uint32_t next);

/* One UTF-8 character: an ASCII one of the set or, with `beyond`, any other. */
uint32_t automaton_character(struct automaton *automaton, struct byte_set ascii, bool beyond, uint32_t next);

/* Makes `body`, which leads back to `fork`, the first way of that automaton_either. */
void automaton_close_loop(struct automaton *automaton, uint32_t fork, uint32_t body);

/* Past the limit on nodes nothing more is added, and the finished automaton accepts everything. */
bool automaton_is_full(const struct automaton *automaton);
struct automaton *automaton_finish(struct automaton *automaton, uint32_t first_node);

/* The nodes for a glob, whose form is one from BLOB_EXACT to BLOB_SUBSTRING, up to the end of the text. */
uint32_t automaton_add_glob(struct automaton *automaton, struct text glob, enum blob_form form, bool caseless,
                            uint32_t end);
struct automaton *automaton_of_glob(struct arena *arena, struct text glob, enum blob_form form, bool caseless);

/* `flags` are a blob pattern's. What is beyond the regular subset makes it inexact. */
struct automaton *automaton_of_regex(struct arena *arena, struct text regex, unsigned flags);

/* For qsort, on uint32_t. */
int by_number(const void *a, const void *b);

/* ---- Walking ---- */

uint32_t automaton_step(struct automaton *automaton, uint32_t number, unsigned byte);
bool automaton_accepts(const struct automaton *automaton, uint32_t state);
bool automaton_fits(struct automaton *automaton, struct text text);

/* The text along a shortest way through its nodes, which takes no states to find. Assertions are passed unchecked. */
const char *automaton_shortest_way(struct automaton *automaton);

#endif
