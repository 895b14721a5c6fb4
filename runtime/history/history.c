#include "history/internal.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/display.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/places.h"
#include "base/real_paths.h"
#include "sandbox/project/held/store.h"

#include <fcntl.h>

enum {
    LONGEST_COMMAND = 16 * 1024,
    FEW_ENTRIES = 256, /* a log begins with so many, and a share of all, before a new manifest is worth making */
};

static void note_own_folder(struct history *history, struct seen_folders *seen, const char *folder)
{
    const char *name = folder ? path_below(path_trace_among(&history->arena, seen, folder).real, history->root) : NULL;
    if (name)
        words_add(&history->arena, &history->own_folders, name, NULL);
}

struct history *history_new(const struct history_setup *setup)
{
    struct arena arena = {0};
    struct history *history = ARENA_NEW(&arena, struct history, 1);
    *history = (struct history){arena, *setup, .own_store = {.lock = -1}, .log = -1, .paused = true};
    return history;
}

void history_free(struct history *history)
{
    if (!history)
        return;
    if (history->owns_watcher)
        watcher_free(history->watcher);
    else if (history->watcher)
        watcher_listen(history->watcher, NULL, NULL);
    archive_close(&history->own_store);
    cleanup_fd(&history->log);
    snapshot_free(&history->snapshot);
    arena_free(&history->scan.arena);
    arena_free(&history->damage.arena);
    arena_free(&history->unwritten_arena);
    struct arena arena = history->arena;
    arena_free(&arena);
}

/* ---- Saying what is not covered ---- */

static bool give_up(struct history *history, const char *why)
{
    if (!history->failure && history->setup.kind != RUN_UNDO && history->setup.run)
        fprintf(stderr, "polrt: warning: this run cannot be undone: %s\n", display_text(&history->arena, why));
    history->failure = history->failure ? history->failure : why;
    return false;
}

bool history_cannot_use_store(struct history *history)
{
    const char *cause = strerror(errno), *folder = history->store->folder;
    return give_up(history, folder ? arena_printf(&history->arena, "cannot keep checkpoints in %s: %s", folder, cause)
                                   : "there is no state folder for checkpoints; set HOME or XDG_STATE_HOME");
}

static bool fall_behind(struct history *history)
{
    if (!history->is_behind)
        fprintf(stderr,
                "polrt: warning: cannot take a checkpoint (%s), so what changes from now on may not be undone\n",
                strerror(errno));
    history->is_behind = true;
    return false;
}

/* Of each kind once in a run. */
static void warn_of_gaps(struct history *history)
{
    AUTO_ARENA struct arena arena = {0};
    const struct node *first[GAP_COUNT] = {0};
    size_t counts[GAP_COUNT] = {0};
    for (size_t i = 0; i < history->snapshot.nodes.count; i++) {
        const struct node *node = history->snapshot.nodes.items[i];
        if (node->now.gap >= GAP_HUGE && node->now.gap < GAP_COUNT && !counts[node->now.gap]++)
            first[node->now.gap] = node;
    }
    for (enum gap gap = GAP_HUGE; gap < GAP_COUNT; gap++) {
        if (!first[gap] || history->warned_gaps & 1U << gap)
            continue;
        history->warned_gaps |= 1U << gap;
        fprintf(stderr, "polrt: warning: no checkpoint covers %s%s (%s), so an undo cannot bring %s back%s\n",
                first[gap]->parent ? display_text(&arena, first[gap]->path) : "the project",
                counts[gap] > 1 ? arena_printf(&arena, " and %zu more", counts[gap] - 1) : "", gap_text(gap),
                counts[gap] > 1 ? "them" : "it",
                gap == GAP_STORE_FULL ? "; POLRT_HISTORY_MB sets the store's size" : "");
    }
}

/* ---- The store and the log ---- */

