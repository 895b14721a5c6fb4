#include "supervisor/outbound.h"

#include "base/clock.h"
#include "supervisor/approvals.h"

enum {
    MOST_CONSULTING = 256,
    MOST_NOTIFYING = 4, /* more would take the processors from the agent's commands */
    MOST_NOTIFICATIONS = 256,
    LAST_WAIT_MS = 1000,
};

struct errand {
    struct errand *next;
    struct supervisor *supervisor;
    struct loop *loop; /* NULL until it is started */
    struct loop_source source;
    struct http_request http;
    struct http_exchange exchange;

    struct request *request; /* NULL for a notification */
    size_t webhook;          /* which of its judgement's */
    struct arena arena;
};

static void start_notifications(struct supervisor *supervisor, struct loop *loop, size_t most);
static void consult(struct supervisor *supervisor, struct request *request, size_t webhook);

static struct errand *errand_add(struct supervisor *supervisor, struct http_request http)
{
    struct arena arena = {0};
    struct errand *errand = ARENA_NEW(&arena, struct errand, 1), **end = &supervisor->errands;

    http.url = arena_strdup(&arena, http.url);
    http.json = arena_strdup(&arena, http.json);
    *errand = (struct errand){.supervisor = supervisor, .http = http, .arena = arena};
    while (*end)
        end = &(*end)->next;
    return *end = errand;
}

static void errand_remove(struct errand *errand)
{
    struct errand **place = &errand->supervisor->errands;
    while (*place != errand)
        place = &(*place)->next;
    *place = errand->next;
    if (errand->loop)
        loop_remove(errand->loop, &errand->source);
    struct arena arena = errand->arena;
    arena_free(&arena);
}

static size_t count_errands(const struct supervisor *supervisor, bool notifications)
{
    size_t count = 0;
    for (const struct errand *errand = supervisor->errands; errand; errand = errand->next)
        count += !errand->request == notifications;
    return count;
}

/* Once for each spell of trouble, since an agent's screen is easily spoilt. */
static void warn_of_notifying(struct supervisor *supervisor, const char *warning)
{
    if (!supervisor->notify_failing)
        supervisor_say("%s", warning);
    supervisor->notify_failing = true;
}

static void end_notification(struct errand *errand)
{
    const char *error = errand->exchange.response.error;
    if (error)
        warn_of_notifying(errand->supervisor, notify_failure(&errand->arena, &errand->http, error));
    else
        errand->supervisor->notify_failing = false;
    errand_remove(errand);
}

static void end_consultation(struct errand *errand)
{
    struct supervisor *supervisor = errand->supervisor;
    struct request *request = errand->request;
    size_t webhook = errand->webhook;
    struct webhook_answer answer =
        webhook_read(&request->arena, &request->judgement.webhooks.items[webhook], errand->exchange.response);

    errand_remove(errand);
    /* A caller that runs out of time is no failure of the webhook, and so does not fail open. */
    if (!request->channel->is_waiting(request) || (request->deadline && request->deadline <= clock_steady_ms())) {
        supervisor_conclude(supervisor, request, APPROVAL_UNHEARD);
        return;
    }
    if (answer.allowed && answer.text)
        supervisor_say("%s Its rule has fail_open, and lets this through: %s", answer.text, request_summary(request));
    request->webhook = webhook_merge(request->webhook, answer);
    consult(supervisor, request, webhook + 1);
}

static void on_ready(void *context, short events)
{
    struct errand *errand = context;
    struct supervisor *supervisor = errand->supervisor;
    struct loop *loop = errand->loop;

    if (errand->exchange.fd >= 0 && !http_advance(&errand->exchange)) {
        errand->source.events = errand->exchange.events;
        if (events)
            return;
        http_give_up(&errand->exchange);
    }
    if (errand->request) {
        end_consultation(errand);
    } else {
        end_notification(errand);
        start_notifications(supervisor, loop, MOST_NOTIFYING);
    }
}

/* If it cannot start, it ends in the loop's next turn. */
static void errand_start(struct errand *errand, struct loop *loop)
{
    const struct http_exchange *exchange = &errand->exchange;
    bool started = http_start(&errand->arena, &errand->http, &errand->exchange);
    int64_t deadline = clock_steady_ms() + (started ? exchange->patience_ms : 0);

    if (errand->request && errand->request->deadline && errand->request->deadline < deadline)
        deadline = errand->request->deadline;
    errand->source = (struct loop_source){exchange->fd, exchange->events, deadline, on_ready, errand};
    errand->loop = loop;
    loop_add(loop, &errand->source);
}

/* ---- Webhooks ---- */

