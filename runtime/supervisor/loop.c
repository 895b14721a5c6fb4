#include "supervisor/loop.h"

#include "base/clock.h"

#include <limits.h>

void loop_add(struct loop *loop, struct loop_source *source)
{
    LIST_PUSH(&loop->arena, &loop->sources, source);
}

/* It leaves a gap, so that a turn in progress keeps its place. */
void loop_remove(struct loop *loop, const struct loop_source *source)
{
    for (size_t i = 0; i < loop->sources.count; i++)
        if (loop->sources.items[i] == source)
            loop->sources.items[i] = NULL;
}

/* Closes the gaps, lists what to wait for, and returns how long for. */
static int prepare(struct loop *loop)
{
    int64_t now = clock_steady_ms(), wait = INT_MAX;

    loop->polled.count = 0;
    for (size_t i = 0; i < loop->sources.count; i++) {
        struct loop_source *source = loop->sources.items[i];
        if (!source)
            continue;
        loop->sources.items[loop->polled.count] = source;
        LIST_PUSH(&loop->arena, &loop->polled, (struct pollfd){.fd = source->fd, .events = source->events});
        if (source->deadline && source->deadline - now < wait)
            wait = source->deadline > now ? source->deadline - now : 0;
    }
    loop->sources.count = loop->polled.count;
    return (int)wait;
}

/* poll and not epoll: the kernel then runs the supervisor on the core of the process that waits for it. */
void loop_turn(struct loop *loop)
{
    int wait = prepare(loop);
    if (poll(loop->polled.items, (nfds_t)loop->polled.count, wait) < 0)
        return;

    int64_t now = clock_steady_ms();
    for (size_t i = 0; i < loop->polled.count; i++) {
        struct loop_source *source = loop->sources.items[i];
        if (source && loop->polled.items[i].revents)
            source->handle(source->context, loop->polled.items[i].revents);

        source = loop->sources.items[i];
        if (source && source->deadline && source->deadline <= now) {
            source->deadline = 0;
            source->handle(source->context, 0);
        }
    }
}

void loop_free(struct loop *loop)
{
    arena_free(&loop->arena);
    *loop = (struct loop){0};
}