bool history_open_store(struct history *history)
{
    struct arena *arena = &history->arena;
    if (history->root)
        return !history->failure;
    const char *home = place_home(arena);
    struct seen_folders seen = {0};
    history->root = path_trace_among(arena, &seen, history->setup.root).real;
    if (strcmp(history->root, "/") == 0 ||
        (home && path_below(path_trace_among(arena, &seen, home).real, history->root)))
        return give_up(history, "checkpoints are taken of a project, and not of a whole home folder");

    if (!history->setup.run)
        return true;
    if (!history->store) {
        history->store = &history->own_store;
        if (!archive_open(history->store, archive_folder_of(arena, history->root), history->setup.kind == RUN_UNDO))
            return history_cannot_use_store(history);
    }
    history->held_store =
        path_trace_among(arena, &seen, path_child(arena, path_parent(arena, history->store->folder), STORE_FOLDER))
            .real;
    history->held_running = path_child(arena, history->held_store, "running");
    note_own_folder(history, &seen, place_xdg(arena, PLACE_STATE));
    note_own_folder(history, &seen, place_xdg(arena, PLACE_CACHE));
    note_own_folder(history, &seen, place_homes(arena));
    note_own_folder(history, &seen, history->setup.audit_folder);
    return true;
}

bool history_enter(struct history *history)
{
    if (!history_open_store(history) || (!history->entered && !archive_enter(history->store)))
        return false;
    history->entered++;
    return true;
}

void history_leave(struct history *history)
{
    if (!--history->entered)
        archive_leave(history->store);
}

void history_add_frame(struct history *history, enum frame_kind kind, unsigned detail, const void *body, size_t size)
{
    bytes_add_frame(&history->unwritten_arena, &history->unwritten, kind, detail, body, size);
}

/* What cannot be written now waits for the next time. */
bool history_write_log(struct history *history)
{
    struct bytes *unwritten = &history->unwritten;
    if (history->log < 0 || !unwritten->count)
        return history->log >= 0;
    if (!file_write_all(history->log, unwritten->items, unwritten->count)) {
        fall_behind(history);
        return ftruncate(history->log, (off_t)history->log_length) != 0 && history_cannot_use_store(history);
    }
    history->log_length += unwritten->count;
    unwritten->count = 0;
    return true;
}

bool history_log_is_there(const struct history *history)
{
    struct stat status;
    return fstat(history->log, &status) == 0 && status.st_nlink && (size_t)status.st_size == history->log_length;
}

bool history_sync(struct history *history)
{
    return history_write_log(history) && contents_sync(history->store->contents) && fsync(history->log) == 0;
}

void history_add_step(struct history *history, enum step_kind kind, const char *command)
{
    size_t length = strlen(command);
    history_add_frame(history, FRAME_STEP, kind, command,
                      length > LONGEST_COMMAND ? display_cut_point(command, LONGEST_COMMAND) : length);
    history->steps++;
    history->step_kind = kind;
    history->paused = kind != STEP_COMMAND;
    history->step_has_changes = false;
}

static bool rename_log(struct history *history, const char *path)
{
    bool renamed = rename(history->log_path, path) == 0;
    history->log_path = renamed ? path : history->log_path;
    return renamed;
}

/* The name sorts after every other, even if the clock has been set back. */
bool history_make_newest(struct history *history)
{
    int64_t now = clock_wall_ms(), latest = history->latest_run_ms;
    return rename_log(history, archive_run_path(&history->arena, history->store->folder, history->setup.run,
                                                now > latest ? now : latest + 1, history->setup.kind != RUN_HOOKS));
}

/* ---- Checkpoints ---- */

/* Has each file read again whose content the store has lost. */
static void check_contents(struct history *history, enum gap instead)
{
    struct contents *contents = history->store->contents;
    if (history->epoch == contents_epoch(contents) && !instead)
        return;
    history->epoch = contents_epoch(contents);
    for (size_t i = 0; i < history->snapshot.nodes.count; i++) {
        struct node *node = history->snapshot.nodes.items[i];
        struct version version = node->now;
        if (!version_is_stored(&version) || contents_has(contents, &version.hash))
            continue;
        version.gap = (uint16_t)instead;
        if (instead)
            scan_record(history, node, &version);
        else
            scan_mark(node, LOOK_READ);
    }
    if (memcmp(&history->manifest, &(struct hash){{0}}, sizeof history->manifest) == 0 ||
        contents_has(contents, &history->manifest))
        return;
    if (history->started)
        give_up(history, "its first checkpoint has been damaged");
    history->manifest = (struct hash){{0}};
    for (size_t i = 0; i < history->snapshot.nodes.count; i++)
        ((struct node *)history->snapshot.nodes.items[i])->revised = true;
}

