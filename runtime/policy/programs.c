#include "policy/programs.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/console.h"
#include "base/display.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/spawning.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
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

/* Returns 0 or an errno value. */
static int spawn(const struct program_run *run, int output, pid_t *child)
{
    struct spawn program = {
        run->argv,
        run->bare ? (const char *const[]){NULL} : NULL,
        .mask = SPAWN_MASK_NONE,
        .files = {{STDOUT_FILENO, .from = run->capture ? output : STDERR_FILENO}},
    };
    if (run->quiet)
        program.files[1] = (struct spawn_file){STDERR_FILENO, .path = "/dev/null", O_WRONLY};
    return spawn_start(&program, child);
}

/* Our programs print their result last, so one that has begun to is about to end. */
static bool prints_in_time(int reader, int limit_ms)
{
    int64_t deadline = clock_steady_ms() + limit_ms;
    for (int64_t left; (left = deadline - clock_steady_ms()) > 0;)
        if (poll(&(struct pollfd){.fd = reader, .events = POLLIN}, 1, (int)left) > 0)
            return true;
    return false;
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
    if (run->limit_ms && !prints_in_time(reader, run->limit_ms)) {
        kill(child, SIGKILL);
        spawn_wait(child, NULL);
        if (!run->quiet)
            console_error("%s was stopped, for taking more than %d seconds", shown, run->limit_ms / 1000);
        return false;
    }
    run->output = file_read_fd(arena, reader, SIZE_MAX, &run->output_size);
    if (!run->output) {
        console_error("cannot read what %s prints: %s", shown, strerror(errno));
        kill(child, SIGKILL);
        spawn_wait(child, NULL);
        return false;
    }

    int status;
    if (!spawn_wait(child, &status)) {
        console_error("cannot wait for %s: %s", shown, strerror(errno));
        return false;
    }
    if (WIFSIGNALED(status))
        console_error("%s was stopped: %s", shown, strsignal(WTERMSIG(status)));
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}
