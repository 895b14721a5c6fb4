/* A project's history, and each run's log in it. The history is history-v1/ in the project's state folder:
 *
 *     lock              byte 0 is for each use of the store, and each run that lasts holds another
 *     table, pack-N     the contents: see contents.h
 *     keeper1-ID        the socket of a run's keeper, while it has one
 *     runs/TIME-ID      the log of a run. It has the ending .open until the run has ended
 *
 * A log is a row of frames, each with a checksum, and is only ever added to. The first frame names a manifest: a
 * content that lists every name in the project, and that many runs share. Entries before the first step tell how the
 * project differed from that at the start. Entries after a step are what it changed. So a run needs no other run. */
#ifndef HISTORY_RUNS_H
#define HISTORY_RUNS_H

#include "base/words.h"
#include "history/history.h"
#include "history/snapshot.h"

#define HISTORY_FOLDER "history-v1"
#define RUN_OPEN ".open"

enum step_kind {
    STEP_COMMAND, /* a command line, or a call of a tool */
    STEP_BETWEEN, /* no command line was running: the agent's own tools, a background job, or the user */
    STEP_OUTSIDE, /* with hooks alone, no tool was running. So these changes are the user's */
};

enum frame_kind {
    FRAME_RUN,     /* the manifest's hash, then the root and the command. `detail` is the enum run_kind */
    FRAME_ENTRIES, /* the tally so far, then each entry: a struct version and a path */
    FRAME_STEP,    /* its command. `detail` is the enum step_kind */
    FRAME_PAUSE,   /* the step's command has ended */
    FRAME_OUTWARD, /* a command whose effect lies outside the machine, such as "git push" */
    FRAME_END,     /* `detail` is 1 if the run was killed, and someone else has looked at what it left */
    FRAME_REQUEST, /* what an undo was asked for, as a row of words */
};

/* ---- The history's folder ---- */

struct archive {
    struct arena arena;
    const char *folder, *own_run; /* the second is the ID of the run that this process holds, or NULL */
    int lock;
    struct contents *contents;
    uint64_t limit;
    int64_t longest_ms;
};

/* NULL if there is no state folder. */
const char *archive_folder_of(struct arena *arena, const char *root);

/* Makes the folder if need be. It must be closed even after a failure, which leaves the cause in errno. With `roomy`,
 * the store may grow past its limit. */
bool archive_open(struct archive *store, const char *folder, bool roomy);
void archive_close(struct archive *store);

/* Takes the lock and loads the contents. */
bool archive_enter(struct archive *store);
void archive_leave(struct archive *store);

/* Marks a run as lasting, until it is released, the store is closed or this process ends. */
bool archive_hold_run(struct archive *store, const char *id);
void archive_release_run(struct archive *store);
bool archive_run_lasts(const struct archive *store, const char *id); /* with NULL: any but our own */

struct run_file {
    const char *path, *id;
    int64_t used_ms; /* when it began, or was last taken up again */
    bool open;
};

struct run_files {
    struct run_file *items; /* the newest first */
    size_t count, capacity;
    int error; /* why some may be missing, or 0. What is not listed must not be taken to be gone */
};

struct run_files archive_list_runs(struct arena *arena, const char *folder);
const char *archive_run_path(struct arena *arena, const char *folder, const char *id, int64_t used_ms, bool open);

/* ---- Writing a log ---- */

struct bytes {
    char *items;
    size_t count, capacity;
};

void bytes_add(struct arena *arena, struct bytes *bytes, const void *more, size_t size);
void bytes_add_entry(struct arena *arena, struct bytes *bytes, const struct node *node);
void bytes_add_frame(struct arena *arena, struct bytes *bytes, enum frame_kind kind, unsigned detail, const void *body,
                     size_t size);

/* ---- Reading one ---- */

struct change {
    struct node *node;
    struct version before, after;
};

struct step {
    enum step_kind kind;
    const char *command;
    int64_t started_ms;
    struct words outward;
    LIST(struct change) changes; /* a name may come more than once */
};

struct run {
    struct run_file file;
    enum run_kind kind;
    const char *root, *command;
    struct words request;
    struct hash manifest;
    int64_t started_ms, latest_ms;
    bool ended, killed, paused;
    bool damaged;            /* it has more than could be read */
    size_t length;           /* of its whole frames */
    struct tally tally;      /* of the whole run */
    LIST(struct step) steps; /* the first has the number 1 */
};

struct run_reader {
    struct contents *contents; /* NULL to pass over the manifest and the entries */
    struct snapshot *snapshot; /* gets the project as the run left it; or NULL */
    bool with_changes;
    void (*entry)(void *context, const struct version *version); /* or NULL. It hears of those in the log */
    void *context;
};

/* False, with errno, if its beginning or its manifest cannot be read. */
bool run_read(struct arena *arena, const struct run_file *file, struct run_reader reader, struct run *run);

/* Has the reader take in each entry of a manifest. */
bool run_read_manifest(const struct hash *manifest, struct run_reader reader);

#endif
