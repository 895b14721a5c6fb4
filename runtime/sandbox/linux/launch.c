/* Starting the agent on Linux: with bubblewrap, with Landlock alone, or with no walls. */
#include "sandbox/linux/linux.h"

#include "base/cleanup.h"
#include "base/files.h"
#include "sandbox/plan/executable.h"
#include "sandbox/probe.h"
#include "sandbox/render/render.h"
#include "system/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

static const char *const step_names[] = {
    [STEP_FOLDER] = "enter the current folder",     [STEP_PRIVILEGES] = "set no_new_privs",
    [STEP_LANDLOCK] = "apply the Landlock ruleset", [STEP_FILTER] = "install the seccomp filter",
    [STEP_GATE] = "install the exec gate",
};

struct start {
    struct sandbox *sandbox;
    struct sandbox_launch *launch;
    struct notices notices;
    const struct plan *plan;
    pid_t child;
    int channel;
    int complaints; /* bubblewrap's stderr, or -1 */
};

static bool fail(const struct start *start, const char *what)
{
    return notice_error(start->notices, "cannot %s: %s", what, strerror(errno));
}

static int open_tamed_loader(struct notices notices, const char *path)
{
    size_t size;
    const char *bytes = executable_tame_loader(notices.arena, path, &size);
    int fd = bytes ? memfd_create("loader", MFD_CLOEXEC) : -1;
    if (fd >= 0 && file_write_all(fd, bytes, size) && lseek(fd, 0, SEEK_SET) == 0)
        return fd;
    notice_error(notices, "cannot copy the ELF loader %s: %s", path, strerror(errno));
    cleanup_fd(&fd);
    return -1;
}

/* Starts bubblewrap with `fds` as its descriptors from 2 on. Ctrl-C is for the agent, and would end bubblewrap and so
 * the whole sandbox; it keeps the signals blocked that it starts with. */
static bool spawn_bwrap(struct start *start, const int *fds, int count)
{
    struct words argv = bwrap_render(start->notices.arena, start->plan);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;
    int spare = STDERR_FILENO + count;

    for (int i = 0; i < count; i++)
        spare = fds[i] >= spare ? fds[i] + 1 : spare;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < count; i++)
        posix_spawn_file_actions_adddup2(&actions, fds[i], spare + i);
    for (int i = 0; i < count; i++) {
        posix_spawn_file_actions_adddup2(&actions, spare + i, STDERR_FILENO + i);
        posix_spawn_file_actions_addclose(&actions, spare + i);
    }
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    int error = posix_spawn(&start->child, argv.items[0], &actions, &attributes, (char *const *)argv.items,
                            (char *const *)start->plan->environment.items);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return !error || notice_error(start->notices, "cannot start %s: %s", argv.items[0], strerror(error));
}

static bool start_bwrap(struct start *start, int channel)
{
    const struct words *loaders = &start->plan->loaders;
    int *fds = ARENA_NEW(start->notices.arena, int, FIRST_LOADER_FD + loaders->count), ends[2];
    if (!process_pipe(ends))
        return fail(start, "make a pipe");
    start->complaints = ends[0];
    AUTO_FD int writer = ends[1];
    fds[STDERR_FILENO] = writer;
    fds[STAGE_CHANNEL_FD] = channel;
    fds[STAGE_STDERR_FD] = STDERR_FILENO;

    int end = FIRST_LOADER_FD;
    size_t tamed = 0;
    while (tamed < loaders->count && (fds[end] = open_tamed_loader(start->notices, loaders->items[tamed])) >= 0) {
        tamed++;
        end++;
    }
    bool started = tamed == loaders->count && spawn_bwrap(start, fds + STDERR_FILENO, end - STDERR_FILENO);
    while (end > FIRST_LOADER_FD)
        close(fds[--end]);
    return started;
}

static bool start_fork(struct start *start, int channel)
{
    const struct plan *plan = start->plan;
    sigset_t all, before;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    start->child = fork();
    if (start->child == 0) {
        prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL);
        dup2(channel, STAGE_CHANNEL_FD);
        close_from(STAGE_CHANNEL_FD + 1);
        stage_run(&(struct stage){.channel = STAGE_CHANNEL_FD,
                                  .with_init = plan->backend != SANDBOX_NONE,
                                  .program = plan->program,
                                  .argv = (char *const *)plan->argv.items,
                                  .environment = (char *const *)plan->environment.items});
    }
    bool started = start->child > 0 || fail(start, "start a process");
    sigprocmask(SIG_SETMASK, &before, NULL);
    return started;
}

static bool start_child(struct start *start)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(start, "make a socket");
    start->channel = ends[0];
    AUTO_FD int theirs = ends[1];
    if (setsockopt(start->channel, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) != 0)
        return fail(start, "make a socket");
    return start->plan->backend == SANDBOX_BWRAP ? start_bwrap(start, theirs) : start_fork(start, theirs);
}

static bool write_orders(const struct start *start, struct stage_orders *orders)
{
    const struct sandbox_launch *launch = start->launch;
    sigemptyset(&orders->signal_mask);
    if (launch->signal_mask)
        orders->signal_mask = *launch->signal_mask;
    if (launch->gate_filter) {
        if (launch->gate_filter_size > sizeof orders->gate.code)
            return notice_error(start->notices, "the exec gate's filter is too long");
        memcpy(orders->gate.code, launch->gate_filter, launch->gate_filter_size);
        orders->gate.length = (unsigned short)(launch->gate_filter_size / sizeof *orders->gate.code);
        orders->gate_flags = launch->gate_flags;
    }
    return start->plan->backend == SANDBOX_NONE || filter_build(start->notices, start->plan, &orders->walls);
}

