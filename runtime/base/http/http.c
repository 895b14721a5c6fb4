/* The helper gets a request as a line of JSON on its standard input. It answers on its standard output: + before a body
 * or - before a cause, its size, a newline, and the bytes. Its exit status is not needed, since another may reap it. */
#include "base/http/http.h"

#include "base/cleanup.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/spawning.h"
#include "base/values.h"
#include "base/words.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define HELPER_NAME "polc-http"

/* The helper keeps the time limit. This is for one that is stuck. */
enum { GRACE_MS = 500 };

/* Returns why it did not start, or NULL. */
static const char *start_helper(struct http_exchange *exchange)
{
    struct arena *arena = exchange->arena;
    const char *self = process_own_path(arena);
    int pair[2];
    if (!self || socketpair(AF_UNIX, SOCK_STREAM, 0, pair) != 0)
        return arena_printf(arena, "cannot run " HELPER_NAME ": %s", strerror(errno));
    AUTO_FD int theirs = pair[1];
    exchange->fd = pair[0];

    /* In the build folder it is beside the running program, and once installed it is in libexec. */
    const char *folder = path_parent(arena, self), *path = path_child(arena, folder, HELPER_NAME);
    if (access(path, X_OK) != 0)
        path = path_child(arena, folder, LIBEXEC_FROM_BIN "/" HELPER_NAME);
    struct spawn helper = {
        WORDS(path),
        exchange->request.heeds_no_variable ? WORDS(NULL) : NULL,
        .mask = SPAWN_MASK_NONE,
        .files = {{STDIN_FILENO, .from = theirs}, {STDOUT_FILENO, .from = theirs}},
    };
    /* A POST may outlive us. Ctrl-C must not cut it short, and it must not hold open a pipe that someone waits on. */
    if (exchange->request.json) {
        helper.own_group = true;
        helper.files[2] = (struct spawn_file){STDERR_FILENO, .path = "/dev/null", O_WRONLY};
    }
    int error = fcntl(exchange->fd, F_SETFD, FD_CLOEXEC) != 0 ? errno : spawn_start(&helper, &exchange->helper);
    return error ? arena_printf(arena, "cannot run %s: %s", path, strerror(error)) : NULL;
}

/* If the helper has ended and another has reaped it, its number may be someone else's. */
static void end_helper(pid_t helper)
{
    if (waitpid(helper, NULL, WNOHANG) != 0)
        return;
    kill(helper, SIGKILL);
    spawn_wait(helper, NULL);
}

static void drop_idle(struct http_helper helper)
{
    end_helper(helper.pid);
    close(helper.fd);
}

/* An idle helper has nothing to say, so one that can be read from has ended. */
static bool take_idle(struct http_exchange *exchange)
{
    struct http_pool *pool = exchange->pool;
    for (size_t i = pool ? pool->count : 0; i-- > 0;) {
        struct http_helper helper = pool->idle[i];
        if (helper.heeds_no_variable != exchange->request.heeds_no_variable)
            continue;
        pool->idle[i] = pool->idle[--pool->count];
        if (poll(&(struct pollfd){.fd = helper.fd, .events = POLLIN}, 1, 0) == 0) {
            exchange->helper = helper.pid;
            exchange->fd = helper.fd;
            return true;
        }
        drop_idle(helper);
    }
    return false;
}

static bool keep_idle(struct http_exchange *exchange)
{
    struct http_pool *pool = exchange->pool;
    if (!pool || pool->count == COUNT_OF(pool->idle))
        return false;
    pool->idle[pool->count++] =
        (struct http_helper){exchange->helper, exchange->fd, exchange->request.heeds_no_variable};
    exchange->fd = -1;
    return true;
}

bool http_pool_has(const struct http_pool *pool, pid_t pid)
{
    for (size_t i = 0; i < pool->count; i++)
        if (pool->idle[i].pid == pid)
            return true;
    return false;
}

void http_pool_close(struct http_pool *pool)
{
    while (pool->count)
        drop_idle(pool->idle[--pool->count]);
}

static void end_with(struct http_exchange *exchange, struct http_response response)
{
    cleanup_fd(&exchange->fd);
    exchange->fd = -1;
    exchange->response = response;
}

