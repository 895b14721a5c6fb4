/* Starting the agent on Linux: with bubblewrap, with Landlock alone, or with no walls. */
#include "sandbox/linux/linux.h"

#include "base/cleanup.h"
#include "base/files.h"
#include "sandbox/plan/executable.h"
#include "sandbox/probe.h"
#include "sandbox/render/render.h"
#include "system/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { LARGEST_LOADER = 16 << 20 };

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

static bool fill_with_loader(int fd, const char *path)
{
    AUTO_FD int original = open(path, O_RDONLY | O_CLOEXEC);
    return original >= 0 && sendfile(fd, original, NULL, LARGEST_LOADER) > 0 && executable_tame_loader(fd);
}

static int open_feed(struct notices notices, struct feed feed)
{
    int fd = memfd_create("feed", MFD_CLOEXEC);
    if (fd >= 0 &&
        (feed.loader ? fill_with_loader(fd, feed.loader) : file_write_all(fd, feed.text, strlen(feed.text))) &&
        lseek(fd, 0, SEEK_SET) == 0)
        return fd;
    notice_error(notices, "cannot make %s for the sandbox: %s",
                 feed.loader ? arena_printf(notices.arena, "a copy of %s", feed.loader) : "a file", strerror(errno));
    cleanup_fd(&fd);
    return -1;
}

/* Starts bubblewrap with `fds` as its descriptors from 2 on. Ctrl-C is for the agent, and would end bubblewrap and so
 * the whole sandbox; it keeps the signals blocked that it starts with. */
