#include "history/runs.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/folder.h"
#include "base/paths.h"
#include "base/places.h"

#include <inttypes.h>
#include <limits.h>
#include <polrt_blob.h>
#include <stdlib.h>

enum { DEFAULT_MEGABYTES = 5 * 1024, DEFAULT_DAYS = 30, TIME_DIGITS = 13 };

struct frame {
    uint64_t size; /* of the body that follows */
    uint32_t kind, detail;
    int64_t time_ms;
    uint64_t body_checksum, checksum;
};

/* ---- The history's folder ---- */

const char *archive_folder_of(struct arena *arena, const char *root)
{
    const char *state = place_project_state(arena, root);
    return state ? path_child(arena, state, HISTORY_FOLDER) : NULL;
}

static uint64_t setting(const char *variable, uint32_t otherwise)
{
    const char *text = getenv(variable);
    char *end;
    unsigned long value = text ? strtoul(text, &end, 10) : 0;
    if (text && *text && (*end || !value || value > UINT32_MAX)) {
        fprintf(stderr, "polrt: warning: %s must be a whole number above 0, so it is taken as %u\n", variable,
                otherwise);
        value = 0;
    }
    return value ? value : otherwise;
}

bool archive_open(struct archive *store, const char *folder, bool roomy)
{
    *store = (struct archive){.lock = -1};
    store->limit = setting("POLRT_HISTORY_MB", DEFAULT_MEGABYTES) << 20;
    store->longest_ms = (int64_t)setting("POLRT_HISTORY_DAYS", DEFAULT_DAYS) * 24 * 3600 * 1000;
    errno = ENOENT;
    if (!folder)
        return false;
    store->folder = arena_strdup(&store->arena, folder);
    const char *runs = path_child(&store->arena, folder, "runs");
    if (access(runs, F_OK) != 0 && !file_make_folders(runs, 0700))
        return false;
    store->contents = contents_new(folder, roomy ? UINT64_MAX / 2 : store->limit);
    store->lock = open(path_child(&store->arena, folder, "lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return store->lock >= 0;
}

void archive_close(struct archive *store)
{
    if (store->contents)
        contents_free(store->contents);
    cleanup_fd(&store->lock);
    arena_free(&store->arena);
    *store = (struct archive){.lock = -1};
}

bool archive_enter(struct archive *store)
{
    if (file_lock_byte(store->lock, 0, F_WRLCK, true) && contents_load(store->contents))
        return true;
    archive_leave(store);
    return false;
}

void archive_leave(struct archive *store)
{
    int saved = errno;
    file_lock_byte(store->lock, 0, F_UNLCK, false);
    errno = saved;
}

static off_t byte_of(const char *id)
{
    return 1 + (off_t)(blob_checksum(id, strlen(id)) >> (65 - CHAR_BIT * sizeof(off_t) + 1));
}

bool archive_hold_run(struct archive *store, const char *id)
{
    if (!store->own_run || strcmp(store->own_run, id) != 0)
        store->own_run = arena_strdup(&store->arena, id);
    return file_lock_byte(store->lock, byte_of(id), F_RDLCK, false);
}

void archive_release_run(struct archive *store)
{
    file_lock_byte(store->lock, byte_of(store->own_run), F_UNLCK, false);
}

bool archive_run_lasts(const struct archive *store, const char *id)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = id ? byte_of(id) : 1, .l_len = id != NULL};
    return (id && store->own_run && strcmp(id, store->own_run) == 0) || fcntl(store->lock, F_GETLK, &lock) != 0 ||
           lock.l_type != F_UNLCK;
}

static int newest_first(const void *a, const void *b)
{
    const struct run_file *first = a, *second = b;
    return first->used_ms != second->used_ms ? (first->used_ms < second->used_ms ? 1 : -1)
                                             : strcmp(second->path, first->path);
}

struct run_files archive_list_runs(struct arena *arena, const char *folder)
{
    struct run_files files = {0};
    const char *runs = path_child(arena, folder, "runs");
    AUTO_FOLDER struct folder_reader reader = folder_open(AT_FDCWD, runs, 0);
    while (folder_next(&reader)) {
        if (strspn(reader.name, "0123456789") != TIME_DIGITS || reader.name[TIME_DIGITS] != '-')
            continue;
        const char *id = reader.name + TIME_DIGITS + 1, *ending = id + strcspn(id, ".");
        struct run_file file = {path_child(arena, runs, reader.name), arena_copy(arena, id, (size_t)(ending - id)),
                                strtoll(reader.name, NULL, 10), *ending != '\0'};
        LIST_PUSH(arena, &files, file);
    }
    files.error = reader.error == ENOENT ? 0 : reader.error;
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, newest_first);
    return files;
}

const char *archive_run_path(struct arena *arena, const char *folder, const char *id, int64_t used_ms, bool open)
{
    return arena_printf(arena, "%s/runs/%0*" PRId64 "-%s%s", folder, TIME_DIGITS, used_ms, id, open ? RUN_OPEN : "");
}

/* ---- Writing a log ---- */

void bytes_add(struct arena *arena, struct bytes *bytes, const void *more, size_t size)
{
    if (!size)
        return;
    LIST_RESERVE(arena, bytes, size);
    memcpy(bytes->items + bytes->count, more, size);
    bytes->count += size;
}

void bytes_add_entry(struct arena *arena, struct bytes *bytes, const struct node *node)
{
    bytes_add(arena, bytes, &node->now, sizeof node->now);
    bytes_add(arena, bytes, node->path, strlen(node->path) + 1);
}

