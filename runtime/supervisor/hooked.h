/* What a supervisor must know of agents that have a hook. */
#ifndef SUPERVISOR_HOOKED_H
#define SUPERVISOR_HOOKED_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether a command line does nothing but start `polrt hook`, by that name or as the file `program`. */
bool hooked_line_is_hook(const char *line, const char *program);

/* Whether `line` has `command` in it as whole words, however an agent has quoted it and whatever it has put round it.
 */
bool hooked_line_has(const char *line, const char *command);

/* Whether `pid` is the agent's, as far as that can be told with no wrap around them: it descends from the agent, or was
 * orphaned after the agent started and has no terminal of its own. */
bool hooked_process_is_agents(pid_t agent, pid_t pid);

#endif
