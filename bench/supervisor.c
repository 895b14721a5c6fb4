/* What the shim and the exec gate cost an agent, and what the supervisor keeps in memory. */
#include "base/files.h"
#include "base/words.h"
#include "bench.h"
#include "checkout.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The loop runs in short turns, since the machine's speed drifts in the time that 1,500 execs take. */
enum { LOOP_EXECS = 150, LOOP_ROUNDS = 50, BUILD_ROUNDS = 3, MEMORY_EXECS = 100000, MEMORY_STEP = 1000 };

/* `wrap_options` is NULL for no wrap. */
static struct repeater start(const struct bench *bench, const char *const *wrap_options, int count,
                             const char *const *command)
{
    const char *const *const parts[] = {
        wrap_options ? WORDS(bench_program(bench, "polrt"), "wrap") : NULL,
        wrap_options,
        WORDS(access(CHECKOUT_REPEAT, X_OK) == 0 ? CHECKOUT_REPEAT : bench_program(bench, "bench/repeat"),
              arena_printf(bench->arena, "%d", count)),
        command,
    };
    LIST(const char *) argv = {0};
    for (size_t i = 0; i < sizeof parts / sizeof parts[0]; i++)
        for (const char *const *word = parts[i]; word && *word; word++)
            LIST_PUSH(bench->arena, &argv, *word);
    LIST_PUSH(bench->arena, &argv, NULL);

    return bench_start_repeater(argv.items);
}

static void race(const struct bench *bench, const char *name, struct repeater ours, struct repeater baseline,
                 size_t rounds, double at_most)
{
    struct contender contenders[] = {{.run = bench_repeat, .context = &ours},
                                     {.run = bench_repeat, .context = &baseline}};
    bench_race(bench, contenders, 2, rounds);
    bench_report_ratio(bench, name, contenders[0].seconds, contenders[1].seconds, at_most);
    bench_stop_repeater(ours);
    bench_stop_repeater(baseline);
}

static void race_shim(const struct bench *bench, const char *name, const char *option)
{
    race(bench, name, start(bench, WORDS(option), 1, WORDS("$SHELL", "-c", ":")),
         start(bench, NULL, 1, WORDS(bench_program(bench, "bench/only-exec"), "-c", ":")), 2000, 1.2);
}

static bool has_gate(const struct bench *bench, const char *name)
{
    if (access("/proc/self/status", R_OK) == 0)
        return true;
    bench_skip(bench, name, "only Linux has the exec gate");
    return false;
}

static void measure_memory(const struct bench *bench)
{
    int step = bench->quick ? 10 : MEMORY_STEP, execs = bench->quick ? 2 * step : MEMORY_EXECS;
    struct repeater wrap = start(bench, WORDS("--no-sandbox", "-p", bench->blob, "--"), step,
                                 WORDS(bench_program(bench, "bench/only-exec")));

    bench_repeat(&wrap);
    double early = bench_megabytes(bench, wrap.pid, "VmRSS:");
    for (int done = step; done < execs; done += step)
        bench_repeat(&wrap);
    bench_report(bench, (struct row){
                            .name = arena_printf(bench->arena, "supervisor's memory after %d execs", execs),
                            .value = bench_megabytes(bench, wrap.pid, "VmRSS:"),
                            .unit = "MB",
                            .bar = BAR_AT_MOST,
                            .limit = 10,
                            .detail = arena_printf(bench->arena, "%.2f MB after %d", early, step),
                        });
    bench_stop_repeater(wrap);
}

void bench_shim(const struct bench *bench)
{
    if (!checkout_has_sandbox(bench, "the shim"))
        return;
    checkout_enter(bench, "shim", CHECKOUT_FILES, 1);
    race_shim(bench, "$SHELL -c : beside a shim that checks nothing", "--");
    race_shim(bench, "the same with --no-gate", "--no-gate");
    checkout_leave(bench, "shim");
}

static struct repeater start_with_policy(const struct bench *bench, const char *name, const char *keys)
{
    const char *text = arena_printf(bench->arena, "{include: [keys/.stonewall.yml], default_action: watch, %s}", keys);
    if (!file_replace(name, text, strlen(text), 0644))
        bench_fail("%s: %s", name, strerror(errno));
    return start(bench, WORDS("--yes", "-p", name), 1, WORDS("$SHELL", "-c", ":"));
}

void bench_keys(const struct bench *bench)
{
    if (!checkout_has_sandbox(bench, "counts, notifications and webhooks"))
        return;
    struct server server = bench_start_webhook(bench);
    const char *url = arena_printf(bench->arena, "url: 'http://127.0.0.1:%s/'", server.port);
    const struct {
        const char *key, *policy;
        double at_most;
    } rows[] = {
        {"call_count", "policies: [{name: p, rules: [{action: watch, when: {call_count: {gte: 9, window: 1h}}}]}]", 0},
        {"notify", arena_printf(bench->arena, "notify: {%s, on: watch}", url), 0},
        {"webhook",
         arena_printf(bench->arena,
                      "policies: [{name: p, match: {tool: exec}, rules: [{action: webhook, webhook: {%s}}]}]", url),
         2},
    };

    checkout_enter(bench, "keys", CHECKOUT_FILES, 1);
    for (size_t i = 0; i < sizeof rows / sizeof rows[0]; i++)
        race(bench, arena_printf(bench->arena, "$SHELL -c : that meets %s, beside one that does not", rows[i].key),
             start_with_policy(bench, "../key.yml", rows[i].policy), start_with_policy(bench, "../plain.yml", ""), 1000,
             rows[i].at_most);
    checkout_leave(bench, "keys");
    bench_stop_webhook(server);
}

void bench_gate(const struct bench *bench)
{
    if (!checkout_has_sandbox(bench, "the exec gate"))
        return;
    int execs = bench->quick ? 10 : LOOP_EXECS;
    const char *loop = arena_printf(bench->arena, "for ((i = 0; i < %d; i++)); do /bin/true || exit; done", execs);
    const char *const *command = WORDS("/bin/bash", "-c", loop);

    checkout_enter(bench, "gate", CHECKOUT_FILES, 1);
    race(bench, "a loop that execs true, under the gate, beside bare", start(bench, WORDS("--"), 1, command),
         start(bench, NULL, 1, command), LOOP_ROUNDS, 1.15);
    checkout_leave(bench, "gate");
}

void bench_memory(const struct bench *bench)
{
    if (has_gate(bench, "supervisor's memory"))
        measure_memory(bench);
}

void bench_build(const struct bench *bench)
{
    static const char name[] = "a parallel build of this project, under the gate, beside bare";
    if (!has_gate(bench, name))
        return;

    setenv("CCACHE_DISABLE", "1", 1);
    bench_run_process(&(struct process){.argv = WORDS("meson", "setup", "built", SOURCE_FOLDER)});
    const char *line = arena_printf(bench->arena, "{ ninja -C built -t clean && ninja -C built %s; } > /dev/null",
                                    bench->quick ? "polrt-shim" : "polc polrt polrt-shim");
    const char *const *command = WORDS("/bin/bash", "-c", line);
    race(bench, name, start(bench, WORDS("--no-sandbox", "-p", bench->blob, "--"), 1, command),
         start(bench, NULL, 1, command), BUILD_ROUNDS, 0);
}
