/* The decision function: reading a call, and handing it to what judges its kind. */
#include "engine/decide/judge.h"
#include "engine/path.h"

#define TOO_LONG(what) "The " what " is longer than the limit of 1 MiB"

/* Folds a parameter into the member that it is another name for. False if they disagree. */
static bool reconcile(const char **member, const struct polrt_param *param, const char *names)
{
    if (!param->name || !param->value || !text_listed(text_of(param->name), names))
        return true;
    if (*member && strcmp(*member, param->value) != 0)
        return false;
    *member = param->value;
    return true;
}

/* Completes the call. Returns what is wrong with it, if anything. */
static const char *read_call(struct polrt_call *call)
{
    if (call->size < offsetof(struct polrt_call, argv))
        return "The call's size is not set";
    if (!call->tool || !*call->tool)
        return "The call names no tool";
    for (size_t i = 0; i < call->param_count; i++) {
        if (!reconcile(&call->command, &call->params[i], "command cmd"))
            return "The call gives two different commands";
        if (!reconcile(&call->path, &call->params[i], "file_path path"))
            return "The call gives two different paths";
        if (!reconcile(&call->url, &call->params[i], "url"))
            return "The call gives two different URLs";
        if (strcmp(call->tool, "connect") == 0 && !reconcile(&call->address, &call->params[i], "address"))
            return "The call gives two different addresses";
    }
    if (call->argv && call->command)
        return "The call gives both a command line and the arguments of an execve";
    call->agent = call->agent ? call->agent : "wrapped";
    return NULL;
}

static struct text bounded(polrt_scratch *scratch, const char *string, const char *limit)
{
    size_t length = strnlen(string, LIMIT_SUBJECT_BYTES + 1);
    if (length > LIMIT_SUBJECT_BYTES)
        scratch_give_up(scratch, limit);
    return (struct text){string, length};
}

static struct text folder_of(polrt_scratch *scratch, const char *path)
{
    return path && *path == '/' ? path_clean(scratch, text_of(path)) : NO_TEXT;
}

static const struct blob_pattern *first_fit(struct judge *judge, const struct blob_rule *rule, enum blob_field field,
                                            struct text response, bool if_unsure)
{
    struct blob_range patterns = blob_field_range(judge->policy, rule->patterns, field);

    for (uint32_t i = 0; i < patterns.count; i++) {
        const struct blob_pattern *pattern = &judge->policy->patterns[patterns.first + i];
        judge->scratch->work_left = LIMIT_WORK; /* a long response may meet many regexes, each under its own limits */
        if (match_pattern(judge->policy, judge->scratch, pattern, response, if_unsure))
            return pattern;
    }
    return NULL;
}

static void judge_response(struct judge *judge)
{
    const polrt_policy *policy = judge->policy;
    struct blob_range rules = policy->header->response_rules;
    uint32_t decided = UINT32_MAX;

    for (uint32_t i = 0; i < rules.count; i++) {
        uint32_t number = policy->rule_ids[rules.first + i];
        const struct blob_rule *rule = &policy->rules[number];
        if (rule->policy == decided || !policy_applies(judge, &judge->court, &policy->policies[rule->policy]) ||
            !rule_is_live(judge, number))
            continue;
        struct text response = bounded(judge->scratch, judge->call.response, TOO_LONG("response"));
        bool denies = rule->action >= POLRT_ASK; /* it is too late to ask anyone */
        const struct blob_pattern *pattern = first_fit(judge, rule, BLOB_RESPONSE_MATCHES, response, denies);
        if (!pattern || first_fit(judge, rule, BLOB_RESPONSE_NOT_MATCHES, response, !denies))
            continue;
        struct ruling ruling = ruling_by_rule(judge, number, pattern);
        ruling.decision = denies ? POLRT_DENY : ruling.decision;
        ruling_merge(judge, &judge->verdict, ruling);
        decided = rule->policy;
    }
}

static void judge_call(struct judge *judge)
{
    const struct polrt_call *call = &judge->call;
    polrt_scratch *scratch = judge->scratch;

    judge->cwd = folder_of(scratch, call->cwd);
    judge->home = folder_of(scratch, call->home);
    judge->root = folder_of(scratch, call->project_root);
    court_open(judge, &judge->court, text_of(call->tool), false);
    if (call->response) {
        judge_response(judge);
        return;
    }
    if (call->path)
        hits_of_path(judge, bounded(scratch, call->path, TOO_LONG("path")), &judge->ambient);
    if (call->url)
        hits_of_url(judge, bounded(scratch, call->url, TOO_LONG("URL")), &judge->ambient);

    if (call->argv) {
        judge_execve(judge);
    } else if (call->command) {
        judge_line(judge, bounded(scratch, call->command, TOO_LONG("command")));
    } else {
        struct text subject = text_of(call->path ? call->path : call->url);
        trace_begin(judge, subject.at ? subject : judge->court.tool, call->path ? "path" : call->url ? "URL" : "tool");
        judge_conclude(judge, rule_on(judge, &judge->court, &judge->ambient, REACH_ALL, subject), NULL);
    }
}

static const struct polrt_verdict *refuse(polrt_scratch *scratch, enum polrt_cause cause, const char *message)
{
    scratch->verdict = (struct polrt_verdict){POLRT_DENY, cause, POLRT_NO_RULE, .message = message};
    return &scratch->verdict;
}

/* Kept out of polrt_decide, so that the jump back there has no variables to spoil. */
__attribute__((noinline)) static const struct polrt_verdict *decide(const polrt_policy *policy, polrt_scratch *scratch,
                                                                    const struct polrt_call *call)
{
    struct judge judge = {.policy = policy, .scratch = scratch};

    /* A caller built against an earlier release has fewer members, and the rest stay zero. */
    memcpy(&judge.call, call, call->size < sizeof *call ? call->size : sizeof *call);
    const char *fault = read_call(&judge.call);
    if (fault)
        return refuse(scratch, POLRT_BY_CALL, fault);
    if (judge.call.url && !judge.call.response && strcmp(judge.call.tool, "connect") == 0) {
        scratch->verdict = judge_connection(&judge, bounded(scratch, judge.call.url, TOO_LONG("URL")));
        return &scratch->verdict;
    }
    judge_call(&judge);
    scratch->verdict = verdict_of(&judge, judge.verdict);
    return &scratch->verdict;
}

const struct polrt_verdict *polrt_decide(const polrt_policy *policy, polrt_scratch *scratch,
                                         const struct polrt_call *call)
{
    scratch_reset(scratch);
    if (_setjmp(scratch->give_up))
        return refuse(scratch, POLRT_BY_LIMIT, scratch->limit);
    return decide(policy, scratch, call);
}
