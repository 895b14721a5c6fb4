/* The supervisor's one thread: waits on descriptors and deadlines, and calls their handlers in turn. */
#ifndef SUPERVISOR_LOOP_H
#define SUPERVISOR_LOOP_H

#include "base/arena.h"

#include <poll.h>
#include <stdint.h>

/* Its owner may change any member at any time. Every exec pays for every source, so a part with hundreds of
 * descriptors should gather them behind one. */
struct loop_source {
    int fd;                                      /* or -1 */
    short events;                                /* as for poll */
    int64_t deadline;                            /* by clock_steady_ms, or 0 for none. It is cleared when it passes */
    void (*handle)(void *context, short events); /* no events: the deadline has passed */
    void *context;
};

/* Starts zeroed. */
struct loop {
    LIST(struct loop_source *) sources;
    LIST(struct pollfd) polled;
    struct arena arena;
};

/* A handler may add and remove any source, its own included. Removing one that is not there does nothing. */
void loop_add(struct loop *loop, struct loop_source *source);
void loop_remove(struct loop *loop, const struct loop_source *source);

/* Waits until some sources are ready or a signal comes, and handles them. */
void loop_turn(struct loop *loop);

void loop_free(struct loop *loop);

#endif
