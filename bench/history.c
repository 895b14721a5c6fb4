/* What checkpoints cost, and how long it takes to read them and to go back, in a small and in a large repository. */
#include "history/history.h"
#include "base/files.h"
#include "base/places.h"
#include "base/words.h"
#include "bench.h"
#include "checkout.h"

#include <errno.h>
#include <string.h>

enum { SMALL = 200, LARGE = 200000, FEW_FILES = 3, LINE_ROUNDS = 301, CHECKPOINT_ROUNDS = 15, LAUNCH_ROUNDS = 9 };

#define WITHOUT "without.yml"

static void write_file(const char *name, const char *text)
{
    if (!file_replace(name, text, strlen(text), 0644))
        bench_fail("%s: %s", name, strerror(errno));
}

static void report_once(const struct bench *bench, const char *name, const char *size, struct process process)
{
    double start = bench_seconds();
    bench_run_process(&process);
    bench_report(bench, (struct row){.name = arena_printf(bench->arena, "%s, %s", name, size),
                                     .value = (bench_seconds() - start) * 1000,
                                     .unit = "ms"});
}

static void race_idle_line(const struct bench *bench, const char *size)
{
    const char *polrt = bench_program(bench, "polrt");
    struct repeater with =
        bench_start_repeater(WORDS(polrt, "wrap", "--", CHECKOUT_REPEAT, "1", "$SHELL", "-c", "true"));
    struct repeater without = bench_start_repeater(
        WORDS(polrt, "wrap", "-p", WITHOUT, "--yes", "--", CHECKOUT_REPEAT, "1", "$SHELL", "-c", "true"));
    struct contender both[] = {{.run = bench_repeat, .context = &with}, {.run = bench_repeat, .context = &without}};

    bench_race(bench, both, 2, LINE_ROUNDS);
    bench_report_ratio(bench,
                       arena_printf(bench->arena, "a line that changes nothing, beside no checkpoints, %s", size),
                       both[0].seconds, both[1].seconds, 1.05);
    bench_stop_repeater(without);
    bench_stop_repeater(with);
}

/* Both keep the same edits, which are not timed. */
static void race_checkpoint(const struct bench *bench, const char *size)
{
    struct arena *arena = bench->arena;
    struct process init = {.argv = WORDS("git", "init", "-q", "--bare", "../second.git")};
    struct process commit = {.argv = WORDS("sh", "-c",
                                           "export GIT_DIR=../second.git GIT_WORK_TREE=.; git add -A && "
                                           "git -c gc.auto=0 -c user.name=a -c user.email=a@b commit -qm step")};
    struct history *history =
        history_new(&(struct history_setup){place_cwd(arena), "bench", "bench", .kind = RUN_WRAP});
    size_t rounds = bench->quick ? 1 : CHECKPOINT_ROUNDS;
    double ours[CHECKPOINT_ROUNDS], theirs[CHECKPOINT_ROUNDS];

    bench_run_process(&init);
    bench_run_process(&commit);
    history_prepare(history);
    history_start(history);
    for (size_t round = 0; round < rounds; round++) {
        uint32_t step = history_begin_step(history, "edit");
        for (int i = 0; i < FEW_FILES; i++)
            write_file(arena_printf(arena, "edited%d.txt", i), arena_printf(arena, "%04000zu %d\n", round, i));
        double start = bench_seconds();
        history_end_step(history, step);
        ours[round] = bench_seconds() - start;
        bench_run_process(&commit);
        theirs[round] = bench_seconds() - start - ours[round];
    }
    history_free(history);
    double own = bench_percentile(ours, rounds, 0.5), git = bench_percentile(theirs, rounds, 0.5);
    bench_report(
        bench,
        (struct row){arena_printf(arena, "a checkpoint of %d files, beside git add and commit, %s", FEW_FILES, size),
                     git / own, "x faster", BAR_AT_LEAST, 20,
                     arena_printf(arena, "%s and %s", bench_duration(bench, own), bench_duration(bench, git))});
    bench_run_process(&(struct process){.argv = WORDS("rm", "-rf", "../second.git")});
}

static void measure(const struct bench *bench, const char *name, int files)
{
    struct arena *arena = bench->arena;
    const char *polrt = bench_program(bench, "polrt"), *size = arena_printf(arena, "%d files", files);
    const struct process without = {.argv = WORDS(polrt, "wrap", "-p", WITHOUT, "--yes", "--", "true")};
    const struct process with = {.argv = WORDS(polrt, "wrap", "-p", "with.yml", "--yes", "--", "true")};

    if (!checkout_has_sandbox(bench, arena_printf(arena, "checkpoints of %s", size)))
        return;
    checkout_enter(bench, name, files, 1);
    write_file(WITHOUT, "include: [.stonewall.yml]\ncheckpoints: false\n");
    write_file("with.yml", "include: [.stonewall.yml]\n");
    report_once(bench, "the first launch", size, checkout_launch(bench, NULL));
    bench_report_processes(bench, arena_printf(arena, "a later launch, beside git status, %s", size),
                           checkout_launch(bench, NULL), (struct process){.argv = WORDS("git", "status")},
                           LAUNCH_ROUNDS, 2);
    bench_report_processes(bench, arena_printf(arena, "a later launch, beside no checkpoints, %s", size), with, without,
                           files > SMALL ? LAUNCH_ROUNDS : LINE_ROUNDS / 3, 0);
    race_idle_line(bench, size);
    race_checkpoint(bench, size);

    bench_run_process(&(struct process){.argv = WORDS(polrt, "wrap", "--", "sh", "-c", "rm edited*.txt")});
    report_once(bench, "polrt changes", size, (struct process){.argv = WORDS(polrt, "changes")});
    report_once(bench, "polrt undo of 3 files", size, (struct process){.argv = WORDS(polrt, "undo", "--yes")});
    bench_run_process(&(struct process){
        .argv = WORDS(polrt, "wrap", "--mode", "monitor", "--", "sh", "-c", "rm -rf ./* .git; true")});
    report_once(bench, "polrt undo of all", size,
                (struct process){.argv = WORDS("sh", "-c", "\"$0\" undo --yes; git rev-parse HEAD", polrt)});
    checkout_leave(bench, name);
}

void bench_history(const struct bench *bench)
{
    measure(bench, "checkpoints", SMALL);
}

void bench_large_history(const struct bench *bench)
{
    measure(bench, "many-checkpoints", bench->quick ? LARGE / 500 : LARGE);
}
