#include "sandbox/host/host.h"

#include "base/cleanup.h"
#include "base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <sys/file.h>

enum { RECORD_NAME_BYTES = 16 };

static bool fail(const struct host *host, const char *path)
{
    return notice_error(host->notices, "cannot make %s: %s", path, strerror(errno));
}

static bool make_folder(const struct host *host, const char *name)
{
    const char *path = path_child(host->notices.arena, host->plan->scratch, name);
    return mkdir(path, 0700) == 0 || fail(host, path);
}

static bool make_link(const struct host *host, const char *target, const char *folder, const char *name)
{
    struct arena *arena = host->notices.arena;
    const char *path = path_child(arena, path_child(arena, host->plan->scratch, folder), name);
    if (symlink(target, path) == 0)
        return true;
    return (errno == ENOENT && file_make_folders(path_parent(arena, path), 0700) && symlink(target, path) == 0) ||
           fail(host, path);
}

bool scratch_write(struct host *host, const char *name, const char *text)
{
    const char *path = path_child(host->notices.arena, host->plan->scratch, name);
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
    return (fd >= 0 && file_write_all(fd, text, strlen(text))) || fail(host, path);
}

static bool link_commands(const struct host *host)
{
    for (size_t i = 0; i < host->plan->commands.count; i++) {
        const struct command_link *command = &host->plan->commands.items[i];
        if (command->relayed && !make_link(host, host->plan->stage, SUPPLY_COMMANDS, command->name))
            return false;
        if (!make_link(host, command->target, command->relayed ? SUPPLY_TARGETS : SUPPLY_COMMANDS, command->name))
            return false;
    }
    return true;
}

/* Nothing is made through an earlier link, which would be in the real home. */
static bool link_into_home(const struct host *host, const char *path)
{
    struct arena *arena = host->notices.arena;
    const char *name = path_below(path, host->plan->home);
    if (!name || !name[0] || plan_carries(host->plan, path))
        return true;
    struct trace there =
        path_trace(arena, path_child(arena, path_child(arena, host->plan->scratch, SUPPLY_HOME), name));
    return !there.error || there.links.count || make_link(host, path, SUPPLY_HOME, name);
}

/* Without mounts, the private home shows what is exposed by links to the real one. */
static bool link_home(const struct host *host)
{
    const struct plan *plan = host->plan;
    const char *home = path_child(host->notices.arena, plan->scratch, SUPPLY_HOME);
    if (plan->home && area_is_shown(plan_area_over(plan, plan->home)))
        return symlink(plan->home, home) == 0 || fail(host, home);

    bool made = make_folder(host, SUPPLY_HOME);
    for (size_t i = 0; i < plan->areas.count && plan->home && made; i++)
        if (area_is_shown(&plan->areas.items[i]) && !area_is_shown(plan->areas.items[i].parent))
            made = link_into_home(host, plan->areas.items[i].path);
    for (size_t i = 0; i < plan->links.count && plan->home && made; i++)
        made = link_into_home(host, plan->links.items[i].path);
    return made;
}

bool scratch_make(struct host *host)
{
    const char *path = host->plan->scratch;
    if (!host->scratch_made)
        host->scratch_made = file_make_folders(path_parent(host->notices.arena, path), 0700) && mkdir(path, 0700) == 0;
    return host->scratch_made || fail(host, path);
}

bool scratch_begin(struct host *host)
{
    const struct plan *plan = host->plan;
    if (plan->backend != SANDBOX_BWRAP)
        return scratch_make(host) && make_folder(host, SUPPLY_TEMPORARY) && link_commands(host) &&
               (plan->backend != SANDBOX_LANDLOCK || link_home(host));
    if (plan->carried.count)
        return scratch_make(host) && make_folder(host, SUPPLY_HOME);
    return plan->supplies != plan->scratch || scratch_make(host);
}

/* The agent filled it, so it goes by descriptors and follows no link, and it opens up read-only folders. */
static void remove_tree(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0 || unlinkat(parent, name, AT_REMOVEDIR) == 0)
        return;
    int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC, fd = openat(parent, name, flags);
    if (fd < 0 && errno == EACCES && fchmodat(parent, name, 0700, AT_SYMLINK_NOFOLLOW) == 0)
        fd = openat(parent, name, flags);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return;

    fchmod(fd, 0700);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_tree(fd, entry->d_name);
    closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void scratch_end(struct host *host)
{
    if (!host->scratch_made || host->keep_scratch)
        return;
    remove_tree(AT_FDCWD, host->plan->scratch);
    if (path_exists(host->plan->scratch))
        notice_warning(host->notices, "cannot remove %s", host->plan->scratch);
}

const char *record_path(struct arena *arena, const struct plan *plan, const char *kind, const char *about)
{
    unsigned char hash[crypto_hash_sha256_BYTES];
    char name[2 * RECORD_NAME_BYTES + 1];
    if (!plan->state)
        return NULL;
    crypto_hash_sha256(hash, (const unsigned char *)about, strlen(about));
    return arena_printf(arena, "%s/%s.%s", plan->state, sodium_bin2hex(name, sizeof name, hash, RECORD_NAME_BYTES),
                        kind);
}

int record_open(struct arena *arena, const char *path)
{
    if (!file_make_folders(path_parent(arena, path), 0700))
        return -1;
    int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    while (fd >= 0 && flock(fd, LOCK_SH) != 0 && errno == EINTR)
        continue;
    return fd;
}

bool record_is_last(int fd)
{
    flock(fd, LOCK_UN);
    return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}
