/* What time it is. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include "base/arena.h"

#include <stdint.h>

/* For deadlines: it never goes back, and has no date. */
int64_t clock_steady_ms(void);

/* Since 1970. */
int64_t clock_wall_ms(void);

/* Seconds since 1970 as 2030-01-31T18:00:00Z. NULL if the calendar does not reach that far. */
const char *clock_date(struct arena *arena, int64_t seconds);

#endif
