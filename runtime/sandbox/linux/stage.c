#include "sandbox/linux/stage.h"

#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

union control {
    char bytes[CMSG_SPACE(sizeof(int[HANDLE_COUNT])) + CMSG_SPACE(sizeof(struct ucred))];
    struct cmsghdr alignment;
};

bool channel_send(int channel, const struct message *message)
{
    union control control = {0};
    struct msghdr header = {.msg_iov = &(struct iovec){message->bytes, message->size}, .msg_iovlen = 1};
    size_t size = message->fd_count * sizeof(int);

    if (size) {
        header.msg_control = &control;
        header.msg_controllen = CMSG_SPACE(size);
        control.alignment =
            (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(control.bytes + CMSG_LEN(0), message->fds, size);
    }
    return TEMP_FAILURE_RETRY(sendmsg(channel, &header, MSG_NOSIGNAL)) >= 0;
}

bool channel_receive(int channel, struct message *message)
{
    union control control;
    struct msghdr header = {.msg_iov = &(struct iovec){message->bytes, message->size},
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    ssize_t got = TEMP_FAILURE_RETRY(recvmsg(channel, &header, MSG_CMSG_CLOEXEC));
    message->fd_count = 0;
    if (got < 0)
        return false;

    for (struct cmsghdr *part = CMSG_FIRSTHDR(&header); part; part = CMSG_NXTHDR(&header, part)) {
        size_t size = part->cmsg_len - CMSG_LEN(0);
        if (part->cmsg_type == SCM_CREDENTIALS) {
            memcpy(&message->sender, CMSG_DATA(part) + offsetof(struct ucred, pid), sizeof message->sender);
        } else if (part->cmsg_type == SCM_RIGHTS && size <= sizeof message->fds) {
            memcpy(message->fds, CMSG_DATA(part), size);
            message->fd_count = size / sizeof(int);
        }
    }
    errno = EPROTO;
    return (size_t)got == message->size && !(header.msg_flags & (MSG_TRUNC | MSG_CTRUNC));
}

/* Not by exit_group, which the gate stops when it fails. Until the release, nobody would answer. */
static _Noreturn void give_up(void)
{
    for (;;)
        syscall(SYS_exit, STAGE_FAILURE);
}

/* It stays outside Landlock's domain and the filters, so nothing inside may trace it. */
static _Noreturn void run_init(pid_t agent)
{
    for (;;) {
        int status;
        pid_t child = wait(&status);
        if (child < 0 && errno != EINTR)
            give_up();
        if (child == agent)
            _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    }
}

static void fork_from_init(int channel)
{
    prctl(PR_SET_DUMPABLE, 0UL);
    sig_t inherited = signal(SIGCHLD, SIG_DFL);
    pid_t agent = fork();
    if (agent < 0)
        give_up();
    if (agent > 0) {
        close(channel);
        run_init(agent);
    }
    signal(SIGCHLD, inherited);
}

/* Ends the process if the step has failed, as errno says, or if polrt is gone. */
static void report(const struct stage *stage, enum stage_step failed, struct message message)
{
    struct stage_report report = {failed, errno};
    message.bytes = &report;
    message.size = sizeof report;
    if (!channel_send(stage->channel, &message) || failed != STEP_DONE)
        give_up();
}

static void send_handles(const struct stage *stage)
{
    struct message message = {0};
    if (stage->mounted) {
        message.fds[HANDLE_ROOT] = open("/", O_PATH | O_CLOEXEC);
        message.fds[HANDLE_MOUNT_NAMESPACE] = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
        message.fds[HANDLE_MOUNT_TABLE] = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
        message.fds[HANDLE_NETWORK_NAMESPACE] = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
        message.fd_count = HANDLE_COUNT;
    }
    report(stage, STEP_DONE, message);
}

/* Points the list at the next `count` strings, and returns where they end. */
static char *list_strings(char **list, size_t count, char *next)
{
    for (size_t i = 0; i < count; i++, next += strlen(next) + 1)
        list[i] = next;
    return next;
}

static bool read_command(struct stage *stage, struct stage_command command, int fd)
{
    size_t lists_size = (command.argument_count + command.variable_count + 2) * sizeof(char *);
    char *strings = mmap(NULL, command.size, PROT_READ, MAP_PRIVATE, fd, 0);
    char **argv = mmap(NULL, lists_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (strings == MAP_FAILED || argv == MAP_FAILED)
        return false;

    char **environment = argv + command.argument_count + 1;
    stage->program = strings;
    stage->argv = argv;
    stage->environment = environment;
    strings = list_strings(argv, command.argument_count, strings + strlen(strings) + 1);
    list_strings(environment, command.variable_count, strings);
    return true;
}

static int install(struct filter *filter, unsigned flags)
{
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
                        &(struct sock_fprog){filter->length, filter->code});
}

/* Returns the step that failed, with errno. So does the next. */
static enum stage_step install_filters(struct stage_settings *settings, struct message *answer)
{
    if ((settings->walls.length || settings->gate.length) && prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) != 0)
        return STEP_PRIVILEGES;
    if (settings->walls.length && install(&settings->walls, 0) != 0)
        return STEP_FILTER;
    if (!settings->gate.length)
        return STEP_DONE;

    int listener = install(&settings->gate, SECCOMP_FILTER_FLAG_NEW_LISTENER | settings->gate.flags);
    if (listener < 0 && errno == EINVAL)
        listener = install(&settings->gate, SECCOMP_FILTER_FLAG_NEW_LISTENER);
    if (listener < 0)
        return STEP_GATE;
    answer->fds[answer->fd_count++] = listener;
    return STEP_DONE;
}

static enum stage_step enter_walls(const struct stage *stage, const struct message *release)
{
    /* polrt may have mounted something over the current folder in the meantime. */
    char folder[PATH_MAX];
    if (stage->mounted && (!getcwd(folder, sizeof folder) || chdir(folder) != 0))
        return STEP_FOLDER;
    if (release->fd_count && syscall(SYS_landlock_restrict_self, release->fds[0], 0, 0) != 0)
        return STEP_LANDLOCK;
    return STEP_DONE;
}

static _Noreturn void exec_agent(const struct stage *stage, const sigset_t *signal_mask)
{
    if (stage->walls)
        process_close_from(stage->channel + 1);
    if (fcntl(stage->channel, F_SETFD, FD_CLOEXEC) == 0 && sigprocmask(SIG_SETMASK, signal_mask, NULL) == 0) {
        execve(stage->program, stage->argv, stage->environment);
        if (errno == EPERM)
            _exit(STAGE_BLOCKED); /* the gate has said why */
    }
    report(stage, STEP_EXEC, (struct message){0});
    give_up();
}

void stage_run(struct stage stage)
{
    send_handles(&stage);
    if (stage.walls)
        fork_from_init(stage.channel);
    prctl(PR_SET_PDEATHSIG, (unsigned long)SIGTERM);
    prctl(PR_SET_DUMPABLE, 1UL); /* the gate reads the arguments of the coming execve */

    struct stage_settings settings;
    struct message given = {.bytes = &settings, .size = sizeof settings, .fds = {-1}};
    struct message listener = {0}, release = {.bytes = &(char){0}, .size = 1};
    if (!channel_receive(stage.channel, &given))
        give_up();
    bool has_command = stage.program || read_command(&stage, settings.command, given.fds[0]);
    enum stage_step failed = has_command ? install_filters(&settings, &listener) : STEP_COMMAND;
    report(&stage, failed, listener);
    if (!channel_receive(stage.channel, &release))
        give_up();
    if ((failed = enter_walls(&stage, &release)) != STEP_DONE)
        report(&stage, failed, (struct message){0});
    exec_agent(&stage, &settings.signal_mask);
}
