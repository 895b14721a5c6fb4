#include "cli/modes.h"

#include "base/places.h"
#include "load/remote.h"
#include "paths.h"

#include <errno.h>
#include <string.h>

static void print_review_needed(const struct loader *loader)
{
    json_t *includes = json_array();
    for (size_t i = 0; i < loader->unreviewed.count; i++)
        value_append(includes, value_text(loader->unreviewed.items[i].text));
    value_print(stdout, json_pack("{sb so so so}", "review_needed", 1, "policy", value_text(loader->policy), "includes",
                                  includes, "command", value_text(remote_review_command(loader))));
}

struct compilation cli_compile(const struct invocation *invocation)
{
    struct compilation compilation = compilation_new(invocation->arena, invocation->diag, invocation->operands[0]);

    if (!compilation_run(&compilation))
        compilation_close(&compilation);
    if (invocation->flags[FLAG_JSON] && compilation.loader.unreviewed.count > 0)
        print_review_needed(&compilation.loader);
    return compilation;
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
    };
    return true;
}
