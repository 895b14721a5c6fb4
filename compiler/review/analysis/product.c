#include "review/analysis/product.h"

#define MOST_STATES 30000U
#define STEPS_TO_BEGIN 256U
#define RECENT_BITS 10U

/* A state of each automaton, and the step by which the breadth-first search came to it. */
struct product_state {
    const uint32_t *states; /* one more than there are automata: how many bytes the last character still lacks */
    uint32_t from;
    uint8_t byte;
};

struct traversal {
    struct arena arena;
    const struct product *product;
    uint8_t alphabet[256]; /* one byte of each kind that some automaton tells apart */
    unsigned letters;
    LIST(struct product_state) queue;
    struct dictionary seen;
    const uint32_t *recent[1U << RECENT_BITS]; /* most steps lead to a place just seen, which this shows sooner */
    bool truncated;
};

static void add_term(struct product *product, struct automaton *automaton, bool wanted)
{
    product->overflowed |= product->count == PRODUCT_MOST_TERMS;
    if (!product->overflowed) {
        product->automata[product->count] = automaton;
        product->wanted[product->count++] = wanted;
    }
}

void product_require(struct product *product, struct automaton *automaton)
{
    add_term(product, automaton, true);
}

void product_exclude(struct product *product, struct automaton *automaton)
{
    add_term(product, automaton, false);
}

/* How many bytes follow this one in a character; 4 for one that follows, and 5 for one that UTF-8 never has. */
static unsigned utf8_role(unsigned byte)
{
    if (byte < 0xc2)
        return byte < 0x80 ? 0 : byte < 0xc0 ? 4 : 5;
    return byte < 0xe0 ? 1 : byte < 0xf0 ? 2 : byte < 0xf5 ? 3 : 5;
}

static void add_letter(struct traversal *traversal, unsigned byte)
{
    const struct product *product = traversal->product;

    for (unsigned i = traversal->letters; i > 0; i--) {
        unsigned known = traversal->alphabet[i - 1], same = 0;
        while (same < product->count &&
               product->automata[same]->classes[known] == product->automata[same]->classes[byte])
            same++;
        if (same == product->count && utf8_role(known) == utf8_role(byte))
            return;
    }
    traversal->alphabet[traversal->letters++] = (uint8_t)byte;
}

static void choose_alphabet(struct traversal *traversal)
{
    for (const char *at = AUTOMATON_PLAINEST; *at; at++)
        add_letter(traversal, (uint8_t)*at);
    /* These make characters that are valid and can be printed. */
    for (const char *at = "\xc3\xa9\xe4\xf1"; *at; at++)
        add_letter(traversal, (uint8_t)*at);
    for (unsigned i = ' '; i < ' ' + 256; i++)
        if (i % 256 && utf8_role(i % 256) != 5)
            add_letter(traversal, i % 256);
}

static bool is_dead_end(struct traversal *traversal, unsigned term, uint32_t state)
{
    traversal->truncated |= state == STATE_LOST;
    return state == STATE_LOST || state == (traversal->product->wanted[term] ? STATE_DEAD : STATE_SURE);
}

static bool is_goal(const struct product *product, const uint32_t *states)
{
    for (unsigned i = 0; i < product->count; i++)
        if (automaton_accepts(product->automata[i], states[i]) != product->wanted[i])
            return false;
    return states[product->count] == 0;
}

/* Returns whether the place is new. */
static bool enqueue(struct traversal *traversal, const uint32_t *states, uint32_t from, uint8_t byte)
{
    size_t count = traversal->product->count + 1;
    struct text key = {(const char *)states, count * sizeof *states};
    uint32_t mix = 0;

    for (size_t i = 0; i < count; i++)
        mix = (mix + states[i]) * 0x9e3779b1U;
    const uint32_t **recent = &traversal->recent[mix >> (32 - RECENT_BITS)];
    if (*recent && memcmp(*recent, states, key.length) == 0)
        return false;
    uint32_t place = dictionary_find(&traversal->seen, key);
    if (place && place <= traversal->queue.count) {
        *recent = traversal->queue.items[place - 1].states;
        return false;
    }
    const uint32_t *copy = *recent = memcpy(arena_alloc(&traversal->arena, key.length, 1), states, key.length);
    *dictionary_at(&traversal->arena, &traversal->seen, (struct text){(const char *)copy, key.length}) =
        (uint32_t)traversal->queue.count + 1;
    LIST_PUSH(&traversal->arena, &traversal->queue, (struct product_state){copy, from, byte});
    return true;
}

static bool step(struct traversal *traversal, const uint32_t *from, unsigned byte, uint32_t *to)
{
    const struct product *product = traversal->product;
    unsigned role = utf8_role(byte), lacking = from[product->count];

    if ((role == 4) != (lacking > 0))
        return false;
    to[product->count] = lacking ? lacking - 1 : role;
    for (unsigned i = 0; i < product->count; i++)
        if (is_dead_end(traversal, i, to[i] = automaton_step(product->automata[i], from[i], byte)))
            return false;
    return true;
}

static const char *text_of_last(struct arena *arena, const struct traversal *traversal)
{
    const struct product_state *queue = traversal->queue.items;
    size_t length = 0, last = queue ? traversal->queue.count - 1 : 0;

    for (size_t at = last; at; at = queue[at].from)
        length++;
    char *text = arena_alloc(arena, length + 1, 1);
    for (size_t at = last; at; at = queue[at].from)
        text[--length] = (char)queue[at].byte;
    return text;
}

static enum search_result explore(struct traversal *traversal, size_t *budget)
{
    const struct product *product = traversal->product;
    uint32_t states[PRODUCT_MOST_TERMS + 1] = {0};

    for (unsigned i = 0; i < product->count; i++)
        if (is_dead_end(traversal, i, states[i] = product->automata[i]->start))
            return SEARCH_NONE;
    enqueue(traversal, states, 0, 0);
    if (is_goal(product, states))
        return SEARCH_FOUND;
    choose_alphabet(traversal);
    for (uint32_t at = 0; at < traversal->queue.count; at++) {
        if (traversal->queue.count > MOST_STATES || *budget < traversal->letters)
            return SEARCH_GAVE_UP;
        *budget -= traversal->letters;
        for (unsigned i = 0; i < traversal->letters; i++)
            if (step(traversal, traversal->queue.items[at].states, traversal->alphabet[i], states) &&
                enqueue(traversal, states, at, traversal->alphabet[i]) && is_goal(product, states))
                return SEARCH_FOUND;
    }
    return traversal->truncated ? SEARCH_GAVE_UP : SEARCH_NONE;
}

enum search_result product_search(struct arena *arena, const struct product *product, size_t *budget,
                                  const char **found)
{
    struct traversal traversal = {.product = product};

    if (product->overflowed || *budget < STEPS_TO_BEGIN)
        return SEARCH_GAVE_UP;
    *budget -= STEPS_TO_BEGIN;
    enum search_result result = explore(&traversal, budget);
    if (result == SEARCH_FOUND)
        *found = text_of_last(arena, &traversal);
    arena_free(&traversal.arena);
    return result;
}
