#include "sandbox/platform.h"

#include "base/cleanup.h"
#include "base/display.h"
#include "sandbox/render/render.h"

#include <fcntl.h>
#include <string.h>

static const char *const backend_names[] = {
    [SANDBOX_AUTO] = "auto",         [SANDBOX_NONE] = "none",         [SANDBOX_BWRAP] = "bwrap",
    [SANDBOX_LANDLOCK] = "landlock", [SANDBOX_SEATBELT] = "seatbelt",
};

const char *sandbox_backend_name(enum sandbox_backend backend)
{
    return backend_names[backend];
}

bool sandbox_wanted(const polrt_policy *policy)
{
    return polrt_policy_features(policy) & (POLRT_HAS_BIN | POLRT_HAS_PROJECT | POLRT_HAS_EXPOSE | POLRT_HAS_NETWORK);
}

static bool floor_hides_files(const polrt_policy *floor)
{
    struct polrt_entry entry;
    for (size_t i = 0; floor && polrt_entry_at(floor, i, &entry); i++)
        if (entry.list == POLRT_PROJECT_HIDDEN || entry.list == POLRT_EXPOSE_NONE)
            return true;
    return false;
}

static bool make_plan(struct sandbox *sandbox, struct notices notices, bool try_it)
{
    const struct sandbox_request *request = sandbox->request;
    bool walls = sandbox_wanted(request->policy) || floor_hides_files(request->floor);
    struct choice choice = {.backend = SANDBOX_NONE};

    notices.report->warnings.count = sandbox->first_warning;
    if (request->backend == SANDBOX_AUTO ? walls : request->backend != SANDBOX_NONE) {
        if (polrt_policy_features(request->policy) & POLRT_HAS_NETWORK)
            return notice_error(notices, "this polrt cannot enforce `network`; take that section out of the policy");
        if (!platform_choose(notices, request, sandbox->plan.bwrap, try_it, &choice))
            return false;
    }
    return plan_make(notices, request, choice.backend, choice.abilities, &sandbox->plan);
}

struct sandbox *sandbox_prepare(struct arena *arena, const struct sandbox_request *request,
                                struct sandbox_report *report)
{
    struct sandbox *sandbox = ARENA_NEW(arena, struct sandbox, 1);
    struct notices notices = {arena, report};
    *sandbox = (struct sandbox){.arena = arena, .request = request, .first_warning = report->warnings.count};

    /* Only a plan can tell which bubblewrap is out of the agent's reach, and so safe to try. */
    if (!make_plan(sandbox, notices, false))
        return NULL;
    bool try_it = sandbox->plan.backend == SANDBOX_BWRAP && (request->dry_run || !sandbox->plan.bwrap);
    if (try_it && !make_plan(sandbox, notices, true))
        return NULL;
    return journal_check(notices, &sandbox->plan, request) ? sandbox : NULL;
}

enum sandbox_backend sandbox_backend(const struct sandbox *sandbox)
{
    return sandbox->plan.backend;
}

void sandbox_print(const struct sandbox *sandbox, FILE *out)
{
    describe_plan(&sandbox->plan, out);
}

json_t *sandbox_json(const struct sandbox *sandbox)
{
    return describe_plan_json(&sandbox->plan);
}

static bool begin_on_host(struct host *host)
{
    if (host->plan->backend == SANDBOX_NONE)
        return true;
    if (!stand_ins_begin(host) || !scratch_begin(host) || !carry_begin(host))
        return false;
    marks_begin(host);
    watch_begin(host);
    journal_begin(host);
    return true;
}

static void end_on_host(struct sandbox *sandbox)
{
    struct host *host = &sandbox->host;
    platform_finish(sandbox);
    carry_end(host);
    marks_end(host);
    watch_end(host);
    stand_ins_end(host);
    journal_end(host);
    scratch_end(host);
    host->scratch_made = false;
}

static enum start_result start_once(struct sandbox *sandbox, struct sandbox_launch *launch, struct notices notices,
                                    pid_t *child)
{
    sandbox->host = (struct host){.notices = notices, .plan = &sandbox->plan};
    enum start_result result = begin_on_host(&sandbox->host) ? platform_start(sandbox, launch, child) : START_FAILED;
    if (result != START_DONE)
        end_on_host(sandbox);
    return result;
}

