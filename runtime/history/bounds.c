/* Keeping a history within its size and its age. The oldest runs go first, and a run that lasts never does. */
#include "history/internal.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/folder.h"
#include "base/paths.h"
#include "base/stamp.h"

/* Trimming reads every log, so it waits until there is a good deal to drop. */
enum { MOST_RUNS = 1000, RUNS_AFTER_TRIM = 900, DAY_MS = 24 * 3600 * 1000 };

static bool is_older(const struct run_file *file, int64_t age_ms)
{
    int64_t then = clock_wall_ms() - age_ms;
    struct stat status;
    return file->used_ms < then && (stat(file->path, &status) != 0 || status.st_mtime < then / 1000);
}

bool bounds_are_passed(const struct archive *store, const struct run_files *files)
{
    return files->count >= MOST_RUNS ||
           (files->count && is_older(&files->items[files->count - 1], store->longest_ms + DAY_MS));
}

struct marker {
    struct arena arena;
    struct contents *contents;
    uint32_t round;
    uint64_t size;
    LIST(struct hash) manifests;
};

static void mark(void *context, const struct version *version)
{
    struct marker *marker = context;
    if (version_is_stored(version))
        marker->size += contents_mark(marker->contents, &version->hash, marker->round);
}

static bool mark_manifest(struct marker *marker, const struct hash *manifest)
{
    for (size_t i = 0; i < marker->manifests.count; i++)
        if (memcmp(&marker->manifests.items[i], manifest, sizeof *manifest) == 0)
            return true;
    LIST_PUSH(&marker->arena, &marker->manifests, *manifest);
    marker->size += contents_mark(marker->contents, manifest, marker->round);
    return run_read_manifest(manifest, (struct run_reader){marker->contents, .entry = mark, .context = marker}) ||
           errno == EBADMSG;
}

/* False if it may have contents that were not marked. */
static bool mark_run(struct marker *marker, const struct run_file *file)
{
    AUTO_ARENA struct arena arena = {0};
    struct run run;
    if (!run_read(&arena, file, (struct run_reader){marker->contents, .entry = mark, .context = marker}, &run))
        return errno == EBADMSG;
    marker->size += run.length;
    return mark_manifest(marker, &run.manifest);
}

static size_t trim(struct archive *store, struct marker *marker, uint64_t wanted)
{
    struct run_files files = archive_list_runs(&marker->arena, store->folder);
    if (files.error)
        return 0;
    bool *lasts = ARENA_NEW(&marker->arena, bool, files.count + 1);
    for (size_t i = 0; i < files.count; i++)
        if ((lasts[i] = archive_run_lasts(store, files.items[i].id)) && !mark_run(marker, &files.items[i]))
            return 0;

    /* Runs that add little to what must stay are not worth dropping, and one large file must not cost them all. */
    uint64_t room = wanted < store->limit / 4   ? store->limit / 4
                    : wanted < store->limit / 2 ? wanted
                                                : store->limit / 2;
    uint64_t least = marker->size + store->limit / 16, most = store->limit - room > least ? store->limit - room : least;
    size_t kept = 0, for_room = 0;
    bool is_full = false;
    for (; kept < files.count && kept < RUNS_AFTER_TRIM && !is_older(&files.items[kept], store->longest_ms); kept++) {
        marker->round++;
        if (!lasts[kept] && !mark_run(marker, &files.items[kept]))
            return 0;
        if ((is_full = wanted && marker->size > most))
            break;
    }
    for (size_t i = files.count; i-- > kept;) {
        if (!lasts[i] && unlink(files.items[i].path) != 0)
            return for_room;
        for_room += is_full && !lasts[i];
    }
    contents_sweep(store->contents, marker->round - is_full);
    return for_room;
}

size_t bounds_trim(struct archive *store, const struct snapshot *snapshot, const struct hash *manifest, uint64_t wanted)
{
    struct marker marker = {.contents = store->contents, .round = 1};
    contents_clear_marks(store->contents);
    for (size_t i = 0; snapshot && i < snapshot->nodes.count; i++)
        mark(&marker, &((const struct node *)snapshot->nodes.items[i])->now);
    size_t dropped = !manifest || mark_manifest(&marker, manifest) ? trim(store, &marker, wanted) : 0;
    arena_free(&marker.arena);
    return dropped;
}

void bounds_trim_others(const struct archive *store)
{
    AUTO_ARENA struct arena arena = {0};
    const char *own = path_parent(&arena, store->folder), *projects = path_parent(&arena, own);
    const char *marker = path_child(&arena, path_parent(&arena, projects), "history-trimmed");
    struct stat status;
    if ((stat(marker, &status) == 0 && status.st_mtime > (clock_wall_ms() - DAY_MS) / 1000) ||
        !file_replace(marker, "", 0, 0600))
        return;

    AUTO_FOLDER struct folder_reader reader = folder_open(AT_FDCWD, projects, 0);
    while (folder_next(&reader)) {
        const char *folder = arena_printf(&arena, "%s/%s/" HISTORY_FOLDER, projects, reader.name);
        struct run_files files =
            strcmp(reader.name, path_name(own)) != 0 ? archive_list_runs(&arena, folder) : (struct run_files){0};
        struct archive other;
        if (!bounds_are_passed(store, &files))
            continue;
        /* Waiting for its lock while we hold our own could last for ever. */
        if (archive_open(&other, folder, false) && file_lock_byte(other.lock, 0, F_WRLCK, false) &&
            archive_enter(&other))
            bounds_trim(&other, NULL, NULL, 0);
        archive_close(&other);
    }
}
