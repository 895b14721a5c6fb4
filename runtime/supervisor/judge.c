#include "supervisor/judge.h"

#include "supervisor/reload.h"
#include "supervisor/shells.h"
#include "supervisor/words.h"
#include "system/process.h"

#include <string.h>

/* The arguments as given, under the name that the file was called by, and as its interpreter gets them. */
enum { MOST_READINGS = 3 };

struct trial {
    struct supervisor *supervisor;
    struct request *request;
    struct polrt_call readings[MOST_READINGS];
    size_t reading_count;
};

/* An exec belongs to its command line, and so counts the calls that came before that line. */
static uint32_t count_calls(void *context, const char *tool, uint64_t window_ms)
{
    const struct trial *trial = context;
    struct supervisor *supervisor = trial->supervisor;
    uint64_t all = supervisor->counts.evaluated, earlier = all;
    if (strcmp(tool, "exec") != 0)
        return 0;
    if (trial->request->kind == REQUEST_EXEC)
        lineage_has_line(&supervisor->lineage, trial->request->pid, true, &earlier);

    int64_t since = loop_now() - (int64_t)window_ms;
    uint32_t count = 0;
    for (uint64_t i = earlier; i > 0 && all - i < SUPERVISOR_CALLS_KEPT; i--)
        count += supervisor->call_times[(i - 1) % SUPERVISOR_CALLS_KEPT] > since;
    return count;
}

static void note_step(void *context, const struct polrt_trace *step)
{
    const struct trial *trial = context;
    if (step->kind == POLRT_TRACE_END && step->verdict)
        request_add_finding(trial->request, step->verdict, true);
    else if (step->kind == POLRT_TRACE_MATCH && step->outcome == POLRT_COUNTED)
        request_add_finding(trial->request, step->verdict, false);
}

/* Whether the agent is starting itself again with the user's arguments, as a Node launcher does. */
static bool restarts_agent(const char *const *typed, const char *const *argv)
{
    size_t typed_count = words_count(typed + 1), count = words_count(argv);
    if (count <= typed_count)
        return false;
    for (size_t i = 0; i < typed_count; i++)
        if (strcmp(argv[count - typed_count + i], typed[1 + i]) != 0)
            return false;
    for (size_t i = 0; i < count - typed_count; i++)
        if (strstr(argv[i], words_base_name(typed[0])))
            return true;
    return false;
}

/* The user's prompt is an argument of the agent, and may well speak of what the agent must not do. */
static const char *const *without_prompt(const struct trial *trial, const char *const *argv)
{
    const char *const *typed = trial->supervisor->settings.agent_argv;
    if (trial->request->pid != trial->supervisor->agent && !restarts_agent(typed, argv))
        return argv;

    const char **kept = ARENA_NEW(&trial->request->arena, const char *, words_count(argv) + 1);
    for (size_t i = 0; argv[i]; i++)
        kept[i] = strpbrk(argv[i], " \n") && argv[i][0] != '/' && words_contain(typed + 1, argv[i]) ? "" : argv[i];
    return kept;
}

static void add_reading(struct trial *trial, const char *const *argv, const char *executable)
{
    struct polrt_call *call = &trial->readings[trial->reading_count++];
    *call = trial->request->call;
    call->argv = argv ? without_prompt(trial, argv) : NULL;
    call->executable = executable;
    call->count_calls = count_calls;
    call->context = trial;
}

/* Whether this line is the one that starts the agent: polrt wrap -- sh -c AGENT, or npx AGENT. */
static bool launches_agent(const struct supervisor *supervisor, pid_t pid)
{
    const char *const *launchers = WORDS("npx", "npm", "pnpx", "pnpm", "yarn", "bunx", "time", "timeout");
    struct process_facts facts;

    return pid == supervisor->agent || (words_contain(launchers, words_base_name(supervisor->settings.agent_argv[0])) &&
                                        process_facts(pid, &facts) && facts.parent == supervisor->agent);
}

/* Below the line that launched it, an agent's lines must still meet the whole policy, while make's and git's must not.
 * What tells them apart is that agents run bash or $SHELL, and other programs run sh. */
static bool is_nested(struct supervisor *supervisor, pid_t pid, const char *shell)
{
    uint64_t calls;
    return lineage_has_line(&supervisor->lineage, pid, strcmp(words_base_name(shell), "sh") == 0, &calls);
}

