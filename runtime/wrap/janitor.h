/* A process that tidies up if polrt is killed outright. */
#ifndef WRAP_JANITOR_H
#define WRAP_JANITOR_H

#include <sys/types.h>

/* All zero is none, which only risks some litter. */
struct janitor {
    pid_t pid;
    int lifeline; /* it acts when this closes */
};

/* `tidy` runs in a copy of this process as it is now, without its standard streams.
 * The copy keeps every other descriptor open. */
void janitor_start(struct janitor *janitor, void (*tidy)(void *context), void *context);

/* Ends it before it acts. */
void janitor_dismiss(struct janitor *janitor);

#endif
