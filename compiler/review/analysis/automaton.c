#include "review/analysis/automaton.h"

#include <stdlib.h>

#define MOST_NODES 20000U
#define MOST_STATES 20000U
#define END_OF_TEXT 256U
#define NOT_YET UINT32_MAX

enum automaton_node_kind { KIND_FIXED, KIND_BYTE, KIND_EITHER, KIND_ASSERT };

struct automaton_node {
    enum automaton_node_kind kind;
    uint32_t next, other; /* `other` is the second way, or the assertion */
    struct byte_set set;
};

/* What assertions can tell about the byte on either side. */
enum neighbour { NOTHING, WORD, NEWLINE, OTHER };

struct automaton_state {
    const uint32_t *key; /* what came before, and then the nodes */
    uint32_t count;
    bool accepts;
    uint32_t *steps; /* by class */
};

struct byte_set byte_range(unsigned low, unsigned high)
{
    struct byte_set set = {{0}};
    for (unsigned byte = low; byte <= high; byte++)
        set.words[byte / 64] |= (uint64_t)1 << byte % 64;
    return set;
}

struct byte_set byte_union(struct byte_set a, struct byte_set b)
{
    for (size_t i = 0; i < 4; i++)
        a.words[i] |= b.words[i];
    return a;
}

struct byte_set byte_complement(struct byte_set set)
{
    for (size_t i = 0; i < 4; i++)
        set.words[i] = ~set.words[i];
    return set;
}

struct byte_set byte_caseless(struct byte_set set)
{
    const uint64_t capitals = (((uint64_t)1 << 26) - 1) << ('A' - 64);
    uint64_t letters = (set.words[1] | set.words[1] >> 32) & capitals;
    set.words[1] |= letters | letters << 32;
    return set;
}

bool automaton_is_full(const struct automaton *automaton)
{
    return automaton->nodes.count >= MOST_NODES;
}

static uint32_t add_node(struct automaton *automaton, struct automaton_node node)
{
    if (automaton_is_full(automaton))
        return NODE_DEAD;
    LIST_PUSH(automaton->arena, &automaton->nodes, node);
    return (uint32_t)automaton->nodes.count - 1;
}

struct automaton *automaton_new(struct arena *arena)
{
    struct automaton *automaton = ARENA_NEW(arena, struct automaton, 1);

    *automaton = (struct automaton){.arena = arena, .exact = true};
    for (unsigned node = NODE_DEAD; node <= NODE_REST; node++)
        add_node(automaton, (struct automaton_node){.kind = KIND_FIXED});
    return automaton;
}

uint32_t automaton_byte(struct automaton *automaton, struct byte_set set, uint32_t next)
{
    return next == NODE_DEAD ? next : add_node(automaton, (struct automaton_node){KIND_BYTE, next, 0, set});
}

uint32_t automaton_either(struct automaton *automaton, uint32_t one, uint32_t other)
{
    return add_node(automaton, (struct automaton_node){KIND_EITHER, one, .other = other});
}

uint32_t automaton_assert(struct automaton *automaton, enum assertion assertion, uint32_t next)
{
    automaton->has_assertions = true;
    return add_node(automaton, (struct automaton_node){KIND_ASSERT, next, .other = assertion});
}

void automaton_close_loop(struct automaton *automaton, uint32_t fork, uint32_t body)
{
    automaton->nodes.items[fork].next = body;
}

uint32_t automaton_run(struct automaton *automaton, struct byte_set set, uint32_t next)
{
    bool any = (set.words[0] & set.words[1] & set.words[2] & set.words[3]) == UINT64_MAX;

    if (next == NODE_DEAD || next == NODE_REST)
        return next;
    if (any && next == NODE_END)
        return NODE_REST;
    uint32_t fork = automaton_either(automaton, NODE_DEAD, next);
    automaton_close_loop(automaton, fork, automaton_byte(automaton, set, fork));
    return fork;
}

uint32_t automaton_character(struct automaton *automaton, struct byte_set ascii, bool beyond, uint32_t next)
{
    static const unsigned leads[] = {0xc2, 0xe0, 0xf0, 0xf5};

    ascii.words[2] = ascii.words[3] = 0;
    uint32_t first = automaton_byte(automaton, ascii, next);
    for (size_t i = 0; beyond && i < 3; i++) {
        next = automaton_byte(automaton, byte_range(0x80, 0xbf), next);
        first =
            automaton_either(automaton, first, automaton_byte(automaton, byte_range(leads[i], leads[i + 1] - 1), next));
    }
    return first;
}

