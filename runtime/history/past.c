#include "history/undo.h"

#include "base/folder.h"
#include "base/paths.h"
#include "base/places.h"
#include "base/real_paths.h"
#include "history/internal.h"

#include <errno.h>

static const struct run_file *find_among(const struct run_files *files, const char *id)
{
    const struct run_file *found = NULL;
    for (size_t i = 0; i < files->count; i++) {
        if (!id)
            return &files->items[i];
        if (strncmp(files->items[i].id, id, strlen(id)) != 0)
            continue;
        if (found)
            return NULL;
        found = &files->items[i];
    }
    return found;
}

static const char *find_root_of_run(struct arena *arena, const char *id)
{
    const char *state = place_xdg(arena, PLACE_STATE), *projects = state ? path_child(arena, state, "projects") : "";
    AUTO_FOLDER struct folder_reader reader = folder_open(AT_FDCWD, projects, 0);
    while (folder_next(&reader)) {
        struct run_files files =
            archive_list_runs(arena, arena_printf(arena, "%s/%s/" HISTORY_FOLDER, projects, reader.name));
        const struct run_file *file = find_among(&files, id);
        struct run run;
        if (file && strcmp(file->id, id) == 0 && run_read(arena, file, (struct run_reader){0}, &run))
            return run.root;
    }
    return NULL;
}

const char *past_find_root(struct arena *arena, const char *cwd, const char *id)
{
    const char *nearest = NULL;
    for (const char *root = cwd ? path_trace(arena, cwd).real : "/"; strcmp(root, "/") != 0;
         root = path_parent(arena, root)) {
        const char *folder = archive_folder_of(arena, root);
        struct run_files files = folder ? archive_list_runs(arena, folder) : (struct run_files){0};
        if (find_among(&files, id))
            return root;
        nearest = !nearest && (files.count || files.error) ? root : nearest;
        if (path_exists(path_child(arena, root, ".git")) || place_project_policy(arena, root))
            break;
    }
    const char *elsewhere = id ? find_root_of_run(arena, id) : NULL;
    return elsewhere ? elsewhere : nearest;
}

bool past_open(struct past *past, const char *root)
{
    *past = (struct past){.root = root};
    if (!archive_open(&past->store, archive_folder_of(&past->arena, root), true) || !archive_enter(&past->store))
        return false;

    /* With hooks alone, no hook may have come after the last command. */
    struct run_files files = archive_list_runs(&past->arena, past->store.folder);
    struct run latest;
    bool unfinished = files.count && run_read(&past->arena, files.items, (struct run_reader){0}, &latest) &&
                      latest.kind == RUN_HOOKS && !latest.paused;
    past->files = history_recover_in(&past->arena, &past->store, root, unfinished ? files.items : NULL);
    errno = files.error ? files.error : past->files.error;
    return errno == 0;
}

void past_close(struct past *past)
{
    archive_close(&past->store);
    arena_free(&past->arena);
}

const struct run_file *past_find_run(const struct past *past, const char *id)
{
    return find_among(&past->files, id);
}

const char *past_find_overlap(const struct past *past, const struct run *run)
{
    for (size_t i = 0; i < past->files.count; i++) {
        AUTO_ARENA struct arena arena = {0};
        const struct run_file *file = &past->files.items[i];
        struct stat status;
        struct run other;
        if (file->used_ms < run->latest_ms && strcmp(file->id, run->file.id) != 0 && stat(file->path, &status) == 0 &&
            (file->open || status.st_mtime >= run->started_ms / 1000 - 1) &&
            run_read(&arena, file, (struct run_reader){0}, &other) && other.kind == RUN_WRAP &&
            (file->open || other.latest_ms > run->started_ms))
            return file->id;
    }
    return NULL;
}

bool past_read(struct past *past, const struct run_file *file, struct snapshot *snapshot, struct run *run)
{
    return run_read(&past->arena, file, (struct run_reader){past->store.contents, snapshot, .with_changes = true}, run);
}
