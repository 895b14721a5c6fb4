#include "base/process.h"

#include "base/cleanup.h"
#include "base/files.h"
#include "base/folder.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum { SHORTEST_TURN_NS = 100 * 1000 };

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum { FIELD_PARENT = 4, FIELD_GROUP = 5, FIELD_SESSION = 6, FIELD_TERMINAL = 7, FIELD_STARTED = 22 };

bool process_facts(pid_t pid, struct process_facts *out)
{
    char path[32], text[1024];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
    if (length <= 0)
        return false;
    text[length] = '\0';

    /* PID (NAME) STATE NUMBER..., where NAME may hold anything. */
    char *name = strchr(text, '('), *next = strrchr(text, ')');
    if (!name || !next || strlen(next) < 3)
        return false;
    snprintf(out->name, sizeof out->name, "%.*s", (int)(next - name - 1), name + 1);
    out->ended = next[2] == 'Z';
    out->stopped = next[2] == 'T';
    next += 3;

    long long fields[FIELD_STARTED + 1];
    for (int field = FIELD_PARENT; field <= FIELD_STARTED; field++)
        fields[field] = strtoll(next, &next, 10);
    out->parent = (pid_t)fields[FIELD_PARENT];
    out->group = (pid_t)fields[FIELD_GROUP];
    out->session = (pid_t)fields[FIELD_SESSION];
    out->terminal = (uint64_t)fields[FIELD_TERMINAL];
    out->started = (uint64_t)fields[FIELD_STARTED];
    return true;
}

struct process_list process_list_all(struct arena *arena)
{
    struct process_list list = {0};
    AUTO_FOLDER struct folder_reader folder = folder_open(AT_FDCWD, "/proc", 0);
    while (folder_next(&folder)) {
        pid_t pid = (pid_t)strtol(folder.name, NULL, 10);
        if (pid > 0)
            LIST_PUSH(arena, &list, pid);
    }
    return list;
}

pid_t process_of_peer(int socket_fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(socket_fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid > 0 ? peer.pid : -1;
}

int process_open_terminal(pid_t pid, int stream)
{
    char link[48], path[32] = {0};
    snprintf(link, sizeof link, "/proc/%d/fd/%d", pid, stream);
    /* By its name, since merely opening a pipe or some other device has effects. */
    bool is_terminal = readlink(link, path, sizeof path - 1) > 0 &&
                       (strncmp(path, "/dev/pts/", 9) == 0 || strncmp(path, "/dev/tty", 8) == 0);
    return is_terminal ? open(link, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC) : -1;
}

bool process_sees_listener(pid_t pid, unsigned port)
{
    char line[256], wanted[16];
    snprintf(wanted, sizeof wanted, ":%04X ", port);

    for (const char *version = ""; version; version = *version ? NULL : "6") {
        snprintf(line, sizeof line, "/proc/%d/net/tcp%s", pid, version);
        AUTO_FILE FILE *table = fopen(line, "re");
        /* After the heading come the sockets that listen, whose far end is port 0 and whose state is 0A. */
        for (bool heading = true; table && fgets(line, sizeof line, table) && (heading || strstr(line, ":0000 0A "));
             heading = false)
            if (strstr(line, wanted))
                return true;
    }
    return false;
}

const char *const *process_arguments(struct arena *arena, pid_t pid)
{
    size_t size;
    const char *bytes = file_read(arena, arena_printf(arena, "/proc/%d/cmdline", pid), SIZE_MAX, &size);
    if (!bytes)
        return NULL;
    LIST(const char *) argv = {0};
    for (size_t at = 0; at < size; at += strlen(bytes + at) + 1)
        LIST_PUSH(arena, &argv, bytes + at);
    LIST_PUSH(arena, &argv, NULL);
    return argv.items;
}

bool process_adopt_orphans(void)
{
    return prctl(PR_SET_CHILD_SUBREAPER, 1UL) == 0;
}

void process_close_from(int first)
{
    if (syscall(SYS_close_range, first, ~0U, 0) != 0)
        for (int fd = first, limit = getdtablesize(); fd < limit; fd++)
            close(fd);
}

void process_refuse_tracers(void)
{
    prctl(PR_SET_DUMPABLE, 0UL);
}

void process_ask_for_short_turns(void)
{
    /* struct sched_attr, which most libcs lack, in its first version. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};

    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 || attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = SHORTEST_TURN_NS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

const char *process_own_path(struct arena *arena)
{
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    return length < 0 ? NULL : arena_copy(arena, path, (size_t)length);
}

char *const *process_environment(void)
{
    return environ;
}

bool process_pipe(int ends[2])
{
    return pipe2(ends, O_CLOEXEC) == 0;
}

bool process_may_be_in_call(pid_t thread, int number)
{
    char path[sizeof "/proc/-2147483648/syscall"], text[16] = {0};
    snprintf(path, sizeof path, "/proc/%d/syscall", thread);
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, text, sizeof text - 1) <= 0)
        return kill(thread, 0) == 0;
    return text[0] == 'r' /* running */ || strtol(text, NULL, 10) == number;
}
