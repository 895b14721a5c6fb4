/* The arguments of find, which follow a grammar of their own. */
#ifndef PROGRAMS_FIND_H
#define PROGRAMS_FIND_H

#include "engine/shell/syntax.h"

/* Where it starts: at least one, since none means the working folder. */
struct find_roots {
    const struct word *words;
    size_t count;
};

struct find_roots find_roots(const struct command *find);

/* The words of one -exec, -execdir, -ok or -okdir. */
struct find_exec {
    size_t first, count;
};

/* Moves `exec`, which starts zeroed, to the next. False after the last. */
bool find_next_exec(const struct command *find, struct find_exec *exec);

/* Whether it has -delete. */
bool find_deletes(const struct command *find);

/* A glob for the names that it selects: * if it takes everything, and {} if they cannot be told. */
struct text find_selection(const struct command *find);

/* What fills in {} for a command: a find, or an xargs whose input is not known. NULL if nothing does. */
const struct command *find_supplier(const struct command *command);

#endif
