/* Comparing the project with the snapshot. The agent may be changing it meanwhile, so each name is reached from its
 * folder's descriptor, and no link is followed. */
#include "history/internal.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/folder.h"
#include "base/paths.h"
#include "base/real_paths.h"
#include "history/coverage.h"
#include "sandbox/project/held/store.h"

#include <inttypes.h>
#include <limits.h>
#include <signal.h>

enum {
    DEEPEST = 200,
    MOST_READS = 3, /* of a file that keeps changing */
    TICK_MS = 20,   /* two changes within one tick of a file system's clock get the same time */
    COARSE_TICK_MS = 2000,
    PROGRESS_AFTER_MS = 500,
    PROGRESS_EVERY_MS = 100,
    LONG_MS = 3000,
};

static const struct version absent;

/* ---- What to look at ---- */

void scan_mark(struct node *node, unsigned looks)
{
    node->looks |= (uint8_t)(looks | LOOK_AT);
    for (; node->parent && !node->queued; node = node->parent) {
        node->queued = true;
        node->next_dirty = node->parent->dirty;
        node->parent->dirty = node;
    }
}

void scan_hear(void *context, const struct watch_event *event)
{
    struct history *history = context;
    const char *path = event ? path_below(event->path, history->root) : "";
    if (!path)
        return;
    bool is_new = !event || (event->folder && event->kind != WATCH_ATTRIBUTES);
    scan_mark(snapshot_node(&history->snapshot, path), is_new                            ? LOOK_DEEP
                                                       : event->kind == WATCH_ATTRIBUTES ? 0
                                                                                         : LOOK_READ);
}

bool scan_is_due(struct history *history)
{
    struct node *root = snapshot_node(&history->snapshot, "");
    struct stat status = {0};
    for (size_t i = 0; i < history->again.count; i++)
        scan_mark(history->again.items[i], LOOK_DEEP);
    history->again.count = 0;

    /* No watch tells of the root itself. */
    if (!history->watches_all || lstat(history->root, &status) != 0 || status.st_ino != root->now.inode ||
        status.st_mode != root->now.mode)
        scan_mark(root, LOOK_DEEP);
    return root->looks || root->dirty;
}

static struct node *take_dirty(struct node *folder)
{
    struct node *node = folder->dirty;
    if (node) {
        folder->dirty = node->next_dirty;
        node->queued = false;
    }
    return node;
}

/* ---- What was found ---- */

void scan_record(struct history *history, struct node *node, const struct version *version)
{
    if (memcmp(&node->now, version, sizeof *version) == 0)
        return;
    history->scan.changes += !version_equal(&node->now, version);
    snapshot_set(&history->snapshot, node, version, history->started);
    if (history->started)
        bytes_add_entry(&history->scan.arena, &history->scan.entries, node);
}

static void note_damage(struct history *history, struct level *level, const struct node *node,
                        const struct version *version)
{
    struct damage *damage = &history->damage;
    if (!damage->command || version_equal(&node->now, version))
        return;
    if (node->in_git) {
        damage->lost_git |= !version->mode && strcmp(node->path, ".git/HEAD") == 0;
        damage->git_has_worked |= version_is_stored(version);
        return;
    }
    if (version_is_stored(version))
        LIST_PUSH(&damage->arena, &damage->written, version->hash);
    if (S_ISREG(node->now.mode) && (!version->mode || (!version->size && node->now.size)) &&
        !(node->first && !node->first->mode) && !coverage_ignores(level, node, false))
        LIST_PUSH(&damage->arena, &damage->losses, (struct loss){node, node->now.hash});
}

static void record(struct history *history, struct level *level, struct node *node, const struct version *version)
{
    struct scan *scan = &history->scan;
    if (level)
        note_damage(history, level, node, version);
    scan_record(history, node, version);

    bool is_gap = (version->gap && version->gap != GAP_SPECIAL) || version->flags & VERSION_TORN;
    scan->gap_anywhere |= is_gap;
    if (is_gap && scan->surveys && !scan->gap_in_work)
        scan->gap_in_work =
            !level || !coverage_ignores(level, node, S_ISDIR(version->mode)) || coverage_tracks(level, node);
}

static void drop_children(struct history *history, struct level *parent, struct node *folder)
{
    struct level level = {parent, folder, -1, .root = history->root};
    while (take_dirty(folder))
        continue;
    for (struct node *node = folder->children; node; node = node->sibling) {
        node->looks = 0;
        node->decided = false;
        drop_children(history, &level, node);
        record(history, &level, node, &absent);
    }
    arena_free(&level.arena);
}