static void describe_setting(const struct supervisor *supervisor, const struct execution *execution,
                             struct polrt_call *call)
{
    call->tool = "exec";
    call->session = supervisor->settings.session;
    call->home = supervisor->settings.home;
    call->project_root = supervisor->settings.project_root;
    call->cwd = execution->cwd;
}

static void describe(struct trial *trial, const struct execution *execution)
{
    struct supervisor *supervisor = trial->supervisor;
    struct request *request = trial->request;
    struct polrt_call *call = &request->call;
    describe_setting(supervisor, execution, call);

    const char *line = execution->shell_argv ? shell_line(execution->executable, execution->shell_argv) : NULL;
    if (line && !is_nested(supervisor, request->pid, execution->path)) {
        request->kind = launches_agent(supervisor, request->pid) ? REQUEST_LAUNCH_LINE : REQUEST_LINE;
        call->command = line;
        add_reading(trial, NULL, NULL);
        return;
    }

    request->kind = REQUEST_EXEC;
    call->argv = execution->argv;
    call->executable = execution->executable;
    add_reading(trial, execution->argv, execution->executable);
    const char *called = words_base_name(execution->path);
    if (strcmp(called, words_base_name(execution->argv[0])) != 0 &&
        strcmp(called, words_base_name(execution->executable)) != 0)
        add_reading(trial, execution->argv, execution->path);
    if (execution->interpreter_argv)
        add_reading(trial, execution->interpreter_argv, execution->interpreter);
}

static void decide(struct trial *trial)
{
    struct supervisor *supervisor = trial->supervisor;
    for (size_t i = 0; i < trial->reading_count; i++) {
        const struct polrt_verdict *verdict =
            rules_decide(supervisor->rules, &supervisor->scratch, &trial->readings[i]);
        if (i == 0 || verdict->decision > trial->request->verdict.decision)
            request_set_verdict(trial->request, verdict);
    }
}

/* A verdict names one rule and one command, and a line may have several. */
static void gather_findings(struct trial *trial)
{
    struct supervisor *supervisor = trial->supervisor;
    request_add_finding(trial->request, &trial->request->verdict, true);
    for (size_t i = 0; i < trial->reading_count; i++) {
        trial->readings[i].trace = note_step;
        rules_decide(supervisor->rules, &supervisor->scratch, &trial->readings[i]);
    }
}

static bool is_unremarkable(const struct request *request)
{
    return request->kind == REQUEST_EXEC && request->verdict.decision == POLRT_ALLOW;
}

bool judge_is_harmless(struct supervisor *supervisor, struct request *request, const struct execution *execution)
{
    struct trial trial = {.supervisor = supervisor, .request = request};
    describe(&trial, execution);
    decide(&trial);
    return is_unremarkable(request);
}

static void answer_unrecorded(struct request *request, bool allowed)
{
    request->channel->answer(request, allowed);
    request_free(request);
}

void judge_refuse(struct supervisor *supervisor, struct request *request, const struct execution *execution,
                  const char *reason)
{
    describe_setting(supervisor, execution, &request->call);
    request->call.argv = execution->argv;
    request->call.executable = execution->executable;
    request->always_enforced = true;
    request_set_verdict(request, &(struct polrt_verdict){
                                     .decision = POLRT_DENY,
                                     .cause = POLRT_BY_CALL,
                                     .rule = POLRT_NO_RULE,
                                     .message = reason,
                                 });
    if (lineage_just_refused(&supervisor->lineage, request))
        answer_unrecorded(request, false);
    else
        supervisor_settle(supervisor, request);
}

void judge_execution(struct supervisor *supervisor, struct request *request, const struct execution *execution)
{
    struct trial trial = {.supervisor = supervisor, .request = request};
    describe(&trial, execution);
    reloader_check(supervisor->reloader, request->kind != REQUEST_EXEC);
    decide(&trial);

    enum polrt_decision decision = request->verdict.decision;
    if (is_unremarkable(request)) {
        answer_unrecorded(request, true);
        return;
    }
    if (decision >= POLRT_ASK && lineage_just_refused(&supervisor->lineage, request)) {
        answer_unrecorded(request, false);
        return;
    }
    if (decision == POLRT_ASK || (decision > POLRT_ASK && supervisor->settings.monitor)) {
        gather_findings(&trial);
        if (lineage_covers(&supervisor->lineage, request)) {
            lineage_remember(&supervisor->lineage, request, true, supervisor->counts.evaluated);
            answer_unrecorded(request, true);
            return;
        }
    }
    supervisor_settle(supervisor, request);
}
