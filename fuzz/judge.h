/* What the harnesses that reach polrt_decide share. */
#ifndef FUZZ_JUDGE_H
#define FUZZ_JUDGE_H

#include <polrt.h>

/* Compiles a policy in fuzz/policies/. It is never closed. */
const polrt_policy *fuzz_policy(const char *name);

/* Decides with and without a trace, and checks what polrt.h promises of the results. Fills in the call's size, folders
 * and time. */
void fuzz_judge(const polrt_policy *policy, struct polrt_call call);

#endif
