#include "system/temporary.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A socket's address holds 104 bytes on macOS, and this leaves room for our own part of it. */
enum { LONGEST_PARENT = 80, OPEN_FOLDERS = 8, ATTEMPTS = 2 };

const char *temporary_folder_in(struct arena *arena, const char *parent)
{
    return mkdtemp(arena_printf(arena, "%s/polrt-XXXXXX", parent));
}

const char *temporary_folder(struct arena *arena)
{
    const char *const parents[] = {getenv("TMPDIR"), "/tmp"};
    const char *folder = NULL;

    for (size_t i = 0; i < 2 && !folder; i++) {
        char real[PATH_MAX];
        if (parents[i] && realpath(parents[i], real) && strlen(real) <= LONGEST_PARENT && !strchr(real, ':'))
            folder = temporary_folder_in(arena, real);
    }
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)place;
    (kind == FTW_DP ? rmdir : unlink)(path);
    return 0;
}

void temporary_remove(const char *folder)
{
    /* A process that is only now ending can add a name behind the walk. */
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
        if (rmdir(folder) == 0 || errno == ENOENT)
            return;
    }
}
