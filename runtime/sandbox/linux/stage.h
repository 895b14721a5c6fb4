/* The last steps before the agent's execve, which must be taken from inside. Under bubblewrap polrt-stage takes them;
 * otherwise a fork of polrt does. It talks to polrt over a SOCK_SEQPACKET channel:
 *
 *     stage -> polrt   a report, with handles on the sandbox it is inside, and polrt does its own mounts
 *     polrt -> stage   settings, with the agent's command    polrt sent them long before
 *     stage -> polrt   a report, with the gate's listener    it has installed the filters, and will be the agent
 *     polrt -> stage   one byte, with the Landlock ruleset   the walls stand
 *     stage -> polrt   a report                              only if it cannot exec; polrt reads it after the run
 *
 * A report that names a failed step is the last. */
#ifndef SANDBOX_STAGE_H
#define SANDBOX_STAGE_H

#include <linux/filter.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { STAGE_FAILURE = 125, STAGE_BLOCKED = 126, LONGEST_FILTER = 512 };

/* A seccomp program. */
struct filter {
    unsigned short length; /* 0 for none */
    unsigned flags;        /* for the gate: SECCOMP_FILTER_FLAG_*, dropped if the kernel does not know them */
    struct sock_filter code[LONGEST_FILTER];
};

/* What is in the file that polrt-stage gets with its settings: the program, the arguments and the variables, each
 * ending in NUL. A fork of polrt needs none. */
struct stage_command {
    size_t size, argument_count, variable_count;
};

struct stage_settings {
    struct stage_command command;
    sigset_t signal_mask;
    struct filter walls, gate;
};

enum stage_step {
    STEP_DONE,
    STEP_COMMAND,
    STEP_PRIVILEGES,
    STEP_FILTER,
    STEP_GATE,
    STEP_FOLDER,
    STEP_LANDLOCK,
    STEP_EXEC,
    STEP_COUNT,
};

struct stage_report {
    enum stage_step failed;
    int error;
};

enum handle { HANDLE_ROOT, HANDLE_MOUNT_NAMESPACE, HANDLE_MOUNT_TABLE, HANDLE_NETWORK_NAMESPACE, HANDLE_COUNT };

struct message {
    void *bytes;
    size_t size;
    int fds[HANDLE_COUNT];
    size_t fd_count;
    pid_t sender; /* as the receiver numbers it, if its end has SO_PASSCRED */
};

/* False, with errno, on failure. A message of another size is a failure, and so is the channel's end. */
bool channel_send(int channel, const struct message *message);
bool channel_receive(int channel, struct message *message);

struct stage {
    int channel;  /* with `walls`, the first descriptor after the standard streams */
    bool mounted; /* it has a mount namespace, of which polrt needs handles */
    bool walls;   /* the agent is the child of a process that stays behind, and inherits only its standard streams */
    const char *program; /* or NULL, if this and the next two come with the settings */
    char *const *argv, *const *environment;
};

/* Call it with signals blocked. */
_Noreturn void stage_run(struct stage stage);

#endif
