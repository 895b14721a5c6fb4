/* What polc --check costs beside compiling the same policy, each from start to exit, and how it and --diff
 * grow with the conditions on one program. */
#include "base/cleanup.h"
#include "base/words.h"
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

/* Ten times as long would be linear. */
static void race_conditions(const struct bench *bench, size_t count)
{
    const char *polc = bench_program(bench, "polc"), *open = bench_write(bench, "open.yml", "default_action: allow\n");
    const struct {
        const char *name, *const *many, *const *few;
    } rows[] = {
        {"--check", WORDS(polc, "--check", "many.yml"), WORDS(polc, "--check", "few.yml")},
        {"--diff of one", WORDS(polc, "--diff", "many-1.yml", "many.yml"),
         WORDS(polc, "--diff", "few-1.yml", "few.yml")},
        {"--diff of all", WORDS(polc, "--diff", open, "many.yml"), WORDS(polc, "--diff", open, "few.yml")},
    };

    workload_conditions("few.yml", count);
    workload_conditions("few-1.yml", count - 1);
    workload_conditions("many.yml", count * 10);
    workload_conditions("many-1.yml", count * 10 - 1);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        bench_report_processes(
            bench, arena_printf(bench->arena, "%s, %zu conditions beside %zu", rows[i].name, count * 10, count),
            (struct process){.argv = rows[i].many}, (struct process){.argv = rows[i].few}, 9, 10);
}

void bench_check(const struct bench *bench)
{
    size_t patterns = bench->quick ? 100 : 10000;

    race(bench, "--check beside compiling", bench->policy);
    workload_policy("check.yml", patterns);
    race(bench, arena_printf(bench->arena, "--check beside compiling, %zu patterns", patterns), "check.yml");
    race_conditions(bench, bench->quick ? 10 : 200);
}
