#include "cli/setup.h"

#include "base/console.h"
#include "base/display.h"
#include "base/files.h"
#include "base/names.h"
#include "base/places.h"
#include "base/process.h"
#include "base/stamp.h"
#include "base/values.h"
#include "channels/hook/calls.h"
#include "cli/cli.h"
#include "cli/setup/install.h"
#include "policy/admin.h"
#include "policy/review.h"
#include "supervisor/enforce/urls.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct run {
    struct arena *arena;
    const struct setup_options *options;
    const char *cwd, *root;
    struct setup_site site, other_site;
    struct setup_change change;
    struct probe_result probe;
    const char *self;
};

/* An editor's PATH is seldom the shell's, so the user's settings get the whole path. A project's are shared. */
static const char *program_to_start(const struct run *run)
{
    const char *on_path = file_find_program(run->arena, getenv("PATH"), "polrt");
    bool is_on_path = on_path && stamp_equal(stamp_of(run->self), stamp_of(on_path));
    return run->options->project && is_on_path ? "polrt" : run->self;
}

static const char *const *hook_arguments(const struct run *run)
{
    const struct hook_options *hook = &run->options->hook;
    struct arena *arena = run->arena;
    struct words argv = {0};

    words_add(arena, &argv, program_to_start(run), "hook", hook->agent->name, NULL);
    if (hook->policy)
        words_add(arena, &argv, "-p",
                  builtin_is_named(hook->policy) ? hook->policy : hook_clean_path(arena, run->cwd, hook->policy), NULL);
    if (hook->monitor)
        words_add(arena, &argv, "--mode", "monitor", NULL);
    if (hook->audit_folder)
        words_add(arena, &argv, "--audit-dir", hook_clean_path(arena, run->cwd, hook->audit_folder), NULL);
    if (hook->syslog)
        words_add(arena, &argv, "--syslog", NULL);
    if (hook->timeout_given)
        words_add(arena, &argv, "--approval-timeout", arena_printf(arena, "%d", hook->approval_timeout), NULL);
    return argv.items;
}

/* A hook cannot ask the user anything, so what the policy needs reviewed is reviewed now. */
static bool check_policy(const struct run *run, const struct rules_choice *choice)
{
    struct rules rules;
    if (!rules_load(choice, (struct policy_options){.offer_review = console_has_user()}, &rules)) {
        if (choice->named)
            return false;
        fprintf(stderr, "polrt: warning: until that is fixed, the hook denies every call in %s\n",
                display_text(run->arena, run->root));
        return true;
    }
    if (review_with_user(&rules, OCCASION_ACCEPTING, CONSENT_OPTIONAL, NULL))
        urls_review(&rules, CONSENT_OPTIONAL);
    rules_unload(&rules);
    return true;
}

static void print_json(const struct run *run)
{
    struct arena *arena = run->arena;
    json_t *files = json_array();
    for (size_t i = 0; i < run->change.files.count; i++)
        json_array_append_new(files, value_text(run->change.files.items[i]));

    json_auto_t *report = json_pack(
        "{ss so sb sb so so so}", "agent", run->site.agent->name, "files", files, "changed", run->change.changed,
        "live", run->probe.detail && run->probe.outcome == PROBE_PASSED, "detail", value_text(run->probe.detail),
        "error", value_text(run->change.error), "add", value_text(run->change.by_hand));
    puts(value_json_text(arena, report));
}

static void print_change(const struct run *run)
{
    const struct setup_change *change = &run->change;
    const char *title = run->site.agent->title;
    const char *done = run->options->remove ? "Removed the hook from" : "Wrote the hook to";

    if (run->options->remove && !change->changed)
        printf("%s has no hook of polrt's in %s.\n", title, display_text(run->arena, run->site.folder));
    else
        for (size_t i = 0; i < change->files.count; i++)
            printf("%s %s\n", change->changed ? done : "The hook is already in",
                   display_text(run->arena, change->files.items[i]));

    const char *other = strcmp(run->site.folder, run->other_site.folder ? run->other_site.folder : "") != 0
                            ? setup_inspect(&run->other_site).file
                            : NULL;
    if (other)
        printf(run->options->remove ? "It is still in %s\n" : "It is also in %s, so a call may be judged twice.\n",
               display_text(run->arena, other));
}

static void print_state(const struct run *run, const struct rules_choice *choice)
{
    const struct hook_agent *agent = run->site.agent;
    struct arena *arena = run->arena;

    if (run->probe.outcome != PROBE_PASSED) {
        printf("%s is not guarded yet: %s.\nTo fix that: %s\n", agent->title, display_text(arena, run->probe.detail),
               display_text(arena, run->probe.fix));
        return;
    }
    printf("It is live from the next start of %s%s%s.\n", agent->title, agent->caveat ? ", but " : "",
           agent->caveat ? agent->caveat : "");
    if (run->options->hook.monitor)
        puts(admin_is_present()
                 ? "Your own rules only record. The administrator's policy has its own mode, and may still block."
                 : "It only records: nothing is blocked.");
    printf("The policy %s is %s\n", choice->named ? "everywhere" : "here", display_text(arena, choice->policy));
}

static int report(const struct run *run, const struct rules_choice *choice)
{
    const struct setup_change *change = &run->change;
    if (change->error)
        console_error("%s", display_text(run->arena, change->error));

    if (run->options->json) {
        print_json(run);
    } else if (change->by_hand) {
        fputs("Add this to it yourself:\n", stderr);
        fputs(change->by_hand, stdout);
    } else if (!change->error) {
        print_change(run);
        if (!run->options->remove)
            print_state(run, choice);
    }
    return change->error ? CLI_FAILURE : 0;
}

int setup_run(const struct setup_options *options)
{
    AUTO_ARENA struct arena arena = {0};
    const struct hook_agent *agent = options->hook.agent;
    struct run run = {.arena = &arena, .options = options, .cwd = place_cwd(&arena)};
    if (!run.cwd) {
        console_error("cannot find the current folder: %s", strerror(errno));
        return CLI_FAILURE;
    }
    run.root = place_project_root(&arena, run.cwd);
    run.site = setup_site(&arena, agent, options->project ? run.root : NULL);
    run.other_site = setup_site(&arena, agent, options->project ? NULL : run.root);

    struct rules_choice choice = rules_choose(&arena, options->hook.policy, run.cwd);
    if (!(run.self = process_own_path(run.arena))) {
        console_error("cannot find polrt's own path, which the hook needs: %s", strerror(errno));
        return CLI_FAILURE;
    }
    const char *const *argv = options->remove ? NULL : hook_arguments(&run);
    if (argv && !check_policy(&run, &choice))
        return CLI_FAILURE;
    /* Only bash could read such a word as it would be quoted, and JSON cannot hold every one. */
    if (argv && strstr(display_shell_line(&arena, argv), "$'"))
        run.change.error = "the path of polrt, or one that it was given, has a character that settings cannot hold";
    else
        run.change = setup_apply(&run.site, argv);

    if (argv && !run.change.error) {
        if (options->trust)
            agent->check_trust(&arena, run.root, run.change.files.items[0], true);
        run.probe = setup_probe(&arena, agent, run.root);
    }
    return report(&run, &choice);
}