/* `kind` is for a new step, if there are changes and no command runs. The store must be entered. */
static bool scan_and_log(struct history *history, enum step_kind kind)
{
    struct scan *scan = &history->scan;
    struct contents *contents = history->store->contents;
    const struct tally *tally = &history->snapshot.tally;

    bytes_add(&scan->arena, &scan->entries, tally, sizeof *tally);
    check_contents(history, GAP_NONE);
    scan_run(history);
    bool stored = contents_commit(contents);
    if (!stored && (stored = contents_load(contents))) {
        check_contents(history, GAP_DISK_FULL);
        scan->gap_anywhere = scan->gap_in_work = true;
    }
    history->epoch = stored ? history->epoch : 0;
    if (!stored)
        fall_behind(history);

    if (scan->changes && history->started && history->paused && (!history->steps || history->step_kind != kind))
        history_add_step(history, kind, "");
    if (scan->entries.count > sizeof *tally) {
        memcpy(scan->entries.items, tally, sizeof *tally);
        history_add_frame(history, FRAME_ENTRIES, 0, scan->entries.items, scan->entries.count);
    }
    history->step_has_changes |= scan->changes > 0;
    arena_free(&scan->arena);
    scan->entries = (struct bytes){0};
    scan->changes = 0;
    return stored && (!history->started || history_write_log(history));
}

bool history_checkpoint(struct history *history, enum step_kind kind, struct scan scan)
{
    if (history->owns_watcher)
        watcher_drain(history->watcher);
    else if (history->watcher && history->may_drain)
        history->setup.drain(history->setup.context);
    if (history->failure || (!scan_is_due(history) && !history->is_behind))
        return !history->failure;
    if (!history_enter(history))
        return fall_behind(history);

    history->scan = scan;
    bool taken = scan_and_log(history, kind);
    uint64_t size = contents_size(history->store->contents);
    size_t dropped =
        taken && history->scan.bytes_refused && !history->scan.interrupted
            ? bounds_trim(history->store, &history->snapshot, &history->manifest, history->scan.bytes_refused)
            : 0;
    if (dropped)
        fprintf(stderr, "polrt: the store of checkpoints is full, so its oldest %zu run%s can no longer be undone\n",
                dropped, dropped == 1 ? "" : "s");
    if (taken && contents_size(history->store->contents) < size) {
        history->scan = scan;
        scan_mark(snapshot_node(&history->snapshot, ""), LOOK_DEEP);
        taken = scan_and_log(history, kind);
    }
    history_leave(history);
    history->is_behind &= !taken;
    if (history->scan.gap_anywhere && history->setup.kind != RUN_UNDO)
        warn_of_gaps(history);
    return taken && !history->failure;
}

bool history_checkpoint_all(struct history *history)
{
    scan_mark(snapshot_node(&history->snapshot, ""), LOOK_DEEP);
    return history_checkpoint(history, STEP_BETWEEN, (struct scan){.shows_progress = true});
}

/* ---- The start ---- */

static bool load_run(struct history *history, struct arena *arena, const struct run_file *file, struct run *run)
{
    const struct run_reader reader = {history->store->contents, .snapshot = &history->snapshot};
    snapshot_free(&history->snapshot);
    history->again.count = history->epoch = 0;
    bool loaded = run_read(arena, file, reader, run);
    history->manifest = loaded ? run->manifest : (struct hash){{0}};
    if (!loaded)
        snapshot_free(&history->snapshot);
    return loaded;
}

bool history_resume(struct history *history, const struct run_file *file)
{
    AUTO_ARENA struct arena arena = {0};
    struct run run;
    cleanup_fd(&history->log);
    history->log = -1;
    history->prepared = history->started = false;
    if (!load_run(history, &arena, file, &run) || run.damaged ||
        (history->log = open(file->path, O_WRONLY | O_APPEND | O_CLOEXEC)) < 0 ||
        ftruncate(history->log, (off_t)run.length) != 0)
        return false;

    const struct step *last = run.steps.count ? &run.steps.items[run.steps.count - 1] : NULL;
    history->log_path = arena_strdup(&history->arena, file->path);
    history->log_length = run.length;
    history->steps = (uint32_t)run.steps.count;
    history->command_step = history->steps;
    history->step_kind = last ? last->kind : STEP_COMMAND;
    history->paused = run.paused;
    history->prepared = history->started = true;
    history->damage.command = last && !run.paused ? arena_strdup(&history->damage.arena, last->command) : NULL;
    for (size_t i = 0; i < history->snapshot.nodes.count; i++) {
        struct node *node = history->snapshot.nodes.items[i];
        node->decided = node->now.mode != 0;
        history->warned_gaps |= node->now.gap < GAP_COUNT ? 1U << node->now.gap : 0;
    }
    return true;
}

