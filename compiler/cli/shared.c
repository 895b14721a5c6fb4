#include "cli/modes.h"

#include "base/idn.h"
#include "base/paths.h"
#include "base/places.h"
#include "load/remote.h"

#include <errno.h>
#include <string.h>

int cli_wrong_call(const struct invocation *invocation, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    diag_error(invocation->diag, NO_SPAN, "%s", arena_vprintf(invocation->arena, format, args));
    va_end(args);
    fputs("Try 'polc --help'.\n", stderr);
    return STATUS_WRONG_CALL;
}

bool cli_choose_format(const struct invocation *invocation, const char *own, enum format *out)
{
    const char *const names[] = {[FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", [FORMAT_OWN] = own};
    const char *asked = invocation->flags[FLAG_FORMAT];
    bool json = invocation->flags[FLAG_JSON] != NULL;

    *out = json ? FORMAT_JSON : FORMAT_TEXT;
    if (!asked || strcmp(asked, names[*out]) == 0)
        return true;
    for (*out = FORMAT_TEXT; !json && *out <= FORMAT_OWN; ++*out)
        if (strcmp(asked, names[*out]) == 0)
            return true;
    if (json)
        cli_wrong_call(invocation, "--json does not go with --format %s", asked);
    else
        cli_wrong_call(invocation, "unknown format '%s'; here it is text, json or %s", asked, own);
    return false;
}

static void print_review_needed(const struct loader *loader)
{
    json_t *includes = json_array();
    for (size_t i = 0; i < loader->unreviewed.count; i++)
        value_append(includes, value_text(loader->unreviewed.items[i].text));
    value_print(stdout, json_pack("{sb so so so}", "review_needed", 1, "policy", value_text(loader->policy), "includes",
                                  includes, "command", value_text(remote_review_command(loader))));
}

void cli_run_compilation(const struct invocation *invocation, struct compilation *compilation)
{
    compilation->loader.untrusted = invocation->diag->discreet = invocation->flags[FLAG_UNTRUSTED] != NULL;
    if (!compilation_run(compilation))
        compilation_close(compilation);
    if (invocation->flags[FLAG_JSON] && compilation->loader.unreviewed.count > 0)
        print_review_needed(&compilation->loader);
}

struct compilation cli_compile(const struct invocation *invocation)
{
    struct compilation compilation = compilation_new(invocation->arena, invocation->diag, invocation->operands[0]);
    cli_run_compilation(invocation, &compilation);
    return compilation;
}

bool cli_open_preview(const struct invocation *invocation, const struct compilation *compilation, bool alone,
                      struct preview *out)
{
    struct arena *arena = invocation->arena;
    const struct loader *loader = &compilation->loader;
    const char *cwd = place_cwd(arena);
    if (!cwd) {
        diag_error(invocation->diag, NO_SPAN, "cannot find the current folder: %s", strerror(errno));
        return false;
    }
    struct rules_choice choice = rules_choose(arena, loader->discovered ? NULL : loader->policy, cwd);
    struct loaded_policy project = {compilation->policy, .identity = loader->policy};

    choice.without_admin = alone;
    if (alone)
        choice.floor = choice.rampart = NULL;
    for (size_t i = 0; i < loader->inputs.count; i++)
        if (loader->inputs.items[i].path)
            LIST_PUSH(arena, &project.inputs,
                      (struct policy_input){.path = path_from(arena, choice.cwd, loader->inputs.items[i].path)});
    return preview_open(out, &choice, choice.starter && !loader->draft.data ? NULL : &project);
}

bool cli_describe_caller(const struct invocation *invocation, struct polrt_call *call)
{
    struct arena *arena = invocation->arena;
    const char *asked = invocation->flags[FLAG_CWD];
    const char *cwd = asked && asked[0] == '/' ? "/" : place_cwd(arena);
    if (!cwd) {
        diag_error(invocation->diag, NO_SPAN, "cannot find the current folder: %s", strerror(errno));
        return false;
    }
    if (asked)
        cwd = path_tidy(arena, path_from(arena, cwd, asked));

    *call = (struct polrt_call){
        .size = sizeof *call,
        .agent = invocation->flags[FLAG_AGENT] ? invocation->flags[FLAG_AGENT] : "wrapped",
        .session = invocation->flags[FLAG_SESSION],
        .cwd = cwd,
        .home = place_home(arena),
        .project_root = place_project_root(arena, cwd),
        .host_to_ascii = idn_to_ascii,
    };
    return true;
}
