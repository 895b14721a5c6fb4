/* polc --list */
#include "cli/modes.h"

#include "load/builtin.h"
#include "parse/source.h"

#include <string.h>

/* The first line of the `description` under the file's `policy` key. */
static const char *summary_of(const struct invocation *invocation, const struct builtin *builtin)
{
    struct arena *arena = invocation->arena;
    const struct source *source =
        source_new(arena, invocation->diag, builtin->name, NULL, builtin->text, builtin->size);
    const struct policy_file *file = parse_policy_file(arena, invocation->diag, source, &(struct tree_usage){0});
    const char *description = file && file->description ? file->description : "";
    return arena_copy(arena, description, strcspn(description, "\n"));
}

int mode_list(const struct invocation *invocation)
{
    json_t *list = invocation->flags[FLAG_JSON] ? json_array() : NULL;
    size_t width = 0;

    for (const struct builtin *builtin = builtins; builtin->name; builtin++)
        width = strlen(builtin->name) > width ? strlen(builtin->name) : width;
    for (const struct builtin *builtin = builtins; builtin->name; builtin++) {
        const char *summary = summary_of(invocation, builtin);
        if (list)
            value_append(list, json_pack("{ss ss}", "name", builtin->name, "description", summary));
        else
            printf("%-*s  %s\n", (int)width, builtin->name, summary);
    }
    if (list)
        value_print(stdout, json_pack("{so}", "builtins", list));
    return invocation->diag->errors > 0 ? STATUS_FAILED : STATUS_OK;
}