bool history_reopen(struct history *history)
{
    return archive_hold_run(history->store, history->setup.run) &&
           rename_log(history, arena_printf(&history->arena, "%s" RUN_OPEN, history->log_path));
}

static bool end_log(struct history *history, bool killed)
{
    size_t length = strlen(history->log_path) - strlen(RUN_OPEN);
    history_add_frame(history, FRAME_END, killed, "", 0);
    return history_write_log(history) && (strcmp(history->log_path + length, RUN_OPEN) != 0 ||
                                          rename_log(history, arena_copy(&history->arena, history->log_path, length)));
}

struct run_files history_recover_in(struct arena *arena, struct archive *store, const char *root,
                                    const struct run_file *hooked)
{
    struct run_files files = archive_list_runs(arena, store->folder);
    bool met_one = false;
    for (const struct run_file *file = files.items; file && file < files.items + files.count; file++) {
        if (file->open ? archive_run_lasts(store, file->id) : !hooked || strcmp(hooked->id, file->id) != 0)
            continue;
        struct history *history = history_new(&(struct history_setup){root, file->id, .kind = RUN_UNDO});
        struct run run;
        met_one = true;
        history->store = store;
        history->entered = 1;
        bool has_ended = run_read(arena, file, (struct run_reader){0}, &run) && run.ended;
        if (!has_ended && history_open_store(history) && history_resume(history, file)) {
            if (history_checkpoint_all(history)) {
                history_add_frame(history, FRAME_PAUSE, 0, "", 0);
                end_log(history, true);
            }
        } else if (file->open && (has_ended || run.damaged || errno == EBADMSG)) {
            rename(file->path, archive_run_path(arena, store->folder, file->id, file->used_ms, false));
        }
        history_free(history);
    }
    return met_one ? archive_list_runs(arena, store->folder) : files;
}

void history_recover(const char *root)
{
    AUTO_ARENA struct arena arena = {0};
    const char *folder = archive_folder_of(&arena, root);
    struct archive store;
    if (!folder || !path_exists(folder))
        return;
    if (archive_open(&store, folder, false) && archive_enter(&store))
        history_recover_in(&arena, &store, root, NULL);
    archive_close(&store);
}

void history_watch(struct history *history)
{
    history->owns_watcher = !history->setup.watcher;
    history->watcher = history->owns_watcher ? watcher_new((struct watch_client){0}, true) : history->setup.watcher;
    watcher_listen(history->watcher, scan_hear, history);
}

bool history_prepare(struct history *history)
{
    AUTO_ARENA struct arena arena = {0};
    if (!history || history->failure)
        return true;
    if (!history_enter(history)) {
        if (!history->failure)
            history_cannot_use_store(history);
        return true;
    }
    struct archive *store = history->store;
    struct run_files files = history_recover_in(&arena, store, history->root, NULL);
    if (history->setup.kind != RUN_HOOKS && !archive_hold_run(store, history->setup.run))
        history_cannot_use_store(history);

    /* The latest run tells which files need not be read again. */
    struct run latest;
    history->latest_run_ms = files.count ? files.items[0].used_ms : 0;
    if (files.count)
        load_run(history, &arena, &files.items[0], &latest);
    for (size_t i = 0; i < history->snapshot.nodes.count; i++)
        ((struct node *)history->snapshot.nodes.items[i])->first = NULL;
    history->snapshot.tally = (struct tally){0};

    if (history->setup.kind == RUN_WRAP)
        history_watch(history);
    history->prepared = true;
    history_checkpoint_all(history);
    history->may_drain = true;
    if (history->setup.kind != RUN_UNDO && bounds_are_passed(store, &files))
        bounds_trim(store, &history->snapshot, &history->manifest, 0);
    history_leave(history);
    return !history->scan.interrupted;
}

/* The entries that the manifest lacks. If they are many, a new manifest takes them instead. */
static struct bytes first_entries(struct history *history, struct arena *arena)
{
    const struct path_map *nodes = &history->snapshot.nodes;
    struct bytes entries = {0}, all = {0};
    struct hash manifest;
    size_t revised = 0;

