/* Paths as text. None of these asks the file system. */
#ifndef COMPILER_PATHS_H
#define COMPILER_PATHS_H

#include "base/arena.h"

#include <stdbool.h>

/* Without empty and "." components, and with each ".." that can be folded away. Nothing at all is ".". */
char *path_tidy(struct arena *arena, const char *path);

/* `path` as seen from `folder`. An absolute one stays as it is. */
const char *path_from(struct arena *arena, const char *folder, const char *path);

const char *path_folder(struct arena *arena, const char *path);
const char *path_last_name(const char *path);

/* What follows `folder` and a slash in `path`, or NULL if it lies elsewhere. */
const char *path_below(const char *folder, const char *path);

bool path_starts_at_home(const char *path);

#endif
