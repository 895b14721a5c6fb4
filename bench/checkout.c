#include "checkout.h"

#include "base/cleanup.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/words.h"
#include "sandbox/probe.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FILES_IN_FOLDER = 10 };

#define STREAM_FILE "../import"

static const char makefile[] = "build/app: $(patsubst src/%.c,build/%.o,$(wildcard src/*.c))\n\t$(CC) -o $@ $^\n"
                               "build/%.o: src/%.c\n\t$(CC) -O1 -c -o $@ $<\n";

static void run(const char *const *argv)
{
    bench_run_process(&(struct process){.argv = argv});
}

static void make_folder(const char *path)
{
    if (!file_make_folders(path, 0755))
        bench_fail("%s: %s", path, strerror(errno));
}

static void enter(const char *path)
{
    if (chdir(path) != 0)
        bench_fail("%s: %s", path, strerror(errno));
    setenv("PWD", path, 1);
}

static void write_file(const char *path, const char *text)
{
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0 || !file_write_all(fd, text, strlen(text)))
        bench_fail("%s: %s", path, strerror(errno));
}

/* A number below `limit` that looks random, and is the same in every run. */
static int scatter(int number, int limit)
{
    return (int)((((uint32_t)number * 2654435761U) >> 8) % (uint32_t)limit);
}

static void import_file(FILE *stream, const char *path, const char *text)
{
    fprintf(stream, "M 644 inline %s\ndata %zu\n%s\n", path, strlen(text), text);
}

/* Each folder's parent is among the first quarter of those before it. Of 20,000, most are then four to six deep. */
static void import_tree(struct arena *arena, FILE *stream, int files)
{
    static const char *const names[] = {"core", "services", "ui", "test", "util", "platform", "model"};
    static const char *const endings[] = {"txt", "md", "json", "html"};
    int count = files / FILES_IN_FOLDER;
    const char **folders = arena_alloc(arena, (size_t)count, sizeof *folders);

    folders[0] = "tree";
    for (int i = 1; i < count; i++)
        folders[i] =
            arena_printf(arena, "%s/%s%d", folders[scatter(i, i / 4 + 1)], names[(size_t)i % COUNT_OF(names)], i);
    for (int i = 0; i < files; i++) {
        const char *folder = folders[i < count ? i : scatter(i, count)]; /* git keeps no empty folder */
        const char *path = arena_printf(arena, "%s/file%d.%s", folder, i, endings[(size_t)i % COUNT_OF(endings)]);
        import_file(stream, path, path);
    }
}

static void import_sources(struct arena *arena, FILE *stream, int sources)
{
    import_file(stream, "Makefile", makefile);
    import_file(stream, "src/main.c", "int main(void) { return 0; }\n");
    for (int i = 1; i < sources; i++)
        import_file(
            stream, arena_printf(arena, "src/part%d.c", i),
            arena_printf(arena, "#include <stdio.h>\nvoid part%d(int n) { while (n--) puts(\"%d\"); }\n", i, i));
}

/* git fast-import writes one pack, as a clone has. `git add` would write a file for each object. */
static void import(int files, int sources)
{
    AUTO_ARENA struct arena arena = {0};
    FILE *stream = fopen(STREAM_FILE, "w");
    if (!stream)
        bench_fail("%s: %s", STREAM_FILE, strerror(errno));

    fputs("commit refs/heads/main\ncommitter bench <bench@example.com> 1700000000 +0000\ndata 5\nstart\n", stream);
    import_file(stream, ".gitignore", "/build\nnode_modules\n");
    import_sources(&arena, stream, sources);
    import_tree(&arena, stream, files);
    if (fclose(stream) != 0)
        bench_fail("%s: %s", STREAM_FILE, strerror(errno));
    bench_run_process(&(struct process){WORDS("git", "fast-import", "--quiet"), STREAM_FILE});
    unlink(STREAM_FILE);
}

void checkout_add_untracked(const char *folder, int files)
{
    AUTO_ARENA struct arena arena = {0};

    make_folder(folder);
    for (int i = 0; i < files; i++)
        write_file(arena_printf(&arena, "%s/%d.js", folder, i), "text\n");
}

static const char *path_of(const struct bench *bench, const char *name)
{
    return path_child(bench->arena, path_parent(bench->arena, bench->project), name);
}

bool checkout_has_sandbox(const struct bench *bench, const char *name)
{
    const char *complaint = probe_command(bench->arena, WORDS("/usr/bin/env", "bwrap", "--ro-bind", "/", "/", "true"));
    if (complaint)
        bench_skip(bench, name, complaint);
    return !complaint;
}

void checkout_enter(const struct bench *bench, const char *name, int files, int sources)
{
    make_folder(path_of(bench, name));
    enter(path_of(bench, name));
    run(WORDS("git", "init", "-q", "-b", "main"));
    import(files, sources);
    run(WORDS("git", "reset", "-q", "--hard"));

    run(WORDS(bench_program(bench, "polc"), "--init", "claude"));
    run(WORDS("git", "add", ".stonewall.yml"));
    run(WORDS("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-qm", "policy"));

    make_folder("build");
    run(WORDS("cp", bench_program(bench, "bench/repeat"), CHECKOUT_REPEAT));
    for (int i = 0; i < files / 10 / FILES_IN_FOLDER; i++)
        checkout_add_untracked(arena_printf(bench->arena, "node_modules/package%d/part%d", i / 10, i), FILES_IN_FOLDER);
    write_file(".env", "KEY=secret\n");
    /* The policy exposes these, and a user of that agent has them. */
    make_folder("../home/.claude");
    write_file("../home/.claude/settings.json", "{}\n");
    write_file("../home/.claude.json", "{}\n");

    /* Until the index is a second newer than a file, each `git status` reads that file again. */
    if (!bench->quick)
        sleep(1);
    run(WORDS("git", "status"));
}

void checkout_leave(const struct bench *bench, const char *name)
{
    enter(bench->project);
    run(WORDS("rm", "-rf", path_of(bench, name)));
}

struct process checkout_launch(const struct bench *bench, const char *policy)
{
    struct words argv = {0};

    words_add(bench->arena, &argv, bench_program(bench, "polrt"), "wrap", NULL);
    if (policy)
        words_add(bench->arena, &argv, "-p", policy, NULL);
    words_add(bench->arena, &argv, "--", "true", NULL);
    return (struct process){.argv = argv.items};
}
