#include "channels/gate/gate.h"

#include "base/cleanup.h"
#include "base/paths.h"
#include "base/stamp.h"
#include "channels/gate/linux.h"
#include "supervisor/screen.h"
#include "supervisor/shells.h"
#include "supervisor/shim_protocol.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Linux 6.6: wakes each side on the other's core, which saves most of the cost of a round trip. */
#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP (1UL << 0)
#endif

const bool gate_is_supported = true;

struct gate {
    struct supervisor *supervisor;
    struct gate_settings settings;
    struct loop_source source;
    int listener;
    struct stamp shim, stage;
    struct program_cache cache;
    struct explainer *explainer;       /* NULL without walls */
    bool has_read, has_failed_to_read; /* some process's arguments */
};

/* One execve that waits. */
struct held_exec {
    struct gate *gate;
    struct seccomp_notif notice;
    const char *const *argv;
    struct sandbox_exec exec; /* once its program has been found */
};

/* While this holds, the thread's number has not passed to another. */
static bool is_waiting(const struct request *request)
{
    const struct held_exec *held = request->waiter;
    return ioctl(held->gate->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &held->notice.id) == 0;
}

static bool tell(struct request *request, const char *text)
{
    AUTO_FD int fd = target_stderr(request->pid);
    struct stat status;
    if (!is_waiting(request))
        return false;
    if (fd < 0 || fstat(fd, &status) != 0) {
        fputs(text, stderr);
        return false;
    }
    target_write(fd, text);
    return !screen_is_stderr(status.st_dev, status.st_ino);
}

static bool is_file(struct stamp stamp, uint64_t device, uint64_t inode)
{
    return stamp.inode != 0 && stamp.device == device && stamp.inode == inode;
}

/* An agent whose shell fails to start reports that, and never reads the reason. So the shell must seem to have started
 * and exited with 126. The shim sees to that itself, and other programs expect an error. */
static bool should_exit_instead(struct request *request)
{
    const struct held_exec *held = request->waiter;
    if (!arguments_are_native(&held->notice.data) ||
        (request->kind == REQUEST_EXEC && request->pid != held->gate->supervisor->agent && !launcher_line(held->argv)))
        return false;
    struct stamp running = stamp_of(arena_printf(&request->arena, "/proc/%d/exe", request->pid));
    return !is_file(held->gate->shim, running.device, running.inode);
}

/* The walls are brought up to date last, since the request may have waited for a person. */
static void resume(struct request *request, int error)
{
    const struct held_exec *held = request->waiter;
    const char *text =
        !error && held->exec.real_path ? sandbox_before_exec(held->gate->settings.sandbox, &held->exec) : NULL;
    if (text)
        tell(request, text);
    if (held->gate->explainer)
        explain_reads(held->gate->explainer);
    if (held->gate->explainer && !error && request->kind != REQUEST_EXEC)
        explain_line(held->gate->explainer, request);
    if (held->gate->explainer && !error && held->exec.real_path)
        explain_exec(held->gate->explainer, &held->exec);
    target_resume(held->gate->listener, &held->notice, error);
}

static void answer(struct request *request, bool allowed)
{
    const struct held_exec *held = request->waiter;
    pid_t thread = (pid_t)held->notice.pid;
    bool ends = !allowed && should_exit_instead(request) && is_waiting(request) && target_hold(thread);
    const char *shim = held->gate->settings.shim;

    resume(request, allowed ? 0 : EPERM);
    if (ends)
        target_end(thread, shim);
}

static void finish_unjudged(struct request *request, int error)
{
    resume(request, error);
    request_free(request);
}

/* Denies a request for a reason that is not one of the policy's command rules, and so holds in monitor mode too. */
static void refuse(struct request *request, const struct execution *execution, const char *reason)
{
    const struct held_exec *held = request->waiter;
    if (is_waiting(request))
        judge_refuse(held->gate->supervisor, request, execution, reason);
    else
        finish_unjudged(request, EPERM);
}

static void refuse_unreadable(struct request *request, int error)
{
    static const char *const unknown[] = {"(unknown)", NULL};
    const char *reason = arena_printf(&request->arena,
                                      "the gate cannot read this process's arguments (%s); if this machine forbids "
                                      "tracing, start polrt wrap with --no-gate",
                                      strerror(error));
    refuse(request, &(struct execution){.argv = unknown}, reason);
}

