/* What the files of history/ share. */
#ifndef HISTORY_INTERNAL_H
#define HISTORY_INTERNAL_H

#include "base/stamp.h"
#include "history/runs.h"

/* What an undo writes a file as, before it gets its name. No checkpoint takes notice of it. */
#define UNDO_TEMPORARY ".polrt-undo.new"

enum look {
    LOOK_AT = 1 << 0,
    LOOK_READ = 1 << 1, /* even if its ctime is the same */
    LOOK_DEEP = 1 << 2, /* at all that is in it */
    LOOK_GONE = 1 << 3, /* no listing has it. Where case is ignored, its name would still lead to a file */
};

struct nodes {
    struct node **items;
    size_t count, capacity;
};

/* What one scan has found. */
struct scan {
    struct arena arena;
    struct bytes entries;
    size_t changes;
    uint64_t files_read, bytes_read, bytes_refused, smallest_refused;
    bool met_hard_link, interrupted;
    bool surveys, gap_anywhere, gap_in_work; /* for history_covers */
    bool shows_progress, has_shown_progress;
    int64_t began_ms, shown_ms;
};

/* What the latest step has done, for telling the agent. */
struct damage {
    struct arena arena;
    const char *command;
    LIST(struct loss {
        const struct node *node;
        struct hash hash;
    })
    losses;                    /* files that are deleted or emptied, and that git does not ignore */
    LIST(struct hash) written; /* so that a move is no loss */
    bool lost_git, git_has_worked, told;
    struct words outward;
};

/* The end of each answer of a keeper. */
struct keeper_answer {
    uint32_t step, covers;
    uint64_t mark;
};

struct history {
    struct arena arena;
    struct history_setup setup;
    const char *root;         /* without links */
    struct words own_folders; /* from the root */
    const char *held_store, *held_running;
    bool held_in_doubt; /* a run lasts or was killed, so a held file may not be as it will be */

    struct archive *store, own_store;
    unsigned entered;
    uint64_t epoch;
    struct snapshot snapshot;
    struct hash manifest;
    const struct snapshot *also_cover; /* each folder that is or was open there; or NULL */

    struct watcher *watcher;
    bool owns_watcher, watches_all;
    bool may_drain;     /* not during history_prepare, when the sandbox is not ready for that */
    struct nodes again; /* to look at in the next scan, whatever the watcher says */
    struct scan scan;
    struct damage damage;

    bool prepared, started;
    const char *failure; /* why nothing is covered any more, or NULL */
    bool is_behind;      /* the latest checkpoint has failed */
    unsigned warned_gaps;

    int64_t latest_run_ms; /* of those in the store, when they were last listed */
    const char *log_path;
    int log;
    size_t log_length;
    struct arena unwritten_arena;
    struct bytes unwritten;
    uint32_t steps, command_step; /* the second is where the latest command began, which may take several */
    enum step_kind step_kind;
    bool paused, step_has_changes;

    /* With hooks alone. */
    struct stamp runs_stamp; /* of the folder, when this run was last made the newest */
    bool is_keeper, has_keeper, lacks_keeper;
    struct keeper_answer kept; /* the latest */
};

/* ---- history.c ---- */

/* Each is false, having said why, if nothing can be covered. */
bool history_open_store(struct history *history);
bool history_cannot_use_store(struct history *history);

/* As archive_enter and archive_leave, but they nest. */
bool history_enter(struct history *history);
void history_leave(struct history *history);

/* Goes on with the log of an earlier run. The store must be entered. */
bool history_resume(struct history *history, const struct run_file *file);

/* Has that run last again, until history_finish. */
bool history_reopen(struct history *history);

/* From now on a checkpoint looks only at what has changed, once one has looked at all. */
void history_watch(struct history *history);

/* `kind` is for a new step, if there are changes and no command runs. `scan` has only the choices for it. */
bool history_checkpoint(struct history *history, enum step_kind kind, struct scan scan);

/* Looks at the whole project. */
bool history_checkpoint_all(struct history *history);

void history_add_frame(struct history *history, enum frame_kind kind, unsigned detail, const void *body, size_t size);
void history_add_step(struct history *history, enum step_kind kind, const char *command);
bool history_write_log(struct history *history);
bool history_sync(struct history *history);
bool history_log_is_there(const struct history *history); /* and is as long as we left it */
bool history_make_newest(struct history *history);

/* As history_recover, in a store that is entered. Also completes `hooked`, a run of hooks alone, unless it is NULL.
 * Returns the runs. */
struct run_files history_recover_in(struct arena *arena, struct archive *store, const char *root,
                                    const struct run_file *hooked);

/* ---- keeper.c ---- */

enum keeper_job { KEEPER_TELL_STEP, KEEPER_BEGIN_STEP, KEEPER_END_STEP, KEEPER_COVERS_WORK, KEEPER_COVERS_ALL };

/* Whether the run has a keeper, and that has done the job. `text` is a command or a folder. It sets history->kept. */
bool keeper_does(struct history *history, enum keeper_job job, const char *text);

/* ---- scan.c ---- */

void scan_mark(struct node *node, unsigned looks);
void scan_hear(void *context, const struct watch_event *event);
bool scan_is_due(struct history *history);

/* Brings the marked nodes up to date, and adds their entries to history->scan. */
void scan_run(struct history *history);
void scan_record(struct history *history, struct node *node, const struct version *version);

/* ---- effects.c ---- */

/* Such as "git push", or NULL. */
const char *effects_outward(struct arena *arena, const char *const *argv);
struct words effects_outward_in_line(struct arena *arena, const char *line);

const char *effects_describe_damage(struct history *history);

/* ---- bounds.c ---- */

/* Whether the oldest runs are due to be dropped, by their age or their number. */
bool bounds_are_passed(const struct archive *store, const struct run_files *files);

/* Drops those, and as many more as it takes to make room for `wanted` bytes. What `snapshot` has stays; it may be NULL.
 * Returns how many runs were dropped for room. */
size_t bounds_trim(struct archive *store, const struct snapshot *snapshot, const struct hash *manifest,
                   uint64_t wanted);

/* Once a day, drops the old runs of all other projects. */
void bounds_trim_others(const struct archive *store);

#endif