/* A helper that dies early must not take its caller with it by SIGPIPE. Its missing answer shows the failure. */
static void send_more(struct http_exchange *exchange, int flags)
{
    while (exchange->unsent.length > 0) {
        ssize_t sent = send(exchange->fd, exchange->unsent.at, exchange->unsent.length, flags | MSG_NOSIGNAL);
        if (sent < 0 && errno == EAGAIN)
            return;
        if (sent < 0 && errno != EINTR) {
            shutdown(exchange->fd, SHUT_WR);
            break;
        }
        if (sent > 0)
            exchange->unsent = text_after(exchange->unsent, (size_t)sent);
    }
    exchange->events = POLLIN;
}

bool http_start(struct arena *arena, struct http_pool *pool, const struct http_request *request,
                struct http_exchange *exchange)
{
    *exchange = (struct http_exchange){.fd = -1,
                                       .events = POLLOUT,
                                       .patience_ms = request->timeout_ms + GRACE_MS,
                                       .arena = arena,
                                       .pool = pool,
                                       .request = *request};
    json_auto_t *message = json_pack("{ss ss* sI sI sI}", "url", request->url, "json", request->json, "timeout_ms",
                                     (json_int_t)request->timeout_ms, "max_bytes", (json_int_t)request->max_bytes,
                                     "max_redirects", (json_int_t)request->max_redirects);
    const char *error = !message ? "the request is not UTF-8" : take_idle(exchange) ? NULL : start_helper(exchange);
    if (error) {
        end_with(exchange, (struct http_response){.error = error});
        return false;
    }
    exchange->unsent = text_of(arena_printf(arena, "%s\n", value_json_text(arena, message)));
    send_more(exchange, MSG_DONTWAIT);
    return true;
}

/* False while it is not whole. */
static bool read_answer(const char *received, size_t size, struct http_response *out)
{
    char *end = NULL;
    size_t stated = size > 0 ? strtoul(received + 1, &end, 10) : 0;

    if (!end || *end != '\n' || stated != size - (size_t)(end + 1 - received))
        return false;
    *out = received[0] == '+' ? (struct http_response){.body = end + 1, .size = stated}
                              : (struct http_response){.error = end + 1};
    return true;
}

bool http_advance(struct http_exchange *exchange)
{
    struct http_response response = {.error = HELPER_NAME " ended without an answer"};
    bool answered = false;

    if (exchange->events == POLLOUT)
        send_more(exchange, MSG_DONTWAIT);
    while (!answered) {
        LIST_RESERVE(exchange->arena, &exchange->received, 4096);
        size_t room = exchange->received.capacity - exchange->received.count - 1;
        ssize_t got = recv(exchange->fd, exchange->received.items + exchange->received.count, room, MSG_DONTWAIT);
        if (got < 0 && (errno == EAGAIN || errno == EINTR))
            return false;
        if (got <= 0)
            break;
        exchange->received.count += (size_t)got;
        answered = read_answer(exchange->received.items, exchange->received.count, &response);
    }
    if (!answered || !keep_idle(exchange))
        end_helper(exchange->helper);
    end_with(exchange, response);
    return true;
}

void http_give_up(struct http_exchange *exchange)
{
    end_helper(exchange->helper);
    const char *error =
        arena_printf(exchange->arena, "timed out after %g seconds", exchange->request.timeout_ms / 1000.0);
    end_with(exchange, (struct http_response){.error = error});
}

void http_leave(struct http_exchange *exchange)
{
    send_more(exchange, 0);
    end_with(exchange, (struct http_response){.error = "nobody waited for the answer"});
}

struct http_response http_send(struct arena *arena, const struct http_request *request)
{
    struct http_exchange exchange;
    if (!http_start(arena, NULL, request, &exchange))
        return exchange.response;

    while (exchange.fd >= 0 && !http_advance(&exchange))
        if (poll(&(struct pollfd){.fd = exchange.fd, .events = exchange.events}, 1, (int)exchange.patience_ms) == 0)
            http_give_up(&exchange);
    return exchange.response;
}
