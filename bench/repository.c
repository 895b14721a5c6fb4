/* Everyday work in a large git repository under the starter policy, and what watching that repository costs. */
#include "base/files.h"
#include "base/process.h"
#include "base/words.h"
#include "bench.h"
#include "checkout.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

enum { FILES = 200000, SOURCES = 300, NEW_FILES = 20000, NEW_IN_FOLDER = 100, HIDDEN_FILES = 110000 };
enum { STATUS_ROUNDS = 21, BUILD_ROUNDS = 5, LAUNCH_ROUNDS = 9, CREATE_ROUNDS = 5 };

/* The starter policy lets a C project run what is in its build folder. */

static int scaled(const struct bench *bench, int count)
{
    return bench->quick ? count / 100 : count;
}

/* Each turn is one command line, as an agent would give it. */
static struct repeater start(const struct bench *bench, bool wrapped, const char *line)
{
    struct words argv = {0};

    if (wrapped)
        words_add(bench->arena, &argv, bench_program(bench, "polrt"), "wrap", "--", NULL);
    words_add(bench->arena, &argv, CHECKOUT_REPEAT, "1", "$SHELL", "-c", line, NULL);
    return bench_start_repeater(argv.items);
}

static void race(const struct bench *bench, const char *name, struct repeater inside, const char *bare_line,
                 size_t rounds, double at_most)
{
    struct repeater bare = start(bench, false, bare_line);
    struct contender both[] = {{.run = bench_repeat, .context = &inside}, {.run = bench_repeat, .context = &bare}};

    bench_race(bench, both, 2, rounds);
    bench_report_ratio(bench, name, both[0].seconds, both[1].seconds, at_most);
    bench_stop_repeater(bare);
}

/* The supervisor first, then those of its descendants that are polrt's own. */
static struct process_list own_processes(struct arena *arena, pid_t supervisor)
{
    struct process_list all = process_list_all(arena), own = {0};

    LIST_PUSH(arena, &own, supervisor);
    for (size_t i = 0; i < all.count; i++) {
        struct process_facts facts;
        if (!process_facts(all.items[i], &facts) || facts.ended || !name_fits(facts.name, "polrt*"))
            continue;
        while (facts.parent != supervisor && facts.parent > 1 && process_facts(facts.parent, &facts))
            continue;
        if (facts.parent == supervisor)
            LIST_PUSH(arena, &own, all.items[i]);
    }
    return own;
}

/* -1 if its descriptors cannot be read. */
static long count_watches(pid_t pid)
{
    AUTO_ARENA struct arena arena = {0};
    glob_t found = {0};
    long watches = glob(arena_printf(&arena, "/proc/%d/fdinfo/*", pid), GLOB_ERR, NULL, &found) == 0 ? 0 : -1;

    for (size_t i = 0; watches >= 0 && i < found.gl_pathc; i++) {
        size_t size;
        char *rest = file_read(&arena, found.gl_pathv[i], 1 << 30, &size);
        if (!rest && errno != ENOENT) /* it may have been closed meanwhile */
            watches = -1;
        for (const char *line; (line = strsep(&rest, "\n"));)
            watches += strncmp(line, "inotify wd:", strlen("inotify wd:")) == 0;
    }
    globfree(&found);
    return watches;
}

static void report_supervisor(const struct bench *bench, pid_t supervisor)
{
    static const char name[] = "inotify watches there";
    struct process_list own = own_processes(bench->arena, supervisor);
    double helpers = 0;
    long watches = 0;

    for (size_t i = 1; i < own.count; i++)
        helpers += bench_megabytes(bench, own.items[i], "VmRSS:");
    const char *detail = arena_printf(bench->arena, "%.2f MB at the peak; %.2f MB more in %zu other processes of polrt",
                                      bench_megabytes(bench, supervisor, "VmHWM:"), helpers, own.count - 1);
    bench_report(bench, (struct row){.name = "supervisor's memory there",
                                     .value = bench_megabytes(bench, supervisor, "VmRSS:"),
                                     .unit = "MB",
                                     .detail = detail});

    for (size_t i = 0; i < own.count; i++) {
        long more = count_watches(own.items[i]);
        if (more < 0) {
            bench_skip(bench, name, "polrt makes itself undumpable, so only root may read its descriptors");
            return;
        }
        watches += more;
    }
    bench_report(bench, (struct row){.name = name, .value = (double)watches, .unit = "watches"});
}

