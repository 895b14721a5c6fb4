/* A hook's event before a supervisor: that of the wrap around the agent, or one that the hook runs for this call. */
#ifndef HOOKS_JUDGE_H
#define HOOKS_JUDGE_H

#include "hooks/event.h"
#include "supervisor/supervisor.h"

/* A channel's name in the audit log. */
#define HOOK_BEFORE "hook"
#define HOOK_AFTER "after-hook"

/* Takes over the request. The event must last until that is answered. One with a fault is denied. */
void hook_judge(struct supervisor *supervisor, struct request *request, const struct hook_event *event);

#endif
