/* What the proxy costs: throughput, the time to connect, memory, the exec gate beside many connections, and keys. */
#include "base/cleanup.h"
#include "base/files.h"
#include "base/words.h"
#include "bench.h"
#include "sandbox/probe.h"

#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { BULK_ROUNDS = 9, CONNECTIONS = 200, CONNECTION_ROUNDS = 15, HELD = 500, LOOP_EXECS = 150, LOOP_ROUNDS = 50 };
enum { LAUNCH_ROUNDS = 200, KEY_LAUNCH_ROUNDS = 60, REQUESTS = 2000, TLS_BULK_ROUNDS = 5 };

/* Sends each client as many bytes as it asks for. A client that asks for nothing ends it. */
static _Noreturn void serve(int listener)
{
    static char block[1 << 20];
    memset(block, 'x', sizeof block);

    for (uint64_t left;;) {
        AUTO_FD int fd = accept(listener, NULL, NULL);
        if (recv(fd, &left, sizeof left, MSG_WAITALL) != sizeof left)
            _exit(0);
        for (ssize_t sent; left && (sent = write(fd, block, left < sizeof block ? left : sizeof block)) > 0;)
            left -= (uint64_t)sent;
    }
}

/* `policy` is NULL for no wrap. */
static struct repeater start(const struct bench *bench, const char *policy, const char *const *command)
{
    LIST(const char *) argv = {0};
    const char *const *wrap = WORDS(bench_program(bench, "polrt"), "wrap", "-p", policy, "--");

    for (const char *const *word = wrap; policy && *word; word++)
        LIST_PUSH(bench->arena, &argv, *word);
    for (const char *const *word = command; *word; word++)
        LIST_PUSH(bench->arena, &argv, *word);
    LIST_PUSH(bench->arena, &argv, NULL);
    return bench_start_repeater(argv.items);
}

static pid_t find_proxy(const struct bench *bench, pid_t wrap)
{
    size_t size;
    char *next =
        file_read(bench->arena, arena_printf(bench->arena, "/proc/%d/task/%d/children", wrap, wrap), 4096, &size);

    for (long pid; next && (pid = strtol(next, &next, 10)) > 0;) {
        const char *name = file_read(bench->arena, arena_printf(bench->arena, "/proc/%ld/comm", pid), 4096, &size);
        if (name && name_fits(name, "polrt-proxy? polrt-keys?"))
            return (pid_t)pid;
    }
    bench_fail("cannot find the proxy in /proc");
}

struct timing {
    double ours, baseline, megabytes;
};

static struct timing race(const struct bench *bench, struct repeater ours, struct repeater baseline, size_t rounds)
{
    struct contender contenders[] = {{.run = bench_repeat, .context = &ours},
                                     {.run = bench_repeat, .context = &baseline}};

    bench_race(bench, contenders, COUNT_OF(contenders), rounds);
    double megabytes = bench_megabytes(bench, find_proxy(bench, ours.pid), "VmHWM:");
    bench_stop_repeater(ours);
    bench_stop_repeater(baseline);
    return (struct timing){contenders[0].seconds, contenders[1].seconds, megabytes};
}

static void race_fetches(const struct bench *bench, const char *policy, const char *port)
{
    const char *repeat = bench_program(bench, "bench/repeat"), *traffic = bench_program(bench, "bench/traffic");
    const char *const *bulk = WORDS(repeat, "1", traffic, port, "fetch", "1", bench->quick ? "1000000" : "1000000000");
    int count = bench->quick ? 2 : CONNECTIONS;
    const char *const *small = WORDS(repeat, "1", traffic, port, "fetch", arena_printf(bench->arena, "%d", count), "1");

    struct timing timing = race(bench, start(bench, policy, bulk), start(bench, NULL, bulk), BULK_ROUNDS);
    const char *detail = arena_printf(bench->arena, "%s against %s", bench_duration(bench, timing.ours),
                                      bench_duration(bench, timing.baseline));
    bench_report(bench, (struct row){"1 GB through a tunnel, beside a direct connection", timing.baseline / timing.ours,
                                     "x the throughput", BAR_AT_LEAST, 0.5, detail});
    bench_report(bench, (struct row){.name = "the proxy's peak memory in those runs", timing.megabytes, "MB"});

    timing = race(bench, start(bench, policy, small), start(bench, NULL, small), CONNECTION_ROUNDS);
    bench_report_ratio(bench, "a tunnel that is judged, recorded and carries a byte, beside direct",
                       timing.ours / count, timing.baseline / count, 0);
}

