/* Starting the agent on macOS, under sandbox-exec. Untested on a Mac. */
#include "sandbox/platform.h"

#include "base/files.h"
#include "sandbox/probe.h"

#include <spawn.h>
#include <unistd.h>

bool platform_choose(struct sandbox *sandbox, bool try_it)
{
    (void)try_it;
    enum sandbox_backend wanted = sandbox->request->backend;
    sandbox->backend.kind = SANDBOX_SEATBELT;
    if (wanted != SANDBOX_AUTO && wanted != SANDBOX_SEATBELT)
        return notice_error(sandbox->notices, "the %s backend needs Linux; use --backend seatbelt",
                            sandbox_backend_name(wanted));
    return access(SANDBOX_EXEC, X_OK) == 0 ||
           notice_error(sandbox->notices, "there is no sandbox without " SANDBOX_EXEC);
}

/* sandbox-exec goes straight on to the agent, so it is started only at the release. */
bool platform_spawn(struct sandbox *sandbox)
{
    struct arena *arena = sandbox->notices.arena;
    if (!sandbox->plan.can.confine)
        return true;
    const char *profile = words_join(arena, &sandbox->rendering.profile, "\n");
    return file_replace(path_child(arena, sandbox->plan.scratch, SEATBELT_PROFILE), profile, strlen(profile), 0444) ||
           notice_errno(sandbox->notices, "write the sandbox's profile");
}

bool platform_raise(struct sandbox *sandbox, struct sandbox_launch *launch)
{
    (void)launch;
    struct project *project = sandbox->plan.project;
    return !project || (project_begin(project, false) && project_raise(project, -1, -1));
}

bool platform_release(struct sandbox *sandbox, struct sandbox_launch *launch)
{
    const struct plan *plan = &sandbox->plan;
    const char *const *command = sandbox->rendering.command.items;
    const char *const *argv = plan->can.confine ? command : plan->argv.items;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;

    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addinherit_np(&actions, fd);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &launch->signal_mask);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | (plan->can.confine ? POSIX_SPAWN_CLOEXEC_DEFAULT : 0));
    int error = posix_spawn(&launch->child, command[0], &actions, &attributes, (char *const *)argv,
                            (char *const *)plan->environment.items);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    launch->agent = launch->child;
    return !error || notice_error(sandbox->notices, "cannot start %s: %s", command[0], strerror(error));
}

/* Seatbelt judges by path, so a file that was protected still is. A running profile cannot take in others. */
bool platform_guard(struct sandbox *sandbox, const struct words *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (subtree_is_writable(plan_subtree_over(&sandbox->plan, paths->items[i])))
            return false;
    return true;
}

int sandbox_only_root(const struct sandbox *sandbox)
{
    (void)sandbox;
    return -1;
}

int platform_mounts_fd(const struct sandbox *sandbox)
{
    (void)sandbox;
    return -1;
}

const char *platform_update(struct sandbox *sandbox, bool mounts_changed)
{
    (void)sandbox;
    (void)mounts_changed;
    return NULL; /* there are no mounts to lose */
}

void sandbox_close_handles(struct sandbox *sandbox)
{
    (void)sandbox; /* we hold nothing of it */
}

void platform_finish(struct sandbox *sandbox)
{
    (void)sandbox; /* nothing runs beside the agent */
}

static struct probe_result probe_seatbelt(struct arena *arena)
{
    const char *argv[] = {SANDBOX_EXEC, "-p", "(version 1)(allow default)", "/usr/bin/true", NULL};
    const char *failure = probe_command(arena, argv);
    if (failure)
        return (struct probe_result){PROBE_FAILED, failure, "run polrt outside any other sandbox"};
    return (struct probe_result){PROBE_PASSED, "sandbox-exec works; polrt's profile is untested", NULL};
}

static struct probe_result probe_gate(struct arena *arena)
{
    (void)arena;
    return (struct probe_result){PROBE_LIMITED, "macOS has no exec gate, so only the shell shim judges commands", NULL};
}

const struct probe sandbox_probes[] = {
    {"seatbelt", probe_seatbelt},
    {"exec-gate", probe_gate},
    {NULL, NULL},
};
