/* polrt-proxy carries the sandbox's connections, and asks polrt about each. It is a process of its own so that no
 * client, server or resolver can hold up the supervisor. Inside the sandbox it is also ssh's ProxyCommand. */
#include "base/cleanup.h"
#include "base/display.h"
#include "base/process.h"
#include "channels/proxy/server/connection.h"
#include "channels/proxy/server/dial.h"
#include "channels/proxy/server/intercept.h"
#include "channels/proxy/server/platform.h"
#include "channels/proxy/server/relay.h"
#include "channels/proxy/server/upstream.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum {
    MOST_CONNECTIONS = 2048,
    FDS_PER_CONNECTION = 3, /* its two ends, and one for the resolver or a second address */
    SPARE_FDS = 64,
    RETRY_MS = 10,
};

/* A socket that listens, or a connection that came by one. */
struct endpoint {
    struct listener listener;
    int fd;
};

struct server {
    struct arena arena;
    LIST(struct endpoint) sockets;
    long most_connections;
};

/* One for each connection, and one more until polrt says to finish. Whoever drops the last ends the program. */
static atomic_long references = 1;

static bool network_is_shared;

static void release(void)
{
    if (--references == 0)
        _exit(0);
}

static void *run_connection(void *context)
{
    struct endpoint client = *(struct endpoint *)context;

    free(context);
    connection_serve(client.listener, client.fd, network_is_shared);
    close(client.fd);
    release();
    return NULL;
}

/* Gives it a thread of its own. False if nobody was waiting. */
static bool accept_client(const struct server *server, struct endpoint socket)
{
    int fd = dial_accept(socket.fd);
    if (fd < 0) {
        if (errno != EAGAIN)
            poll(NULL, 0, RETRY_MS); /* it is short of descriptors or memory, and the client still waits */
        return false;
    }
    struct endpoint *client = references++ > server->most_connections ? NULL : malloc(sizeof *client);
    pthread_t thread;
    if (client)
        *client = (struct endpoint){socket.listener, fd};
    if (client && relay_start_thread(&thread, run_connection, client)) {
        pthread_detach(thread);
        return true;
    }
    if (socket.listener.kind == LISTENER_PROXY)
        handshake_answer(&(struct peer){.out = fd}, PROTOCOL_HTTP, OUTCOME_BUSY,
                         "polrt's proxy: too many connections are open\n");
    free(client);
    close(fd);
    release();
    return true;
}

static void close_listener(struct server *server, struct listener listener)
{
    for (size_t i = server->sockets.count; i-- > 0;) {
        struct endpoint *socket = &server->sockets.items[i];
        if (socket->listener.kind == listener.kind && socket->listener.port == listener.port) {
            close(socket->fd);
            *socket = server->sockets.items[--server->sockets.count];
        }
    }
}

/* Returns why it did not open, or "". A machine may have no IPv6. */
static const char *open_listener(struct server *server, struct listener listener)
{
    struct addresses localhost;
    struct stat status;

    if (listener.kind == LISTENER_PROXY && fstat(PROXY_SANDBOX_FD, &status) == 0 && S_ISSOCK(status.st_mode)) {
        LIST_PUSH(&server->arena, &server->sockets, (struct endpoint){listener, PROXY_SANDBOX_FD});
        return "";
    }
    dial_resolve("localhost", listener.port, &localhost);
    for (size_t i = 0; i < (listener.kind == LISTENER_PROXY ? 1 : localhost.count); i++) {
        int fd = dial_listen(&localhost.items[i], listener.kind != LISTENER_PUBLISH);
        if (fd >= 0) {
            LIST_PUSH(&server->arena, &server->sockets, (struct endpoint){listener, fd});
        } else if (i == 0 || errno == EADDRINUSE) {
            const char *why = strerror(errno);
            close_listener(server, listener);
            return why;
        }
    }
    return "";
}

/* `fault` is why nothing may open, or NULL. */
static void take_order(struct server *server, const struct proxy_order *order, const char *fault)
{
    struct proxy_report report = {.kind = REPORT_OPENED, .listener = order->listener};

    switch (order->kind) {
    case ORDER_OPEN:
        snprintf(report.text, sizeof report.text, "%s", fault ? fault : open_listener(server, order->listener));
        report_to_polrt(&report);
        break;
    case ORDER_CLOSE:
        close_listener(server, order->listener);
        break;
    case ORDER_ANSWER:
        connection_deliver(order);
        break;
    case ORDER_FINISH:
        /* A client may have sent all that it had, and exited, before it was accepted. */
        while (server->sockets.count > 0) {
            struct endpoint socket = server->sockets.items[--server->sockets.count];
            while (socket.listener.kind != LISTENER_PUBLISH && accept_client(server, socket))
                continue;
            close(socket.fd);
        }
        release();
        break;
    }
}

