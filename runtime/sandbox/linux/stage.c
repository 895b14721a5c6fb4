#include "sandbox/linux/stage.h"

#include "base/display.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* It stays outside Landlock's domain and the filters, so nothing inside may trace it. */
static _Noreturn void be_init(pid_t agent)
{
    for (;;) {
        int status;
        pid_t child = wait(&status);
        if (child < 0 && errno != EINTR)
            _exit(STAGE_FAILURE);
        if (child == agent)
            _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    }
}

static void leave_init_behind(int channel)
{
    prctl(PR_SET_DUMPABLE, 0UL);
    struct sigaction inherited;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited);
    pid_t agent = fork();
    if (agent < 0)
        _exit(STAGE_FAILURE);
    if (agent > 0) {
        close(channel);
        be_init(agent);
    }
    sigaction(SIGCHLD, &inherited, NULL);
}

static bool greet(const struct stage *stage)
{
    struct message message = {.bytes = &(struct stage_report){STEP_DONE, 0}, .size = sizeof(struct stage_report)};
    if (stage->mounted) {
        message.fds[VIEW_ROOT] = open("/", O_PATH | O_CLOEXEC);
        message.fds[VIEW_NAMESPACE] = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
        message.fds[VIEW_MOUNT_TABLE] = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
        message.fd_count = VIEW_COUNT;
    }
    return channel_send(stage->channel, &message);
}

static int install(struct filter *filter, unsigned flags)
{
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
                        &(struct sock_fprog){filter->length, filter->code});
}

/* Returns the step that failed, with errno. `ruleset` is -1 if there is none. */
static enum stage_step obey(const struct stage *stage, struct stage_orders *orders, int ruleset, struct message *answer)
{
    /* polrt may have mounted something over the current folder in the meantime. */
    char folder[PATH_MAX];
    if (stage->mounted && (!getcwd(folder, sizeof folder) || chdir(folder) != 0))
        return STEP_FOLDER;
    if ((ruleset >= 0 || orders->walls.length || orders->gate.length) &&
        prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) != 0)
        return STEP_PRIVILEGES;
    if (ruleset >= 0 && syscall(SYS_landlock_restrict_self, ruleset, 0) != 0)
        return STEP_LANDLOCK;
    if (orders->walls.length && install(&orders->walls, 0) != 0)
        return STEP_FILTER;
    if (!orders->gate.length)
        return STEP_DONE;

    int listener = install(&orders->gate, SECCOMP_FILTER_FLAG_NEW_LISTENER | orders->gate_flags);
    if (listener < 0 && errno == EINVAL)
        listener = install(&orders->gate, SECCOMP_FILTER_FLAG_NEW_LISTENER);
    if (listener < 0)
        return STEP_GATE;
    answer->fds[answer->fd_count++] = listener;
    return STEP_DONE;
}

static _Noreturn void exec_agent(const struct stage *stage)
{
    execve(stage->program, stage->argv, stage->environment);
    int error = errno;
    if (error == EPERM)
        _exit(STAGE_BLOCKED); /* the gate has said why */

    struct arena arena = {0};
    const char *hint = error == ENOENT    ? " (its interpreter or loader is missing)"
                       : error == ENOEXEC ? " (a script needs a #! line)"
                                          : "";
    dprintf(STDERR_FILENO, "polrt: error: cannot start %s: %s%s\n", display_text(&arena, stage->program),
            strerror(error), hint);
    _exit(STAGE_FAILURE);
}

/* A handler of polrt's must not run in this copy of it. */
static void drop_handlers(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN && action.sa_handler != SIG_DFL)
            signal(number, SIG_DFL);
    }
}

void stage_run(const struct stage *stage)
{
    if (stage->with_init)
        leave_init_behind(stage->channel);
    prctl(PR_SET_PDEATHSIG, (unsigned long)SIGTERM);
    prctl(PR_SET_DUMPABLE, 1UL); /* the gate reads the arguments of the coming execve */

    struct stage_orders orders;
    struct message message = {.bytes = &orders, .size = sizeof orders};
    if (!greet(stage) || !channel_receive(stage->channel, &message))
        _exit(STAGE_FAILURE);

    struct stage_report report = {0};
    struct message answer = {.bytes = &report, .size = sizeof report};
    report.failed = obey(stage, &orders, message.fd_count ? message.fds[0] : -1, &answer);
    report.error = errno;
    if (!channel_send(stage->channel, &answer) || report.failed != STEP_DONE)
        _exit(STAGE_FAILURE);

    close_from(STDERR_FILENO + 1);
    if (!stage->mounted)
        drop_handlers();
    sigprocmask(SIG_SETMASK, &orders.signal_mask, NULL);
    exec_agent(stage);
}
