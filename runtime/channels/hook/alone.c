/* A hook with no wrap around it: it is the supervisor of its one call. */
#include "audit/run.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/display.h"
#include "base/files.h"
#include "base/places.h"
#include "base/process.h"
#include "base/words.h"
#include "channels/hook/calls.h"
#include "channels/hook/hook.h"
#include "channels/hook/judge.h"
#include "policy/admin.h"
#include "policy/enclosing.h"
#include "supervisor/approvals.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SHELLS = 4, DIAGNOSTICS_LIMIT = 1 << 20 };

struct lone_hook {
    struct hook_call *call;
    struct supervisor supervisor;
    const char *told; /* the latest text for whoever waits */
    int status;       /* negative until the reply */
};

static volatile sig_atomic_t stopped;

static void note_stop(int number)
{
    (void)number;
    stopped = 1;
}

/* The process that started the hook, by way of any shells. 0 if that does not look like the agent. */
static pid_t find_agent(const struct hook_agent *agent)
{
    struct process_facts facts = {.parent = getppid()};
    for (int i = 0; i < MOST_SHELLS; i++) {
        pid_t pid = facts.parent;
        if (!process_facts(pid, &facts))
            return 0;
        if (name_fits(facts.name, agent->processes))
            return pid;
        if (!name_fits(facts.name, "*sh PreToolUse* env"))
            return 0;
    }
    return 0;
}

static bool runs_interactively(struct arena *arena, pid_t agent)
{
    AUTO_FD int input = process_open_terminal(agent, STDIN_FILENO),
                output = process_open_terminal(agent, STDOUT_FILENO);
    const char *const *argv = process_arguments(arena, agent);
    if (input < 0 || output < 0 || !argv || getenv("CI") || getenv("GITHUB_ACTIONS"))
        return false;
    for (; *argv; argv++)
        if (name_fits(*argv, "-p* -[!-]*p --prompt --prompt=* --acp --experimental-acp"))
            return false;
    return true;
}

/* Called only for an ask, so that no other call pays for looking at the agent. */
static bool agent_prompts(struct request *request)
{
    struct lone_hook *hook = request->waiter;
    const struct hook_agent *agent = hook->call->options->agent;
    pid_t pid = hook->supervisor.agent = find_agent(agent);

    return !request->judgement.headless_only &&
           (agent->prompt == HOOK_PROMPTS ||
            (agent->prompt == HOOK_PROMPTS_ON_TERMINAL && pid && runs_interactively(&request->arena, pid)));
}

/* Agents show nothing of a hook that is still running, so only the last text counts. */
static bool tell(struct request *request, const char *text)
{
    struct lone_hook *hook = request->waiter;
    hook->told = arena_strdup(hook->call->arena, text);
    return true;
}

static bool is_waiting(const struct request *request)
{
    (void)request;
    /* With nobody to read the reply, the agent has gone or moved on. */
    return !stopped && poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, 0) == 0;
}

static void answer(struct request *request, bool allowed)
{
    struct lone_hook *hook = request->waiter;
    if (allowed && request->left_to_agent)
        hook->status = hook_reply(
            hook->call, POLRT_ASK,
            arena_printf(&request->arena, "polrt asks: %s\n%s", request_summary(request), request_reason(request)));
    else
        hook->status = hook_reply(hook->call, allowed ? POLRT_ALLOW : POLRT_DENY, hook->told);
}

static const char *find_folder(const struct hook_call *call)
{
    const struct hook_agent *agent = call->options->agent;
    const char *start = agent->project_variable ? getenv(agent->project_variable) : NULL;

    if (!start || start[0] != '/')
        start = agent->starts_hook_in_project ? place_cwd(call->arena) : NULL;
    if (!start && call->event.cwd && call->event.cwd[0] == '/')
        start = call->event.cwd;
    if (!start)
        start = place_cwd(call->arena);
    return hook_clean_path(call->arena, "/", start ? start : "/");
}

/* Loads again, to hear why it fails. Only the first line is passed on: the next quotes the policy, secrets and all. */
static const char *explain_failure(struct arena *arena, const struct rules_choice *choice, bool of_admin)
{
    AUTO_FILE FILE *log = tmpfile();
    AUTO_FD int saved = log ? dup(STDERR_FILENO) : -1;
    const char *text = NULL;
    size_t size;

    if (saved >= 0 && dup2(fileno(log), STDERR_FILENO) >= 0) {
        struct rules rules = {0};
        if (of_admin)
            admin_load((struct policy_options){0}, &rules.admin);
        else
            rules_load(choice, (struct policy_options){0}, &rules);
        rules_unload(&rules);
        dup2(saved, STDERR_FILENO);
        text = lseek(fileno(log), 0, SEEK_SET) == 0 ? file_read_fd(arena, fileno(log), DIAGNOSTICS_LIMIT, &size) : NULL;
    }
    const char *error = text ? strstr(text, "error: ") : NULL;
    while (error && error > text && error[-1] != '\n')
        error--;
    return arena_printf(arena, "%s. %.*s",
                        of_admin ? "the administrator's policy " ADMIN_POLICY
                                   " cannot be loaded, and only they can fix that"
                                 : "the policy cannot be loaded, and only the user can fix that",
                        error ? (int)strcspn(error, "\n") : 0, error ? error : "");
}

