#include "policy/programs.h"

#include "base/cleanup.h"
#include "base/display.h"
#include "base/files.h"
#include "base/paths.h"
#include "system/console.h"
#include "system/process.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

const char *program_beside(struct arena *arena, const char *name)
{
    const char *self = process_own_path(arena);
    if (!self) {
        console_error("cannot find the folder that polrt runs from: %s", strerror(errno));
        return NULL;
    }
    const char *path = path_child(arena, path_parent(arena, self), name);
    if (access(path, X_OK) == 0)
        return path;
    console_error("%s must be installed beside polrt, as %s: %s", name, display_text(arena, path), strerror(errno));
    return NULL;
}

/* Returns an errno value, as posix_spawn does. */
static int spawn(const struct program_run *run, int output, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, run->capture ? output : STDERR_FILENO, STDOUT_FILENO);
    if (run->quiet)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);

    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    char *const *argv = (char *const *)run->argv;
    int error = posix_spawn(child, argv[0], &actions, &attributes, argv, process_environment());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

bool program_run(struct arena *arena, struct program_run *run)
{
    const char *shown = display_text(arena, run->argv[0]);
    int ends[2];
    if (!process_pipe(ends)) {
        console_error("cannot run %s: %s", shown, strerror(errno));
        return false;
    }
    AUTO_FD int reader = ends[0];
    pid_t child;
    int error = spawn(run, ends[1], &child);
    close(ends[1]);
    if (error) {
        console_error("cannot run %s: %s", shown, strerror(error));
        return false;
    }
    size_t size;
    run->output = file_read_fd(arena, reader, SIZE_MAX, &size);

    int status;
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR) {
            console_error("cannot wait for %s: %s", shown, strerror(errno));
            return false;
        }
    }
    if (WIFSIGNALED(status))
        console_error("%s was stopped: %s", shown, strsignal(WTERMSIG(status)));
    return run->output && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}
