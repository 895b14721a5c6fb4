#include "supervisor/grants.h"

#include "audit/audit.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/places.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LIFETIME_SECONDS = 24 * 60 * 60 };

static const char *path_of(struct arena *arena, const char *session, const char *rule, const char *text)
{
    const char *state = place_xdg(arena, PLACE_STATE), *key = arena_printf(arena, "%s\n%s\n%s\n", session, rule, text);
    struct audit_hash name = audit_hash_bytes(key, strlen(key));
    return state ? arena_printf(arena, "%s/grants-1/%s", state, name.hex) : NULL;
}

static bool is_in_force(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && time(NULL) - status.st_mtime < LIFETIME_SECONDS;
}

static void remove_lapsed(struct arena *arena, const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *grant = path_child(arena, path, entry->d_name);
        if (entry->d_name[0] != '.' && !is_in_force(grant))
            unlink(grant);
    }
    closedir(folder);
}

bool grants_have(const char *session, const char *rule, const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    const char *path = path_of(&arena, session, rule, text);
    return path && is_in_force(path);
}

void grants_add(const char *session, const char *rule, const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    const char *path = path_of(&arena, session, rule, text);
    if (!path || !file_make_folders(path_parent(&arena, path), 0700))
        return;
    remove_lapsed(&arena, path_parent(&arena, path));
    file_replace(path, "", 0, 0600);
}
