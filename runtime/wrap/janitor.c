#include "wrap/janitor.h"

#include "base/cleanup.h"
#include "system/process.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

enum { START_DELAY_MS = 3 };

static _Noreturn void keep_watch(const struct janitor *janitor, int lifeline)
{
    /* In a session of its own and deaf to signals, it outlives whatever ends polrt's whole group. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();

    cleanup_fd(&janitor->private_fd);
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);

    char byte;
    if (read(lifeline, &byte, 1) == 0)
        janitor->tidy(janitor->context);
    _exit(0);
}

static void on_timer(void *context, short events)
{
    (void)events;
    struct janitor *janitor = context;
    int ends[2];
    if (!process_pipe(ends))
        return;

    janitor->pid = fork();
    if (janitor->pid == 0) {
        close(ends[1]);
        keep_watch(janitor, ends[0]);
    }
    close(ends[0]);
    janitor->lifeline = ends[1];
}

void janitor_start(struct janitor *janitor, struct loop *loop)
{
    janitor->pid = 0;
    janitor->lifeline = -1;
    janitor->timer = (struct loop_source){-1, 0, loop_now() + START_DELAY_MS, on_timer, janitor};
    loop_add(loop, &janitor->timer);
}

void janitor_dismiss(struct janitor *janitor, struct loop *loop)
{
    loop_remove(loop, &janitor->timer);
    /* If it has ended and been reaped, its number may be another's. */
    if (janitor->pid > 0 && waitpid(janitor->pid, NULL, WNOHANG) == 0) {
        kill(janitor->pid, SIGKILL);
        waitpid(janitor->pid, NULL, 0);
    }
    cleanup_fd(&janitor->lifeline);
}