static bool spawn_bwrap(struct start *start, struct words argv, const int *fds, int count)
{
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
    struct bwrap_command command = bwrap_render(start->notices.arena, start->plan);
    int end = FIRST_FEED_FD + (int)command.feeds.count, next = FIRST_FEED_FD;
    int *fds = ARENA_NEW(start->notices.arena, int, (size_t)end), ends[2];
    if (!process_pipe(ends))
        return fail(start, "make a pipe");
    start->complaints = ends[0];
    AUTO_FD int writer = ends[1];
    fds[STDERR_FILENO] = writer;
    fds[STAGE_CHANNEL_FD] = channel;
    fds[STAGE_STDERR_FD] = STDERR_FILENO;

    while (next < end && (fds[next] = open_feed(start->notices, command.feeds.items[next - FIRST_FEED_FD])) >= 0)
        next++;
    bool started = next == end && spawn_bwrap(start, command.argv, fds + STDERR_FILENO, end - STDERR_FILENO);
    while (next > FIRST_FEED_FD)
        close(fds[--next]);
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
        close(start->channel); /* so that it hears of a parent that has died already */
        bool walls = plan->backend != SANDBOX_NONE;
        if (walls) {
            channel = dup2(channel, STAGE_CHANNEL_FD);
            close_from(STAGE_CHANNEL_FD + 1);
        }
        stage_run(&(struct stage){.channel = channel,
                                  .walls = walls,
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

/* If the other end is gone, waiting for its report will say why. */
static bool tell_stage(const struct start *start, const struct message *message)
{
    return channel_send(start->channel, message) || errno == EPIPE || errno == ECONNRESET ||
           fail(start, "reach the sandbox's first process");
}

static bool send_orders(const struct start *start)
{
    struct stage_orders *orders = ARENA_NEW(start->notices.arena, struct stage_orders, 1);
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
    if (start->plan->backend != SANDBOX_NONE && !filter_build(start->notices, start->plan, &orders->walls))
        return false;
    return tell_stage(start, &(struct message){.bytes = orders, .size = sizeof *orders});
}

static bool await_stage(struct start *start)
{
    struct stage_report report;
    struct message message = {.bytes = &report, .size = sizeof report};
    if (!channel_receive(start->channel, &message)) {
        shutdown(start->channel, SHUT_RDWR); /* or a stage that is still there would keep the pipe open */
        const char *complaint =
            start->complaints < 0 ? NULL : probe_read_complaint(start->notices.arena, start->complaints);
        return notice_error(start->notices, "cannot raise the sandbox: %s",
                            complaint ? complaint : "its first process ended");
    }
    start->launch->agent = message.sender;
    memcpy(start->sandbox->running->views, message.fds, message.fd_count * sizeof(int));
    return true;
}

static bool build_ruleset(const struct start *start, int *ruleset)
{
    const int *views = start->sandbox->running->views;
    if (start->plan->backend == SANDBOX_BWRAP)
        return ruleset_build(start->notices, start->plan, views[VIEW_ROOT], ruleset);
    if (start->plan->backend == SANDBOX_NONE)
        return true;
    AUTO_FD int root = open("/", O_PATH | O_CLOEXEC);
    return ruleset_build(start->notices, start->plan, root, ruleset);
}

/* `fd` gets the descriptor that comes with the report, if one does. */
static bool hear_report(const struct start *start, int *fd)
{
    struct stage_report report;
    struct message message = {.bytes = &report, .size = sizeof report};
    if (!channel_receive(start->channel, &message) || report.failed >= STEP_COUNT)
        return notice_error(start->notices, "the sandbox ended before the agent could start");
    if (message.fd_count)
        *fd = message.fds[0];
    if (report.failed == STEP_GATE)
        start->launch->gate_error = report.error;
    errno = report.error;
    return report.failed == STEP_DONE || fail(start, step_names[report.failed]);
}

static bool start_proxy(const struct start *start)
{
    const struct sandbox_launch *launch = start->launch;
    const char *fault = start->plan->network == NETWORK_PROXIED
                            ? launch->start_proxy(launch->context, start->sandbox->running->views[VIEW_NETWORK])
                            : NULL;
    return !fault || notice_error(start->notices, "%s", fault);
}

static bool release_stage(const struct start *start, int ruleset)
{
    AUTO_FD int listener = -1;
    if (!hear_report(start, &listener) || !start_proxy(start))
        return false;
    if (start->launch->announce)
        start->launch->announce(start->launch->context);

    if (!tell_stage(start, &(struct message){&(char){0}, 1, .fds = {ruleset}, .fd_count = ruleset >= 0}) ||
        !hear_report(start, &listener))
        return false;
    start->launch->gate_listener = listener;
    listener = -1;
    return true;
}

static enum start_result run_steps(struct start *start)
{
    struct running *running = start->sandbox->running;
    bool bwrap = start->plan->backend == SANDBOX_BWRAP;
    AUTO_FD int ruleset = -1;

    /* All up to await_stage is done while bubblewrap mounts. */
    if (!start_child(start) || !send_orders(start))
        return START_FAILED;
    keeper_prepare(start->notices.arena, start->plan, running);
    if (start->launch->host_changed)
        start->launch->host_changed(start->launch->context);

    if (!await_stage(start))
        return bwrap ? START_BACKEND_FAILED : START_FAILED;
    if (bwrap && !mend_late(start->notices, start->plan, running->views[VIEW_NAMESPACE]))
        return START_MOUNTS_FAILED;
    /* Those mounts have raised the alert, which is for changes from outside. */
    poll(&(struct pollfd){running->views[VIEW_MOUNT_TABLE], POLLPRI, 0}, 1, 0);
    return build_ruleset(start, &ruleset) && release_stage(start, ruleset) ? START_DONE : START_FAILED;
}

enum start_result platform_start(struct sandbox *sandbox, struct sandbox_launch *launch, pid_t *child)
{
    struct start start = {sandbox,     launch,        sandbox->host.notices, &sandbox->plan,
                          .child = -1, .channel = -1, .complaints = -1};
    sandbox->running = ARENA_NEW(sandbox->arena, struct running, 1);
    *sandbox->running = (struct running){.views = {-1, -1, -1, -1}};

    enum start_result result = run_steps(&start);
    shutdown(start.channel, SHUT_RDWR); /* a stage that still waits for orders ends on this */
    cleanup_fd(&start.channel);
    cleanup_fd(&start.complaints);
    if (result != START_DONE && start.child > 0) {
        kill(start.child, SIGKILL); /* it may have been released already */
        TEMP_FAILURE_RETRY(waitpid(start.child, NULL, 0));
    }
    *child = start.child;
    return result;
}

void platform_finish(struct sandbox *sandbox)
{
    struct running *running = sandbox->running;
    if (!running)
        return;
    for (int i = 0; i < VIEW_COUNT; i++)
        cleanup_fd(&running->views[i]);
    sandbox->running = NULL;
}
