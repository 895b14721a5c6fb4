/* The modes that hand a compiled policy to report/. */
#include "cli/modes.h"

#include "review/report/report.h"

typedef void explainer(FILE *out, bool json, struct decider *decider, struct polrt_call call, const char *subject);
typedef void describer(FILE *out, bool json, const polrt_policy *policy);

static int explain(const struct invocation *invocation, explainer *report)
{
    AUTO_COMPILATION struct compilation compilation = cli_compile_cached(invocation);
    AUTO_PREVIEW struct preview preview = {0};
    struct polrt_call call;

    if (!compilation.policy || !cli_describe_caller(invocation, &call) ||
        !cli_open_preview(invocation, &compilation, false, &preview))
        return STATUS_FAILED;
    preview_assume_checkpoints(&preview);
    report(stdout, invocation->flags[FLAG_JSON] != NULL, &preview.decider, call, invocation->argument);
    return STATUS_OK;
}

static int describe(const struct invocation *invocation, describer *report)
{
    AUTO_COMPILATION struct compilation compilation = cli_compile_cached(invocation);

    if (!compilation.policy)
        return STATUS_FAILED;
    report(stdout, invocation->flags[FLAG_JSON] != NULL, compilation.policy);
    return STATUS_OK;
}

int mode_explain(const struct invocation *invocation)
{
    return explain(invocation, report_explain_command);
}

int mode_explain_path(const struct invocation *invocation)
{
    return explain(invocation, report_explain_path);
}

int mode_explain_url(const struct invocation *invocation)
{
    return explain(invocation, report_explain_url);
}

int mode_print(const struct invocation *invocation)
{
    return describe(invocation, report_print);
}

int mode_dump(const struct invocation *invocation)
{
    return describe(invocation, report_dump);
}
