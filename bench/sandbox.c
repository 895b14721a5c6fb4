/* A sandboxed launch beside bubblewrap alone, and what a glob costs in a large project. */
#include "bench.h"

#include "base/cleanup.h"
#include "base/files.h"
#include "base/real_paths.h"
#include "base/words.h"
#include "checkout.h"
#include "sandbox/probe.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 200, LARGE_ROUNDS = 5, FOLDERS = 2000, FILES_IN_FOLDER = 100, MATCHES_IN_FOLDER = 10 };
enum { SMALL_SOURCES = 20, MEDIUM_FILES = 2000, SRT_ROUNDS = 21 };

static const char typical_policy[] =
    "project: {hidden: [.env, secrets, '**/*.pem'], readonly: [.git/hooks, .git/config]}\n"
    "bin: {allowed: [sh, 'true', cat, ls, grep, sed, head, tail, sort, wc, git]}\n"
    "expose: {read: [~/.gitconfig], write: [~/.npm]}\n"
    "env: {hidden: ['*_TOKEN']}\n";
static const char *const typical_files[] = {
    ".env",        "secrets/key",        "src/tls/key.pem", ".git/hooks/pre-commit",
    ".git/config", "../home/.gitconfig", "../home/.npm/x"};

static void make_file(struct arena *arena, const char *path)
{
    bool has_folder = file_make_folders(path_parent(arena, path), 0755);
    AUTO_FD int fd = has_folder ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644) : -1;
    if (fd < 0)
        bench_fail("%s: %s", path, strerror(errno));
}

static const char *text_at(struct arena *arena, const json_t *list, size_t index)
{
    return arena_strdup(arena, json_string_value(json_array_get(list, index)));
}

/* What polrt mounts by itself, as bubblewrap would be told to. */
static void add_late_mounts(struct arena *arena, const json_t *areas, const char *empty, struct words *argv)
{
    for (size_t i = 0; i < json_array_size(areas); i++) {
        const char *path, *access;
        int late = 0;
        if (json_unpack(json_array_get(areas, i), "{s:s, s:s, s:b}", "path", &path, "access", &access, "late", &late) ||
            !late)
            continue;
        path = arena_strdup(arena, path);
        if (strcmp(access, "hidden") != 0)
            words_add(arena, argv, "--ro-bind", path, path, NULL);
        else if (path_exists(path_child(arena, path, ".")))
            words_add(arena, argv, "--tmpfs", path, "--remount-ro", path, NULL);
        else
            words_add(arena, argv, "--ro-bind", empty, path, NULL);
    }
}

/* The mounts that `polrt wrap --dry-run` shows, with the host's own files in place of those that polrt makes. */
static struct process like_mounts(const struct bench *bench, const char *policy)
{
    struct arena *arena = bench->arena;
    const char *output = bench_write(bench, "plan.json", ""), *empty = bench_write(bench, "empty", "");
    const char *const dry_run[] = {
        "sh",   "-c", "\"$0\" wrap -n --json -p \"$1\" true > \"$2\"", bench_program(bench, "polrt"), policy,
        output, NULL};
    bench_run_process(&(struct process){.argv = dry_run});

    json_t *report = json_load_file(output, 0, NULL), *plan = json_object_get(report, "sandbox");
    const json_t *command = json_object_get(plan, "command");
    struct words argv = {0};
    for (size_t i = 0; i < json_array_size(command); i++) {
        const char *word = text_at(arena, command, i);
        if (strcmp(word, "--") == 0)
            break;
        bool is_source = argv.count && strcmp(argv.items[argv.count - 1], "--ro-bind") == 0;
        if (strcmp(word, "--perms") != 0) {
            words_add(arena, &argv, is_source && !path_exists(word) ? empty : word, NULL);
            continue;
        }
        i += 4; /* --perms MODE OPTION DESCRIPTOR PATH */
        if (strcmp(text_at(arena, command, i - 2), "--ro-bind-data") == 0)
            words_add(arena, &argv, "--ro-bind", text_at(arena, command, i), text_at(arena, command, i), NULL);
    }
    const json_t *pins = json_object_get(plan, "pinned");
    for (size_t i = 0; i < json_array_size(pins); i++)
        words_add(arena, &argv, "--bind", text_at(arena, pins, i), text_at(arena, pins, i), NULL);
    add_late_mounts(arena, json_object_get(plan, "areas"), empty, &argv);
    json_decref(report);
    words_add(arena, &argv, "--", "/bin/true", NULL);
    return (struct process){.argv = argv.items};
}

