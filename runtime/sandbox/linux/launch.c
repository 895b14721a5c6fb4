/* Starting the agent on Linux: with bubblewrap, with Landlock alone, or with no walls. */
#include "sandbox/linux/linux.h"

#include "base/cleanup.h"
#include "base/spawning.h"
#include "sandbox/linux/filters.h"
#include "sandbox/probe.h"

#include <poll.h>
#include <sys/socket.h>

static const char *const step_names[] = {
    [STEP_COMMAND] = "read the agent's command",    [STEP_EXEC] = "start the agent",
    [STEP_FOLDER] = "enter the current folder",     [STEP_PRIVILEGES] = "set no_new_privs",
    [STEP_LANDLOCK] = "apply the Landlock ruleset", [STEP_FILTER] = "install the seccomp filter",
    [STEP_GATE] = "install the exec gate",
};

static void close_and_forget(int *fd)
{
    cleanup_fd(fd);
    *fd = -1;
}

bool platform_spawn(struct sandbox *sandbox)
{
    struct running *running = sandbox->running = ARENA_NEW(sandbox->notices.arena, struct running, 1);
    running->channel = running->bwrap_stderr = running->ruleset = running->listener = -1;
    for (int i = 0; i < HANDLE_COUNT; i++)
        running->handles[i] = -1;
    return child_start(sandbox);
}

/* If the other end is gone, waiting for its report will say why. */
static bool send_to_stage(const struct sandbox *sandbox, void *bytes, size_t size, int fd)
{
    struct message message = {bytes, size, .fds = {fd}, .fd_count = fd >= 0};
    return channel_send(sandbox->running->channel, &message) || errno == EPIPE || errno == ECONNRESET ||
           notice_errno(sandbox->notices, "reach the sandbox's first process");
}

static bool send_settings(const struct sandbox *sandbox, const struct sandbox_launch *launch)
{
    const struct plan *plan = &sandbox->plan;
    struct stage_settings *settings = ARENA_NEW(sandbox->notices.arena, struct stage_settings, 1);
    AUTO_FD int command = -1;

    settings->signal_mask = launch->signal_mask;
    if (launch->gate)
        settings->gate = *launch->gate;
    if (plan->can.confine && !filter_build(sandbox->notices, plan, &settings->walls))
        return false;
    if (plan->can.mount && (command = child_write_command(plan, &settings->command)) < 0)
        return notice_errno(sandbox->notices, "pass the agent's command to the sandbox");
    return send_to_stage(sandbox, settings, sizeof *settings, command);
}

static bool await_stage(struct sandbox *sandbox)
{
    struct running *running = sandbox->running;
    struct stage_report report;
    struct message message = {.bytes = &report, .size = sizeof report};
    if (channel_receive(running->channel, &message)) {
        running->stage = message.sender;
        memcpy(running->handles, message.fds, message.fd_count * sizeof(int));
        return true;
    }

    const char *cause = NULL;
    shutdown(running->channel, SHUT_RDWR); /* or a stage that is still there would keep the pipe open */
    if (sandbox->backend.kind == SANDBOX_BWRAP) {
        sandbox->failure = FAILURE_OF_BACKEND;
        cause = probe_read_error(sandbox->notices.arena, running->bwrap_stderr);
    }
    return notice_error(sandbox->notices, "cannot raise the sandbox: %s", cause ? cause : "its first process ended");
}

static bool make_late_mounts(struct sandbox *sandbox)
{
    const struct plan *plan = &sandbox->plan;
    const int *handles = sandbox->running->handles;
    if (!project_raise(plan->project, handles[HANDLE_MOUNT_NAMESPACE], handles[HANDLE_ROOT])) {
        sandbox->failure = FAILURE_OF_LATE_MOUNTS;
        return false;
    }
    if (plan->can.mount)
        overlay_caches(&sandbox->home, handles[HANDLE_MOUNT_NAMESPACE], sandbox->running->stage);
    /* Clears the event that our own mounts have raised. From now on it means a change from outside. */
    poll(&(struct pollfd){handles[HANDLE_MOUNT_TABLE], POLLPRI, 0}, 1, 0);
    return true;
}

