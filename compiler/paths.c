#include "paths.h"

#include <string.h>

char *path_tidy(struct arena *arena, const char *path)
{
    char *tidy = ARENA_NEW(arena, char, strlen(path) + 2);
    size_t root = path[0] == '/', length = root, foldable = 0;

    tidy[0] = '/';
    while (*path) {
        const char *part = path;
        size_t size = strcspn(part, "/");
        path += size + (part[size] == '/');

        bool up = size == 2 && part[0] == '.' && part[1] == '.';
        if (up && foldable > 0) {
            while (length > root && tidy[--length] != '/')
                continue;
            foldable--;
        } else if (size > 0 && !(size == 1 && part[0] == '.') && !(up && root)) {
            if (length > root)
                tidy[length++] = '/';
            memcpy(tidy + length, part, size);
            length += size;
            foldable += !up;
        }
    }
    if (length == 0)
        tidy[length++] = '.';
    tidy[length] = '\0';
    return tidy;
}

const char *path_from(struct arena *arena, const char *folder, const char *path)
{
    if (path[0] == '/' || strcmp(folder, ".") == 0)
        return path;
    while (path[0] == '.' && path[1] == '/')
        path += 2;
    return arena_printf(arena, "%s/%s", strcmp(folder, "/") == 0 ? "" : folder, path);
}

const char *path_folder(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : arena_copy(arena, path, (size_t)(slash - path));
}

const char *path_last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_below(const char *folder, const char *path)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

bool path_starts_at_home(const char *path)
{
    return path[0] == '~' && (path[1] == '/' || path[1] == '\0');
}