static void check_exec(struct gate *gate, struct request *request, const struct exec_arguments *arguments)
{
    struct held_exec *held = request->waiter;
    const struct gate_settings *settings = &gate->settings;
    pid_t thread = (pid_t)held->notice.pid;
    const char *cwd = arguments->path[0] == '/' ? NULL : program_folder(&request->arena, thread, AT_FDCWD);

    struct program program;
    gate->cache.root = sandbox_only_root(settings->sandbox);
    bool found =
        program_locate(&request->arena, &gate->cache, thread, cwd, arguments->folder, arguments->path, &program);
    int error = errno;
    if (found &&
        (is_file(gate->shim, program.device, program.inode) || is_file(gate->stage, program.device, program.inode))) {
        finish_unjudged(request, 0);
        return;
    }
    cwd = cwd ? cwd : program_folder(&request->arena, thread, AT_FDCWD);
    struct execution execution = {
        .argv = launcher_own_arguments(&request->arena, program.real_path, arguments->argv),
        .cwd = cwd,
        .path = arguments->path[0] ? arguments->path : program.path,
        .executable = program.real_path,
        .shell_argv = shell_arguments(program.real_path, arguments->argv),
    };

    /* Most likely a miss in a search of PATH. The kernel has the last word on it, unless that could skip a check. */
    if (!found) {
        if (gate->explainer && (error == ENOENT || error == EACCES))
            explain_missing_program(gate->explainer, request->pid, path_name(arguments->path));
        bool could_look = error != EMFILE && error != ENFILE && error != ENOMEM;
        bool harmless = could_look && !sandbox_checks_programs(settings->sandbox) &&
                        judge_is_harmless(gate->supervisor, request, &execution);
        finish_unjudged(request, harmless ? 0 : error);
        return;
    }
    const char *unlisted = sandbox_refuses_program(settings->sandbox, program.path, program.real_path, arguments->argv);
    held->exec = (struct sandbox_exec){thread, request->pid, program.real_path, cwd, arguments->argv};
    const char *refusal = unlisted ? unlisted : sandbox_refuses_exec(settings->sandbox, &held->exec);
    if (refusal) {
        refuse(request, &execution, refusal);
        return;
    }
    if (!program.interpreter && is_internal_git_step(&request->arena, thread, program.real_path, arguments->argv)) {
        finish_unjudged(request, 0);
        return;
    }
    program_find_successors(&request->arena, &gate->cache, thread, program, &execution);
    if (gate->explainer && execution.shell_argv)
        explain_before_line(gate->explainer);
    judge_execution(gate->supervisor, request, &execution);
}

/* None of these is judged. A call by another ABI has another number, and is taken for a write with no path. */
static void answer_other_call(struct gate *gate, const struct seccomp_notif *notice)
{
    int number = arguments_are_native(&notice->data) ? notice->data.nr : -1;

    if (number == SYS_rt_sigaction) {
        restart_calls_of_dash(notice);
    } else if (number == SYS_connect) {
        explain_connect(gate->explainer, notice);
    } else if (number == SYS_exit_group) {
        explain_exit(gate->explainer, notice);
    } else if (gate->explainer) {
        writes_answer(gate->listener, notice, gate->settings.sandbox, gate->explainer);
        return;
    }
    target_resume(gate->listener, notice, 0);
}

static void on_exec(void *context, short events)
{
    static const struct channel channel = {"gate", tell, is_waiting, answer};
    struct gate *gate = context;

    /* No process has the filter any more. */
    if (!(events & POLLIN)) {
        if (events & POLLHUP)
            gate->source.fd = -1;
        if (events & POLLHUP && gate->settings.all_exited)
            gate->settings.all_exited(gate->settings.context);
        return;
    }
    struct seccomp_notif notice = {0};
    if (ioctl(gate->listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0)
        return;
    if (!arguments_are_of_exec(&notice.data)) {
        answer_other_call(gate, &notice);
        return;
    }

    struct request *request = request_new(&channel, NULL, target_process((pid_t)notice.pid));
    struct held_exec *held = request->waiter = ARENA_NEW(&request->arena, struct held_exec, 1);
    *held = (struct held_exec){.gate = gate, .notice = notice};

    struct exec_arguments arguments;
    if (arguments_read(&request->arena, (pid_t)notice.pid, &notice.data, &arguments)) {
        gate->has_read = true;
        held->argv = arguments.argv;
        check_exec(gate, request, &arguments);
    } else if (errno == EFAULT || errno == E2BIG || errno == ENAMETOOLONG) {
        finish_unjudged(request, errno);
    } else {
        gate->has_failed_to_read = true;
        refuse_unreadable(request, errno);
    }
}

struct gate *gate_open(struct supervisor *supervisor, int listener, const struct gate_settings *settings)
{
    AUTO_ARENA struct arena arena = {0};
    struct gate *gate = malloc_or_exit(sizeof *gate);
    *gate = (struct gate){
        .supervisor = supervisor,
        .settings = *settings,
        .source = {.fd = listener, .events = POLLIN, .handle = on_exec, .context = gate},
        .listener = listener,
        .explainer =
            sandbox_backend(settings->sandbox) == SANDBOX_NONE ? NULL : explainer_new(supervisor, settings->sandbox),
        .shim = stamp_of(settings->shim),
        .stage = stamp_of(path_child(&arena, path_parent(&arena, settings->shim), STAGE_NAME)),
    };
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
    loop_add(&supervisor->loop, &gate->source);
    return gate;
}

bool gate_is_blind(const struct gate *gate)
{
    return gate && gate->has_failed_to_read && !gate->has_read;
}

bool gate_explain(struct gate *gate, pid_t process, const struct obstacle *obstacle)
{
    if (!gate || !gate->explainer || process <= 0)
        return false;
    explain_obstacle(gate->explainer, process, obstacle);
    return true;
}

void gate_close(struct gate *gate)
{
    if (!gate)
        return;
    loop_remove(&gate->supervisor->loop, &gate->source);
    explainer_free(gate->explainer);
    close(gate->listener);
    free(gate);
}
