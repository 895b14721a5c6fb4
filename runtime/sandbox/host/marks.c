/* To git, a tracked file that is hidden looks emptied or deleted, and `git commit -a` would record that. So such files
 * are marked skip-worktree for the run. The record lists our marks, which lets the last run to end take them off. */
#include "sandbox/host/host.h"

#include "base/cleanup.h"
#include "base/files.h"
#include "system/spawning.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define RECORD_KIND "marks-v1" /* names that each end in NUL */

enum { LARGEST_LIST = 1 << 30, MOST_SEARCHES = 50, LOCK_TRIES = 5, LOCK_WAIT_US = 50000 };

struct repository {
    struct host *host;
    const char *tree, *folder, *index;
    const char *decoy; /* the git folder that git is given */
};

struct names {
    char *items;
    size_t count, capacity;
};

static struct repository repository_at(struct host *host, size_t number)
{
    struct arena *arena = host->notices.arena;
    const char *const *pair = &host->plan->repositories.items[2 * number];
    return (struct repository){host, pair[0], pair[1], path_child(arena, pair[1], "index"),
                               arena_printf(arena, "%s/git-%zu", host->plan->scratch, number)};
}

/* Starting git takes longer than the rest of a launch. Versions 2 and 3 of the index spell out every name. */
static bool may_track_hidden(const struct repository *repository, const glob_t *shared)
{
    const struct plan *plan = repository->host->plan;
    struct stat status;
    AUTO_FD int fd = open(repository->index, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size < 8)
        return false;
    size_t size = (size_t)status.st_size, searches = 0;
    char *index = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (index == MAP_FAILED)
        return true;

    bool found = index[7] > 3 || shared->gl_pathc;
    for (size_t i = 0; i < plan->areas.count && !found; i++) {
        const struct area *area = &plan->areas.items[i];
        const char *name = area->access == ACCESS_HIDDEN ? path_below(area->path, repository->tree) : NULL;
        if (!name)
            continue;
        const char *wanted = area->folder ? arena_printf(repository->host->notices.arena, "%s/", name) : name;
        found = ++searches > MOST_SEARCHES || memmem(index, size, wanted, strlen(wanted) + !area->folder);
    }
    munmap(index, size);
    return found;
}

/* The repository's own configuration and hooks can run programs, and the agent may have written them. So git gets an
 * empty repository, with only the index of the real one. */
static bool make_decoy(const struct repository *repository, const glob_t *shared)
{
    struct arena *arena = repository->host->notices.arena;
    const char *name = path_name(repository->decoy);
    const char *head = path_first_line(arena, path_child(arena, repository->folder, "logs/HEAD"));
    bool sha256 = head && strcspn(head, " ") == 64;

    for (size_t i = 0; i < 2; i++)
        if (!file_make_folders(path_child(arena, repository->decoy, i ? "refs" : "objects"), 0700))
            return false;
    for (size_t i = 0; i < shared->gl_pathc; i++)
        if (symlink(shared->gl_pathv[i], path_child(arena, repository->decoy, path_name(shared->gl_pathv[i]))) != 0)
            return false;
    return scratch_write(repository->host, path_child(arena, name, "HEAD"), "ref: refs/heads/none\n") &&
           scratch_write(repository->host, path_child(arena, name, "config"),
                         arena_printf(arena, "[core]\nrepositoryformatversion = 1\nsplitIndex = false\n%s",
                                      sha256 ? "[extensions]\nobjectformat = sha256\n" : ""));
}

static bool run_git(const struct repository *repository, const char *command, const char *option, const char *last)
{
    struct arena *arena = repository->host->notices.arena;
    const char *git = repository->host->plan->git;
    const char *argv[] = {git, "-C", repository->decoy, command, "-z", option, last, NULL};
    const char *environment[] = {arena_printf(arena, "GIT_DIR=%s", repository->decoy),
                                 arena_printf(arena, "GIT_WORK_TREE=%s", repository->decoy),
                                 arena_printf(arena, "GIT_INDEX_FILE=%s", repository->index), "GIT_CONFIG_NOSYSTEM=1",
                                 NULL};
    const struct spawn spawn = {
        argv,
        environment,
        .files = {{STDIN_FILENO, .path = path_child(arena, repository->decoy, "in"), O_RDONLY | O_CREAT},
                  {STDOUT_FILENO, .path = path_child(arena, repository->decoy, "out"), O_WRONLY | O_CREAT | O_TRUNC},
                  {STDERR_FILENO, .path = path_child(arena, repository->decoy, "errors"),
                   O_WRONLY | O_CREAT | O_TRUNC}},
    };
    pid_t child;
    int status;

    return git && spawn_start(&spawn, &child) == 0 && spawn_wait(child, &status) && status == 0;
}

static const char *complaint(const struct repository *repository)
{
    struct arena *arena = repository->host->notices.arena;
    const char *line = path_first_line(arena, path_child(arena, repository->decoy, "errors"));
    return !repository->host->plan->git ? "git is not installed" : line && line[0] ? line : "git failed";
}