static struct version version_of(const struct stat *status)
{
    struct version version = {status->st_mode, .size = (uint64_t)status->st_size, .inode = status->st_ino,
                              .changed_ns = stamp_ctime(status)};
    int64_t tick = version.changed_ns % 10000000 ? TICK_MS : COARSE_TICK_MS;
    version.flags = version.changed_ns / 1000000 + tick < clock_wall_ms() ? 0 : VERSION_RECENT;
    return version;
}

static bool has_stamp(const struct version *version, const struct stat *status)
{
    return version->mode == status->st_mode && version->inode == status->st_ino &&
           version->size == (uint64_t)status->st_size && version->changed_ns == stamp_ctime(status);
}

static bool set_mode(int folder, const char *name, mode_t mode)
{
    return fchmodat(folder, name, mode, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Only the first checkpoint may be interrupted. A later one that was cut short would pass for a whole one. */
static void show_progress(struct history *history)
{
    struct scan *scan = &history->scan;
    int64_t now = scan->shows_progress ? clock_steady_ms() : 0;
    if (now - scan->began_ms < PROGRESS_AFTER_MS || now - scan->shown_ms < PROGRESS_EVERY_MS)
        return;
    sigset_t pending;
    scan->shown_ms = now;
    scan->interrupted |= !history->started && sigpending(&pending) == 0 &&
                         (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
    if (isatty(STDERR_FILENO)) {
        fprintf(stderr,
                "\rpolrt: taking a checkpoint, so that this can be undone: %" PRIu64 " files, %" PRIu64 " MiB\033[K",
                scan->files_read, scan->bytes_read >> 20);
        scan->has_shown_progress = true;
    } else if (now - scan->began_ms > LONG_MS) {
        fputs("polrt: taking a checkpoint of many files; later ones store only what has changed\n", stderr);
        scan->shows_progress = false;
    }
}

/* ---- Files ---- */

/* Where a file is to be read. */
struct source {
    int folder;
    const char *name;
    struct stat status;
};

/* A mode must not keep the user's own file out of a checkpoint, so it is lifted for as long as it takes to open it. */
static int open_file(const struct source *source)
{
    const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    mode_t mode = source->status.st_mode & 07777;
    int fd = openat(source->folder, source->name, flags);
    if (fd >= 0 || errno != EACCES || !set_mode(source->folder, source->name, mode | S_IRUSR))
        return fd;
    fd = openat(source->folder, source->name, flags);
    if (fd < 0 || fchmod(fd, mode) != 0)
        set_mode(source->folder, source->name, mode);
    return fd;
}

static struct version store_file_bytes(struct contents *contents, const struct source *source, bool *stored)
{
    AUTO_FD int fd = open_file(source);
    struct version version = version_of(&source->status);
    struct stat before, after;

    for (unsigned reads = 1;; reads++) {
        errno = EINVAL;
        if (!(*stored = fd >= 0 && fstat(fd, &before) == 0 && S_ISREG(before.st_mode)))
            return version;
        version = version_of(&before);
        if (!(*stored = contents_add_file(contents, fd, &version.size, &version.hash)))
            return version;
        if (fstat(fd, &after) == 0 && has_stamp(&version, &after))
            return version;
        version.flags = VERSION_RECENT | VERSION_TORN;
        if (reads == MOST_READS || version.size > 16 << 20)
            return version;
    }
}

static struct version read_file(struct history *history, struct level *level, const struct node *node,
                                const struct source *source)
{
    struct scan *scan = &history->scan;
    struct contents *contents = history->store ? history->store->contents : NULL;
    struct version version = version_of(&source->status);
    bool stored;

    if (S_ISLNK(version.mode) && !contents)
        return version;
    if (S_ISLNK(version.mode)) {
        char target[PATH_MAX];
        ssize_t length = readlinkat(source->folder, source->name, target, sizeof target);
        stored = length > 0 && contents_add_bytes(contents, target, (size_t)length, &version.hash);
    } else {
        version.gap = (uint16_t)(S_ISREG(version.mode) ? coverage_of_file(level, node, version.size) : GAP_SPECIAL);
        if (!version.gap && history->setup.deadline && clock_steady_ms() > history->setup.deadline)
            version.gap = GAP_NO_TIME;
        if (version.gap || !contents)
            return version;
        version = store_file_bytes(contents, source, &stored);
    }
    if (!stored) {
        version.hash = absent.hash;
        version.gap = errno == EDQUOT ? GAP_STORE_FULL : errno == ENOSPC ? GAP_DISK_FULL : GAP_UNREADABLE;
    }
    if (version.gap >= GAP_STORE_FULL && (!scan->smallest_refused || version.size < scan->smallest_refused))
        scan->smallest_refused = version.size;
    scan->files_read++;
    scan->bytes_read += version.size;
    show_progress(history);
    return version;
}

static bool must_read(const struct scan *scan, const struct node *node, const struct stat *status, unsigned looks)
{
    if (looks & LOOK_READ || !has_stamp(&node->now, status) || node->now.flags)
        return true;
    if (node->now.gap == GAP_STORE_FULL || node->now.gap == GAP_DISK_FULL)
        return !scan->smallest_refused || node->now.size < scan->smallest_refused;
    return node->now.gap && (!node->decided || node->now.gap >= GAP_UNREADABLE);
}

/* While a run lasts, a held file may have text that nobody has accepted, or be an empty place for a mount. No undo may
 * bring that back. So this reads the text that is to stay in force instead, and returns whether it did. */
static bool read_held_instead(struct history *history, struct level *level, struct node *node, struct version *version)
{
    AUTO_ARENA struct arena arena = {0};
    const struct history_setup *setup = &history->setup;
    const char *path = path_child(&arena, history->root, node->path);
    node->held |= setup->is_held && setup->is_held(setup->context, path);
    if (!node->held && setup->is_held)
        return false;
    const char *key = store_key(&arena, history->held_store, path);
    node->held |= store_has(key, "path");
    if (!node->held || content_equal(version_read(&arena, path), store_read(&arena, key, "base")))
        return false;

    struct source base = {AT_FDCWD, .name = store_file(&arena, key, "base")};
    *version = lstat(base.name, &base.status) == 0 ? read_file(history, level, node, &base) : absent;
    if (version_is_stored(version) && memcmp(&version->hash, &node->now.hash, sizeof version->hash) == 0)
        *version = node->now;
    version->flags |= version->mode ? VERSION_RECENT : 0;
    return true;
}

/* ---- Folders ---- */

static bool visit(struct history *history, struct level *level, struct node *node, unsigned looks);

static enum gap gap_of_folder(struct history *history, struct level *level, struct node *node)
{
    const struct node *also = history->also_cover ? path_map_find(&history->also_cover->nodes, node->path) : NULL;
    if (!level)
        return GAP_NONE;
    if (words_have(&history->own_folders, node->path))
        return GAP_OWN;
    if (level->depth >= DEEPEST || strlen(history->root) + strlen(node->path) + 2 * NAME_MAX >= PATH_MAX)
        return GAP_TOO_DEEP;
    if (node->decided && S_ISDIR(node->now.mode))
        return node->now.gap < GAP_HUGE ? node->now.gap : GAP_NONE;
    if (also && (version_is_open_folder(&also->now) || (also->first && version_is_open_folder(also->first))))
        return GAP_NONE;
    return coverage_of_folder(level, node);
}

static int open_folder(const struct history *history, const struct level *level, const struct node *node)
{
    return level ? openat(level->fd, node->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                 : tree_open(history->root);
}

/* Returns whether anything in it was read in place of a held file. `version` gets its gap if it cannot be listed. */
static bool visit_all_in(struct history *history, struct level *level, struct version *version)
{
    struct node *folder = level->node;
    bool has_held = false;
    bool is_known = !folder->now.gap && !folder->now.flags && folder->now.inode == version->inode &&
                    folder->now.changed_ns == version->changed_ns;
    while (take_dirty(folder))
        continue;
    if (!is_known) {
        AUTO_FOLDER struct folder_reader reader = folder_open(level->fd, ".", 0);
        while (folder_next(&reader))
            snapshot_child(&history->snapshot, folder, reader.name)->listed = true;
        version->gap = reader.error && reader.error != ENOENT ? GAP_UNREADABLE : GAP_NONE;
    }

    /* If the store fills up, the work tree matters more than .git. */
    for (int in_git = folder->in_git; in_git < 2; in_git++) {
        for (struct node *node = folder->children; node && !history->scan.interrupted; node = node->sibling) {
            if (node->in_git == in_git && (node->listed || node->now.mode || node->looks || node->dirty)) {
                bool is_gone = !is_known && !version->gap && !node->listed;
                node->listed = false;
                has_held |= visit(history, level, node, is_gone ? LOOK_GONE : LOOK_DEEP);
            }
        }
    }
    return has_held;
}

static bool has_any_child(const struct node *folder)
{
    const struct node *node = folder->children;
    while (node && !node->now.mode)
        node = node->sibling;
    return node != NULL;
}

static bool visit_folder(struct history *history, struct level *parent, struct node *node, const struct source *source,
                         unsigned looks)
{
    const struct stat *status = &source->status;
    const mode_t needed = S_IRUSR | S_IXUSR, mode = status->st_mode & 07777;
    struct version version = version_of(status);
    bool has_held = false,
         deep = looks & LOOK_DEEP || !version_is_open_folder(&node->now) || node->now.inode != version.inode;

    version.gap = (uint16_t)gap_of_folder(history, parent, node);
    node->decided = true;
    if (version.gap) {
        drop_children(history, parent, node);
        record(history, parent, node, &(struct version){version.mode, .gap = version.gap});
        return false;
    }
    if (!deep && !node->dirty) {
        version = node->now;
        version.mode = status->st_mode;
        record(history, parent, node, &version);
        return false;
    }
    bool lifted = (mode & needed) != needed && status->st_uid == geteuid() &&
                  set_mode(source->folder, source->name, mode | needed);
    AUTO_FD int fd = open_folder(history, parent, node);
    struct level level = {parent, node, fd, parent ? parent->depth + 1 : 0, .root = history->root};

    if (fd < 0) {
        /* What it held is kept as it was last seen, and is not taken for deleted. */
        version.gap = GAP_UNREADABLE;
        LIST_PUSH(&history->arena, &history->again, node);
    } else if (deep) {
        if (history->watcher && !watcher_watch(history->watcher, path_child(&level.arena, history->root, node->path)))
            history->watches_all = false;
        has_held = visit_all_in(history, &level, &version);
    } else {
        version = node->now; /* its ctime stands for a listing, and there is none now */
        version.mode = status->st_mode;
        for (struct node *child; (child = take_dirty(node));)
            has_held |= visit(history, &level, child, 0);
    }
    if (lifted && (fd < 0 || fchmod(fd, mode) != 0))
        set_mode(source->folder, source->name, mode);
    arena_free(&level.arena);

    /* A folder that is there only for the mount of a held file goes when that does. */
    if (has_held && !node->now.mode && !has_any_child(node)) {
        LIST_PUSH(&history->arena, &history->again, node);
        return true;
    }
    version.flags |= has_held ? VERSION_RECENT : 0;
    record(history, parent, node, &version);
    return false;
}

/* `level` is of its folder, or NULL for the root. Returns whether something else was recorded than what is there. */
static bool visit(struct history *history, struct level *level, struct node *node, unsigned looks)
{
    struct source source = {level ? level->fd : AT_FDCWD, .name = level ? node->name : history->root};
    struct version version = node->now;
    looks |= node->looks;
    node->looks = 0;
    if (strcmp(node->name, UNDO_TEMPORARY) == 0)
        return false;

    if (!(looks & LOOK_GONE) && fstatat(source.folder, source.name, &source.status, AT_SYMLINK_NOFOLLOW) != 0) {
        if (errno != ENOENT && errno != ENOTDIR) {
            version = (struct version){version.mode ? version.mode : S_IFREG, .gap = GAP_UNREADABLE};
            LIST_PUSH(&history->arena, &history->again, node);
            record(history, level, node, &version);
            return false;
        }
        source.status = (struct stat){0};
    }
    if (S_ISDIR(source.status.st_mode))
        return visit_folder(history, level, node, &source, looks);

    bool instead = false, exists = level && source.status.st_mode;
    if (node->children)
        drop_children(history, level, node);
    if (!exists || must_read(&history->scan, node, &source.status, looks)) {
        instead = level && history->held_in_doubt && read_held_instead(history, level, node, &version);
        if (!instead)
            version = exists ? read_file(history, level, node, &source) : absent;
        history->scan.met_hard_link |=
            source.status.st_nlink > 1 && !node->in_git && !version_equal(&node->now, &version);
    }
    /* No watch tells of a change by another name, or that a file can be stored now. A wrap looks at all in the end
     * instead. */
    bool is_unheard = (source.status.st_nlink > 1 && !node->in_git) || version.gap >= GAP_UNREADABLE;
    if (instead || (is_unheard && history->is_keeper))
        LIST_PUSH(&history->arena, &history->again, node);
    history->scan.bytes_refused += version.gap == GAP_STORE_FULL ? version.size + 1 : 0;
    node->decided = version.gap != GAP_NONE;
    record(history, level, node, &version);
    return instead;
}

void scan_run(struct history *history)
{
    struct scan *scan = &history->scan;
    struct node *root = snapshot_node(&history->snapshot, "");
    bool whole = root->looks & LOOK_DEEP;

    history->held_in_doubt = history->held_running && path_exists(history->held_running);
    history->watches_all |= whole && history->watcher;
    scan->began_ms = clock_steady_ms();
    scan->bytes_refused = scan->smallest_refused = 0;
    visit(history, NULL, root, 0);
    /* The watcher tells of only the one name by which a file was changed. */
    if (scan->met_hard_link && !whole)
        visit(history, NULL, root, LOOK_DEEP);
    if (scan->has_shown_progress)
        fputs("\r\033[K", stderr);
    scan->has_shown_progress = false;
}
