/* The helper gets the request as JSON on its standard input. It answers on its standard output, with the body if it
 * exits 0 and with the cause otherwise. */
#include "http/http.h"

#include "base/cleanup.h"
#include "base/files.h"
#include "system/process.h"

#include <fcntl.h>
#include <jansson.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define HELPER_NAME "polc-http"

enum { MAX_CAUSE_BYTES = 4096 };

static struct http_response failure(const char *error)
{
    return (struct http_response){.error = error};
}

/* In the build folder it is beside the running program, and once installed it is in libexec. */
static char *find_helper(struct arena *arena)
{
    const char *self = process_own_path(arena), *slash = self ? strrchr(self, '/') : NULL;
    if (!slash)
        return NULL;
    const char *folder = arena_copy(arena, self, (size_t)(slash - self));
    char *beside = arena_printf(arena, "%s/" HELPER_NAME, folder);
    return access(beside, X_OK) == 0 ? beside : arena_printf(arena, "%s/" LIBEXEC_FROM_BIN "/" HELPER_NAME, folder);
}

/* Returns 0 or an errno. */
static int start_helper(char *path, int *channel, pid_t *pid)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) != 0)
        return errno;
    AUTO_FD int theirs = pair[1];
    *channel = pair[0];
    if (fcntl(*channel, F_SETFD, FD_CLOEXEC) != 0)
        return errno;

    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, theirs, STDIN_FILENO) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, theirs, STDOUT_FILENO) != 0)
        arena_out_of_memory();
    int error = posix_spawn(pid, path, &actions, NULL, (char *[]){path, NULL}, process_environment());
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* A helper that dies early must not take its caller with it by SIGPIPE. */
static int send_part(const char *bytes, size_t size, void *channel)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(*(int *)channel, bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return -1;
        done += sent < 0 ? 0 : (size_t)sent;
    }
    return 0;
}

struct http_response http_send(struct arena *arena, const struct http_request *request)
{
    json_auto_t *message = json_pack("{ss ss* sI sI sI}", "url", request->url, "json", request->json, "timeout_ms",
                                     (json_int_t)request->timeout_ms, "max_bytes", (json_int_t)request->max_bytes,
                                     "max_redirects", (json_int_t)request->max_redirects);
    if (!message)
        return failure("the request is not UTF-8");

    AUTO_FD int channel = -1;
    pid_t pid = 0;
    char *helper = find_helper(arena);
    int error = helper ? start_helper(helper, &channel, &pid) : ENOENT;
    if (error != 0)
        return failure(arena_printf(arena, "cannot run %s: %s", helper ? helper : HELPER_NAME, strerror(error)));

    json_dump_callback(message, send_part, &channel, JSON_COMPACT); /* a failure shows in the exit status */
    shutdown(channel, SHUT_WR);
    struct http_response response = {0};
    response.body = file_read_fd(arena, channel, (size_t)request->max_bytes + MAX_CAUSE_BYTES, &response.size);
    if (!response.body)
        response = failure(arena_printf(arena, "cannot hear from " HELPER_NAME ": %s", strerror(errno)));
    int status = -1;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;

    if (response.error || status == 0)
        return response;
    return failure(WIFEXITED(status) && response.size > 0 ? response.body : HELPER_NAME " ended without an answer");
}
