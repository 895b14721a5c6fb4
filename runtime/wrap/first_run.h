/* Helping a user whose project has no policy yet. */
#ifndef WRAP_FIRST_RUN_H
#define WRAP_FIRST_RUN_H

#include <stdbool.h>

/* Shows the policy that polc proposes for this agent, and writes it at `root` if the user agrees or has said `yes`
 * already. False, having said why, if that went wrong; declining is no failure. */
bool first_run_propose(const char *root, const char *agent, bool yes);

#endif
