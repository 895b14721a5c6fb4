#include "sandbox/probe.h"

#include "base/cleanup.h"
#include "system/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

enum { LONGEST_COMPLAINT = 4096 };

const char *probe_read_complaint(struct arena *arena, int fd)
{
    char *text = arena_alloc(arena, LONGEST_COMPLAINT, 1);
    size_t length = 0;
    for (ssize_t got;
         (got = read(fd, text + length, LONGEST_COMPLAINT - 1 - length)) > 0 || (got < 0 && errno == EINTR);)
        length += got > 0 ? (size_t)got : 0;
    text[strcspn(text, "\n")] = '\0';
    return text[0] ? text : NULL;
}

const char *probe_command(struct arena *arena, const char *const *argv)
{
    int ends[2], status = -1;
    if (!process_pipe(ends))
        return strerror(errno);
    AUTO_FD int reader = ends[0];

    posix_spawn_file_actions_t actions;
    pid_t child;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    int error = posix_spawn(&child, argv[0], &actions, NULL, (char *const *)argv, (char *const[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error)
        return arena_printf(arena, "%s: %s", argv[0], strerror(error));

    const char *complaint = probe_read_complaint(arena, reader);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status == 0)
        return NULL;
    return complaint ? complaint : arena_printf(arena, "%s failed without saying why", argv[0]);
}
