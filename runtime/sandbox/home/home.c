/* The beginning and the end of a run in the project's home. */
#include "sandbox/home/internal.h"

#include "base/folder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>

#define RUN_HEADING "run 1 "
#define NO_MOUNTS_NAME "no-mounts"

enum { LARGEST_RUN_FILE = 1 << 20 };

/* ---- The runs that share a home ---- */

struct runs runs_list(struct arena *arena, const char *folder)
{
    const char *path = path_child(arena, folder, "runs");
    struct runs runs = {0};
    AUTO_FOLDER struct folder_reader names = folder_open(AT_FDCWD, path, O_NOFOLLOW);

    while (folder_next(&names)) {
        AUTO_FD int fd = openat(names.fd, names.name, O_RDONLY | O_CLOEXEC);
        if (names.type == DT_DIR || (fd < 0 && errno == ENOENT))
            continue;
        size_t size;
        char *text = fd < 0 ? NULL : file_read_fd(arena, fd, LARGEST_RUN_FILE, &size), *rest;
        struct run run = {path_child(arena, path, names.name), fd < 0 || flock(fd, LOCK_SH | LOCK_NB) != 0, INT64_MAX,
                          ""};
        if (text && strncmp(text, RUN_HEADING, strlen(RUN_HEADING)) == 0) {
            run.started = strtoll(text + strlen(RUN_HEADING), &rest, 10);
            run.rest = rest + (*rest == '\n');
        }
        LIST_PUSH(arena, &runs, run);
    }
    if (names.error && names.error != ENOENT) /* one that could not be listed may be live */
        LIST_PUSH(arena, &runs, (struct run){path, true, INT64_MAX, ""});
    return runs;
}

/* Learns whether any other run is live, and says what those that were killed could not. */
static void check_other_runs(struct home *home, const struct ledger *ledger)
{
    AUTO_ARENA struct arena arena = {0};
    struct runs runs = runs_list(&arena, ledger->folder);
    int64_t earliest = INT64_MAX;

    home->alone = true;
    for (size_t i = 0; i < runs.count; i++) {
        home->alone &= !runs.items[i].live;
        if (!runs.items[i].live && runs.items[i].started < earliest)
            earliest = runs.items[i].started;
    }
    if (earliest != INT64_MAX)
        report_written(home, ledger, earliest, "a run that was killed");
    for (size_t i = 0; i < runs.count; i++)
        if (!runs.items[i].live)
            unlink(runs.items[i].path);
}

static bool register_run(struct home *home)
{
    struct arena *arena = home->notices.arena;
    char *path = arena_printf(arena, "%s/runs/XXXXXX", home->plan->kept.folder);
    struct stat status;
    if (!file_make_folders(path_parent(arena, path), 0700) || (home->run = mkostemp(path, O_CLOEXEC)) < 0)
        return false;
    home->run_path = path;
    home->started = INT64_MAX;
    if (flock(home->run, LOCK_EX | LOCK_NB) != 0 || fstat(home->run, &status) != 0)
        return false;

    /* Files get their times from a clock that lags behind ours, so the time to compare them with is a file's too. */
    home->started = stamp_ctime(&status);
    const char *line = arena_printf(arena, RUN_HEADING "%" PRId64 "\n", home->started);
    return file_write_all(home->run, line, strlen(line));
}

/* ---- One run ---- */

static const char *cause_of_failure(void)
{
    return errno == EPROTO ? "its ledger is damaged, or from a newer polrt; move the folder away to start afresh"
                           : strerror(errno);
}

/* A home that the user has removed starts afresh. Its files are not ones that the project has removed. */
static bool make_home(const char *path, struct ledger *ledger)
{
    if (mkdir(path, 0700) != 0)
        return errno == EEXIST && chmod(path, 0700) == 0;
    for (enum note_kind kind = 0; kind < NOTE_KINDS; kind++)
        ledger_drop_unseen(ledger, kind); /* none has been seen yet */
    return true;
}

static void add_shared(struct home *home, const struct ledger *ledger, const char *name, const char *real)
{
    const struct note *note = ledger_find(ledger, NOTE_COPY, name);
    struct shared_file file = {.name = name, .real = real};
    if (note) {
        file.inside = note->inside;
        file.outside = note->outside;
    }
    LIST_PUSH(home->notices.arena, &home->shared, file);
}

