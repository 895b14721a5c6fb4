/* What polrt's subcommands share. Each gets the arguments from its own name on, and returns the exit status. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "base/arena.h"

#include <stdbool.h>

enum {
    CLI_FAILURE = 1,
    CLI_WRONG_CALL = 2,
};

/* Prints "polrt: error: MESSAGE" on stderr. Pass other people's text through display_text first. */
void cli_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the error and points to `polrt COMMAND --help`. Returns CLI_WRONG_CALL. */
int cli_wrong_call(const char *command, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The same for what getopt_long has just refused: `found` is the '?' or ':' that it returned. Its option string must
 * start with ':' (after any '+'), which also keeps it quiet. */
int cli_wrong_option(const char *command, int found, char *const *argv);

/* One line from stdin without the blanks around it, or NULL at the end. Nothing after that line is read. */
const char *cli_read_answer(struct arena *arena);

/* Whether a person at a terminal can be asked. */
bool cli_has_user(void);

/* Asks "QUESTION [y/N] " on stderr. */
bool cli_confirm(const char *question);

enum consent {
    CONSENT_NEEDED,   /* the command fails without it */
    CONSENT_OPTIONAL, /* the command goes on without it */
    CONSENT_GIVEN,    /* by --yes */
};

/* Whether the user accepts what has just been shown. If not, this prints `refusal`, and how to accept. */
bool cli_accepts(enum consent consent, const char *question, const char *refusal);

#endif
