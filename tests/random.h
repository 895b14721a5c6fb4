/* Seeded numbers for tests and benchmarks, the same on every machine (SplitMix64). */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stddef.h>
#include <stdint.h>

static inline size_t random_below(uint64_t *state, size_t limit)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return (size_t)((z ^ (z >> 31)) % limit);
}

#define RANDOM_ITEM(state, array) ((array)[random_below(state, sizeof(array) / sizeof((array)[0]))])

#endif
