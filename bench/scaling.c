/* What a hundred times as many patterns cost, measured on the real programs from start to exit. */
#include "base/cleanup.h"
#include "bench.h"
#include "workload.h"

#include <sys/stat.h>

enum { SIZES = 3, LARGEST = SIZES - 1 };

struct size {
    size_t patterns;
    const char *blob;
    const char *compile_argv[5], *eval_argv[5];
    struct process compile, eval;
};

static void prepare(const struct bench *bench, struct size *size, size_t patterns)
{
    const char *source = arena_printf(bench->arena, "%zu.yml", patterns);
    const char *blob = arena_printf(bench->arena, "%zu.bin", patterns);

    workload_policy(source, patterns);
    *size = (struct size){
        .patterns = patterns,
        .blob = blob,
        .compile_argv = {bench_program(bench, "polc"), source, "-o", blob},
        .eval_argv = {bench_program(bench, "polrt"), "eval", "-p", blob},
        .compile = {.argv = size->compile_argv},
        .eval = {.argv = size->eval_argv, .input = bench->commands_file},
    };
}

static void report_compile_time(const struct bench *bench, struct size *sizes)
{
    struct contender compiles[SIZES];

    for (size_t i = 0; i < SIZES; i++)
        compiles[i] = (struct contender){bench_run_process, &sizes[i].compile, 0};
    bench_race(bench, compiles, SIZES, 5);
    for (size_t i = 1; i < SIZES; i++) {
        const char *name =
            arena_printf(bench->arena, "compiling %zu patterns beside %zu", sizes[i].patterns, sizes[i - 1].patterns);
        bench_report_ratio(bench, name, compiles[i].seconds, compiles[i - 1].seconds, 15);
    }
}

static void report_blob_size(const struct bench *bench, const struct size *size)
{
    struct stat blob;

    if (stat(size->blob, &blob) != 0)
        bench_fail("polc wrote no %s", size->blob);
    bench_report(bench, (struct row){arena_printf(bench->arena, "blob of %zu patterns", size->patterns),
                                     (double)blob.st_size / (double)size->patterns, "bytes a pattern", BAR_AT_MOST, 256,
                                     NULL});
}

void bench_scaling(const struct bench *bench)
{
    struct size sizes[SIZES];
    size_t patterns = bench->quick ? 20 : 1000;

    for (size_t i = 0; i < SIZES; i++, patterns *= 10)
        prepare(bench, &sizes[i], patterns);
    report_compile_time(bench, sizes);

    const char *name =
        arena_printf(bench->arena, "polrt eval, %zu patterns beside %zu", sizes[LARGEST].patterns, sizes[0].patterns);
    bench_report_processes(bench, name, sizes[LARGEST].eval, sizes[0].eval, 15, 2);
    report_blob_size(bench, &sizes[0]);
    report_blob_size(bench, &sizes[LARGEST]);
}
