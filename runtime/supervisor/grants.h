/* What `polrt approve --session` has let through, for hooks, which end after each call.
 *
 * A grant is an empty file in $XDG_STATE_HOME/polc/grants-1, whose 1 is the format's version. Its name is the hash of
 * the agent's session, the rule and the command, each followed by a newline. It lapses after a day. */
#ifndef SUPERVISOR_GRANTS_H
#define SUPERVISOR_GRANTS_H

#include <stdbool.h>

bool grants_have(const char *session, const char *rule, const char *text);

/* If this fails the user is only asked again. */
void grants_add(const char *session, const char *rule, const char *text);

#endif