/* An agent that names no session has one run a day in each project. */
static const char *find_run(const struct hook_call *call, const char *root)
{
    const char *session = call->event.session;
    if (!session || !*session)
        session = arena_printf(call->arena, "%.10s %s", clock_date(call->arena, clock_wall_ms() / 1000), root);
    return run_id_of_session(call->arena, call->options->agent->name, session);
}

static void supervise(struct lone_hook *hook)
{
    static const struct channel channel = {"hook", tell, is_waiting, answer};
    const struct hook_event *event = &hook->call->event;
    struct request *request = request_new(&channel, hook, 0);

    request->deadline = hook->call->deadline;
    request->agent_prompts = agent_prompts;
    hook_judge(&hook->supervisor, request, event);
    if (hook->status >= 0)
        return;

    signal(SIGTERM, note_stop);
    signal(SIGINT, note_stop);
    signal(SIGHUP, note_stop);
    while (hook->status < 0 && !stopped)
        loop_turn(&hook->supervisor.loop);
    supervisor_abandon(&hook->supervisor, NULL);
}

/* Switching them off is a loosening, and so waits for the user like any other. */
static bool wants_checkpoints(const struct rules *rules, const struct measures *accepted)
{
    bool wanted = rules_want_checkpoints(rules);
    for (size_t i = 0; i < accepted->policies.count; i++)
        wanted |= !(polrt_policy_features(accepted->policies.items[i]) & POLRT_HAS_NO_CHECKPOINTS);
    return wanted;
}

int hook_run_alone(struct hook_call *call)
{
    const struct hook_options *options = call->options;
    struct hook_event *event = &call->event;
    struct arena *arena = call->arena;
    const char *approvals = approvals_folder(arena);

    struct rules rules;
    struct rules_choice choice = rules_choose(arena, options->policy, find_folder(call));
    const struct policy_options how = {.hash = true, .quiet = true};
    if (!rules_load(&choice, how, &rules)) {
        /* It still says whether monitor mode lets the call through, and where the record goes. */
        rules.admin_is_broken = !admin_load(how, &rules.admin);
        if (!event->fault)
            event->fault = explain_failure(arena, &choice, rules.admin_is_broken);
    }
    if (!event->fault)
        event->fault = admin_objection_to_home(arena, admin_in_force(rules.admin.policy));

    struct enclosing enclosing = {0};
    if (!event->fault && !enclosing_load(&rules, true, &enclosing))
        event->fault = "the policy of a project that this one lies in cannot be loaded, and only the user can fix that";

    const char *folder = options->audit_folder ? options->audit_folder : audit_default_folder(arena);
    const char *run = find_run(call, choice.root);
    struct supervisor_settings settings = {
        .choice = choice,
        .session = run_session_name(NULL, event->session && *event->session ? event->session : "hook"),
        .run = run,
        .home = place_home(arena),
        .project_root = choice.root,
        .agent_argv = WORDS(options->agent->name),
        .approval_socket =
            approvals ? arena_printf(arena, "%s/hook-%d-%" PRId64, approvals, getpid(), call->deadline) : NULL,
        .approval_timeout_ms = (int64_t)options->approval_timeout * 1000,
        .monitor = options->monitor,
        .audit = audit_open(
            &(struct audit_options){.folder = folder, .project = choice.root, .run = run, .syslog = options->syslog}),
        .short_lived = true,
        .agent_session = event->session,
    };
    admin_direct_audit(settings.audit, rules.admin.policy);
    struct lone_hook hook = {.call = call, .status = -1};
    struct measures accepted = {0};
    if (!event->fault && !review_for_hook(&rules, &accepted))
        event->fault = "the policy that the user last accepted cannot be read; they must run polrt accept";
    supervisor_init(
        &hook.supervisor, &settings,
        (struct decider){&rules, enclosing.list.items, &accepted, folder, .list_hook_files = hook_agent_list_files});
    if (rules.project.hash)
        memcpy(hook.supervisor.policy_hash.hex, rules.project.hash, AUDIT_HASH_LENGTH);
    if (!event->fault && wants_checkpoints(&rules, &accepted))
        hook.supervisor.decider.history = history_new(
            &(struct history_setup){choice.root, run, options->agent->name, RUN_HOOKS, .audit_folder = folder,
                                    .deadline = (clock_steady_ms() + call->deadline) / 2});
    supervise(&hook);
    if (history_wants_keeper(hook.supervisor.decider.history))
        history_start_keeper(hook.supervisor.decider.history, find_agent(options->agent));
    history_free(hook.supervisor.decider.history);
    supervisor_free(&hook.supervisor);
    audit_close(settings.audit);
    measures_free(&accepted);
    enclosing_unload(&enclosing);
    rules_unload(&rules);
    return hook.status;
}
