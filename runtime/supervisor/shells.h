/* Finding the command line among a shell's arguments, as that shell would. */
#ifndef SUPERVISOR_SHELLS_H
#define SUPERVISOR_SHELLS_H

#include <stdbool.h>

/* Whether a program of this path or name is a shell. A version, as in zsh-5.9, and a login shell's dash are ignored. */
bool shell_is_named(const char *path);

/* The arguments from the shell's own name on, if the program at `executable` runs as a shell with `argv`; else NULL. */
const char *const *shell_arguments(const char *executable, const char *const *argv);

/* The line that the shell at `executable` will run, or NULL if it will read a script or its input. A shell that is not
 * known is taken to read options as sh does. */
const char *shell_line(const char *executable, const char *const *argv);

#endif