bool home_last_lacked_mounts(struct arena *arena, const struct plan *plan)
{
    return plan->kept.folder && path_exists(path_child(arena, plan->kept.folder, NO_MOUNTS_NAME));
}

bool home_begin(struct home *home, struct notices notices, const struct plan *plan)
{
    const struct kept_home *kept = &plan->kept;
    AUTO_LEDGER struct ledger ledger = {0};
    *home = (struct home){notices, plan, .process = getpid(), .run = -1};
    if (!kept->folder)
        return true;
    if (!file_make_folders(kept->folder, 0700) || !ledger_open(&ledger, kept->folder, true) ||
        !make_home(kept->path, &ledger))
        return notice_error(notices, "cannot use the project's home in %s: %s", kept->folder, cause_of_failure());

    size_t warned = notices.report->warnings.count;
    check_other_runs(home, &ledger);
    placeholders_clear(home, &ledger);
    sync_launch(home, &ledger);
    home_changes_note_entries(home, &ledger);
    bool ready = placeholders_make(home, &ledger) && !notices.report->error;

    for (size_t i = 0; i < kept->entries.count; i++)
        if (kept->entries.items[i].list == POLRT_EXPOSE_WRITE)
            add_shared(home, &ledger, kept->entries.items[i].name, kept->entries.items[i].real);
    for (size_t i = 0; i < kept->parts.count; i++)
        if (kept->parts.items[i].list == POLRT_EXPOSE_SHARED)
            add_shared(home, &ledger, kept->parts.items[i].name, kept->parts.items[i].real);
    if (ready) {
        const char *no_mounts = path_child(&ledger.arena, kept->folder, NO_MOUNTS_NAME);
        if (plan->can.mount)
            unlink(no_mounts);
        else
            file_append(no_mounts, "", 0);
        report_missing(home, &ledger);
    }
    while (warned < notices.report->warnings.count)
        words_add(notices.arena, &home->said, notices.report->warnings.items[warned++], NULL);
    if (!ledger_save(&ledger) || (ready && !register_run(home)))
        return notice_error(notices, "cannot write in %s: %s", kept->folder, strerror(errno));
    return ready;
}

static struct stamp stamp_of_file(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && !S_ISDIR(status.st_mode) ? stamp_lasting(&status) : (struct stamp){0};
}

void home_tend(struct home *home)
{
    AUTO_LEDGER struct ledger ledger = {0};
    AUTO_ARENA struct arena arena = {0};

    for (size_t i = 0; home->run_path && i < home->shared.count; i++) {
        struct shared_file *file = &home->shared.items[i];
        struct stamp inside = stamp_of_file(home_path(&arena, home->plan, file->name));
        struct stamp outside = stamp_of_file(file->real);
        if (stamp_equal(inside, file->inside) && stamp_equal(outside, file->outside))
            continue;
        /* The agent's calls wait while this runs, so what cannot be done at once is left for the next time. */
        if (!ledger.folder && !ledger_open(&ledger, home->plan->kept.folder, false))
            return;
        if (sync_shared(home, &ledger, file)) {
            file->inside = inside;
            file->outside = outside;
        }
    }
    ledger_save(&ledger);
}

void home_end(struct home *home, struct notices notices)
{
    AUTO_LEDGER struct ledger ledger = {0};
    if (!home->run_path)
        return;

    home->notices = notices;
    home->alone = false; /* another run may have begun since */
    bool opened = ledger_open(&ledger, home->plan->kept.folder, true);
    if (opened)
        sync_back(home, &ledger, false);
    if (!opened || !ledger_save(&ledger)) {
        home->wrote = true;
        notice_warning(notices, "cannot finish with the project's home in %s: %s", home->plan->kept.folder,
                       cause_of_failure());
    } else {
        home->wrote = report_written(home, &ledger, home->started, "the run");
        home_changes_report(home, &ledger);
        if (home->process == getpid())
            unlink(home->run_path);
    }
    close(home->run);
    home->run_path = NULL;
}
