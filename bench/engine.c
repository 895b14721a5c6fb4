#include "engine.h"

#include <stdlib.h>

static bool is_for_commands(const polrt_policy *policy, const struct blob_pattern *pattern)
{
    if (pattern->field != BLOB_COMMAND_MATCHES && pattern->field != BLOB_COMMAND_CONTAINS &&
        pattern->field != BLOB_COMMAND_REGEX && pattern->field != BLOB_COMMAND_NOT_MATCHES)
        return false;
    return policy->policies[policy->rules[pattern->owner].policy].enabled;
}

struct engine engine_open(const struct bench *bench)
{
    struct engine engine = {.bench = bench, .scratch = polrt_scratch_new()};
    enum polrt_status status = engine.scratch ? polrt_policy_open(bench->blob, &engine.policy) : POLRT_ERROR_SYSTEM;

    if (status != POLRT_OK)
        bench_fail("%s: %s", bench->blob, polrt_status_text(status));
    for (uint32_t i = 0; i < blob_count(engine.policy, BLOB_PATTERNS); i++)
        if (is_for_commands(engine.policy, &engine.policy->patterns[i]))
            LIST_PUSH(bench->arena, &engine.patterns, &engine.policy->patterns[i]);
    return engine;
}

void engine_close(struct engine *engine)
{
    polrt_scratch_free(engine->scratch);
    polrt_policy_close(engine->policy);
}

struct polrt_call engine_exec_call(const struct engine *engine)
{
    return (struct polrt_call){.size = sizeof(struct polrt_call),
                               .tool = "exec",
                               .cwd = engine->bench->project,
                               .project_root = engine->bench->project,
                               .home = getenv("HOME")};
}

const char *engine_pace(const struct engine *engine, double seconds)
{
    const struct bench *bench = engine->bench;

    return arena_printf(bench->arena, "%s a command", bench_duration(bench, seconds / (double)bench->commands.count));
}
