/* polc --update */
#include "cli/modes.h"

#include "base/display.h"
#include "update/update.h"

#include <unistd.h>

static const char *const outcome_names[] = {
    [OUTCOME_ADDED] = "added", [OUTCOME_CHANGED] = "changed", [OUTCOME_UNCHANGED] = "unchanged",
    [OUTCOME_KEPT] = "kept",   [OUTCOME_REMOVED] = "removed",
};

static void print_outcomes(struct arena *arena, const struct update *update)
{
    for (size_t i = 0; i < update->reviewed.count; i++) {
        const struct reviewed *reviewed = &update->reviewed.items[i];
        printf("%-9s %.12s %s\n", outcome_names[reviewed->outcome], reviewed->pin.sha256,
               display_text(arena, reviewed->pin.url));
    }
    if (update->reviewed.count == 0)
        puts("This policy has no remote includes.");
}

static void print_outcomes_as_json(const struct update *update)
{
    json_t *includes = json_array();
    for (size_t i = 0; i < update->reviewed.count; i++) {
        const struct reviewed *reviewed = &update->reviewed.items[i];
        value_append(includes, json_pack("{so ss ss}", "url", value_text(reviewed->pin.url), "sha256",
                                         reviewed->pin.sha256, "status", outcome_names[reviewed->outcome]));
    }
    value_print(stdout, json_pack("{so}", "includes", includes));
}

int mode_update(const struct invocation *invocation)
{
    bool json = invocation->flags[FLAG_JSON] != NULL;
    struct update update = {
        .out = json ? stderr : stdout,
        .answers = invocation->flags[FLAG_YES] ? NULL : stdin,
        .echo = !isatty(STDIN_FILENO),
    };
    AUTO_COMPILATION struct compilation compilation =
        compilation_new(invocation->arena, invocation->diag, invocation->operands[0]);

    compilation.loader.get_remote = update_review;
    compilation.loader.context = &update;
    if (!compilation_run(&compilation) || !update_commit(&compilation.loader, &update)) {
        diag_note(invocation->diag, NO_SPAN, "the lock and the cache were left as they were");
        return STATUS_FAILED;
    }
    if (json)
        print_outcomes_as_json(&update);
    else
        print_outcomes(invocation->arena, &update);
    return STATUS_OK;
}
