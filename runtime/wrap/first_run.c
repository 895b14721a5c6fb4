#include "wrap/first_run.h"

#include "base/display.h"
#include "base/places.h"
#include "cli/cli.h"
#include "policy/programs.h"
#include "supervisor/words.h"

#include <strings.h>
#include <unistd.h>

bool first_run_has_user(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

bool first_run_propose(const char *root, const char *agent, bool yes)
{
    AUTO_ARENA struct arena arena = {0};
    const char *polc = program_beside(&arena, "polc"), *name = words_base_name(agent);
    struct program_run propose = {.argv = WORDS(polc, "--init", "--dry-run", "--", name), .capture = true};
    if (!polc || !program_run(&arena, &propose))
        return false;

    fprintf(stderr, "This project has no policy. This one suits it:\n\n%s\n", propose.output);
    if (!yes) {
        fprintf(stderr, "Write it to %s/" POLICY_FILE_NAME "? [y/N] ", display_text(&arena, root));
        const char *answer = cli_read_answer(&arena);
        if (!answer || (strcasecmp(answer, "y") != 0 && strcasecmp(answer, "yes") != 0))
            return true;
    }
    return program_run(&arena, &(struct program_run){.argv = WORDS(polc, "--init", "--", name), .capture = true});
}
