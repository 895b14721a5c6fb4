/* What every topic of the benchmark shares. A topic is one file with one function, listed in main.c. It times our
 * code and a baseline in turns, and prints their ratio. Any failure ends the program. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "base/arena.h"

#include <stdbool.h>
#include <sys/types.h>

struct command {
    const char *text;
    size_t length;
};

struct bench {
    struct arena *arena;
    const char *programs; /* the build folder, as an absolute path */
    const char *project;  /* a scratch project, which is the current folder; HOME is beside it */
    const char *policy;   /* what the user named, or a generated YAML file */
    const char *blob;     /* that policy, compiled */
    const char *commands_file;
    LIST(struct command) commands;
    bool quick; /* only check that the rows work: do as little as possible */
    bool json;
};

_Noreturn void bench_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The path of a program in the build folder, such as "polrt" or "bench/NAME". */
const char *bench_program(const struct bench *bench, const char *name);

/* Writes a file in the scratch project, and returns its absolute path. */
const char *bench_write(const struct bench *bench, const char *name, const char *text);

/* ---- Timing ---- */

double bench_seconds(void);

/* The value that `fraction` of the samples do not exceed. Sorts them. */
double bench_percentile(double *samples, size_t count, double fraction);

struct contender {
    void (*run)(void *context);
    void *context;
    double seconds; /* set by bench_race: the median time of one run */
};

/* After a warm-up, runs the contenders in turns, so that a busy machine slows them alike. */
void bench_race(const struct bench *bench, struct contender *contenders, size_t count, size_t rounds);

/* The same for code that only computes, in this thread. It counts processor time, because on a busy machine the longer
 * run would be interrupted more often. */
void bench_race_on_cpu(const struct bench *bench, struct contender *contenders, size_t count, size_t rounds);

/* A context for bench_run_process. The output is dropped, and the errors are shown only if it fails. */
struct process {
    const char *const *argv; /* argv[0] is looked up in PATH */
    const char *input;       /* a file, or NULL for none */
};

/* Runs a struct process, which must exit with 0. */
void bench_run_process(void *process);

/* A running bench/repeat, perhaps under a wrap. It is a context for bench_repeat. */
struct repeater {
    pid_t pid;
    int requests, replies;
};

struct repeater bench_start_repeater(const char *const *argv);
void bench_repeat(void *context);
void bench_stop_repeater(struct repeater repeater);

/* A field of a process's status in /proc, such as "VmRSS:". */
double bench_megabytes(const struct bench *bench, pid_t pid, const char *name);

struct server {
    int listener;
    const char *port;
    pid_t pid;
};

struct server bench_listen(const struct bench *bench);

/* It allows each call. */
struct server bench_start_webhook(const struct bench *bench);
void bench_stop_webhook(struct server server);

/* ---- Reporting ---- */

enum bar { BAR_NONE, BAR_AT_LEAST, BAR_AT_MOST };

struct row {
    const char *name;   /* "shim beside a bare exec" */
    double value;       /* most often a ratio */
    const char *unit;   /* "x as long", "x faster", "µs" */
    enum bar bar;       /* how `value` should compare with `limit` */
    double limit;       /* the project's target */
    const char *detail; /* the measurements behind the value, or NULL */
};

void bench_report(const struct bench *bench, struct row row);

/* For a row that cannot be measured here. */
void bench_skip(const struct bench *bench, const char *name, const char *why);

/* A time in a fitting unit, such as "1.25 ms". */
const char *bench_duration(const struct bench *bench, double seconds);

/* Reports how many times as long ours took, given both in seconds. An `at_most` of 0 is no target. */
void bench_report_ratio(const struct bench *bench, const char *name, double ours, double baseline, double at_most);

/* Races two processes, and reports that ratio. */
void bench_report_processes(const struct bench *bench, const char *name, struct process ours, struct process baseline,
                            size_t rounds, double at_most);

/* ---- The topics ---- */

void bench_evaluation(const struct bench *bench);
void bench_matcher(const struct bench *bench);
void bench_audit(const struct bench *bench);
void bench_sandbox(const struct bench *bench);
void bench_network(const struct bench *bench);
void bench_credentials(const struct bench *bench);
void bench_scaling(const struct bench *bench);
void bench_growth(const struct bench *bench);
void bench_explain(const struct bench *bench);
void bench_check(const struct bench *bench);
void bench_diff(const struct bench *bench);
void bench_shim(const struct bench *bench);
void bench_keys(const struct bench *bench);
void bench_gate(const struct bench *bench);
void bench_memory(const struct bench *bench);
void bench_hook(const struct bench *bench);
void bench_build(const struct bench *bench);
void bench_repository(const struct bench *bench);
void bench_history(const struct bench *bench);
void bench_large_history(const struct bench *bench);

#endif
