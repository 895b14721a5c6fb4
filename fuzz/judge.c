#include "judge.h"

#include "compile.h"
#include "fuzz.h"

#include <string.h>

const polrt_policy *fuzz_policy(const char *name)
{
    static struct arena arena;
    static LIST(struct compilation) kept; /* where LeakSanitizer can see them */
    static struct diag diag;

    diag.out = stderr;
    LIST_PUSH(&arena, &kept, compilation_new(&arena, &diag, arena_printf(&arena, "%s/%s", POLICY_FOLDER, name)));
    struct compilation *compilation = &kept.items[kept.count - 1];
    FUZZ_CHECK(compilation_run(compilation));
    return compilation->policy;
}

/* Reads all of a string, as a caller would. */
static void read_string(const char *string)
{
    volatile size_t length = string ? strlen(string) : 0;
    (void)length;
}

static void check_verdict(const struct polrt_verdict *verdict)
{
    FUZZ_CHECK(verdict->decision <= POLRT_DENY && verdict->message);
    FUZZ_CHECK((verdict->cause == POLRT_BY_RULE) == (verdict->rule != POLRT_NO_RULE));
    if (verdict->cause == POLRT_BY_LIMIT || verdict->cause == POLRT_BY_CALL)
        FUZZ_CHECK(verdict->decision == POLRT_DENY);
    read_string(verdict->message);
    read_string(verdict->policy);
    read_string(verdict->file);
    read_string(verdict->pattern);
    read_string(verdict->subject);
}

static void follow_trace(void *context, const struct polrt_trace *step)
{
    int *open_subjects = context;

    *open_subjects += (step->kind == POLRT_TRACE_BEGIN) - (step->kind == POLRT_TRACE_END);
    FUZZ_CHECK(*open_subjects >= 0);
    read_string(step->note);
    read_string(step->exception);
    read_string(step->reason);
    if (step->verdict)
        check_verdict(step->verdict);
}

void fuzz_judge(const polrt_policy *policy, struct polrt_call call)
{
    static polrt_scratch *scratch;
    int open_subjects = 0;

    if (!scratch)
        scratch = polrt_scratch_new();
    FUZZ_CHECK(scratch);
    call.size = sizeof call;
    call.home = "/nonexistent/home";
    call.cwd = call.project_root = "/nonexistent/home/project";
    call.now = 1700000000;

    struct polrt_verdict plain = *polrt_decide(policy, scratch, &call);
    check_verdict(&plain);

    /* Tracing turns off short cuts, so --explain could otherwise disagree with what is enforced. */
    call.trace = follow_trace;
    call.context = &open_subjects;
    const struct polrt_verdict *traced = polrt_decide(policy, scratch, &call);
    check_verdict(traced);
    if (plain.cause != POLRT_BY_LIMIT && traced->cause != POLRT_BY_LIMIT)
        FUZZ_CHECK(traced->decision == plain.decision && traced->rule == plain.rule && open_subjects == 0);
}
