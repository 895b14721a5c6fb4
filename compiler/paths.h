/* Paths as text, with the engine's cleaning for strings in an arena. */
#ifndef COMPILER_PATHS_H
#define COMPILER_PATHS_H

#include "base/paths.h"

/* Without empty and "." components, and with each ".." that can be folded away. Nothing at all is ".". */
char *path_tidy(struct arena *arena, const char *path);

#endif
