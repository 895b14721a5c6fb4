/* Sets up a scratch project with a policy and commands, then runs the topics in it. */
#include "base/cleanup.h"
#include "base/files.h"
#include "base/names.h"
#include "bench.h"
#include "workload.h"

#include <ftw.h>
#include <getopt.h>
#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_PATTERNS = 800, DEFAULT_COMMANDS = 10000, QUICK_COMMANDS = 200 };

static const struct topic {
    const char *name;
    void (*run)(const struct bench *bench);
    bool slow; /* it takes a minute or so, and runs only when asked for */
} topics[] = {
    {"evaluation", bench_evaluation, false},
    {"matcher", bench_matcher, false},
    {"scaling", bench_scaling, false},
    {"growth", bench_growth, false},
    {"explain", bench_explain, false},
    {"check", bench_check, false},
    {"diff", bench_diff, false},
    {"shim", bench_shim, false},
    {"keys", bench_keys, false},
    {"gate", bench_gate, false},
    {"hook", bench_hook, false},
    {"sandbox", bench_sandbox, false},
    {"network", bench_network, false},
    {"history", bench_history, false},
    {"credentials", bench_credentials, false},
    {"audit", bench_audit, true},
    {"memory", bench_memory, true},
    {"build", bench_build, true},
    {"repository", bench_repository, true},
    {"large-history", bench_large_history, true},
};

static const char *scratch_folder;

static _Noreturn void usage(FILE *out, int status)
{
    fputs("usage: ./dev bench [--all | --only TOPIC...] [--quick] [--json] [POLICY] [COMMANDS.jsonl]\ntopics:", out);
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        fprintf(out, " %s%s", topics[i].name, topics[i].slow ? "*" : "");
    fputs("\n* slow, so left out unless it is named, or with --all or --quick\n", out);
    exit(status);
}

static const char *absolute(struct arena *arena, const char *path)
{
    char resolved[PATH_MAX];

    if (!realpath(path, resolved))
        bench_fail("%s: %s", path, strerror(errno));
    return arena_strdup(arena, resolved);
}

const char *bench_program(const struct bench *bench, const char *name)
{
    return arena_printf(bench->arena, "%s/%s", bench->programs, name);
}

const char *bench_write(const struct bench *bench, const char *name, const char *text)
{
    const char *path = arena_printf(bench->arena, "%s/%s", bench->project, name);

    if (!file_replace(path, text, strlen(text), 0644))
        bench_fail("%s: %s", path, strerror(errno));
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_scratch_folder(void)
{
    nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* The user's own floor policy, cache and audit log stay out of it. */
static void enter_scratch_project(struct bench *bench)
{
    const char *temporary = getenv("TMPDIR");
    char *folder =
        arena_printf(bench->arena, "%s/polc-bench-XXXXXX", absolute(bench->arena, temporary ? temporary : "/tmp"));

    scratch_folder = mkdtemp(folder);
    if (!scratch_folder)
        bench_fail("%s: %s", folder, strerror(errno));
    atexit(remove_scratch_folder);

    const char *home = arena_printf(bench->arena, "%s/home", folder);
    bench->project = arena_printf(bench->arena, "%s/project", folder);
    if (!file_make_folders(home, 0700) || !file_make_folders(bench->project, 0700) || chdir(bench->project) != 0)
        bench_fail("%s: %s", folder, strerror(errno));
    setenv("HOME", home, 1);
    setenv("PWD", bench->project, 1);
    unsetenv("XDG_CONFIG_HOME");
    unsetenv("XDG_CACHE_HOME");
    unsetenv("XDG_STATE_HOME");
}

static void read_commands(struct bench *bench)
{
    size_t size, number = 0;
    char *rest = file_read(bench->arena, bench->commands_file, 1 << 30, &size);

    if (!rest)
        bench_fail("%s: %s", bench->commands_file, strerror(errno));
    for (const char *line; (line = strsep(&rest, "\n"));) {
        json_error_t error;
        json_t *call = json_loads(line, 0, &error);

        number++;
        if (!call && line[strspn(line, " \t\r")])
            bench_fail("%s:%zu: %s", bench->commands_file, number, error.text);
        const char *text = json_string_value(json_object_get(call, "command"));
        if (text)
            LIST_PUSH(bench->arena, &bench->commands, (struct command){arena_strdup(bench->arena, text), strlen(text)});
        json_decref(call);
    }
    if (bench->commands.count == 0)
        bench_fail("%s: no line has a \"command\"", bench->commands_file);
}

static void prepare_inputs(struct bench *bench)
{
    if (!bench->policy) {
        bench->policy = arena_printf(bench->arena, "%s/generated.yml", bench->project);
        workload_policy(bench->policy, DEFAULT_PATTERNS);
    }
    if (!bench->commands_file) {
        bench->commands_file = arena_printf(bench->arena, "%s/generated.jsonl", bench->project);
        workload_commands(bench->commands_file, bench->quick ? QUICK_COMMANDS : DEFAULT_COMMANDS);
    }
    read_commands(bench);

    bench->blob = arena_printf(bench->arena, "%s/policy.bin", bench->project);
    const char *const compile[] = {bench_program(bench, "polc"), bench->policy, "-o", bench->blob, NULL};
    bench_run_process(&(struct process){.argv = compile});
}

/* Either operand may be left out, so the ending tells them apart. */
static void take_operand(struct bench *bench, const char *operand)
{
    const char *ending = strrchr(operand, '.');
    bool commands = bench->policy || (ending && strcmp(ending, ".jsonl") == 0);
    const char **slot = commands ? &bench->commands_file : &bench->policy;

    if (*slot)
        usage(stderr, 2);
    *slot = builtin_is_named(operand) ? operand : absolute(bench->arena, operand);
}

static unsigned topic_bit(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        if (strcmp(topics[i].name, name) == 0)
            return 1U << i;
    usage(stderr, 2);
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"all", no_argument, NULL, 'a'},  {"only", required_argument, NULL, 'o'}, {"quick", no_argument, NULL, 'q'},
        {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'},       {0},
    };
    static struct arena arena; /* lasts until the scratch folder is removed at exit */
    struct bench bench = {.arena = &arena, .programs = BUILD_FOLDER};
    unsigned chosen = 0;

    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'o')
            chosen |= topic_bit(optarg);
        else if (option == 'a')
            chosen = ~0U;
        else if (option == 'q')
            bench.quick = true;
        else if (option == 'j')
            bench.json = true;
        else
            usage(option == 'h' ? stdout : stderr, option == 'h' ? 0 : 2);
    }
    for (int i = optind; i < argc; i++)
        take_operand(&bench, argv[i]);

    enter_scratch_project(&bench);
    prepare_inputs(&bench);
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        if (chosen ? chosen & 1U << i : bench.quick || !topics[i].slow)
            topics[i].run(&bench);
    return 0;
}
