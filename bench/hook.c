/* What a hook costs an agent for each tool call, from the start of the process to its end. */
#include "base/words.h"
#include "bench.h"

#include <unistd.h>

/* `policy` is NULL for the project's own. */
static void race(const struct bench *bench, const char *name, const char *policy, const char *tool, const char *input,
                 double at_most)
{
    const char *event = arena_printf(bench->arena,
                                     "{\"session_id\":\"b37af108-e1a9-4e1d-9a4a-e10cf70ab255\",\"cwd\":\"%s\","
                                     "\"permission_mode\":\"default\",\"hook_event_name\":\"PreToolUse\","
                                     "\"tool_name\":\"%s\",\"tool_input\":%s,\"tool_use_id\":\"call_1\"}",
                                     bench->project, tool, input);
    const char *file = bench_write(bench, "event.json", event);
    struct process hook = {WORDS(bench_program(bench, "polrt"), "hook", "claude", policy ? "-p" : NULL, policy), file};
    bench_report_processes(bench, name, hook, (struct process){WORDS("/usr/bin/true"), file}, 1000, at_most);
}

void bench_hook(const struct bench *bench)
{
    const char *usual = bench_write(bench, ".stonewall.yml", "include: [builtin:base, builtin:standard]\n");
    const char *command = "{\"command\":\"git status --short && npm test 2>&1 | tail -n 20\"}";

    race(bench, "a hook call for a command, beside starting true", bench->policy, "Bash", command, 2);
    race(bench, "the same for a project with base and standard", NULL, "Bash", command, 2);
    race(bench, "the same for a file to write", NULL, "Write", "{\"file_path\":\"src/a.c\",\"content\":\"int a;\"}", 2);
    unlink(usual);
}
