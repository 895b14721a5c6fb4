/* The sandbox's first process: bubblewrap, or a fork of polrt.
 *
 * bubblewrap runs outside the walls, so it gets no environment. The agent's goes straight to the stage, with its
 * command. */
#include "sandbox/linux/linux.h"

#include "base/cleanup.h"
#include "base/files.h"
#include "base/process.h"
#include "sandbox/plan/executable.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

enum { LARGEST_LOADER = 16 << 20 };

/* Each of the next three makes a file in memory, to be read from its start. They return -1, with errno, on failure. */

static int file_of_bytes(const char *bytes, size_t size)
{
    int fd = memfd_create("polrt", MFD_CLOEXEC);
    if (fd < 0 || (file_write_all(fd, bytes, size) && lseek(fd, 0, SEEK_SET) == 0))
        return fd;
    cleanup_fd(&fd);
    return -1;
}

/* Each word ends in NUL. */
static int file_of_words(const char *const *words, size_t count, size_t *size)
{
    AUTO_ARENA struct arena arena = {0};
    *size = 0;
    for (size_t i = 0; i < count; i++)
        *size += strlen(words[i]) + 1;
    char *bytes = arena_alloc(&arena, *size, 1), *next = bytes;
    for (size_t i = 0; i < count; i++)
        next = stpcpy(next, words[i]) + 1;
    return file_of_bytes(bytes, *size);
}

static int file_of_loader(const char *path)
{
    AUTO_FD int original = open(path, O_RDONLY | O_CLOEXEC);
    int fd = original < 0 ? -1 : memfd_create("polrt", MFD_CLOEXEC);
    if (fd < 0 || (sendfile(fd, original, NULL, LARGEST_LOADER) > 0 && executable_disarm_loader(fd) &&
                   lseek(fd, 0, SEEK_SET) == 0))
        return fd;
    cleanup_fd(&fd);
    return -1;
}

int child_write_command(const struct plan *plan, struct stage_command *command)
{
    AUTO_ARENA struct arena arena = {0};
    struct words words = {0};
    words_add(&arena, &words, plan->program, NULL);
    words_add_all(&arena, &words, plan->argv.items);
    for (size_t i = 0; i < plan->environment.count; i++)
        if (strncmp(plan->environment.items[i], "PWD=", strlen("PWD=")) != 0)
            words_add(&arena, &words, plan->environment.items[i], NULL);
    /* The user's own may lead through a link that is not there inside. */
    words_add(&arena, &words, arena_printf(&arena, "PWD=%s", plan->cwd), NULL);

    command->argument_count = plan->argv.count;
    command->variable_count = words.count - plan->argv.count - 1;
    return file_of_words(words.items, words.count, &command->size);
}

/* Starts it with `fds` as its descriptors, from 2 up to `end`. Ctrl-C is for the agent, and would end bubblewrap and so
 * the whole sandbox; it keeps the signals blocked that it starts with. Returns 0 or an errno value. */
static int spawn(struct arena *arena, const char *const *argv, const int *fds, int end, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;
    int *sources = ARENA_NEW(arena, int, (size_t)end), first_spare = end, error = 0;

    for (int fd = STDERR_FILENO; fd < end; fd++)
        first_spare = fds[fd] >= first_spare ? fds[fd] + 1 : first_spare;
    int spare = first_spare;
    posix_spawn_file_actions_init(&actions);
    /* A descriptor that has to move up would be overwritten before its turn, so it is first copied to a spare one. */
    for (int fd = STDERR_FILENO; fd < end && !error; fd++) {
        sources[fd] = fds[fd] > fd ? fds[fd] : spare++;
        if (sources[fd] != fds[fd])
            error = posix_spawn_file_actions_adddup2(&actions, fds[fd], sources[fd]);
    }
    for (int fd = STDERR_FILENO; fd < end && !error; fd++)
        error = posix_spawn_file_actions_adddup2(&actions, sources[fd], fd);
    while (spare > first_spare && !error)
        error = posix_spawn_file_actions_addclose(&actions, --spare);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    if (!error)
        error = posix_spawn(pid, argv[0], &actions, &attributes, (char *const *)argv, (char *const[]){NULL});
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* The options go in a file, which keeps the user's paths out of the process list. */
static bool start_bwrap(struct sandbox *sandbox, int channel)
{
    struct arena *arena = sandbox->notices.arena;
    const struct rendering *rendering = &sandbox->rendering;
    const char *const *command = rendering->command.items, *const *stage = command + 1 + rendering->option_count;
    size_t size;
    int ends[2];

    AUTO_FD int options = file_of_words(command + 1, rendering->option_count, &size);
    if (options < 0 || !process_pipe(ends))
        return notice_errno(sandbox->notices, "give bubblewrap its options");
    sandbox->running->bwrap_stderr = ends[0];
    AUTO_FD int writer = ends[1];

    int options_fd = FIRST_DATA_FD + (int)rendering->data_files.count,
        *fds = ARENA_NEW(arena, int, (size_t)options_fd + 1);
    fds[STDERR_FILENO] = writer;
    fds[STAGE_CHANNEL_FD] = channel;
    fds[STAGE_STDERR_FD] = STDERR_FILENO;
    fds[options_fd] = options;
    bool ready = true;
    int next = FIRST_DATA_FD;
    for (; next < options_fd && ready; next++) {
        struct data_file file = rendering->data_files.items[next - FIRST_DATA_FD];
        fds[next] = file.loader ? file_of_loader(file.loader) : file_of_bytes(file.text, strlen(file.text));
        if (fds[next] < 0)
            ready = notice_error(sandbox->notices, "cannot make a %s%s for the sandbox: %s",
                                 file.loader ? "copy of " : "file", file.loader ? file.loader : "", strerror(errno));
    }

    const char *const *argv =
        WORDS(command[0], "--args", arena_printf(arena, "%d", options_fd), stage[0], stage[1], stage[2]);
    int error = ready ? spawn(arena, argv, fds, options_fd + 1, &sandbox->running->child) : 0;
    while (next > FIRST_DATA_FD)
        cleanup_fd(&fds[--next]);
    return error ? notice_error(sandbox->notices, "cannot start %s: %s", command[0], strerror(error)) : ready;
}

static _Noreturn void become_stage(const struct plan *plan, int channel)
{
    prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL);
    /* A handler of polrt's must not run in this copy of it. */
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN && action.sa_handler != SIG_DFL)
            signal(number, SIG_DFL);
    }
    if (plan->can.confine) {
        channel = dup2(channel, STAGE_CHANNEL_FD);
        process_close_from(STAGE_CHANNEL_FD + 1);
    }
    stage_run((struct stage){.channel = channel,
                             .walls = plan->can.confine,
                             .program = plan->program,
                             .argv = (char *const *)plan->argv.items,
                             .environment = (char *const *)plan->environment.items});
}

bool child_start(struct sandbox *sandbox)
{
    struct running *running = sandbox->running;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return notice_errno(sandbox->notices, "make a socket");
    running->channel = ends[0];
    AUTO_FD int channel = ends[1];
    if (setsockopt(running->channel, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) != 0)
        return notice_errno(sandbox->notices, "make a socket");
    if (sandbox->backend.kind == SANDBOX_BWRAP)
        return start_bwrap(sandbox, channel);

    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0) {
        close(running->channel); /* so that it learns of a parent that has died already */
        become_stage(&sandbox->plan, channel);
    }
    bool started = pid > 0 || notice_errno(sandbox->notices, "start a process");
    sigprocmask(SIG_SETMASK, &before, NULL);
    running->child = started ? pid : 0;
    return started;
}