/* Listens where polrt says, until polrt has finished with it. */
static _Noreturn void serve(void)
{
    const rlim_t wanted = (rlim_t)MOST_CONNECTIONS * FDS_PER_CONNECTION + SPARE_FDS;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        _exit(1);
    limit.rlim_cur = limit.rlim_max < wanted ? limit.rlim_max : wanted;
    setrlimit(RLIMIT_NOFILE, &limit);

    struct server server = {.most_connections = ((long)limit.rlim_cur - SPARE_FDS) / FDS_PER_CONNECTION};
    struct peer polrt = peer_new(&server.arena, PROXY_CHANNEL_FD, PROXY_CHANNEL_FD);
    const char *fault = intercept_start(&server.arena, &polrt);
    fault = fault ? fault : upstream_load(&server.arena);
    fault = fault ? fault : platform_confine(network_is_shared);

    LIST(struct pollfd) polled = {0};
    for (;; polled.count = 0) {
        size_t count = server.sockets.count;
        for (size_t i = 0; i < count; i++)
            LIST_PUSH(&server.arena, &polled, (struct pollfd){.fd = server.sockets.items[i].fd, .events = POLLIN});
        LIST_PUSH(&server.arena, &polled, (struct pollfd){.fd = PROXY_CHANNEL_FD, .events = POLLIN});
        bool has_order = polrt.start < polrt.end; /* the first may have come with the keys */
        if (poll(polled.items, (nfds_t)polled.count, has_order ? 0 : -1) < 0 && errno != EINTR)
            _exit(1);
        for (size_t i = 0; i < count; i++)
            if (polled.items[i].revents)
                accept_client(&server, server.sockets.items[i]);
        for (bool more = has_order || polled.items[count].revents; more; more = polrt.start < polrt.end) {
            struct proxy_order order;
            if (!peer_read(&polrt, &order, sizeof order))
                _exit(0);
            take_order(&server, &order, fault);
        }
    }
}

/* ---- ssh's ProxyCommand ---- */

static void *send_input(void *context)
{
    struct peer *ends = context;
    relay_one_way(&ends[0], &ends[1]);
    return NULL;
}

/* Joins the standard streams to a host. It speaks HTTP to the proxy, since SOCKS5 could not tell it why not. */
static int run_tunnel(const char *proxy_port, const char *host, const char *port)
{
    static struct arena arena; /* the other thread uses it to the last */
    static struct peer ends[2];
    struct addresses localhost;
    pthread_t sender;

    signal(SIGPIPE, SIG_IGN);
    dial_resolve("localhost", host_read_port(text_of(proxy_port)), &localhost);
    int fd = dial_connect(&localhost, 1, false);
    if (fd < 0) {
        perror(PROXY_NAME ": cannot reach polrt's proxy");
        return 1;
    }
    ends[0] = peer_new(&arena, STDIN_FILENO, STDOUT_FILENO);
    ends[1] = peer_new(&arena, fd, fd);
    const char *fault =
        upstream_tunnel(&arena, &(struct upstream){.headers = ""}, &ends[1], host, host_read_port(text_of(port)));
    if (fault) {
        fprintf(stderr, PROXY_NAME ": cannot have the proxy connect to %s: %s", display_text(&arena, host), fault);
        return 1;
    }
    if (!relay_start_thread(&sender, send_input, ends))
        return 1;
    while (peer_fill(&ends[1]) && peer_write(&ends[0], ends[1].buffer + ends[1].start, ends[1].end - ends[1].start))
        ends[1].start = ends[1].end;
    _exit(errno != 0);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--version") == 0)
        return puts(PROXY_NAME " " POLC_VERSION) < 0;
    if (argc == 5 && strcmp(argv[1], PROXY_TUNNEL_OPTION) == 0)
        return run_tunnel(argv[2], argv[3], argv[4]);
    network_is_shared = argc == 2 && strcmp(argv[1], PROXY_SHARED_OPTION) == 0;
    if (network_is_shared || (argc == 2 && strcmp(argv[1], PROXY_SERVE_OPTION) == 0)) {
        process_refuse_tracers();
        serve();
    }
    fputs(PROXY_NAME " is a part of `polrt wrap`, and does nothing by itself\n", stderr);
    return 2;
}