static enum neighbour neighbour_of(unsigned byte)
{
    if (byte == END_OF_TEXT)
        return NOTHING;
    return byte < 0x80 && (is_letter((char)byte) || is_digit((char)byte) || byte == '_') ? WORD
           : byte == '\n'                                                                ? NEWLINE
                                                                                         : OTHER;
}

static bool assertion_holds(enum assertion assertion, enum neighbour before, enum neighbour after)
{
    switch (assertion) {
    case AT_START:
        return before == NOTHING;
    case AT_END:
        return after == NOTHING;
    case AT_LINE_START:
        return before == NOTHING || (before == NEWLINE && after != NOTHING);
    case AT_LINE_END:
        return after == NOTHING || after == NEWLINE;
    default:
        return ((before == WORD) != (after == WORD)) == (assertion == AT_BOUNDARY);
    }
}

static void visit(struct automaton *automaton, size_t *depth, uint32_t node)
{
    if (automaton->seen[node] != automaton->serial) {
        automaton->seen[node] = automaton->serial;
        automaton->stack[(*depth)++] = node;
    }
}

/* Puts in `reached`, after one free place, the nodes that the byte leads to. Returns how many, or NOT_YET if the text
 * is accepted here whatever follows. */
static uint32_t advance(struct automaton *automaton, const uint32_t *key, uint32_t count, unsigned byte)
{
    uint32_t found = 0;
    size_t depth = 0;

    automaton->serial++;
    for (uint32_t i = 1; i <= count; i++)
        visit(automaton, &depth, key[i]);
    while (depth) {
        uint32_t number = automaton->stack[--depth];
        const struct automaton_node *node = &automaton->nodes.items[number];
        if (number == NODE_REST || (number == NODE_END && byte == END_OF_TEXT))
            return NOT_YET;
        if (node->kind == KIND_BYTE && byte != END_OF_TEXT && byte_set_has(&node->set, byte))
            automaton->reached[++found] = node->next;
        if (node->kind == KIND_EITHER)
            visit(automaton, &depth, node->other);
        if (node->kind == KIND_EITHER ||
            (node->kind == KIND_ASSERT && assertion_holds(node->other, key[0], neighbour_of(byte))))
            visit(automaton, &depth, node->next);
    }
    return found;
}