static bool await_filters(const struct sandbox *sandbox, struct sandbox_launch *launch)
{
    struct running *running = sandbox->running;
    struct stage_report report;
    struct message message = {.bytes = &report, .size = sizeof report};
    if (!channel_receive(running->channel, &message) || report.failed >= STEP_COUNT)
        return notice_error(sandbox->notices, "the sandbox ended before the agent could start");
    running->agent = message.sender;
    if (message.fd_count)
        running->listener = message.fds[0];
    if (report.failed == STEP_GATE)
        launch->gate_error = report.error;
    errno = report.error;
    return report.failed == STEP_DONE || notice_errno(sandbox->notices, step_names[report.failed]);
}

bool platform_raise(struct sandbox *sandbox, struct sandbox_launch *launch)
{
    struct running *running = sandbox->running;
    const struct plan *plan = &sandbox->plan;
    if (!send_settings(sandbox, launch))
        return false;
    if (!plan->can.confine)
        return await_stage(sandbox) && await_filters(sandbox, launch);

    /* All up to await_stage is done while bubblewrap mounts. */
    struct ruleset ruleset;
    replaced_watch(sandbox);
    bool begun = ruleset_begin(sandbox, &ruleset);
    running->ruleset = ruleset.fd;
    if (!begun || !project_begin(plan->project, launch->gate != NULL) || !await_stage(sandbox))
        return false;

    launch->network_namespace = running->handles[HANDLE_NETWORK_NAMESPACE];
    return make_late_mounts(sandbox) && ruleset_finish(&ruleset, running->handles[HANDLE_ROOT]) &&
           await_filters(sandbox, launch);
}

bool platform_release(struct sandbox *sandbox, struct sandbox_launch *launch)
{
    struct running *running = sandbox->running;
    if (!send_to_stage(sandbox, &(char){0}, 1, running->ruleset))
        return false;
    close_and_forget(&running->ruleset);
    launch->gate_listener = running->listener;
    launch->agent = running->agent;
    launch->child = running->child;
    running->listener = -1;
    running->child = 0;
    return true;
}

/* The stage's last steps come after the release, so their failure is learnt only when the run has ended. */
static void report_late_failure(const struct sandbox *sandbox, int channel)
{
    struct stage_report report;
    if (poll(&(struct pollfd){channel, POLLIN, 0}, 1, 0) != 1 ||
        !channel_receive(channel, &(struct message){.bytes = &report, .size = sizeof report}) ||
        report.failed >= STEP_COUNT)
        return;
    errno = report.error;
    if (report.failed != STEP_EXEC) {
        notice_errno(sandbox->notices, step_names[report.failed]);
        return;
    }
    const char *hint = report.error == ENOENT    ? " (its interpreter or loader is missing)"
                       : report.error == ENOEXEC ? " (a script needs a #! line)"
                                                 : "";
    notice_error(sandbox->notices, "cannot start %s: %s%s", sandbox->plan.program, strerror(report.error), hint);
}

/* To change it takes a capability, and only a namespace of its own could give a process one. */
int sandbox_only_root(const struct sandbox *sandbox)
{
    return sandbox->plan.can.mount && !sandbox->plan.nesting ? sandbox->running->handles[HANDLE_ROOT] : -1;
}

void sandbox_close_handles(struct sandbox *sandbox)
{
    if (sandbox->plan.project)
        project_let_go(sandbox->plan.project);
    for (int i = 0; i < HANDLE_COUNT && sandbox->running; i++)
        close_and_forget(&sandbox->running->handles[i]);
}

void platform_finish(struct sandbox *sandbox)
{
    struct running *running = sandbox->running;
    if (!running)
        return;
    if (running->child) {
        /* Killed before the stage has reported, bubblewrap could leave its own child waiting for it. */
        if (running->stage)
            kill(running->child, SIGKILL);
        shutdown(running->channel, SHUT_RDWR); /* a stage that still waits for us ends on this */
        close_and_forget(&running->bwrap_stderr);
        spawn_wait(running->child, NULL);
    } else if (running->agent) {
        report_late_failure(sandbox, running->channel);
    }
    cleanup_fd(&running->channel);
    cleanup_fd(&running->bwrap_stderr);
    cleanup_fd(&running->ruleset);
    cleanup_fd(&running->listener);
    sandbox_close_handles(sandbox);
    sandbox->running = NULL;
}
