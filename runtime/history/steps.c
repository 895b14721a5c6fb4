/* The steps of a run that has started, and whether its checkpoints cover what git may discard. */
#include "history/internal.h"

#include "base/cleanup.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/real_paths.h"
#include "sandbox/project/repository.h"

enum { LARGEST_CONFIG = 1 << 20 };

static const struct run_file *find_run(const struct run_files *files, const char *id)
{
    for (size_t i = 0; i < files->count; i++)
        if (strcmp(files->items[i].id, id) == 0)
            return &files->items[i];
    return NULL;
}

/* It changes when a run is added, removed or renamed. */
static struct stamp stamp_of_runs(const struct history *history)
{
    AUTO_ARENA struct arena arena = {0};
    return stamp_of_name(path_child(&arena, history->store->folder, "runs"));
}

/* Whether nobody else has had the run since this process put it down. */
static bool is_as_left(const struct history *history)
{
    return history->started && history_log_is_there(history) && path_exists(history->log_path);
}

static void forget_run(struct history *history)
{
    cleanup_fd(&history->log);
    arena_free(&history->damage.arena);
    history->damage = (struct damage){0};
    history->log = -1;
    history->log_length = history->unwritten.count = history->steps = history->command_step = 0;
    history->prepared = history->started = history->watches_all = false;
    history->paused = true;
}

static void find_or_start_run(struct history *history)
{
    AUTO_ARENA struct arena arena = {0};
    struct run_files files = archive_list_runs(&arena, history->store->folder);
    const struct run_file *file = find_run(&files, history->setup.run);

    if (!is_as_left(history))
        forget_run(history);
    if (files.error) {
        errno = files.error;
        history_cannot_use_store(history);
        return;
    }
    if (file && !history->started && !history_resume(history, file)) {
        fprintf(stderr,
                "polrt: warning: the checkpoints of this run are damaged, so it can be undone only back to here\n");
        unlink(file->path);
    } else if (file && file != files.items) {
        history->latest_run_ms = files.items[0].used_ms;
        history_make_newest(history);
    }
    if (!history->started) {
        history_prepare(history);
        history_start(history);
        bounds_trim_others(history->store);
    }
    history->runs_stamp = stamp_of_runs(history);
}

static void put_down(struct history *history)
{
    history_write_log(history);
    if (history->setup.kind == RUN_HOOKS) {
        archive_release_run(history->store);
        history_leave(history);
    }
}

/* Hooks of one run may come at the same time, so each has the store to itself from here until put_down. */
static bool take_up(struct history *history)
{
    if (!history || history->failure || history->setup.kind != RUN_HOOKS)
        return history && history->started && !history->failure;
    if (!history_enter(history))
        return !history->failure && history_cannot_use_store(history);

    archive_hold_run(history->store, history->setup.run);
    if (!is_as_left(history) || !stamp_equal(history->runs_stamp, stamp_of_runs(history)))
        find_or_start_run(history);
    if (history->started && !history->failure)
        return true;
    put_down(history);
    return false;
}

static void note_outward(struct history *history, const char *what)
{
    struct damage *damage = &history->damage;
    if (words_have(&damage->outward, what))
        return;
    if (!history->steps)
        history_add_step(history, STEP_BETWEEN, "");
    words_add(&damage->arena, &damage->outward, arena_strdup(&damage->arena, what), NULL);
    history_add_frame(history, FRAME_OUTWARD, 0, what, strlen(what));
}

static enum step_kind kind_before_command(const struct history *history)
{
    return history->setup.kind == RUN_HOOKS ? STEP_OUTSIDE : STEP_BETWEEN;
}

uint32_t history_begin_step(struct history *history, const char *command)
{
    if (keeper_does(history, KEEPER_BEGIN_STEP, command ? command : ""))
        return history->kept.step;
    if (!take_up(history))
        return 0;
    struct damage *damage = &history->damage;
    if (history->setup.kind != RUN_UNDO)
        history_checkpoint(history, kind_before_command(history), (struct scan){0});
    if (command) {
        history_add_step(history, STEP_COMMAND, command);
        history->command_step = history->steps;
        arena_free(&damage->arena);
        *damage = (struct damage){0};
        damage->command = arena_strdup(&damage->arena, command);
        struct words outward = effects_outward_in_line(&damage->arena, command);
        for (size_t i = 0; i < outward.count; i++)
            note_outward(history, outward.items[i]);
    }
    put_down(history);
    return history->steps;
}

