/* With hooks alone, nothing of ours runs between two calls, so each checkpoint must look at every file. A keeper is a
 * process that stays and watches the project instead. It judges nothing, and has nothing that the store lacks: a hook
 * that gets no answer takes the checkpoint itself.
 *
 * A hook connects, and sends a struct keeper_request and a text. It gets any warnings, and a struct keeper_answer. */
#include "history/internal.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/folder.h"
#include "base/notify.h"
#include "base/paths.h"
#include "base/places.h"
#include "base/process.h"
#include "base/real_paths.h"
#include "base/sockets.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/time.h>

#define SOCKET_PREFIX "keeper1-"
#define ANSWER_MARK 0x317265706565006bU

enum {
    WORTH_LOOKS = 1000, /* at so many names in all, a run has spent what starting a keeper costs */
    LONGEST_IDLE_MS = 10 * 60 * 1000,
    CHECK_EVERY_MS = 2000,
    LARGEST_MESSAGE = 64 << 20,
};

struct keeper_request {
    uint64_t job, length;
    int64_t deadline;
};

static const char *socket_of(struct arena *arena, const struct history_setup *setup)
{
    const char *folder = archive_folder_of(arena, setup->root);
    return folder ? arena_printf(arena, "%s/" SOCKET_PREFIX "%s", folder, setup->run) : NULL;
}

/* ---- The hook's end ---- */

static bool ask(struct history *history, enum keeper_job job, const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    const char *path = socket_of(&arena, &history->setup);
    AUTO_FD int fd = path ? socket_connect(path) : -1;
    const struct keeper_request request = {job, strlen(text), history->setup.deadline};
    struct bytes message = {0};

    bytes_add(&arena, &message, &request, sizeof request);
    bytes_add(&arena, &message, text, request.length);
    if (fd < 0 || !file_write_all(fd, message.items, message.count))
        return false;

    struct keeper_answer *answer = &history->kept;
    for (message.count = answer->mark = 0; answer->mark != ANSWER_MARK;) {
        LIST_RESERVE(&arena, &message, 256);
        ssize_t got = read(fd, message.items + message.count, message.capacity - message.count);
        if (got <= 0)
            return false;
        if ((message.count += (size_t)got) >= sizeof *answer)
            memcpy(answer, message.items + message.count - sizeof *answer, sizeof *answer);
    }
    file_write_all(STDERR_FILENO, message.items, message.count - sizeof *answer);
    return true;
}

bool keeper_does(struct history *history, enum keeper_job job, const char *text)
{
    if (!history || history->setup.kind != RUN_HOOKS || history->is_keeper || history->lacks_keeper)
        return false;
    history->has_keeper = ask(history, job, text);
    history->lacks_keeper = !history->has_keeper;
    return history->has_keeper;
}

/* ---- The keeper's end ---- */

static bool receive(int fd, void *bytes, size_t size)
{
    return !size || recv(fd, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

static void serve(struct history *history, int client, int nowhere)
{
    AUTO_ARENA struct arena arena = {0};
    struct keeper_request request;
    struct keeper_answer answer = {.mark = ANSWER_MARK};
    char *text;

    if (setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1}, sizeof(struct timeval)) != 0 ||
        !receive(client, &request, sizeof request) || request.length > LARGEST_MESSAGE ||
        !receive(client, text = arena_alloc(&arena, request.length + 1, 1), request.length) ||
        dup2(client, STDERR_FILENO) < 0)
        return;
    history->setup.deadline = request.deadline;
    if (request.job == KEEPER_BEGIN_STEP)
        history_begin_step(history, *text ? text : NULL);
    else if (request.job == KEEPER_END_STEP)
        history_end_step(history, 0);
    else if (request.job != KEEPER_TELL_STEP)
        answer.covers = history_covers(history, text, request.job == KEEPER_COVERS_ALL);
    answer.step = request.job == KEEPER_TELL_STEP ? history_step(history) : history->steps;
    file_write_all(client, &answer, sizeof answer);
    dup2(nowhere, STDERR_FILENO);
}

/* Keepers that were killed have left theirs. */
static void remove_dead_sockets(const char *folder)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_FOLDER struct folder_reader names = folder_open(AT_FDCWD, folder, 0);
    while (folder_next(&names)) {
        AUTO_FD int fd = names.type == DT_SOCK ? socket_connect(path_child(&arena, folder, names.name)) : -1;
        if (names.type == DT_SOCK && fd < 0 && errno == ECONNREFUSED)
            unlinkat(names.fd, names.name, 0);
    }
}

static bool is_there(pid_t agent, uint64_t started)
{
    struct process_facts facts;
    return !agent || (process_facts(agent, &facts) && facts.started == started && !facts.ended);
}

/* After a failure it leaves the run to the hooks, each of which tries afresh and warns. */
static void keep(struct history *history, int listener, pid_t agent, int nowhere)
{
    const char *path = socket_of(&history->arena, &history->setup);
    const struct stamp own = stamp_of_name(path);
    struct process_facts facts = {0};

    if (agent)
        process_facts(agent, &facts);
    history->is_keeper = true;
    history_watch(history);
    for (int64_t used = clock_steady_ms(); !history->failure && !history->is_behind;) {
        int ready = poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, CHECK_EVERY_MS);
        AUTO_FD int client = ready > 0 ? accept(listener, NULL, NULL) : -1;
        if (client >= 0) {
            serve(history, client, nowhere);
            used = clock_steady_ms();
        } else if (ready != 0 || clock_steady_ms() - used > LONGEST_IDLE_MS || !is_there(agent, facts.started) ||
                   !path_exists(path) || !stamp_same_file(own, stamp_of_name(path)) ||
                   !path_exists(history->setup.root)) {
            break;
        }
    }
    if (stamp_same_file(own, stamp_of_name(path)))
        unlink(path);
}

/* It must hold nothing that the agent waits on, and must outlive the hook's process group. */
static _Noreturn void become_keeper(const struct history_setup *setup, int listener, pid_t agent)
{
    enum { LISTENER = STDERR_FILENO + 1 };
    bool ready = setsid() > 0 && chdir("/") == 0 && dup2(listener, LISTENER) == LISTENER;
    process_close_from(LISTENER + 1);
    int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        ready = ready && dup2(nowhere, fd) == fd;
    signal(SIGTERM, SIG_DFL);
    signal(SIGINT, SIG_DFL);
    signal(SIGHUP, SIG_DFL);
    if (ready)
        keep(history_new(setup), LISTENER, agent, nowhere);
    _exit(0);
}

bool history_wants_keeper(const struct history *history)
{
    return history && history->started && !history->failure && !history->is_behind &&
           history->steps * history->snapshot.nodes.count >= WORTH_LOOKS && notify_hears_all(history->root);
}

void history_start_keeper(struct history *history, pid_t agent)
{
    struct history_setup setup = history->setup;
    const char *folder = history->store->folder, *cwd = place_cwd(&history->arena);
    if (setup.audit_folder && cwd)
        setup.audit_folder = path_from(&history->arena, cwd, setup.audit_folder);

    /* Under the lock, so that one hook does not take another's socket for dead before it listens. */
    if (!history_enter(history))
        return;
    remove_dead_sockets(folder);
    AUTO_FD int listener = socket_listen(socket_of(&history->arena, &setup));
    history_leave(history);
    if (listener >= 0 && fork() == 0)
        become_keeper(&setup, listener, agent);
}
