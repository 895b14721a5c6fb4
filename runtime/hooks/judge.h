/* A hook's event before a supervisor: that of the wrap around the agent, or one that the hook runs for this call. */
#ifndef HOOKS_JUDGE_H
#define HOOKS_JUDGE_H

#include "hooks/event.h"
#include "supervisor/supervisor.h"

/* Takes over the request. The event must last until that is answered. One with a fault is denied.
 * `earlier` is NULL, or the accepted policy that the project's has loosened, which then has a say too. */
void hook_judge(struct supervisor *supervisor, struct request *request, const struct hook_event *event,
                polrt_policy *earlier);

#endif
