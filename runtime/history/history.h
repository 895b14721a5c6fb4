/* Checkpoints of a project, for the length of one run. One is taken at the start, before and after each command line,
 * and at the end, and what changed in between belongs to that step. Nothing here stops a run: what cannot be stored is
 * said on stderr, and is recorded as not covered.
 *
 * A wrap calls history_prepare, history_start, the calls for steps, and history_finish. A hook makes only the calls for
 * steps, each of which takes up its run again. Every function but history_new takes NULL too, and does nothing. */
#ifndef HISTORY_HISTORY_H
#define HISTORY_HISTORY_H

#include "base/watcher.h"

#include <stdint.h>
#include <sys/types.h>

enum run_kind { RUN_WRAP, RUN_HOOKS, RUN_UNDO };

/* All that it points to must outlast the history. */
struct history_setup {
    const char *root, *run, *command; /* without a `run` nothing is stored, and history_covers tells what would be */
    enum run_kind kind;
    const char *audit_folder; /* it is left out, like all of polrt's own folders; or NULL */

    /* The watcher that the sandbox has on the project, and how to have it drained. Without it a wrap makes its own. */
    struct watcher *watcher;
    void (*drain)(void *context);
    bool (*is_held)(void *context, const char *path); /* or NULL */
    void *context;

    int64_t deadline; /* by clock_steady_ms, or 0. Files that are not read by then wait for a later checkpoint */
};

struct history *history_new(const struct history_setup *setup);
void history_free(struct history *history); /* before the sandbox's watcher goes, or after history_stop_watching */

/* The first does the bulk of the first checkpoint, and the second adds what has changed since. The first is false if
 * the user has interrupted it. */
bool history_prepare(struct history *history);
void history_start(struct history *history);

/* A command is about to run. Returns the number of its step, from 1. Without a `command`, the step goes on. */
uint32_t history_begin_step(struct history *history, const char *command);

/* That step's command has ended; 0 stands for the latest. Returns a line for the agent if the command has deleted much
 * that it did not name, or NULL. The line lasts until the next call. */
const char *history_end_step(struct history *history, uint32_t step);

/* Returns that line now, if it is due, while a wrap's step goes on. It is given only once. */
const char *history_check_step(struct history *history, uint32_t step);

/* A program is about to start. It is noted if no undo could take back what it does. */
void history_note_program(struct history *history, const char *const *argv);

/* The number of the latest step, or 0 before the first. */
uint32_t history_step(struct history *history);

/* Takes a checkpoint, and tells whether that holds all that git could discard in the repository around `folder`: its
 * own files, and the tracked and untracked ones. With `ignored_too`, also those that it ignores. */
bool history_covers(struct history *history, const char *folder, bool ignored_too);

/* A hook calls this last. If looking at every file has cost its run enough, it leaves a process that watches the
 * project and takes the checkpoints of later hooks. That ends with `agent`, unless this is 0, or after some idle
 * minutes. */
bool history_wants_keeper(const struct history *history);
void history_start_keeper(struct history *history, pid_t agent);

/* Call it before the sandbox's watcher goes away. */
void history_stop_watching(struct history *history);

/* Takes the last checkpoint, and says how much the run has changed. */
void history_finish(struct history *history);

/* Completes the log of each run in the project that was killed, with what the project looks like now. This process must
 * have no history open. */
void history_recover(const char *root);

#endif
