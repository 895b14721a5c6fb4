#include "base/clock.h"

#include <time.h>

static int64_t read_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t clock_steady_ms(void)
{
    return read_ms(CLOCK_MONOTONIC);
}

int64_t clock_wall_ms(void)
{
    return read_ms(CLOCK_REALTIME);
}

const char *clock_date(struct arena *arena, int64_t seconds)
{
    struct tm parts;
    char date[64];

    if (!gmtime_r(&(time_t){(time_t)seconds}, &parts) || !strftime(date, sizeof date, "%FT%TZ", &parts))
        return NULL;
    return arena_strdup(arena, date);
}
