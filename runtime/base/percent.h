/* The escapes of URLs. */
#ifndef BASE_PERCENT_H
#define BASE_PERCENT_H

#include "base/arena.h"

/* Each %XX becomes its byte. Any other % stays as it is. */
char *percent_decoded(struct arena *arena, const char *text, size_t length);

#endif