int by_number(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

/* The state of the `count` nodes in `reached`. */
static uint32_t state_of(struct automaton *automaton, uint32_t count, enum neighbour before)
{
    uint32_t *key = automaton->reached, kept = 0;

    qsort(key + 1, count, sizeof *key, by_number);
    for (uint32_t i = 1; i <= count; i++) {
        if (key[i] == NODE_REST)
            return STATE_SURE;
        if (key[i] != NODE_DEAD && (kept == 0 || key[i] != key[kept]))
            key[++kept] = key[i];
    }
    if (kept == 0)
        return STATE_DEAD;
    key[0] = automaton->has_assertions ? before : NOTHING;

    struct text bytes = {(const char *)key, (kept + 1) * sizeof *key};
    uint32_t known = dictionary_find(&automaton->state_numbers, bytes);
    if (known || automaton->states.count >= MOST_STATES)
        return known ? known : STATE_LOST;

    uint32_t *copy = memcpy(ARENA_NEW(automaton->arena, uint32_t, kept + 1), key, bytes.length);
    uint32_t number = (uint32_t)automaton->states.count;
    struct automaton_state state = {copy, kept, advance(automaton, copy, kept, END_OF_TEXT) == NOT_YET,
                                    ARENA_NEW(automaton->arena, uint32_t, automaton->class_count)};
    memset(state.steps, 0xff, automaton->class_count * sizeof *state.steps);
    LIST_PUSH(automaton->arena, &automaton->states, state);
    *dictionary_at(automaton->arena, &automaton->state_numbers, (struct text){(const char *)copy, bytes.length}) =
        number;
    return number;
}

static void find_classes(struct automaton *automaton)
{
    uint16_t sizes[256] = {0};

    for (unsigned byte = 0; byte < 256; byte++)
        sizes[automaton->classes[byte] = automaton->has_assertions ? (uint8_t)(neighbour_of(byte) - WORD) : 0]++;
    automaton->class_count = automaton->has_assertions ? 3 : 1;

    for (size_t i = 0; i < automaton->nodes.count; i++) {
        uint16_t inside[256], split[256];
        uint8_t members[256];
        unsigned count = 0;
        for (unsigned word = 0; word < 4; word++)
            for (uint64_t bits = automaton->nodes.items[i].set.words[word]; bits; bits &= bits - 1)
                members[count++] = (uint8_t)(word * 64 + (unsigned)__builtin_ctzll(bits));
        memset(inside, 0, automaton->class_count * sizeof *inside);
        for (unsigned m = 0; m < count; m++)
            inside[automaton->classes[members[m]]]++;
        for (unsigned class = 0, before = automaton->class_count; class < before; class ++) {
            split[class] = (uint16_t)(inside[class] && inside[class] < sizes[class] ? automaton->class_count++ : class);
            sizes[class] -= inside[class];
            sizes[split[class]] += inside[class];
        }
        for (unsigned m = 0; m < count; m++)
            automaton->classes[members[m]] = (uint8_t)split[automaton->classes[members[m]]];
    }
}

struct automaton *automaton_finish(struct automaton *automaton, uint32_t first_node)
{
    struct arena *arena = automaton->arena;

    if (automaton_is_full(automaton)) {
        automaton->exact = false;
        automaton->nodes.count = NODE_REST + 1;
        first_node = NODE_REST;
    }
    find_classes(automaton);
    automaton->seen = ARENA_NEW(arena, uint32_t, automaton->nodes.count);
    automaton->stack = ARENA_NEW(arena, uint32_t, automaton->nodes.count);
    automaton->reached = ARENA_NEW(arena, uint32_t, automaton->nodes.count + 1);
    for (unsigned state = STATE_DEAD; state <= STATE_LOST; state++)
        LIST_PUSH(arena, &automaton->states, (struct automaton_state){.accepts = state != STATE_DEAD});
    automaton->reached[1] = first_node;
    automaton->start = state_of(automaton, 1, NOTHING);
    return automaton;
}

uint32_t automaton_step(struct automaton *automaton, uint32_t number, unsigned byte)
{
    if (number <= STATE_LOST)
        return number;
    const struct automaton_state *state = &automaton->states.items[number];
    uint32_t *step = &state->steps[automaton->classes[byte]];

    if (*step == NOT_YET) {
        uint32_t count = advance(automaton, state->key, state->count, byte);
        *step = count == NOT_YET ? STATE_SURE : state_of(automaton, count, neighbour_of(byte));
    }
    return *step;
}

bool automaton_accepts(const struct automaton *automaton, uint32_t state)
{
    return automaton->states.items[state].accepts;
}

bool automaton_fits(struct automaton *automaton, struct text text)
{
    uint32_t state = automaton->start;

    for (size_t i = 0; i < text.length && state > STATE_LOST; i++)
        state = automaton_step(automaton, state, (uint8_t)text.at[i]);
    return automaton_accepts(automaton, state);
}

static char plainest_of(const struct byte_set *set)
{
    for (const char *at = AUTOMATON_PLAINEST; *at; at++)
        if (byte_set_has(set, (uint8_t)*at))
            return *at;
    for (unsigned i = ' '; i < ' ' + 256; i++)
        if (i % 256 && byte_set_has(set, i % 256))
            return (char)i;
    return '\0';
}

const char *automaton_shortest_way(struct automaton *automaton)
{
    AUTO_ARENA struct arena arena = {0};
    uint32_t *from = ARENA_NEW(&arena, uint32_t, automaton->nodes.count), *queue = automaton->stack, last = NODE_DEAD;
    size_t count = 0;

    if (automaton->start <= STATE_LOST)
        return automaton->start == STATE_SURE ? "" : NULL;
    automaton->serial++;
    visit(automaton, &count, automaton->states.items[automaton->start].key[1]);
    for (size_t at = 0; at < count && last == NODE_DEAD; at++) {
        const struct automaton_node *node = &automaton->nodes.items[queue[at]];
        size_t known = count;
        if (node->kind == KIND_FIXED)
            last = queue[at];
        else if (node->kind != KIND_BYTE || plainest_of(&node->set))
            visit(automaton, &count, node->next);
        if (node->kind == KIND_EITHER)
            visit(automaton, &count, node->other);
        while (known < count)
            from[queue[known++]] = queue[at];
    }
    char *text = (char *)arena_alloc(&arena, count + 1, 1) + count;
    for (uint32_t at = from[last]; last != NODE_DEAD && at; at = from[at])
        if (automaton->nodes.items[at].kind == KIND_BYTE)
            *--text = plainest_of(&automaton->nodes.items[at].set);
    return last == NODE_DEAD ? NULL : arena_strdup(automaton->arena, text);
}