static void go_on(struct supervisor *supervisor, struct request *request)
{
    const struct judgement *judgement = &request->judgement;

    if (request->webhook.allowed && judgement->remaining.decision == POLRT_ASK) {
        request_take_verdict(request, &judgement->remaining, judgement->remaining_call);
        approvals_ask(supervisor->approvals, request);
        return;
    }
    if (request->webhook.webhook)
        request->verdict = request->webhook.webhook->verdict;
    supervisor_conclude(supervisor, request, APPROVAL_NONE);
}

static void consult(struct supervisor *supervisor, struct request *request, size_t webhook)
{
    const struct judgement *judgement = &request->judgement;
    struct http_request http;

    if (webhook == judgement->webhooks.count || (webhook > 0 && !request->webhook.allowed) ||
        !webhook_prepare(&request->arena, &judgement->webhooks.items[webhook], &http, &request->webhook)) {
        go_on(supervisor, request);
        return;
    }
    struct errand *errand = errand_add(supervisor, http);
    errand->request = request;
    errand->webhook = webhook;
    errand_start(errand, &supervisor->loop);
}

void outbound_consult(struct supervisor *supervisor, struct request *request)
{
    /* Not a failure of the webhook, or a flood would open one that fails open. */
    if (count_errands(supervisor, false) >= MOST_CONSULTING)
        supervisor_conclude(supervisor, request, APPROVAL_CROWDED);
    else
        consult(supervisor, request, 0);
}

void outbound_abandon(struct supervisor *supervisor, bool (*chosen)(const struct request *request))
{
    for (struct errand *errand = supervisor->errands, *next; errand; errand = next) {
        struct request *request = errand->request;
        next = errand->next;
        if (!request || (chosen && !chosen(request)))
            continue;
        if (errand->exchange.fd >= 0)
            http_give_up(&errand->exchange);
        errand_remove(errand);
        supervisor_conclude(supervisor, request, APPROVAL_UNHEARD);
    }
}

/* ---- Notifications ---- */

static void start_notifications(struct supervisor *supervisor, struct loop *loop, size_t most)
{
    size_t seen = 0;
    for (struct errand *errand = supervisor->errands; errand && seen < most; errand = errand->next) {
        seen += !errand->request;
        if (!errand->loop)
            errand_start(errand, loop);
    }
}

void outbound_notify(struct supervisor *supervisor, const struct notice *notice)
{
    AUTO_ARENA struct arena arena = {0};
    struct notify_requests requests = notify_prepare(&arena, supervisor->rules, notice);

    if (requests.warning)
        warn_of_notifying(supervisor, requests.warning);
    for (size_t i = 0; i < requests.count; i++) {
        if (count_errands(supervisor, true) < MOST_NOTIFICATIONS)
            errand_add(supervisor, requests.items[i]);
        else
            supervisor->notifications_dropped++;
    }
}

void outbound_dispatch(struct supervisor *supervisor)
{
    start_notifications(supervisor, &supervisor->loop, MOST_NOTIFYING);
}

bool outbound_has_helper(const struct supervisor *supervisor, pid_t pid)
{
    for (const struct errand *errand = supervisor->errands; errand; errand = errand->next)
        if (errand->exchange.helper == pid)
            return true;
    return false;
}

static void on_time_up(void *context, short events)
{
    (void)context;
    (void)events;
}

static void leave(struct supervisor *supervisor)
{
    start_notifications(supervisor, &supervisor->loop, SIZE_MAX);
    for (; supervisor->errands; errand_remove(supervisor->errands)) {
        struct errand *errand = supervisor->errands;
        if (errand->exchange.fd >= 0)
            http_leave(&errand->exchange);
        else
            warn_of_notifying(supervisor,
                              notify_failure(&errand->arena, &errand->http, errand->exchange.response.error));
    }
    if (supervisor->notifications_dropped > 0)
        supervisor_say("%zu notifications were dropped, since %d were waiting already",
                       supervisor->notifications_dropped, MOST_NOTIFICATIONS);
    supervisor->notifications_dropped = 0;
}

void outbound_finish(struct supervisor *supervisor)
{
    outbound_abandon(supervisor, NULL);

    /* The supervisor's own loop has sources that must not be heard any more. */
    struct loop loop = {0};
    struct loop_source timer = {-1, 0, clock_steady_ms() + LAST_WAIT_MS, on_time_up, NULL};
    for (struct errand *errand = supervisor->errands; errand && errand->loop; errand = errand->next) {
        loop_remove(errand->loop, &errand->source);
        errand->loop = &loop;
        loop_add(&loop, &errand->source);
    }
    if (supervisor->errands)
        loop_add(&loop, &timer);
    while (supervisor->errands && timer.deadline && !supervisor->settings.short_lived)
        loop_turn(&loop);
    leave(supervisor);
    loop_free(&loop);
}
