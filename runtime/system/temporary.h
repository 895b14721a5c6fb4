/* Private folders for files that do not outlast a run. */
#ifndef SYSTEM_TEMPORARY_H
#define SYSTEM_TEMPORARY_H

#include "base/arena.h"

/* A new folder in `parent`. NULL, with errno, on failure. */
const char *temporary_folder_in(struct arena *arena, const char *parent);

/* The same in $TMPDIR, or in /tmp if that will not do. Its path can be part of PATH and of a socket's address. */
const char *temporary_folder(struct arena *arena);

/* Removes the folder and all that is in it. */
void temporary_remove(const char *folder);

#endif