    for (size_t i = 0; i < nodes->count; i++)
        revised += ((const struct node *)nodes->items[i])->revised;
    for (size_t i = 0; revised > FEW_ENTRIES + nodes->count / 64 && i < nodes->count; i++)
        if (((const struct node *)nodes->items[i])->now.mode)
            bytes_add_entry(arena, &all, nodes->items[i]);
    bool added = all.count && contents_add_bytes(history->store->contents, all.items, all.count, &manifest);
    if (all.count && contents_commit(history->store->contents) && added)
        history->manifest = manifest;
    else
        added = false;

    bytes_add(arena, &entries, &(struct tally){0}, sizeof(struct tally));
    for (size_t i = 0; !added && i < nodes->count; i++)
        if (((const struct node *)nodes->items[i])->revised)
            bytes_add_entry(arena, &entries, nodes->items[i]);
    return entries;
}

void history_start(struct history *history)
{
    AUTO_ARENA struct arena arena = {0};
    if (!history || !history->prepared || history->failure)
        return;
    if (!history_enter(history)) {
        history_cannot_use_store(history);
        return;
    }
    check_contents(history, GAP_NONE);
    bool taken = history->watcher ? history_checkpoint(history, STEP_BETWEEN, (struct scan){0}) : !history->is_behind;
    const struct bytes entries = first_entries(history, &arena), later = history->unwritten;
    struct bytes start = {0};

    bytes_add(&arena, &start, &history->manifest, sizeof history->manifest);
    bytes_add(&arena, &start, history->root, strlen(history->root) + 1);
    bytes_add(&arena, &start, history->setup.command, strnlen(history->setup.command, LONGEST_COMMAND));
    history->unwritten = (struct bytes){0};
    history_add_frame(history, FRAME_RUN, history->setup.kind, start.items, start.count);
    history_add_frame(history, FRAME_ENTRIES, 0, entries.items, entries.count);
    bytes_add(&history->unwritten_arena, &history->unwritten, later.items, later.count);

    history->log_path = path_child(&history->arena, history->store->folder, "runs/new");
    history->log = open(history->log_path, O_WRONLY | O_APPEND | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    history->is_behind = true; /* a failure gets another message here */
    history->started = taken && history_write_log(history) && history_make_newest(history);
    history->is_behind = false;
    if (!history->started)
        history_cannot_use_store(history);
    history_leave(history);
}

/* ---- The end ---- */

void history_stop_watching(struct history *history)
{
    if (!history || !history->watcher || history->owns_watcher)
        return;
    history->setup.drain(history->setup.context);
    watcher_listen(history->watcher, NULL, NULL);
    history->watcher = NULL;
    history->setup.is_held = NULL;
}

void history_finish(struct history *history)
{
    AUTO_ARENA struct arena arena = {0};
    if (!history || !history->prepared || (history->failure && history->setup.kind != RUN_WRAP))
        return;
    history_stop_watching(history);

    /* The watcher misses a change by way of a hard link elsewhere, so after a run that did anything, all is looked at.
     */
    bool idle = !history->steps && !history->owns_watcher && !history->failure && !scan_is_due(history);
    bool whole = history->started && (idle || history_checkpoint_all(history));
    if (whole && !history_log_is_there(history))
        whole = give_up(history, "its checkpoints have been removed or damaged");
    if (whole && history_enter(history)) {
        whole = end_log(history, false);
        history_leave(history);
    }
    if (history->setup.kind != RUN_WRAP)
        return;

    const char *id = history->setup.run, *changes = tally_text(&arena, history->snapshot.tally);
    if (history->failure)
        fprintf(stderr, "polrt: warning: this run cannot be undone: %s\n", display_text(&arena, history->failure));
    else if (!whole)
        fprintf(stderr, "polrt: warning: the last checkpoint has failed; make room, then run `polrt changes %s`\n", id);
    else if (!tally_is_empty(history->snapshot.tally))
        fprintf(stderr, "polrt: %s. `polrt changes` shows them, and `polrt undo %s` takes them back%s\n", changes, id,
                history->warned_gaps ? ", but for what no checkpoint covers" : "");
    if (whole)
        bounds_trim_others(history->store);
}
