#include "hooks/agent.h"

#include "base/display.h"
#include "sandbox/paths.h"

#include <string.h>

const struct hook_agent *const hook_agents[] = {
    &hook_claude, &hook_codex, &hook_gemini, &hook_cline, &hook_opencode, NULL,
};

const struct hook_agent *hook_agent_named(const char *name)
{
    for (const struct hook_agent *const *agent = hook_agents; *agent; agent++)
        if (strcmp(name, (*agent)->name) == 0 || strcmp(name, (*agent)->caller) == 0)
            return *agent;
    return NULL;
}

const char *hook_shell_line(struct arena *arena, const char *const *argv)
{
    struct words quoted = {0};
    for (; *argv; argv++)
        words_add(arena, &quoted, display_shell_word(arena, *argv), NULL);
    const char *line = words_join(arena, &quoted, " ");
    return arena_copy(arena, line, strlen(line) - 1);
}

json_t *hook_permission_reply(const char *decision, const char *reason)
{
    return json_pack("{s:{ss ss ss}}", "hookSpecificOutput", "hookEventName", "PreToolUse", "permissionDecision",
                     decision, "permissionDecisionReason", reason);
}
