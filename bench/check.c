/* What polc --check costs beside compiling the same policy, each from start to exit. */
#include "bench.h"
#include "workload.h"

/* The target is ten times as long as compiling, or else a second. */
static void race(const struct bench *bench, const char *name, const char *policy)
{
    const char *polc = bench_program(bench, "polc");
    struct process check = {.argv = (const char *const[]){polc, policy, "--check", NULL}};
    struct process compile = {.argv = (const char *const[]){polc, policy, "-o", "check.bin", NULL}};
    struct contender both[] = {{bench_run_process, &check, 0}, {bench_run_process, &compile, 0}};

    bench_race(bench, both, 2, 9);
    double in_a_second = 1 / both[1].seconds;
    bench_report_ratio(bench, name, both[0].seconds, both[1].seconds, in_a_second > 10 ? (int)in_a_second : 10);
}

void bench_check(const struct bench *bench)
{
    size_t patterns = bench->quick ? 100 : 10000;

    race(bench, "--check beside compiling", bench->policy);
    workload_policy("check.yml", patterns);
    race(bench, arena_printf(bench->arena, "--check beside compiling, %zu patterns", patterns), "check.yml");
}
