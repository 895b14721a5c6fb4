/* An agent can write a policy in any subfolder, and that would rule a later launch from there. No mount can prevent it,
 * and searching for one would slow every launch. So each project has a journal of the times when agents ran in it, and
 * a policy that dates from one of those is not believed. A line is "+" or "-" and nanoseconds since 1970. */
#include "sandbox/host/host.h"

#include "base/cleanup.h"
#include "base/files.h"
#include "base/places.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#define RECORD_KIND "runs-v1"

enum { LARGEST_JOURNAL = 1 << 28, TICK_WAIT_US = 500, MOST_TICK_WAITS = 24 };

/* The time as the file system would stamp it, which may lag behind the clock. */
static int64_t file_time(int fd)
{
    struct stat status = {0};
    fstat(fd, &status); /* newer kernels give a fine-grained time to a file that has been looked at */
    futimens(fd, NULL);
    fstat(fd, &status);
    return nanoseconds(status.st_ctim);
}

/* The run's last write is earlier than this time, and nothing written from now on is. */
static void note_end(int fd)
{
    int64_t before = file_time(fd), end;
    for (int waits = 0; (end = file_time(fd)) == before && waits < MOST_TICK_WAITS; waits++)
        usleep(TICK_WAIT_US);
    dprintf(fd, "-%" PRId64 "\n", end + (end == before));
}

static bool ends_open(int fd)
{
    char tail[32] = {0};
    off_t size = lseek(fd, 0, SEEK_END), start = size > (off_t)sizeof tail ? size - (off_t)sizeof tail + 1 : 0;
    return pread(fd, tail, sizeof tail - 1, start) > 0 && strrchr(tail, '+') && !strchr(strrchr(tail, '+'), '-');
}

void journal_begin(struct host *host)
{
    const char *path = record_path(host->notices.arena, host->plan, RECORD_KIND, host->plan->root);
    host->journal = path ? record_open(host->notices.arena, path) : -1;
    host->journal_open = host->journal >= 0;
    if (!host->journal_open || dprintf(host->journal, "+%" PRId64 "\n", file_time(host->journal)) < 0)
        notice_warning(host->notices, "the state folder cannot be written, so a " POLICY_FILE_NAME
                                      " that the agent leaves in a subfolder will not be noticed");
}

void journal_end(struct host *host)
{
    if (!host->journal_open)
        return;
    AUTO_FD int fd = host->journal;
    host->journal_open = false;
    if (record_is_last(fd))
        note_end(fd);
}

static const char *read_journal(struct arena *arena, const char *path)
{
    size_t size;
    AUTO_FD int fd = path ? open(path, O_RDWR | O_APPEND | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    if (ends_open(fd) && flock(fd, LOCK_EX | LOCK_NB) == 0)
        note_end(fd); /* that run was killed */
    return file_read(arena, path, LARGEST_JOURNAL, &size);
}

static bool falls_in_a_run(const char *journal, int64_t time)
{
    bool running = false;
    for (char *end; *journal; journal = end + (*end != '\0')) {
        int64_t stamp = strtoll(journal + 1, &end, 10);
        if (stamp <= time)
            running = journal[0] == '+';
    }
    return running;
}

static bool changed_in_a_run(const char *journal, const char *path)
{
    struct stat link, file;
    return lstat(path, &link) == 0 && stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
           (falls_in_a_run(journal, nanoseconds(link.st_ctim)) || falls_in_a_run(journal, nanoseconds(file.st_ctim)));
}

bool journal_check(struct notices notices, const struct plan *plan, const struct sandbox_request *request)
{
    struct arena *arena = notices.arena;
    const char *own = path_child(arena, plan->root, POLICY_FILE_NAME);
    struct words sources = {0};
    words_add(arena, &sources, own, NULL);
    words_add_all(arena, &sources, request->unchangeable);

    for (const char *above = plan->root; strcmp(above = path_parent(arena, above), "/") != 0;) {
        const char *journal = read_journal(arena, record_path(arena, plan, RECORD_KIND, above));
        if (journal && !path_exists(own) && path_exists(path_child(arena, above, POLICY_FILE_NAME)))
            notice_warning(notices, "the policy of %s does not apply here, because %s has a .git of its own", above,
                           plan->root);
        for (size_t i = 0; journal && request->policy_discovered && i < sources.count; i++)
            if (path_below(sources.items[i], plan->root) && changed_in_a_run(journal, sources.items[i]))
                return notice_error(
                    notices,
                    "%s was written while an agent ran in %s, so the agent may have written it. Read it; "
                    "then name the policy with -p, or `touch` the file while no agent runs there",
                    sources.items[i], above);
    }
    return true;
}
