#include "cli/modes.h"

#include "review/replay/replay.h"

int mode_replay(const struct invocation *invocation)
{
    AUTO_COMPILATION struct compilation compilation = cli_compile_cached(invocation);
    struct log log = {.path = invocation->argument, .diag = invocation->diag};
    AUTO_PREVIEW struct preview preview = {0};
    bool json = invocation->flags[FLAG_JSON] != NULL;

    if (!compilation.policy || !cli_describe_caller(invocation, &log.caller))
        return STATUS_FAILED;
    bool read = invocation->flags[FLAG_SUGGEST] ? replay_suggest(stdout, json, compilation.policy, &log)
                                                : cli_open_preview(invocation, &compilation, false, &preview) &&
                                                      replay_changes(stdout, json, &preview, &log);
    return read ? STATUS_OK : STATUS_FAILED;
}
