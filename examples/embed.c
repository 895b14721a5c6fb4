/* Judges a command line by a compiled policy, and exits with 0 only if it may run.
 *     cc embed.c $(pkg-config --cflags --libs polrt) -o embed
 *     polc builtin:standard -o policy.bin && ./embed policy.bin 'rm -rf /' */
#include <polrt.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return fputs("usage: embed BLOB COMMAND\n", stderr), 2;
    polrt_policy *policy;
    enum polrt_status status = polrt_policy_open(argv[1], &policy);
    if (status != POLRT_OK)
        return fprintf(stderr, "%s: %s\n", argv[1], polrt_status_text(status)), 2;
    polrt_scratch *scratch = polrt_scratch_new(); /* one for each thread */
    if (!scratch)
        return perror("embed"), 2;

    struct polrt_call call = {.size = sizeof call, .tool = "exec", .command = argv[2]};
    call.home = getenv("HOME");
    call.cwd = call.project_root = getenv("PWD");
    const struct polrt_verdict *verdict = polrt_decide(policy, scratch, &call);
    printf("%s: %s\n", polrt_decision_name(verdict->decision), verdict->message);
    bool may_run = verdict->decision <= POLRT_WATCH;

    polrt_scratch_free(scratch);
    polrt_policy_close(policy);
    return may_run ? 0 : 1;
}