static void race_status(const struct bench *bench)
{
    static const char line[] = "git status > /dev/null";
    const char *name = arena_printf(bench->arena, "git status of %d files, inside beside bare", scaled(bench, FILES));
    struct repeater inside = start(bench, true, line);

    race(bench, name, inside, line, STATUS_ROUNDS, 1.05);
    report_supervisor(bench, inside.pid);
    bench_stop_repeater(inside);
}

static void race_build(const struct bench *bench)
{
    const char *line = arena_printf(bench->arena, "make -s -B -j%ld CC=cc", sysconf(_SC_NPROCESSORS_ONLN));
    const char *name = arena_printf(bench->arena, "make -j of %d C files, inside beside bare", scaled(bench, SOURCES));
    struct repeater inside = start(bench, true, line);

    race(bench, name, inside, line, BUILD_ROUNDS, 1.05);
    bench_stop_repeater(inside);
}

/* Each turn fills a new folder, so that no removal is timed. It ends with an exec, before which polrt must catch up. */
static const char *creating(const struct bench *bench, const char *parent)
{
    return arena_printf(bench->arena,
                        "cd \"$(mktemp -d %s/new.XXXXXX)\" && mkdir {1..%d} && for folder in *; do "
                        "for file in {1..%d}; do echo text > $folder/$file.txt || exit; done; done && ls > /dev/null",
                        parent, scaled(bench, NEW_FILES) / NEW_IN_FOLDER, NEW_IN_FOLDER);
}

static void race_creating(const struct bench *bench)
{
    const char *name = arena_printf(bench->arena, "creating %d files, inside beside bare", scaled(bench, NEW_FILES));
    struct repeater inside = start(bench, true, creating(bench, "."));

    /* The bare ones go outside the repository, or the wrap would have to watch those too. */
    bench_run_process(&(struct process){.argv = WORDS("mkdir", "../beside")});
    race(bench, name, inside, creating(bench, "../beside"), CREATE_ROUNDS, 0);
    bench_stop_repeater(inside);
    bench_run_process(&(struct process){.argv = WORDS("rm", "-r", "../beside")});
}

static struct process launch_hiding(const struct bench *bench, const char *policy, const char *entry)
{
    const char *text = arena_printf(bench->arena, "include: [.stonewall.yml]\nproject: {hidden: ['%s']}\n", entry);

    if (!file_replace(policy, text, strlen(text), 0644))
        bench_fail("%s: %s", policy, strerror(errno));
    return checkout_launch(bench, policy);
}

static void race_hidden_folder(const struct bench *bench)
{
    int files = scaled(bench, HIDDEN_FILES);

    checkout_enter(bench, "data", 100, 1);
    checkout_add_untracked("data", files);
    bench_report_processes(bench, arena_printf(bench->arena, "launch hiding data/** of %d files, beside data", files),
                           launch_hiding(bench, "glob.yml", "data/**"), launch_hiding(bench, "folder.yml", "data"),
                           LAUNCH_ROUNDS, 0);
    checkout_leave(bench, "data");
}

void bench_repository(const struct bench *bench)
{
    if (!checkout_has_sandbox(bench, "work in a large repository"))
        return;

    checkout_enter(bench, "large", scaled(bench, FILES), scaled(bench, SOURCES));
    race_status(bench);
    bench_report_processes(bench, "launch there, beside git status", checkout_launch(bench, NULL),
                           (struct process){.argv = WORDS("git", "status")}, LAUNCH_ROUNDS, 2);
    race_build(bench);
    race_creating(bench); /* last, since it leaves the repository larger */
    checkout_leave(bench, "large");

    race_hidden_folder(bench);
}
