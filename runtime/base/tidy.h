/* The engine's cleaning of paths, for strings in an arena. Apart from paths.h, which needs no engine to link. */
#ifndef BASE_TIDY_H
#define BASE_TIDY_H

#include "base/paths.h"
#include "engine/path.h"

/* Without empty and "." components, and with each ".." that can be folded away. Nothing at all is ".". */
static inline char *path_tidy(struct arena *arena, const char *path)
{
    struct text text = text_of(path);
    char *tidy = ARENA_NEW(arena, char, text.length + 2);
    tidy[path_clean_into(tidy, text)] = '\0';
    return tidy;
}

#endif
