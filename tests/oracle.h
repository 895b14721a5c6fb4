/* Compiles some patterns together, and checks that the automata find just those that reference.c says fit. */
#ifndef TESTS_ORACLE_H
#define TESTS_ORACLE_H

#include <stdbool.h>
#include <stddef.h>

/* Each string must be within REFERENCE_LIMIT. Every pattern is tried as a command glob, as a substring with and without
 * case, and as a path glob, on every text. Prints the first difference, if there is one. `matches` is increased by the
 * number that both sides found. */
bool oracle_agrees(const char *const *patterns, size_t pattern_count, const char *const *texts, size_t text_count,
                   size_t *matches);

#endif
