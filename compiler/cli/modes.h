/* The things that polc can be asked to do. A new one is a function here and a row in main.c. */
#ifndef COMPILER_CLI_MODES_H
#define COMPILER_CLI_MODES_H

#include "base/values.h"
#include "cli/preview.h"
#include "compile.h"

enum { STATUS_OK, STATUS_FAILED, STATUS_WRONG_CALL };

/* The options that vary a mode. */
enum flag {
    FLAG_JSON,
    FLAG_FORMAT,
    FLAG_AGENT,
    FLAG_SESSION,
    FLAG_CWD,
    FLAG_STRICT,
    FLAG_UNATTENDED,
    FLAG_SUGGEST,
    FLAG_YES,
    FLAG_DRY_RUN,
    FLAG_UNTRUSTED,
    FLAG_COUNT,
};

enum { MAX_OPERANDS = 2 };

struct invocation {
    struct arena *arena;
    struct diag *diag;
    const char *argument;               /* of the mode's own option */
    const char *operands[MAX_OPERANDS]; /* NULL where absent */
    const char *flags[FLAG_COUNT];      /* NULL where absent; "" for one that takes no value */
};

/* Each returns the exit status. */
typedef int mode_runner(const struct invocation *invocation);

mode_runner mode_output;
mode_runner mode_explain, mode_explain_path, mode_explain_url, mode_print, mode_dump;
mode_runner mode_test;
mode_runner mode_check, mode_replay, mode_diff, mode_review;
mode_runner mode_update, mode_include, mode_remove, mode_allow;
mode_runner mode_init, mode_import;
mode_runner mode_list;

/* ---- What modes share ---- */

/* Says what is wrong with the command line, and returns STATUS_WRONG_CALL. */
int cli_wrong_call(const struct invocation *invocation, const char *format, ...) __attribute__((format(printf, 2, 3)));

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_OWN };

/* What --json and --format ask of a mode whose one further format is named `own`. Reports a wrong call and returns
 * false. */
bool cli_choose_format(const struct invocation *invocation, const char *own, enum format *out);

/* Compiles the POLICY operand, and is good if `policy` is set. Under --json it also says if a review is needed. */
struct compilation cli_compile(const struct invocation *invocation);
void cli_run_compilation(const struct invocation *invocation, struct compilation *compilation);

/* cached.c: the same, but it may have only the policy and the paths of its inputs. */
struct compilation cli_compile_cached(const struct invocation *invocation);

/* Puts the other layers round a policy that has compiled. With `alone`, only the guard's. False, having said why, if
 * one of them cannot be used. */
bool cli_open_preview(const struct invocation *invocation, const struct compilation *compilation, bool alone,
                      struct preview *out);

/* Who calls and from where, by --agent, --session and --cwd. Reports a failure and returns false. */
bool cli_describe_caller(const struct invocation *invocation, struct polrt_call *call);

/* update.c: the text of the loader's policy. Reports one that is not YAML in a file, and returns nothing. */
struct bytes cli_read_to_edit(const struct loader *loader);

/* test.c: runs a policy's tests with no floor, and prints each that fails to `out`. */
bool test_all_pass(const struct invocation *invocation, const struct compilation *compilation, FILE *out);

/* test_programs.c: why a test beside a definition fails, or NULL if it passes. */
const char *test_definition(struct arena *arena, const polrt_policy *policy, const struct definition_test *test);

#endif
