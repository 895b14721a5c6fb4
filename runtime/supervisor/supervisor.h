/* The process that stays outside the walls while an agent runs. Requests reach it through channels (the shim's socket,
 * the exec gate), and each takes the same road:
 *
 *     channel -> judge.c: the verdict -> outbound.c: a server, for a webhook -> approvals.c: a person, for an ask
 *             -> supervisor.c: the record and the answer
 *
 * Everything happens in one loop, and nothing in it waits for a client. */
#ifndef SUPERVISOR_SUPERVISOR_H
#define SUPERVISOR_SUPERVISOR_H

#include "base/http/http.h"
#include "policy/decider.h"
#include "sandbox/sandbox.h"
#include "supervisor/lineage.h"
#include "supervisor/loop.h"
#include "supervisor/request.h"

/* All that it points to must outlast the supervisor. */
struct supervisor_settings {
    struct rules_choice choice;
    const char *session, *home, *project_root;
    const char *run;               /* its ID: see audit/run.h */
    const char *const *agent_argv; /* as the user typed it */
    const char *approval_socket;   /* where `polrt approve` will look, or NULL if there is no such place */
    int64_t approval_timeout_ms;
    bool monitor, verbose;
    struct audit *audit;
    const char *hook_program; /* polrt itself, which may always start as a hook; or NULL */

    bool short_lived;          /* it serves one call of a hook: it reloads nothing, and waits for no notification */
    const char *agent_session; /* then the agent's own name for its session, or NULL */

    /* Makes these files unchangeable for the agent. False if that cannot be done. */
    bool (*guard_files)(void *context, const char *const *paths);
    /* Hears that the shim is about to start a shell, with no gate to tell of it. */
    void (*before_shell)(void *context);
    /* Hears that other rules are now in force. */
    void (*rules_changed)(void *context);
    void *context;
};

struct supervisor_counts {
    uint64_t evaluated, denied, logged;
    uint64_t would_deny, would_ask; /* in monitor mode */
};

struct supervisor {
    struct supervisor_settings settings;
    pid_t agent; /* for the caller to set, once it is known */
    struct loop loop;
    struct supervisor_counts counts;

    const struct rules *rules; /* those that it started with, or `reloaded` */
    struct rules reloaded;
    struct decider decider;
    struct audit_hash policy_hash;
    bool audit_failing, notify_failing;
    size_t notifications_dropped;

    struct words obstacles; /* obstacles.c's, in the loop's arena */
    struct lineage lineage;
    struct approvals *approvals;
    struct reloader *reloader;
    struct transfer *transfers; /* outbound.c's, oldest first */
    struct http_pool helpers;
};

/* Takes over the decider. */
void supervisor_init(struct supervisor *supervisor, const struct supervisor_settings *settings, struct decider decider);
void supervisor_free(struct supervisor *supervisor);

/* From now on judges by `rules`, which it takes over. */
void supervisor_use_rules(struct supervisor *supervisor, struct rules *rules);

/* Whether this is monitor mode with no administrator's policy in force, so that every call goes ahead. */
bool supervisor_only_records(const struct supervisor *supervisor);

/* Whether a call goes ahead despite this verdict. */
bool supervisor_waives(const struct supervisor *supervisor, const struct polrt_verdict *verdict);

/* Takes over a request that has its verdict, and sees it to its answer. */
void supervisor_settle(struct supervisor *supervisor, struct request *request);

/* Concludes, unapproved, each request that waits for a webhook or a person and that `chosen` picks; NULL picks all. */
void supervisor_abandon(struct supervisor *supervisor, bool (*chosen)(const struct request *request));

/* How a wait ended. */
enum approval {
    APPROVAL_NONE, /* there was no ask */
    APPROVAL_ONCE,
    APPROVAL_SESSION,
    APPROVAL_DENIED,
    APPROVAL_TIMEOUT,
    APPROVAL_ABANDONED,
    APPROVAL_UNAVAILABLE,
    APPROVAL_LEFT_TO_AGENT,
    APPROVAL_UNHEARD, /* abandoned while it waited for a webhook */
    APPROVAL_CROWDED, /* too many wait for webhooks */
};

/* Takes a checkpoint, if the request begins a step. Call it once the request is sure to be let through. */
void supervisor_begin_step(struct supervisor *supervisor, struct request *request);

/* Records, answers and frees the request. */
void supervisor_conclude(struct supervisor *supervisor, struct request *request, enum approval approval);

/* Prints "polrt: MESSAGE" for the user: at once, or when the agent has left the screen. */
void supervisor_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

void supervisor_print_summary(const struct supervisor *supervisor);

#endif
