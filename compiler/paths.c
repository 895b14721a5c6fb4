#include "paths.h"

#include "engine/path.h"

char *path_tidy(struct arena *arena, const char *path)
{
    struct text text = text_of(path);
    char *tidy = ARENA_NEW(arena, char, text.length + 2);
    tidy[path_clean_into(tidy, text)] = '\0';
    return tidy;
}
