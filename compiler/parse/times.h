/* Readers for lengths of time and for dates. Both leave `out` alone and return false on an error. */
#ifndef COMPILER_PARSE_TIMES_H
#define COMPILER_PARSE_TIMES_H

#include "parse/read.h"

/* As Go spells them: 500ms, 1.5h, 1h30m. Rounded up to a whole millisecond. */
bool read_duration(const struct reader *reader, struct field field, uint64_t *out_ms);

/* A YAML timestamp, in seconds since 1970. Without a zone it is UTC. */
bool read_timestamp(const struct reader *reader, struct field field, int64_t *out);

#endif
