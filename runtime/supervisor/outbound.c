#include "supervisor/outbound.h"

#include "base/clock.h"
#include "supervisor/approvals.h"

enum {
    MOST_WEBHOOK_CALLS = 256,
    MOST_NOTIFYING = 4, /* more would take the processors from the agent's commands */
    MOST_NOTIFICATIONS = 256,
    LAST_WAIT_MS = 1000,
};

struct transfer {
    struct transfer *next;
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
static void call_webhook(struct supervisor *supervisor, struct request *request, size_t webhook);

static struct transfer *transfer_add(struct supervisor *supervisor, struct http_request http)
{
    struct arena arena = {0};
    struct transfer *transfer = ARENA_NEW(&arena, struct transfer, 1), **end = &supervisor->transfers;

    http.url = arena_strdup(&arena, http.url);
    http.json = arena_strdup(&arena, http.json);
    *transfer = (struct transfer){.supervisor = supervisor, .http = http, .arena = arena};
    while (*end)
        end = &(*end)->next;
    return *end = transfer;
}

static void transfer_remove(struct transfer *transfer)
{
    struct transfer **place = &transfer->supervisor->transfers;
    while (*place != transfer)
        place = &(*place)->next;
    *place = transfer->next;
    if (transfer->loop)
        loop_remove(transfer->loop, &transfer->source);
    struct arena arena = transfer->arena;
    arena_free(&arena);
}

static size_t count_transfers(const struct supervisor *supervisor, bool notifications)
{
    size_t count = 0;
    for (const struct transfer *transfer = supervisor->transfers; transfer; transfer = transfer->next)
        count += !transfer->request == notifications;
    return count;
}

/* Only once until a notification gets through again, since a warning spoils an agent's screen. */
static void warn_of_notifying(struct supervisor *supervisor, const char *warning)
{
    if (!supervisor->notify_failing)
        supervisor_say("%s", warning);
    supervisor->notify_failing = true;
}

static void end_webhook_call(struct transfer *transfer)
{
    struct supervisor *supervisor = transfer->supervisor;
    struct request *request = transfer->request;
    size_t webhook = transfer->webhook;
    struct webhook_answer answer =
        webhook_read(&request->arena, &request->judgement.webhooks.items[webhook], transfer->exchange.response);

    transfer_remove(transfer);
    /* A caller that runs out of time is no failure of the webhook, and so does not fail open. */
    if (!request->channel->is_waiting(request) || (request->deadline && request->deadline <= clock_steady_ms())) {
        supervisor_conclude(supervisor, request, APPROVAL_UNHEARD);
        return;
    }
    if (answer.allowed && answer.text)
        supervisor_say("%s Its rule has fail_open, and lets this through: %s", answer.text, request_summary(request));
    /* That an earlier one failed open stays on record, unless this one refuses. */
    if (!answer.allowed || !request->webhook.text)
        request->webhook = answer;
    call_webhook(supervisor, request, webhook + 1);
}

static void on_ready(void *context, short events)
{
    struct transfer *transfer = context;
    struct supervisor *supervisor = transfer->supervisor;
    struct loop *loop = transfer->loop;

    if (transfer->exchange.fd >= 0 && !http_advance(&transfer->exchange)) {
        transfer->source.events = transfer->exchange.events;
        if (events)
            return;
        http_give_up(&transfer->exchange);
    }
    if (transfer->request) {
        end_webhook_call(transfer);
        return;
    }
    const char *error = transfer->exchange.response.error;
    if (error)
        warn_of_notifying(supervisor, notify_failure(&transfer->arena, &transfer->http, error));
    else
        supervisor->notify_failing = false;
    transfer_remove(transfer);
    start_notifications(supervisor, loop, MOST_NOTIFYING);
}

/* If it cannot start, it ends in the loop's next turn. */
static void transfer_start(struct transfer *transfer, struct loop *loop)
{
    const struct http_exchange *exchange = &transfer->exchange;
    bool started = http_start(&transfer->arena, &transfer->supervisor->helpers, &transfer->http, &transfer->exchange);
    int64_t deadline = clock_steady_ms() + (started ? exchange->patience_ms : 0);

    if (transfer->request && transfer->request->deadline && transfer->request->deadline < deadline)
        deadline = transfer->request->deadline;
    transfer->source = (struct loop_source){exchange->fd, exchange->events, deadline, on_ready, transfer};
    transfer->loop = loop;
    loop_add(loop, &transfer->source);
}

/* ---- Webhooks ---- */

/* After the last, or one that refuses, the request is concluded or goes on to a person. */
static void call_webhook(struct supervisor *supervisor, struct request *request, size_t webhook)
{
    const struct judgement *judgement = &request->judgement;
    struct http_request http;

    if (webhook < judgement->webhooks.count && (webhook == 0 || request->webhook.allowed) &&
        webhook_prepare(&request->arena, &judgement->webhooks.items[webhook], &http, &request->webhook)) {
        struct transfer *transfer = transfer_add(supervisor, http);
        transfer->request = request;
        transfer->webhook = webhook;
        transfer_start(transfer, &supervisor->loop);
    } else if (request->webhook.allowed && judgement->remaining.decision == POLRT_ASK) {
        request_take_verdict(request, &judgement->remaining, judgement->remaining_call);
        approvals_ask(supervisor->approvals, request);
    } else {
        if (request->webhook.webhook)
            request->verdict = request->webhook.webhook->verdict;
        supervisor_conclude(supervisor, request, APPROVAL_NONE);
    }
}

void outbound_consult(struct supervisor *supervisor, struct request *request)
{
    /* This does not count as a failure of the webhook. Else a flood of calls would get past one with fail_open. */
    if (count_transfers(supervisor, false) >= MOST_WEBHOOK_CALLS)
        supervisor_conclude(supervisor, request, APPROVAL_CROWDED);
    else
        call_webhook(supervisor, request, 0);
}

void outbound_abandon(struct supervisor *supervisor, bool (*chosen)(const struct request *request))
{
    for (struct transfer *transfer = supervisor->transfers, *next; transfer; transfer = next) {
        struct request *request = transfer->request;
        next = transfer->next;
        if (!request || (chosen && !chosen(request)))
            continue;
        if (transfer->exchange.fd >= 0)
            http_give_up(&transfer->exchange);
        transfer_remove(transfer);
        supervisor_conclude(supervisor, request, APPROVAL_UNHEARD);
    }
}

/* ---- Notifications ---- */

static void start_notifications(struct supervisor *supervisor, struct loop *loop, size_t most)
{
    size_t seen = 0;
    for (struct transfer *transfer = supervisor->transfers; transfer && seen < most; transfer = transfer->next) {
        seen += !transfer->request;
        if (!transfer->loop)
            transfer_start(transfer, loop);
    }
}

void outbound_notify(struct supervisor *supervisor, const struct notice *notice)
{
    AUTO_ARENA struct arena arena = {0};
    struct notify_requests requests = notify_prepare(&arena, supervisor->rules, notice);

    if (requests.warning)
        warn_of_notifying(supervisor, requests.warning);
    for (size_t i = 0; i < requests.count; i++) {
        if (count_transfers(supervisor, true) < MOST_NOTIFICATIONS)
            transfer_add(supervisor, requests.items[i]);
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
    for (const struct transfer *transfer = supervisor->transfers; transfer; transfer = transfer->next)
        if (transfer->exchange.helper == pid)
            return true;
    return http_pool_has(&supervisor->helpers, pid);
}

static void on_time_up(void *context, short events)
{
    (void)context;
    (void)events;
}

void outbound_finish(struct supervisor *supervisor)
{
    outbound_abandon(supervisor, NULL);

    /* The supervisor's own loop has sources that must not be handled any more. */
    struct loop loop = {0};
    struct loop_source timer = {-1, 0, clock_steady_ms() + LAST_WAIT_MS, on_time_up, NULL};
    for (struct transfer *transfer = supervisor->transfers; transfer && transfer->loop; transfer = transfer->next) {
        loop_remove(transfer->loop, &transfer->source);
        transfer->loop = &loop;
        loop_add(&loop, &transfer->source);
    }
    if (supervisor->transfers)
        loop_add(&loop, &timer);
    while (supervisor->transfers && timer.deadline && !supervisor->settings.short_lived)
        loop_turn(&loop);

    /* The helpers of the rest go on alone. */
    start_notifications(supervisor, &supervisor->loop, SIZE_MAX);
    for (; supervisor->transfers; transfer_remove(supervisor->transfers)) {
        struct transfer *transfer = supervisor->transfers;
        if (transfer->exchange.fd >= 0)
            http_leave(&transfer->exchange);
        else
            warn_of_notifying(supervisor,
                              notify_failure(&transfer->arena, &transfer->http, transfer->exchange.response.error));
    }
    http_pool_close(&supervisor->helpers);
    if (supervisor->notifications_dropped > 0)
        supervisor_say("%zu notifications were dropped, since %d were waiting already",
                       supervisor->notifications_dropped, MOST_NOTIFICATIONS);
    supervisor->notifications_dropped = 0;
    loop_free(&loop);
}
