#include "cli/cli.h"

#include "base/display.h"

#include <ctype.h>
#include <getopt.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static void __attribute__((format(printf, 1, 0))) print_error(const char *format, va_list args)
{
    AUTO_ARENA struct arena arena = {0};
    fprintf(stderr, "polrt: error: %s\n", arena_vprintf(&arena, format, args));
}

void cli_error(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_error(format, args);
    va_end(args);
}

int cli_wrong_call(const char *command, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_error(format, args);
    va_end(args);
    fprintf(stderr, "Try 'polrt %s%s--help'.\n", command, *command ? " " : "");
    return CLI_WRONG_CALL;
}

int cli_wrong_option(const char *command, int found, char *const *argv)
{
    AUTO_ARENA struct arena arena = {0};
    const char *word = argv[optind - 1];
    bool is_short = optopt > ' ' && optopt <= '~' && strncmp(word, "--", 2) != 0;
    const char *option = is_short ? arena_printf(&arena, "-%c", optopt) : display_text(&arena, word);

    if (found == ':')
        return cli_wrong_call(command, "option '%s' needs a value", option);
    return cli_wrong_call(command, "unknown option '%s'", option);
}

const char *cli_read_answer(struct arena *arena)
{
    LIST(char) line = {0};
    for (char byte = 0; byte != '\n';) {
        if (read(STDIN_FILENO, &byte, 1) != 1)
            return NULL;
        if (line.count > 0 || !isspace((unsigned char)byte))
            LIST_PUSH(arena, &line, byte);
    }
    while (line.count > 0 && isspace((unsigned char)line.items[line.count - 1]))
        line.count--;
    return arena_copy(arena, line.items, line.count);
}

bool cli_has_user(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

bool cli_confirm(const char *question)
{
    AUTO_ARENA struct arena arena = {0};
    fprintf(stderr, "%s [y/N] ", question);
    const char *answer = cli_read_answer(&arena);
    return answer && (strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0);
}

bool cli_accepts(enum consent consent, const char *question, const char *refusal)
{
    if (consent == CONSENT_GIVEN) {
        fputs("polrt: accepted, by --yes\n", stderr);
        return true;
    }
    bool asks = cli_has_user();
    if (asks && cli_confirm(question))
        return true;
    fprintf(stderr, "polrt: %s: %s%s\n", consent == CONSENT_NEEDED ? "error" : "warning", refusal,
            asks ? "" : "; run 'polrt accept', in a terminal or with --yes");
    return false;
}
