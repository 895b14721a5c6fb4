/* A client of the benchmark's server at localhost, through the sandbox's proxy if it is in one.
 *
 *     traffic PORT fetch COUNT BYTES      makes COUNT connections in turn, and reads BYTES from each
 *     traffic PORT hold COUNT COMMAND...  runs COMMAND while COUNT connections stay open
 */
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static char buffer[1 << 20];

static void require(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(1);
    }
}

static int open_connection(const char *port)
{
    const char *proxy = getenv("POLRT_SESSION") ? getenv("http_proxy") : NULL;
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)strtoul(proxy ? strrchr(proxy, ':') + 1 : port, NULL, 10)),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    require(connect(fd, (struct sockaddr *)&address, sizeof address) == 0, "connect");
    if (proxy)
        require(dprintf(fd, "CONNECT localhost:%s HTTP/1.1\r\n\r\n", port) > 0 && read(fd, buffer, 100) > 12 &&
                    memcmp(buffer, "HTTP/1.1 200", 12) == 0,
                "CONNECT");
    return fd;
}

static void fetch(const char *port, uint64_t bytes)
{
    int fd = open_connection(port);

    require(write(fd, &bytes, sizeof bytes) == sizeof bytes, "write");
    for (ssize_t got; (got = read(fd, buffer, sizeof buffer)) > 0;)
        bytes -= (uint64_t)got;
    require(bytes == 0, "read");
    close(fd);
}

int main(int argc, char **argv)
{
    if (argc < 5)
        return 2;
    bool holds = strcmp(argv[2], "hold") == 0;
    int last = STDERR_FILENO, status = 0;

    for (long count = strtol(argv[3], NULL, 10); count > 0; count--) {
        if (holds)
            last = open_connection(argv[1]);
        else
            fetch(argv[1], strtoull(argv[4], NULL, 10));
    }
    if (holds && fork() == 0) {
        while (last > STDERR_FILENO)
            close(last--);
        execv(argv[4], argv + 4);
        return 127;
    }
    return holds && (wait(&status) < 0 || status != 0);
}
