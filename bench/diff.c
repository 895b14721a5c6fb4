/* What polc --diff costs beside compiling, and what remembering the accepted policy adds to a launch. */
#include "base/words.h"
#include "bench.h"
#include "workload.h"

#include <unistd.h>

/* The target is ten times as long as compiling, or else a second. Its status says whether it loosens, and both
 * directions are always worked out, so the looser policy goes first. */
static void race(const struct bench *bench, const char *name, const char *looser, const char *policy)
{
    const char *polc = bench_program(bench, "polc");
    struct process diff = {.argv = WORDS(polc, "--diff", looser, policy)};
    struct process compile = {.argv = WORDS(polc, policy, "-o", "diff.bin")};
    struct contender both[] = {{bench_run_process, &diff, 0}, {bench_run_process, &compile, 0}};

    bench_race(bench, both, 2, 9);
    double in_a_second = 1 / both[1].seconds;
    bench_report_ratio(bench, name, both[0].seconds, both[1].seconds, in_a_second > 10 ? (int)in_a_second : 10);
}

static void race_launches(const struct bench *bench)
{
    const char *polrt = bench_program(bench, "polrt");

    workload_policy(".stonewall.yml", 800);
    bench_report_processes(bench, "a launch with an unchanged policy beside one with -p",
                           (struct process){.argv = WORDS(polrt, "wrap", "--yes", "--", "true")},
                           (struct process){.argv = WORDS(polrt, "wrap", "-p", ".stonewall.yml", "--", "true")}, 200,
                           1.05);
    unlink(".stonewall.yml");
}

void bench_diff(const struct bench *bench)
{
    size_t patterns = bench->quick ? 100 : 10000;
    const char *open = bench_write(bench, "open.yml", "default_action: allow\n");

    race(bench, "--diff of no change beside compiling", bench->policy, bench->policy);
    race(bench, "--diff of every pattern beside compiling", open, bench->policy);
    workload_policy("fewer.yml", patterns - 1);
    workload_policy("diff.yml", patterns);
    race(bench, arena_printf(bench->arena, "--diff of one pattern in %zu beside compiling", patterns), "fewer.yml",
         "diff.yml");
    race(bench, arena_printf(bench->arena, "--diff of all %zu patterns beside compiling", patterns), open, "diff.yml");
    race_launches(bench);
}
