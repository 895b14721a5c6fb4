#include "base/files.h"
#include "bench.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it */

#define ERRORS_FILE "../errors"

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double bench_seconds(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_percentile(double *samples, size_t count, double fraction)
{
    qsort(samples, count, sizeof *samples, compare_doubles);
    size_t rank = (size_t)(fraction * (double)count);
    return samples[rank < count ? rank : count - 1];
}

static void race(const struct bench *bench, struct contender *contenders, size_t count, size_t rounds, clockid_t clock)
{
    if (bench->quick)
        rounds = 1;
    else
        for (size_t i = 0; i < count; i++)
            contenders[i].run(contenders[i].context);

    double *samples = arena_alloc(bench->arena, count * rounds, sizeof *samples);
    for (size_t round = 0; round < rounds; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            size_t i = (round + turn) % count; /* no one always goes first */
            double start = read_clock(clock);
            contenders[i].run(contenders[i].context);
            samples[i * rounds + round] = read_clock(clock) - start;
        }
    }
    for (size_t i = 0; i < count; i++)
        contenders[i].seconds = bench_percentile(samples + i * rounds, rounds, 0.5);
}

void bench_race(const struct bench *bench, struct contender *contenders, size_t count, size_t rounds)
{
    race(bench, contenders, count, rounds, CLOCK_MONOTONIC);
}

void bench_race_on_cpu(const struct bench *bench, struct contender *contenders, size_t count, size_t rounds)
{
    race(bench, contenders, count, rounds, CLOCK_THREAD_CPUTIME_ID);
}

static _Noreturn void fail_with_errors(const char *program, int status, off_t start)
{
    struct arena arena = {0};
    size_t size;
    const char *errors = file_read(&arena, ERRORS_FILE, SIZE_MAX, &size);

    fputs(errors ? errors + start : "", stderr);
    if (WIFSIGNALED(status))
        bench_fail("%s was ended by signal %d", program, WTERMSIG(status));
    bench_fail("%s exited with %d", program, WEXITSTATUS(status));
}

void bench_run_process(void *process)
{
    const struct process *p = process;
    posix_spawn_file_actions_t files;
    struct stat errors;
    pid_t child;
    int status;

    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, 0, p->input ? p->input : "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, 1, "/dev/null", O_WRONLY, 0);
    /* Not truncated: ext4 would then write it out at each close, and charge that to whichever program says more. */
    off_t said = stat(ERRORS_FILE, &errors) == 0 ? errors.st_size : 0;
    posix_spawn_file_actions_addopen(&files, 2, ERRORS_FILE, O_WRONLY | O_CREAT | O_APPEND, 0600);
    int error = posix_spawnp(&child, p->argv[0], &files, NULL, (char *const *)p->argv, environ);
    posix_spawn_file_actions_destroy(&files);
    if (error)
        bench_fail("cannot run %s: %s", p->argv[0], strerror(error));
    if (waitpid(child, &status, 0) != child)
        bench_fail("lost %s", p->argv[0]);
    if (status != 0)
        fail_with_errors(p->argv[0], status, said);
}
