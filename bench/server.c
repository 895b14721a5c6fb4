/* Servers at localhost. */
#include "base/cleanup.h"
#include "base/text.h"
#include "bench.h"

#include <netinet/in.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

struct server bench_listen(const struct bench *bench)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    if (bind(fd, (struct sockaddr *)&address, sizeof address) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
        bench_fail("cannot listen at localhost: %s", strerror(errno));
    return (struct server){fd, arena_printf(bench->arena, "%u", ntohs(address.sin_port)), 0};
}

/* A request ends with the brace of its JSON. */
static _Noreturn void allow_all(int listener)
{
    static const char reply[] = "HTTP/1.1 200 OK\r\nContent-Length: 20\r\n\r\n{\"decision\":\"allow\"}";
    for (char request[4096];;) {
        AUTO_FD int fd = accept(listener, NULL, NULL);
        ssize_t got;
        while ((got = read(fd, request, sizeof request)) > 0 && request[got - 1] != '}')
            continue;
        if (got <= 0 || write(fd, reply, sizeof reply - 1) < 0)
            _exit(1);
    }
}

struct server bench_start_webhook(const struct bench *bench)
{
    struct server server = bench_listen(bench);
    if ((server.pid = fork()) == 0)
        allow_all(server.listener);
    if (server.pid < 0)
        bench_fail("cannot start a server: %s", strerror(errno));
    close(server.listener);
    return server;
}

void bench_stop_webhook(struct server server)
{
    kill(server.pid, SIGKILL);
    waitpid(server.pid, NULL, 0);
}