static void race_gate(const struct bench *bench, const char *policy, const char *port)
{
    const char *loop = arena_printf(bench->arena, "for ((i = 0; i < %d; i++)); do /bin/true || exit; done\n",
                                    bench->quick ? 2 : LOOP_EXECS);
    const char *const *command = WORDS(
        bench_program(bench, "bench/traffic"), port, "hold", arena_printf(bench->arena, "%d", bench->quick ? 5 : HELD),
        bench_program(bench, "bench/repeat"), "1", "/bin/bash", bench_write(bench, "loop.sh", loop));

    struct timing timing = race(bench, start(bench, policy, command), start(bench, NULL, command + 4), LOOP_ROUNDS);
    bench_report_ratio(bench, "a loop that execs true, with 500 tunnels open, beside bare", timing.ours,
                       timing.baseline, 1.3);
    bench_report(bench, (struct row){.name = "the proxy's peak memory with those tunnels", timing.megabytes, "MB"});
}

void bench_network(const struct bench *bench)
{
    const char *complaint =
        probe_command(bench->arena, WORDS("/usr/bin/env", "bwrap", "--unshare-net", "--ro-bind", "/", "/", "true"));
    if (complaint) {
        bench_skip(bench, "the network walls", complaint);
        return;
    }

    struct server sending = bench_listen(bench), silent = bench_listen(bench);
    const char *shown = arena_printf(bench->arena, "expose: {read: ['%s']}\n", bench->programs);
    const char *shared = bench_write(bench, "shared.yml", shown);
    const char *policy =
        bench_write(bench, "network.yml",
                    arena_printf(bench->arena, "%snetwork: {allowed: ['localhost:%s', 'localhost:%s']}\n", shown,
                                 sending.port, silent.port));
    pid_t server = fork();
    if (server < 0)
        bench_fail("cannot start a server: %s", strerror(errno));
    if (server == 0)
        serve(sending.listener);

    race_fetches(bench, policy, sending.port);
    kill(server, SIGKILL);
    waitpid(server, NULL, 0);
    race_gate(bench, policy, silent.port);
    close(sending.listener);
    close(silent.listener);

    const char *polrt = bench_program(bench, "polrt");
    bench_report_processes(bench, "a sandboxed launch with `network`, beside one without",
                           (struct process){.argv = WORDS(polrt, "wrap", "-p", policy, "--", "true")},
                           (struct process){.argv = WORDS(polrt, "wrap", "-p", shared, "--", "true")}, LAUNCH_ROUNDS,
                           0);
}

/* ---- With a key ---- */

static pid_t start_tls_server(const struct bench *bench, struct server server)
{
    const char *certificate = bench_write(bench, "server.pem", ""),
               *program = bench_program(bench, "bench/tls-traffic");
    bench_run_process(
        &(struct process){.argv = WORDS("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                                        "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/O=bench", "-addext",
                                        "subjectAltName=DNS:localhost", "-keyout", certificate, "-out", certificate)});
    setenv("SSL_CERT_FILE", certificate, 1);
    pid_t pid = fork();
    if (pid == 0 && dup2(server.listener, STDIN_FILENO) == STDIN_FILENO)
        execl(program, program, "serve", certificate, (char *)NULL);
    if (pid <= 0)
        bench_fail("cannot start a server: %s", strerror(errno));
    close(server.listener);
    return pid;
}

