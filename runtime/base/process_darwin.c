#include "base/process.h"

#include <crt_externs.h>
#include <errno.h>
#include <fcntl.h>
#include <libproc.h>
#include <limits.h>
#include <mach-o/dyld.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/proc.h>
#include <sys/socket.h>
#include <sys/sysctl.h>
#include <sys/un.h>
#include <unistd.h>

bool process_facts(pid_t pid, struct process_facts *out)
{
    int name[] = {CTL_KERN, KERN_PROC, KERN_PROC_PID, pid};
    struct kinfo_proc process;
    size_t size = sizeof process;
    if (sysctl(name, 4, &process, &size, NULL, 0) != 0 || size == 0)
        return false;

    struct timeval started = process.kp_proc.p_starttime;
    *out = (struct process_facts){
        .parent = process.kp_eproc.e_ppid,
        .group = process.kp_eproc.e_pgid,
        .session = getsid(pid),
        .started = (uint64_t)started.tv_sec * 1000000 + (uint64_t)started.tv_usec,
        .terminal = process.kp_eproc.e_tdev == (dev_t)-1 ? 0 : (uint64_t)process.kp_eproc.e_tdev,
        .ended = process.kp_proc.p_stat == SZOMB,
        .stopped = process.kp_proc.p_stat == SSTOP,
    };
    snprintf(out->name, sizeof out->name, "%.*s", (int)sizeof out->name - 1, process.kp_proc.p_comm);
    return true;
}

struct process_list process_list_all(struct arena *arena)
{
    struct process_list list = {0};
    int count = proc_listallpids(NULL, 0);
    if (count <= 0)
        return list;
    LIST_RESERVE(arena, &list, (size_t)count);
    count = proc_listallpids(list.items, (int)(list.capacity * sizeof *list.items));
    list.count = count > 0 ? (size_t)count : 0;
    return list;
}

pid_t process_of_peer(int socket_fd)
{
    pid_t peer;
    socklen_t size = sizeof peer;
    return getsockopt(socket_fd, SOL_LOCAL, LOCAL_PEERPID, &peer, &size) == 0 && peer > 0 ? peer : -1;
}

int process_open_terminal(pid_t pid, int stream)
{
    (void)pid;
    (void)stream;
    return -1;
}

bool process_sees_listener(pid_t pid, unsigned port)
{
    (void)pid;
    (void)port;
    return false;
}

const char *const *process_arguments(struct arena *arena, pid_t pid)
{
    (void)arena;
    (void)pid;
    return NULL;
}

bool process_adopt_orphans(void)
{
    return false;
}

void process_close_from(int first)
{
    for (int fd = first, limit = getdtablesize(); fd < limit; fd++)
        close(fd);
}

/* macOS lets only root and approved debuggers trace another process. */
void process_refuse_tracers(void)
{
}

void process_ask_for_short_turns(void)
{
}

const char *process_own_path(struct arena *arena)
{
    char started_as[PATH_MAX], real[PATH_MAX];
    uint32_t size = sizeof started_as;
    if (_NSGetExecutablePath(started_as, &size) != 0) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    return realpath(started_as, real) ? arena_strdup(arena, real) : NULL;
}

char *const *process_environment(void)
{
    return *_NSGetEnviron();
}

bool process_pipe(int ends[2])
{
    return pipe(ends) == 0 && fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 && fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
}

bool process_may_be_in_call(pid_t thread, int number)
{
    (void)thread;
    (void)number;
    return false;
}
