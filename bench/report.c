#include "bench.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

enum { NAME_WIDTH = 56 };

void bench_fail(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    fputs("bench: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    exit(1);
}

const char *bench_duration(const struct bench *bench, double seconds)
{
    if (seconds < 1e-3)
        return arena_printf(bench->arena, "%.3g µs", seconds * 1e6);
    if (seconds < 1)
        return arena_printf(bench->arena, "%.3g ms", seconds * 1e3);
    return arena_printf(bench->arena, "%.3g s", seconds);
}

static void print_json(json_t *object)
{
    json_dumpf(object, stdout, JSON_COMPACT | JSON_REAL_PRECISION(4));
    json_decref(object);
    putchar('\n');
}

void bench_report(const struct bench *bench, struct row row)
{
    bool met = row.bar == BAR_AT_LEAST ? row.value >= row.limit : row.value <= row.limit;

    if (bench->json) {
        json_t *object =
            json_pack("{ss sf ss ss*}", "name", row.name, "value", row.value, "unit", row.unit, "detail", row.detail);
        if (row.bar != BAR_NONE) {
            json_object_set_new(object, row.bar == BAR_AT_LEAST ? "at_least" : "at_most", json_real(row.limit));
            json_object_set_new(object, "met", json_boolean(met));
        }
        print_json(object);
    } else {
        printf("%-*s %9.*f %s", NAME_WIDTH, row.name, row.value < 100 ? 2 : 0, row.value, row.unit);
        if (row.bar != BAR_NONE)
            printf("  (target: at %s %g, %s)", row.bar == BAR_AT_LEAST ? "least" : "most", row.limit,
                   met ? "met" : "MISSED");
        putchar('\n');
        if (row.detail)
            printf("    %s\n", row.detail);
    }
    fflush(stdout);
}

void bench_skip(const struct bench *bench, const char *name, const char *why)
{
    if (bench->json)
        print_json(json_pack("{ss ss}", "name", name, "skipped", why));
    else
        printf("%-*s   skipped: %s\n", NAME_WIDTH, name, why);
}

void bench_report_ratio(const struct bench *bench, const char *name, double ours, double baseline, double at_most)
{
    const char *detail =
        arena_printf(bench->arena, "%s beside %s", bench_duration(bench, ours), bench_duration(bench, baseline));

    bench_report(
        bench, (struct row){name, ours / baseline, "x as long", at_most > 0 ? BAR_AT_MOST : BAR_NONE, at_most, detail});
}

void bench_report_processes(const struct bench *bench, const char *name, struct process ours, struct process baseline,
                            size_t rounds, double at_most)
{
    struct contender both[] = {{bench_run_process, &ours, 0}, {bench_run_process, &baseline, 0}};

    bench_race(bench, both, 2, rounds);
    bench_report_ratio(bench, name, both[0].seconds, both[1].seconds, at_most);
}
