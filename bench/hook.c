/* What a hook costs an agent for each tool call, from the start of the process to its end. */
#include "base/paths.h"
#include "base/places.h"
#include "base/words.h"
#include "bench.h"
#include "checkout.h"

enum { LARGE_FILES = 20000 };

static void race(const struct bench *bench, const char *polrt, const char *name, const char *tool, const char *input)
{
    const char *event = arena_printf(bench->arena,
                                     "{\"session_id\":\"b37af108-e1a9-4e1d-9a4a-e10cf70ab255\",\"cwd\":\"%s\","
                                     "\"permission_mode\":\"default\",\"hook_event_name\":\"PreToolUse\","
                                     "\"tool_name\":\"%s\",\"tool_input\":%s,\"tool_use_id\":\"call_1\"}",
                                     place_cwd(bench->arena), tool, input);
    const char *file = bench_write(bench, "event.json", event);
    bench_report_processes(bench, name, (struct process){WORDS(polrt, "hook", "claude"), file},
                           (struct process){WORDS("/usr/bin/true"), file}, 1000, 1.7);
}

/* The linker writes a program in small pieces, and the kernel then caches it in small pages, each of which costs a
 * fault. An installed program is written in one go. */
static const char *install(const struct bench *bench)
{
    struct process copy = {.argv = WORDS("/bin/cp", bench_program(bench, "polrt"), bench_program(bench, "polc"), ".")};

    bench_run_process(&copy);
    return path_child(bench->arena, place_cwd(bench->arena), "polrt");
}

void bench_hook(const struct bench *bench)
{
    const char *command = "{\"command\":\"git status --short && npm test 2>&1 | tail -n 20\"}", *polrt = install(bench);

    checkout_enter(bench, "hook", CHECKOUT_FILES, 2);
    race(bench, polrt, "a hook call for a command, beside starting true", "Bash", command);
    race(bench, polrt, "the same for a file to read", "Read", "{\"file_path\":\"src/main.c\"}");
    race(bench, polrt, "the same for a file to write", "Write", "{\"file_path\":\"src/a.c\",\"content\":\"int a;\"}");
    race(bench, bench_program(bench, "polrt"), "the same for a command, by polrt as the linker wrote it", "Bash",
         command);
    checkout_leave(bench, "hook");

    checkout_enter(bench, "large-hook", bench->quick ? CHECKOUT_FILES : LARGE_FILES, 2);
    race(bench, polrt, "the same for a command, among 20,000 files", "Bash", command);
    checkout_leave(bench, "large-hook");
}
