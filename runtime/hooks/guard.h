/* What a hook refuses beside the policy's rules: files that the walls would keep from the agent, and changes to the
 * guard itself. */
#ifndef HOOKS_GUARD_H
#define HOOKS_GUARD_H

#include "hooks/calls.h"

struct objection {
    struct polrt_verdict verdict;
    size_t call; /* which of the calls it is to */
};

/* Takes a copy of the verdict, if that is stricter. */
void objection_raise(struct arena *arena, struct objection *objection, const struct polrt_verdict *verdict,
                     size_t call);

/* The strictest objection to any of the calls, in the arena. Its decision is allow if there is none. */
struct objection hook_guard_calls(struct arena *arena, struct supervisor *supervisor, const struct hook_event *event,
                                  const struct hook_calls *calls);

/* The same for a search that has printed from a file which the agent may not read. */
struct objection hook_guard_search(struct arena *arena, struct supervisor *supervisor, const struct hook_event *event,
                                   const struct hook_calls *calls);

#endif