static void make_large_tree(const struct bench *bench)
{
    for (int folder = 0; folder < (bench->quick ? FOLDERS / 100 : FOLDERS); folder++) {
        AUTO_ARENA struct arena arena = {0};
        for (int file = 0; file < FILES_IN_FOLDER; file++)
            make_file(&arena, arena_printf(&arena, "%s/large/%d/%d/%d.%s", bench->project, folder / 50, folder, file,
                                           file < MATCHES_IN_FOLDER ? "key" : "js"));
    }
}

static void race_large_tree(const struct bench *bench)
{
    const char *const find[] = {"find", ".", "-name", "*.key", NULL};
    const char *few = bench_write(bench, "few.yml", "project: {hidden: ['**/*.pem']}\n");
    const char *many = bench_write(bench, "many.yml", "project: {hidden: ['**/*.key']}\n");

    make_large_tree(bench);
    bench_report_processes(bench, "launch with a glob over 200,000 files, beside find", checkout_launch(bench, few),
                           (struct process){.argv = find}, LARGE_ROUNDS, 0);
    bench_report_processes(bench, "the same with 20,000 matches", checkout_launch(bench, many),
                           (struct process){.argv = find}, LARGE_ROUNDS, 0);
    bench_run_process(&(struct process){.argv = (const char *const[]){"rm", "-r", "large", NULL}});
}

static void race_srt(const struct bench *bench)
{
    static const char name[] = "the same beside srt";
    const char *srt = file_find_program(bench->arena, getenv("PATH"), "srt");
    if (!srt) {
        bench_skip(bench, name, "srt is not on PATH; it comes with @anthropic-ai/sandbox-runtime, from npm");
        return;
    }
    struct process ours = checkout_launch(bench, NULL), theirs = {.argv = WORDS(srt, "true")};
    struct contender both[] = {{bench_run_process, &ours, 0}, {bench_run_process, &theirs, 0}};

    bench_race(bench, both, COUNT_OF(both), SRT_ROUNDS);
    bench_report(bench, (struct row){name, both[1].seconds / both[0].seconds, "x faster", BAR_AT_LEAST, 20,
                                     arena_printf(bench->arena, "%s beside %s", bench_duration(bench, both[0].seconds),
                                                  bench_duration(bench, both[1].seconds))});
}

void bench_sandbox(const struct bench *bench)
{
    static const char name[] = "sandboxed launch beside bubblewrap alone";
    const char *const few_mounts[] = {"/usr/bin/env", "bwrap",        "--unshare-pid", "--ro-bind", "/",       "/",
                                      "--proc",       "/proc",        "--dev",         "/dev",      "--tmpfs", "/tmp",
                                      "--bind",       bench->project, bench->project,  "true",      NULL};
    const char *complaint = probe_command(bench->arena, few_mounts);
    if (complaint) {
        bench_skip(bench, name, complaint);
        return;
    }

    for (size_t i = 0; i < COUNT_OF(typical_files); i++)
        make_file(bench->arena, path_child(bench->arena, bench->project, typical_files[i]));
    const char *policy = bench_write(bench, "walls.yml", typical_policy);
    struct process baseline = like_mounts(bench, policy);
    bench_report_processes(bench, name, checkout_launch(bench, policy), baseline, ROUNDS, 1.5);
    bench_report_processes(bench, "the same beside bubblewrap with five mounts", checkout_launch(bench, policy),
                           (struct process){.argv = few_mounts + 1}, ROUNDS, 0);

    checkout_enter(bench, "small", CHECKOUT_FILES, SMALL_SOURCES);
    bench_report_processes(bench, "starter policy in a small repository, beside five mounts",
                           checkout_launch(bench, NULL), (struct process){.argv = few_mounts + 1}, ROUNDS, 3);
    race_srt(bench);
    checkout_leave(bench, "small");

    checkout_enter(bench, "medium", MEDIUM_FILES, SMALL_SOURCES);
    bench_report_processes(bench, "the same beside five mounts, in 2,000 files", checkout_launch(bench, NULL),
                           (struct process){.argv = few_mounts + 1}, ROUNDS / 2, 0);
    checkout_leave(bench, "medium");
    race_large_tree(bench);
}
