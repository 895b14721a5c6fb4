/* What patterns mean, in the plainest code that says it: the oracle for the automata. It shares nothing with them. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include <stdbool.h>

/* The longest pattern and the longest text that these take. */
enum { REFERENCE_LIMIT = 255 };

bool reference_glob_matches(const char *pattern, const char *text);
bool reference_path_matches(const char *pattern, const char *path);
bool reference_contains(const char *needle, const char *text, bool ignore_case);

/* False where the manual leaves the meaning open: an empty pattern, or a class such as [], [a-] or [z-a]. */
bool reference_defines(const char *pattern);

#endif