static bool await_stage(struct start *start)
{
    struct stage_report report;
    struct message message = {.bytes = &report, .size = sizeof report};
    if (!channel_receive(start->channel, &message)) {
        const char *complaint =
            start->complaints < 0 ? NULL : probe_read_complaint(start->notices.arena, start->complaints);
        return notice_error(start->notices, "cannot raise the sandbox: %s",
                            complaint ? complaint : "its first process ended");
    }
    start->launch->agent = message.sender;
    memcpy(start->sandbox->running->views, message.fds, message.fd_count * sizeof(int));
    return true;
}

static bool raise_walls(const struct start *start, int *ruleset)
{
    const int *views = start->sandbox->running->views;
    if (start->plan->backend == SANDBOX_BWRAP)
        return mend_late(start->notices, start->plan, views[VIEW_NAMESPACE]) &&
               ruleset_build(start->notices, start->plan, views[VIEW_ROOT], ruleset);
    if (start->plan->backend == SANDBOX_NONE)
        return true;
    AUTO_FD int root = open("/", O_PATH | O_CLOEXEC);
    return ruleset_build(start->notices, start->plan, root, ruleset);
}

static bool release_stage(const struct start *start, struct stage_orders *orders, int ruleset)
{
    struct stage_report report;
    struct message order = {.bytes = orders, .size = sizeof *orders, .fds = {ruleset}, .fd_count = ruleset >= 0};
    struct message answer = {.bytes = &report, .size = sizeof report};

    if (start->launch->announce)
        start->launch->announce(start->launch->context);
    if (!channel_send(start->channel, &order) || !channel_receive(start->channel, &answer))
        return notice_error(start->notices, "the sandbox ended before the agent could start");
    if (report.failed == STEP_GATE)
        start->launch->gate_error = report.error;
    errno = report.error;
    if (report.failed != STEP_DONE)
        return report.failed <= STEP_GATE && fail(start, step_names[report.failed]);
    if (answer.fd_count)
        start->launch->gate_listener = answer.fds[0];
    return true;
}

static enum start_result run_steps(struct start *start)
{
    struct keeper_watch *watch = keeper_prepare(start->notices.arena, start->plan);
    struct stage_orders *orders = ARENA_NEW(start->notices.arena, struct stage_orders, 1);
    AUTO_FD int ruleset = -1;

    /* The orders are written while bubblewrap mounts. */
    if (!start_child(start) || !write_orders(start, orders))
        return START_FAILED;
    if (!await_stage(start))
        return start->plan->backend == SANDBOX_BWRAP ? START_BACKEND_FAILED : START_FAILED;
    if (!raise_walls(start, &ruleset) || !release_stage(start, orders, ruleset))
        return START_FAILED;
    keeper_start(start->sandbox, watch);
    return START_DONE;
}

enum start_result platform_start(struct sandbox *sandbox, struct sandbox_launch *launch, pid_t *child)
{
    struct start start = {sandbox,     launch,        sandbox->host.notices, &sandbox->plan,
                          .child = -1, .channel = -1, .complaints = -1};
    sandbox->running = ARENA_NEW(sandbox->arena, struct running, 1);
    *sandbox->running = (struct running){.views = {-1, -1, -1}, .keeper_channel = -1};

    enum start_result result = run_steps(&start);
    cleanup_fd(&start.channel); /* a stage that still waits for orders ends on this */
    cleanup_fd(&start.complaints);
    if (result != START_DONE && start.child > 0)
        TEMP_FAILURE_RETRY(waitpid(start.child, NULL, 0));
    *child = start.child;
    return result;
}

/* A descriptor that was opened before the file was covered can still write to it. */
static bool has_no_writer(const char *path)
{
    struct stat status;
    AUTO_FD int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) != 0)
        return false;
    if (S_ISDIR(status.st_mode))
        return true;
    /* The lease is dropped at once. If it is broken first, the signal is one that does nothing. */
    return status.st_nlink == 1 && fcntl(fd, F_SETSIG, SIGURG) == 0 &&
           (fcntl(fd, F_SETLEASE, F_RDLCK) == 0 || errno != EAGAIN);
}

bool platform_guard(struct sandbox *sandbox, const struct words *paths)
{
    AUTO_ARENA struct arena arena = {0};
    struct area *areas = ARENA_NEW(&arena, struct area, paths->count);
    for (size_t i = 0; i < paths->count; i++)
        areas[i] = (struct area){.path = paths->items[i], .access = ACCESS_READ};

    bool guarded = sandbox->plan.backend == SANDBOX_BWRAP && sandbox->running &&
                   mend_areas(&sandbox->plan, sandbox->running->views[VIEW_NAMESPACE], areas, paths->count);
    for (size_t i = 0; i < paths->count && guarded; i++)
        guarded = has_no_writer(paths->items[i]);
    return guarded;
}

void platform_finish(struct sandbox *sandbox)
{
    struct running *running = sandbox->running;
    if (!running)
        return;
    keeper_stop(running);
    for (int i = 0; i < VIEW_COUNT; i++)
        cleanup_fd(&running->views[i]);
    sandbox->running = NULL;
}
