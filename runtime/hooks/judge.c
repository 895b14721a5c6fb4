#include "hooks/judge.h"

#include "hooks/guard.h"
#include "supervisor/judge.h"
#include "supervisor/reload.h"

static void settle_with(struct supervisor *supervisor, struct request *request, const struct polrt_call *call,
                        const struct polrt_verdict *verdict)
{
    request->call = *call;
    request_set_verdict(request, verdict);
    supervisor_settle(supervisor, request);
}

/* The call was recorded before it ran, so its output is only if a rule has something to say. */
static void judge_output(struct supervisor *supervisor, struct request *request, const struct hook_event *event,
                         const struct hook_calls *calls)
{
    struct objection found = hook_guard_search(&request->arena, supervisor, event, calls);
    request_set_verdict(request, &found.verdict);

    /* Only the tool and the caller matter to a response rule, and the first name's aliases follow it. */
    judgement_make(&request->arena, supervisor->rules, &supervisor->scratch,
                   &(struct judgement_case){.calls = calls->items, .call_count = calls->count < 4 ? calls->count : 4},
                   &request->judgement);
    if (request->judgement.verdict.decision > request->verdict.decision)
        request->verdict = request->judgement.verdict;
    if (request->verdict.decision == POLRT_ALLOW) {
        request->channel->answer(request, true);
        request_free(request);
        return;
    }
    request->call = calls->items[0];
    supervisor_settle(supervisor, request);
}

void hook_judge(struct supervisor *supervisor, struct request *request, const struct hook_event *event)
{
    struct arena *arena = &request->arena;
    if (supervisor->reloader)
        reloader_check(supervisor->reloader, true);
    request->kind = REQUEST_HOOK;
    struct hook_calls calls = hook_calls_of(arena, supervisor, event);

    if (event->fault) {
        const char *message = arena_printf(arena, "polrt cannot judge this call: %s", event->fault);
        settle_with(supervisor, request, calls.items,
                    &(struct polrt_verdict){POLRT_DENY, POLRT_BY_CALL, POLRT_NO_RULE, .message = message});
    } else if (event->after) {
        judge_output(supervisor, request, event, &calls);
    } else if (event->row && event->row->subject == HOOK_INERT) {
        settle_with(supervisor, request, calls.items,
                    &(struct polrt_verdict){POLRT_ALLOW, POLRT_BY_NOTHING, POLRT_NO_RULE, .message = ""});
    } else {
        struct objection objection = hook_guard_calls(arena, supervisor, event, &calls);
        request->verdict = objection.verdict;
        request->call = calls.items[objection.call];
        judge_calls(supervisor, request, calls.items, calls.count);
    }
}