/* Collects the names in the index that have this tag of `git ls-files -t` and that `wanted` accepts. */
static bool list_index(const struct repository *repository, char tag,
                       bool (*wanted)(const void *context, const char *name), const void *context, struct names *names)
{
    struct arena *arena = repository->host->notices.arena;
    size_t size;
    const char *list = run_git(repository, "ls-files", "-t", NULL)
                           ? file_read(arena, path_child(arena, repository->decoy, "out"), LARGEST_LIST, &size)
                           : NULL;
    for (const char *line = list; list && line < list + size; line += strlen(line) + 1) {
        if (line[0] != tag || !wanted(context, line + 2))
            continue;
        size_t length = strlen(line + 2) + 1;
        LIST_RESERVE(arena, names, length);
        memcpy(names->items + names->count, line + 2, length);
        names->count += length;
    }
    return list != NULL;
}

static bool update_index(const struct repository *repository, const char *option, const struct names *names)
{
    const char *input = path_child(repository->host->notices.arena, repository->decoy, "in");
    AUTO_FD int fd = open(input, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0 || !file_write_all(fd, names->items, names->count))
        return false;
    /* Another git may hold the index's lock for a moment. */
    for (int tries = 1; names->count && !run_git(repository, "update-index", option, "--stdin"); tries++) {
        if (tries == LOCK_TRIES)
            return false;
        usleep(LOCK_WAIT_US);
    }
    return true;
}

static bool is_hidden(const void *context, const char *name)
{
    const struct repository *repository = context;
    AUTO_ARENA struct arena arena = {0};
    const struct area *area = plan_area_over(repository->host->plan, path_child(&arena, repository->tree, name));
    return area && area->access == ACCESS_HIDDEN;
}

static int mark(const struct repository *repository, const glob_t *shared)
{
    struct host *host = repository->host;
    const char *path = record_path(host->notices.arena, host->plan, RECORD_KIND, repository->index);
    if (!path)
        path = arena_printf(host->notices.arena, "%s." RECORD_KIND, repository->decoy);
    struct stat status;
    bool left_over = stat(path, &status) == 0 && status.st_size;
    if (!left_over && !may_track_hidden(repository, shared))
        return -1;

    struct names names = {0};
    int record = scratch_make(host) ? record_open(host->notices.arena, path) : -1;
    if (record < 0 || !make_decoy(repository, shared) || !list_index(repository, 'H', is_hidden, repository, &names) ||
        !file_write_all(record, names.items, names.count) || !update_index(repository, "--skip-worktree", &names))
        notice_warning(host->notices, "git may take hidden files in %s for emptied ones, and commit them so: %s",
                       repository->tree, complaint(repository));
    else if (names.count)
        notice_warning(host->notices, "%s is hidden, but git tracks it, so the agent can read it from the history",
                       path_child(host->notices.arena, repository->tree, names.items));
    return record;
}

void marks_begin(struct host *host)
{
    for (size_t i = 0; i < host->plan->repositories.count / 2; i++) {
        struct repository repository = repository_at(host, i);
        glob_t shared = {0};
        glob(path_child(host->notices.arena, repository.folder, "sharedindex.*"), GLOB_NOESCAPE, NULL, &shared);
        int record = mark(&repository, &shared);
        LIST_PUSH(host->notices.arena, &host->mark_records, record);
        globfree(&shared);
    }
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_recorded(const void *context, const char *name)
{
    const struct words *recorded = context;
    return bsearch(&name, recorded->items, recorded->count, sizeof name, compare_words) != NULL;
}

static void unmark(const struct repository *repository, int record)
{
    struct notices notices = repository->host->notices;
    struct stat status;
    if (!record_is_last(record) || fstat(record, &status) != 0 || !status.st_size)
        return;
    char *text = arena_alloc(notices.arena, (size_t)status.st_size + 1, 1);
    ssize_t size = pread(record, text, (size_t)status.st_size, 0);

    struct words recorded = {0};
    words_add(notices.arena, &recorded, NULL);
    for (const char *name = text; name < text + size; name += strlen(name) + 1)
        words_add(notices.arena, &recorded, name, NULL);
    qsort(recorded.items, recorded.count, sizeof *recorded.items, compare_words);

    /* git would write through a link that the agent put in the index's place. */
    struct names names = {0};
    if (path_trace(notices.arena, repository->index).links.count ||
        !list_index(repository, 'S', is_recorded, &recorded, &names) ||
        !update_index(repository, "--no-skip-worktree", &names) || ftruncate(record, 0) != 0)
        notice_warning(notices,
                       "git still ignores changes to %s in %s (%s); run `git update-index --no-skip-worktree` on it",
                       text, repository->tree, complaint(repository));
}

void marks_end(struct host *host)
{
    for (size_t i = 0; i < host->mark_records.count; i++) {
        AUTO_FD int record = host->mark_records.items[i];
        struct repository repository = repository_at(host, i);
        if (record >= 0)
            unmark(&repository, record);
    }
    host->mark_records.count = 0;
}