pid_t sandbox_start(struct sandbox *sandbox, struct sandbox_launch *launch, struct sandbox_report *report)
{
    struct notices notices = {sandbox->arena, report};
    pid_t child = -1;

    launch->gate_listener = -1;
    launch->gate_error = 0;
    sandbox->had_terminal = tcgetpgrp(STDIN_FILENO) == getpgrp();
    enum start_result result = start_once(sandbox, launch, notices, &child);
    if (result == START_BACKEND_FAILED) {
        /* If bubblewrap passes the test, it failed over something in this plan, and its own words say what. */
        const char *error = report->error;
        report->error = NULL;
        if (!make_plan(sandbox, notices, true))
            return -1;
        if (sandbox->plan.backend == SANDBOX_BWRAP && sandbox->plan.abilities.own_processes)
            report->error = error;
        else if (journal_check(notices, &sandbox->plan, sandbox->request))
            result = start_once(sandbox, launch, notices, &child);
    }
    sandbox->agent = result == START_DONE ? launch->agent : 0;
    return result == START_DONE ? child : -1;
}

void sandbox_signal(const struct sandbox *sandbox, int signal_number)
{
    if (sandbox->agent > 0)
        kill(sandbox->agent, signal_number);
}

const char *sandbox_refuses_program(struct sandbox *sandbox, const char *path, const char *real_path)
{
    const struct plan *plan = &sandbox->plan;
    if (!plan->listed && !plan->refused.count)
        return NULL;
    if (!sandbox->scratch && !(sandbox->scratch = polrt_scratch_new()))
        arena_out_of_memory();
    if (plan_allows_program(plan, sandbox->request->policy, sandbox->scratch, path, real_path))
        return NULL;

    struct arena *arena = &sandbox->refusal;
    arena_free(arena);
    const char *entry = plan_program_entry(arena, plan, real_path);
    if (words_have(&plan->refused, real_path) || !plan->listed)
        return arena_printf(arena, "%s is in bin.denied", display_text(arena, entry));
    if (words_have(&plan->loaders, real_path))
        return "the ELF loader could start any program, so it cannot be run by itself";
    return arena_printf(arena, "%s is not in bin.allowed", display_text(arena, entry));
}

bool sandbox_guard(struct sandbox *sandbox, const char *const *unchangeable)
{
    AUTO_ARENA struct arena arena = {0};
    const struct plan *plan = &sandbox->plan;
    struct words exposed = {0};
    if (plan->backend == SANDBOX_NONE)
        return false;

    for (const char *const *path = unchangeable; path && *path; path++) {
        struct trace trace = path_trace(&arena, *path);
        for (size_t i = 0; i < trace.links.count; i++)
            if (!plan_keeps_name(plan, trace.links.items[i].path))
                return false;
        if (!area_is_writable(plan_area_over(plan, path_parent(&arena, trace.real))) &&
            !area_is_writable(plan_area_over(plan, trace.real)))
            continue;
        if (trace.error)
            continue; /* whatever appears there is set aside after the run */
        if (!plan_keeps_name(plan, path_parent(&arena, trace.real)))
            return false;
        words_add(&arena, &exposed, trace.real, NULL);
    }
    return !exposed.count || platform_guard(sandbox, &exposed);
}

void sandbox_accept(struct sandbox *sandbox)
{
    watch_accept(&sandbox->host);
}

/* A shell inside takes the terminal, and cannot give it back to a group that it cannot see. */
static void take_terminal_back(void)
{
    pid_t owner = tcgetpgrp(STDIN_FILENO);
    if (owner <= 0 || owner == getpgrp() || kill(-owner, 0) == 0 || errno != ESRCH)
        return;
    sigset_t blocked, before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTTOU);
    sigprocmask(SIG_BLOCK, &blocked, &before);
    tcsetpgrp(STDIN_FILENO, getpgrp());
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static void warn_of_moves(struct notices notices, const struct plan *plan)
{
    for (size_t i = 0; i < plan->areas.count && plan->nesting; i++) {
        const struct area *area = &plan->areas.items[i];
        if (area_protects(area) && !area->late && !path_exists(area->path)) {
            notice_warning(notices, "%s was moved or removed during the run, so %s no longer protects it", area->path,
                           area->reason);
            return;
        }
    }
}

void sandbox_dismiss_helper(struct sandbox *sandbox)
{
    platform_finish(sandbox);
}

void sandbox_finish(struct sandbox *sandbox, struct sandbox_report *report)
{
    struct notices notices = {sandbox->arena, report};
    if (sandbox->agent) {
        if (sandbox->had_terminal)
            take_terminal_back();
        warn_of_moves(notices, &sandbox->plan);
        sandbox->agent = 0;
        sandbox->host.notices = notices;
        end_on_host(sandbox);
    }
    polrt_scratch_free(sandbox->scratch);
    sandbox->scratch = NULL;
    arena_free(&sandbox->refusal);
}
