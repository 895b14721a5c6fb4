/* A process that tidies up if polrt is killed outright. */
#ifndef WRAP_JANITOR_H
#define WRAP_JANITOR_H

#include "supervisor/loop.h"

#include <sys/types.h>

struct janitor {
    /* For the caller to set. `tidy` runs in a copy of this process, without its standard streams. */
    void (*tidy)(void *context);
    void *context;
    int private_fd; /* one that must close when polrt dies, or -1 */

    struct loop_source timer;
    pid_t pid;    /* not above 0 if there is none, which only risks some litter */
    int lifeline; /* it acts when this closes */
};

/* It starts a moment later, so that the agent does not wait for it. */
void janitor_start(struct janitor *janitor, struct loop *loop);

/* Ends it before it acts. */
void janitor_dismiss(struct janitor *janitor, struct loop *loop);

#endif