void bytes_add_frame(struct arena *arena, struct bytes *bytes, enum frame_kind kind, unsigned detail, const void *body,
                     size_t size)
{
    struct frame frame = {size, kind, detail, clock_wall_ms(), .body_checksum = blob_checksum(body, size)};
    frame.checksum = blob_checksum(&frame, offsetof(struct frame, checksum));
    bytes_add(arena, bytes, &frame, sizeof frame);
    bytes_add(arena, bytes, body, size);
}

/* ---- Reading one ---- */

static bool is_plain_path(const char *path)
{
    for (const char *name = path; *path; name += strcspn(name, "/") + 1) {
        size_t length = strcspn(name, "/");
        if (length <= 2 && strspn(name, ".") >= length)
            return false;
        if (!name[length])
            return name + length - path < PATH_MAX;
    }
    return true;
}

/* `step` is NULL before the first. */
static bool read_entries(struct arena *arena, const char *at, const char *end, const struct run_reader *reader,
                         struct step *step)
{
    while (at < end) {
        struct version version;
        const char *path = at + sizeof version;
        if (end - at <= (ptrdiff_t)sizeof version || !memchr(path, '\0', (size_t)(end - path)) || !is_plain_path(path))
            return false;
        memcpy(&version, at, sizeof version);
        at = path + strlen(path) + 1;
        if (reader->entry)
            reader->entry(reader->context, &version);
        if (!reader->snapshot)
            continue;
        struct node *node = snapshot_node(reader->snapshot, path);
        if (step && reader->with_changes)
            LIST_PUSH(arena, &step->changes, (struct change){node, node->now, version});
        snapshot_set(reader->snapshot, node, &version, step != NULL);
    }
    return true;
}

bool run_read_manifest(const struct hash *manifest, struct run_reader reader)
{
    AUTO_ARENA struct arena arena = {0};
    size_t size = 0;
    bool is_none = memcmp(manifest, &(struct hash){{0}}, sizeof *manifest) == 0;
    const char *entries = is_none ? "" : contents_read(reader.contents, &arena, manifest, &size);
    if (!entries || !read_entries(&arena, entries, entries + size, &reader, NULL))
        return false;
    for (size_t i = 0; reader.snapshot && i < reader.snapshot->nodes.count; i++)
        ((struct node *)reader.snapshot->nodes.items[i])->revised = false;
    return true;
}

static struct words words_in(struct arena *arena, const char *body, size_t size)
{
    struct words words = {0};
    const char *copy = arena_copy(arena, body, size);
    for (const char *word = copy; word < copy + size; word += strlen(word) + 1)
        words_add(arena, &words, word, NULL);
    return words;
}

static bool read_start(struct arena *arena, const struct frame *frame, const char *body,
                       const struct run_reader *reader, struct run *run)
{
    if (frame->kind != FRAME_RUN || frame->detail > RUN_UNDO || frame->size < sizeof run->manifest)
        return false;
    struct words words = words_in(arena, body + sizeof run->manifest, frame->size - sizeof run->manifest);
    memcpy(&run->manifest, body, sizeof run->manifest);
    if (words.count < 2 || (reader->snapshot && !run_read_manifest(&run->manifest, *reader)))
        return false;
    run->kind = (enum run_kind)frame->detail;
    run->started_ms = frame->time_ms;
    run->root = words.items[0];
    run->command = words.items[1];
    return true;
}

static bool read_frame(struct arena *arena, const struct frame *frame, const char *body,
                       const struct run_reader *reader, struct run *run)
{
    struct step *step = run->steps.count ? &run->steps.items[run->steps.count - 1] : NULL;
    run->ended = frame->kind == FRAME_END;
    run->killed = run->ended && frame->detail;
    switch (frame->kind) {
    case FRAME_ENTRIES:
        if (frame->size < sizeof run->tally)
            return false;
        memcpy(&run->tally, body, sizeof run->tally);
        return !reader->contents || read_entries(arena, body + sizeof run->tally, body + frame->size, reader, step);
    case FRAME_STEP:
        LIST_PUSH(arena, &run->steps,
                  (struct step){frame->detail > STEP_OUTSIDE ? STEP_BETWEEN : (enum step_kind)frame->detail,
                                arena_copy(arena, body, frame->size), .started_ms = frame->time_ms});
        run->paused = frame->detail != STEP_COMMAND;
        return true;
    case FRAME_PAUSE:
        run->paused = true;
        return true;
    case FRAME_OUTWARD:
        if (step)
            words_add(arena, &step->outward, arena_copy(arena, body, frame->size), NULL);
        return true;
    case FRAME_REQUEST:
        run->request = words_in(arena, body, frame->size);
        return true;
    default:
        return frame->kind == FRAME_END;
    }
}

bool run_read(struct arena *arena, const struct run_file *file, struct run_reader reader, struct run *run)
{
    AUTO_ARENA struct arena text_arena = {0};
    size_t size, frames = 0;
    const char *text = file_read(&text_arena, file->path, SIZE_MAX, &size);
    *run = (struct run){.file = *file, .paused = true};
    if (!text)
        return false;

    /* A frame that is cut short at the end is one that was being written. */
    for (struct frame frame; size - run->length >= sizeof frame; run->length += sizeof frame + frame.size, frames++) {
        const char *body = text + run->length + sizeof frame;
        memcpy(&frame, text + run->length, sizeof frame);
        run->damaged = frame.checksum != blob_checksum(&frame, offsetof(struct frame, checksum));
        if (run->damaged || frame.size > size - run->length - sizeof frame)
            break;
        run->damaged = frame.body_checksum != blob_checksum(body, frame.size) ||
                       !(frames ? read_frame : read_start)(arena, &frame, body, &reader, run);
        if (run->damaged)
            break;
        run->latest_ms = frame.time_ms;
    }
    run->damaged |= !file->open && run->kind != RUN_HOOKS && !run->ended;
    errno = EBADMSG;
    return frames >= 2; /* the second has how the project was at the start */
}