const char *history_end_step(struct history *history, uint32_t step)
{
    if (!history || (step && step < history->command_step) || keeper_does(history, KEEPER_END_STEP, "") ||
        !take_up(history))
        return NULL;
    bool taken = history_checkpoint(history, STEP_BETWEEN, (struct scan){0});
    const char *text = effects_describe_damage(history);
    if (taken && !history->paused) {
        history_add_frame(history, FRAME_PAUSE, 0, "", 0);
        history->paused = true;
    }
    history->damage.command = NULL;
    if (history->setup.kind == RUN_HOOKS) /* a wrap writes the pause together with what comes next */
        put_down(history);
    return text;
}

const char *history_check_step(struct history *history, uint32_t step)
{
    if (!history || !history->started || step < history->command_step)
        return NULL;
    history_checkpoint(history, STEP_BETWEEN, (struct scan){0});
    return effects_describe_damage(history);
}

void history_note_program(struct history *history, const char *const *argv)
{
    AUTO_ARENA struct arena arena = {0};
    const char *what = history && history->started && !history->failure ? effects_outward(&arena, argv) : NULL;
    if (what) {
        note_outward(history, what);
        history_write_log(history);
    }
}

uint32_t history_step(struct history *history)
{
    AUTO_ARENA struct arena arena = {0};
    if (history && history->is_keeper && !is_as_left(history))
        forget_run(history);
    if (!history || history->started || history->setup.kind != RUN_HOOKS)
        return history ? history->steps : 0;
    if (history->has_keeper || keeper_does(history, KEEPER_TELL_STEP, ""))
        return history->kept.step;
    const char *folder = archive_folder_of(&arena, history->setup.root);
    struct run_files files = folder ? archive_list_runs(&arena, folder) : (struct run_files){0};
    const struct run_file *file = find_run(&files, history->setup.run);
    struct run run;
    return file && run_read(&arena, file, (struct run_reader){0}, &run) ? (uint32_t)run.steps.count : 0;
}

/* ---- Whether git may discard work ---- */

static bool has_open_folder(const struct history *history, const char *path)
{
    const char *name = path_below(path, history->root);
    return name && version_is_open_folder(snapshot_version(&history->snapshot, name));
}

static bool has_repository(const struct history *history, const char *folder)
{
    AUTO_ARENA struct arena arena = {0};
    const char *tree = path_trace(&arena, folder).real;
    struct repository repository;
    size_t size;
    for (; has_open_folder(history, tree); tree = path_parent(&arena, tree)) {
        if (!repository_at(&arena, tree, &repository))
            continue;
        /* A submodule's config names its work tree too, but then its .git is a file. */
        const char *config =
            file_read_regular(&arena, path_child(&arena, repository.common, "config"), 0, LARGEST_CONFIG, &size);
        bool elsewhere = path_below(repository.folder, tree) && config &&
                         (strcasestr(config, "\tworktree") || strcasestr(config, " worktree ="));
        return has_open_folder(history, repository.folder) && has_open_folder(history, repository.common) && !elsewhere;
    }
    return false;
}

static bool would_cover(struct history *history, const char *folder, bool ignored_too)
{
    if (!history_open_store(history))
        return false;
    if (!history->scan.surveys) {
        history->scan.surveys = true;
        scan_run(history);
    }
    return !(ignored_too ? history->scan.gap_anywhere : history->scan.gap_in_work) && has_repository(history, folder);
}

bool history_covers(struct history *history, const char *folder, bool ignored_too)
{
    if (!history)
        return false;
    if (!history->setup.run)
        return would_cover(history, folder, ignored_too);
    if (keeper_does(history, ignored_too ? KEEPER_COVERS_ALL : KEEPER_COVERS_WORK, folder))
        return history->kept.covers;
    if (!take_up(history))
        return false;
    scan_mark(snapshot_node(&history->snapshot, ""), LOOK_DEEP);
    bool covers = history_checkpoint(history, kind_before_command(history), (struct scan){.surveys = true}) &&
                  !(ignored_too ? history->scan.gap_anywhere : history->scan.gap_in_work) &&
                  history_write_log(history) && history_log_is_there(history) && has_repository(history, folder);

    /* What the line has written so far would else be in no checkpoint that a step begins with. */
    if (covers && !history->paused && history->step_has_changes && history->setup.kind == RUN_WRAP)
        history_add_step(history, STEP_COMMAND,
                         arena_printf(&history->arena, "(the rest of step %u)", history->command_step));
    put_down(history);
    return covers;
}
