#include "wrap/first_run.h"

#include "base/cleanup.h"
#include "base/display.h"
#include "base/files.h"
#include "base/places.h"
#include "cli/cli.h"
#include "policy/programs.h"
#include "supervisor/words.h"

#include <fcntl.h>
#include <strings.h>

bool first_run_has_user(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

static bool write_new(const char *path, const char *text)
{
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;
    if (file_write_all(fd, text, strlen(text)))
        return true;
    /* Half a policy would pass for a weaker one. */
    int cause = errno;
    unlink(path);
    errno = cause;
    return false;
}

bool first_run_propose(const char *root, const char *agent, bool yes)
{
    AUTO_ARENA struct arena arena = {0};
    const char *polc = program_beside(&arena, "polc");
    struct program_run run = {.argv = WORDS(polc, "--init", "--dry-run", "--", words_base_name(agent)),
                              .capture = true};
    if (!polc || !program_run(&arena, &run))
        return false;

    const char *path = arena_printf(&arena, "%s/" POLICY_FILE_NAME, root), *shown = display_text(&arena, path);
    fprintf(stderr, "This project has no policy. This one suits it:\n\n%s\n", run.output);
    if (!yes) {
        fprintf(stderr, "Write it to %s? [y/N] ", shown);
        const char *answer = cli_read_answer(&arena);
        if (!answer || (strcasecmp(answer, "y") != 0 && strcasecmp(answer, "yes") != 0))
            return true;
    }
    if (!write_new(path, run.output)) {
        cli_error("cannot write %s: %s", shown, strerror(errno));
        return false;
    }
    fprintf(stderr, "polrt: wrote %s\n", shown);
    return true;
}