static struct timing race_tls(const struct bench *bench, const char *policy, const char *const *arguments,
                              size_t rounds)
{
    struct words command = {0};
    words_add(bench->arena, &command, bench_program(bench, "bench/repeat"), "1",
              bench_program(bench, "bench/tls-traffic"), NULL);
    words_add_all(bench->arena, &command, arguments);
    return race(bench, start(bench, policy, command.items), start(bench, NULL, command.items), rounds);
}

static void report_added(const struct bench *bench, const char *name, struct timing timing, int count, double limit)
{
    const char *detail = arena_printf(bench->arena, "%s against %s", bench_duration(bench, timing.ours / count),
                                      bench_duration(bench, timing.baseline / count));
    bench_report(bench, (struct row){name, (timing.ours - timing.baseline) / count * 1e3, "ms",
                                     limit > 0 ? BAR_AT_MOST : BAR_NONE, limit, detail});
}

void bench_credentials(const struct bench *bench)
{
    const char *complaint = probe_command(bench->arena, WORDS("/usr/bin/env", "bwrap", "--ro-bind", "/", "/", "true"));
    if (complaint) {
        bench_skip(bench, "keys", complaint);
        return;
    }
    struct server server = bench_listen(bench);
    pid_t pid = start_tls_server(bench, server);
    const char *shown = arena_printf(bench->arena, "expose: {read: ['%s']}\n", bench->programs), *port = server.port;
    const char *plain = bench_write(bench, "no-keys.yml", shown), *polrt = bench_program(bench, "polrt");
    const char *policy = bench_write(
        bench, "keys.yml", arena_printf(bench->arena, "%skeys: {BENCH_TOKEN: {hosts: 'localhost:%s'}}\n", shown, port));
    const struct process with = {.argv = WORDS(polrt, "wrap", "-p", policy, "--", "true")};
    const struct process without = {.argv = WORDS(polrt, "wrap", "-p", plain, "--", "true")};
    int count = bench->quick ? 2 : REQUESTS;
    const char *many = arena_printf(bench->arena, "%d", count);

    bench_run_process(&(struct process){.argv = WORDS(polrt, "wrap", "--yes", "-p", policy, "--", "true")});
    bench_report_processes(bench, "a launch whose key is not set, beside one without `keys`", with, without,
                           KEY_LAUNCH_ROUNDS, 0);
    setenv("BENCH_TOKEN", "ghp_MadeUp4TheBenchmark7Qx2Lw9Zk3Vb8Nc5R", 1);
    bench_report_processes(bench, "a launch with a key, beside one without `keys`", with, without, KEY_LAUNCH_ROUNDS,
                           0);

    struct timing small = race_tls(bench, policy, WORDS(port, "fetch", many, "1"), BULK_ROUNDS);
    report_added(bench, "added to a request with a key, on an open connection", small, count, 0.3);
    report_added(bench, "added to a streamed chunk's way there and back",
                 race_tls(bench, policy, WORDS(port, "stream", many), BULK_ROUNDS), count, 0);
    struct timing bulk =
        race_tls(bench, policy, WORDS(port, "fetch", "1", bench->quick ? "1000000" : "1000000000"), TLS_BULK_ROUNDS);
    const char *detail = arena_printf(bench->arena, "%s against %s", bench_duration(bench, bulk.ours),
                                      bench_duration(bench, bulk.baseline));
    bench_report(bench, (struct row){"1 GB from a key's host, beside a direct TLS connection",
                                     bulk.baseline / bulk.ours, "x the throughput", BAR_AT_LEAST, 0.5, detail});
    bench_report(bench,
                 (struct row){.name = "the peak memory of polrt-keys after the small requests", small.megabytes, "MB"});
    bench_report(bench, (struct row){.name = "the same after the gigabytes", bulk.megabytes, "MB"});

    unsetenv("BENCH_TOKEN");
    unsetenv("SSL_CERT_FILE");
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}
