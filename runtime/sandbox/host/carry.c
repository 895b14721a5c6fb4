/* A mount of a single file cannot be renamed over, and that is how careful tools save. So the private home gets a hard
 * link to the file, or failing that a copy, and whichever side changes is copied to the other. */
#include "sandbox/host/host.h"

#include "base/cleanup.h"
#include "base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>

enum { COPY_BLOCK = 64 * 1024 };

/* All zero for what is not a regular file. */
struct version {
    uint64_t inode;
    int64_t size, modified;
};

struct carry_state {
    struct version inside, outside; /* as they were when they last agreed */
    bool linked, conflict;
    int error;
};

static struct version version_of(int fd)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return (struct version){0};
    return (struct version){status.st_ino, status.st_size, nanoseconds(status.st_mtim)};
}

static bool same(struct version a, struct version b)
{
    return a.inode == b.inode && a.size == b.size && a.modified == b.modified;
}

/* The folder in the private home that holds `name`. The agent can make links there, so none is followed. */
static int open_holder(struct arena *arena, const struct plan *plan, const char *name)
{
    int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    int fd = open(path_child(arena, plan->scratch, SUPPLY_HOME), flags);
    for (const char *slash; fd >= 0 && (slash = strchr(name, '/')); name = slash + 1) {
        AUTO_FD int parent = fd;
        fd = openat(parent, arena_copy(arena, name, (size_t)(slash - name)), flags);
    }
    return fd;
}

static int open_file(int folder, const char *name)
{
    return openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

static bool copy_bytes(int from, int to)
{
    char block[COPY_BLOCK];
    off_t done = 0;
    for (ssize_t got; (got = pread(from, block, sizeof block, done)) != 0; done += got)
        if (got < 0 || !file_write_all(to, block, (size_t)got))
            return false;
    return true;
}

/* Replaces `name` with a copy of the file, and says what the copy is like. */
static bool copy_to(struct arena *arena, int from, int folder, const char *name, struct version *copy)
{
    const char *temporary = arena_printf(arena, "%s.polrt-%ld", name, (long)getpid());
    struct stat status;
    AUTO_FD int fd = openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    bool done =
        fstat(from, &status) == 0 && fchmod(fd, status.st_mode & 0777) == 0 && copy_bytes(from, fd) && fsync(fd) == 0;
    *copy = version_of(fd);
    if (done && renameat(folder, temporary, folder, name) == 0)
        return true;
    int cause = errno;
    unlinkat(folder, temporary, 0);
    errno = cause;
    return false;
}

static void carry_out(struct arena *arena, const struct carried *carried, struct carry_state *state, int inside,
                      int outside)
{
    struct version now = version_of(inside), saved;
    bool kept = outside < 0 || copy_to(arena, outside, AT_FDCWD, unused_name(arena, carried->real, "conflict"), &saved);
    if (kept && file_make_folders(path_parent(arena, carried->real), 0700) &&
        copy_to(arena, inside, AT_FDCWD, carried->real, &saved))
        *state = (struct carry_state){now, saved, .conflict = state->conflict || outside >= 0};
    else
        state->error = errno;
}

static void sync_file(const struct plan *plan, const struct carried *carried, struct carry_state *state)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_FD int holder = open_holder(&arena, plan, carried->name);
    AUTO_FD int inside = open_file(holder, path_name(carried->name));
    AUTO_FD int outside = open_file(AT_FDCWD, carried->real);
    struct version in = version_of(inside), out = version_of(outside), copy;

    if (state->linked && in.inode == out.inode) {
        state->inside = state->outside = in;
        return;
    }
    bool in_changed = in.inode && !same(in, state->inside), out_changed = out.inode && !same(out, state->outside);
    /* What was written through the link before one side replaced it is in the replacement. */
    if (state->linked && in.inode == state->inside.inode && in.modified <= out.modified)
        in_changed = false;
    if (state->linked && out.inode == state->outside.inode && out.modified <= in.modified)
        out_changed = false;

    if (in_changed)
        carry_out(&arena, carried, state, inside, out_changed ? outside : -1);
    else if (out_changed && holder >= 0 && copy_to(&arena, outside, holder, path_name(carried->name), &copy))
        *state = (struct carry_state){copy, out, .conflict = state->conflict};
}

static bool carry_in(struct host *host, const struct carried *carried, struct carry_state *state)
{
    struct arena *arena = host->notices.arena;
    const char *path = path_child(arena, path_child(arena, host->plan->scratch, SUPPLY_HOME), carried->name);
    const char *folder = path_parent(arena, path);
    AUTO_FD int outside = open_file(AT_FDCWD, carried->real);
    if (outside < 0 && errno == ENOENT) {
        /* A tool may count on the folder that it would have found outside. */
        if (path_exists(path_parent(arena, carried->real)))
            file_make_folders(folder, 0700);
        return true;
    }

    state->inside = state->outside = version_of(outside);
    if (outside >= 0 && file_make_folders(folder, 0700)) {
        state->linked = link(carried->real, path) == 0;
        if (state->linked || copy_to(arena, outside, AT_FDCWD, path, &state->inside))
            return true;
    }
    return notice_error(host->notices, "cannot put %s in the sandbox: %s", carried->real, strerror(errno));
}

bool carry_begin(struct host *host)
{
    size_t count = host->plan->carried.count;
    if (!count)
        return true;
    void *shared = mmap(NULL, count * sizeof *host->carry, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        arena_out_of_memory();
    host->carry = shared;
    for (size_t i = 0; i < count; i++)
        if (!carry_in(host, &host->plan->carried.items[i], &host->carry[i]))
            return false;
    return true;
}

void carry_sync(const struct host *host)
{
    for (size_t i = 0; host->carry && i < host->plan->carried.count; i++)
        sync_file(host->plan, &host->plan->carried.items[i], &host->carry[i]);
}

static bool copy_entry(int from, const char *name, int to, const char *new_name);

static bool copy_folder(int from, const char *name, int to, const char *new_name, mode_t mode)
{
    int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    AUTO_FD int copy = mkdirat(to, new_name, 0700) == 0 ? openat(to, new_name, flags) : -1;
    int original = copy < 0 ? -1 : openat(from, name, flags);
    DIR *folder = original < 0 ? NULL : fdopendir(original);
    if (!folder)
        return false;

    bool done = true;
    for (const struct dirent *entry; done && (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            done = copy_entry(original, entry->d_name, copy, entry->d_name);
    int cause = errno;
    closedir(folder);
    errno = cause;
    return done && fchmod(copy, mode) == 0;
}

/* No link is followed. Sockets and pipes are left out, since what listened at them has ended. */
static bool copy_entry(int from, const char *name, int to, const char *new_name)
{
    struct stat status;
    if (fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (S_ISDIR(status.st_mode))
        return copy_folder(from, name, to, new_name, status.st_mode & 0777);
    if (S_ISLNK(status.st_mode)) {
        AUTO_ARENA struct arena arena = {0};
        char *target = arena_alloc(&arena, PATH_MAX, 1);
        return readlinkat(from, name, target, PATH_MAX - 1) > 0 && symlinkat(target, to, new_name) == 0;
    }
    if (!S_ISREG(status.st_mode))
        return true;
    AUTO_FD int original = open_file(from, name);
    AUTO_FD int copy = original < 0 ? -1 : openat(to, new_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return copy >= 0 && copy_bytes(original, copy) && fchmod(copy, status.st_mode & 0777) == 0;
}

/* An entry that was absent may turn out to be a folder. It is moved out whole, unless it has nothing in it. */
static void carry_folder_out(const struct host *host, const struct carried *carried, struct carry_state *state)
{
    struct arena *arena = host->notices.arena;
    const char *name = path_name(carried->name), *real = carried->real;
    AUTO_FD int holder = open_holder(arena, host->plan, carried->name);
    struct stat status;
    if (fstatat(holder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(status.st_mode) ||
        unlinkat(holder, name, AT_REMOVEDIR) == 0)
        return;

    if (path_exists(real)) {
        real = unused_name(arena, real, "conflict");
        notice_warning(host->notices, "%s was made both inside and outside the sandbox; the agent's is now %s",
                       carried->real, real);
    }
    bool moved = file_make_folders(path_parent(arena, real), 0700) && renameat(holder, name, AT_FDCWD, real) == 0;
    if (!moved && (errno != EXDEV || !copy_entry(holder, name, AT_FDCWD, real)))
        state->error = errno;
}

void carry_end(struct host *host)
{
    const struct plan *plan = host->plan;
    if (!host->carry)
        return;
    for (size_t i = 0; i < plan->carried.count; i++) {
        const struct carried *carried = &plan->carried.items[i];
        struct carry_state *state = &host->carry[i];
        sync_file(plan, carried, state);
        carry_folder_out(host, carried, state);
        if (state->conflict)
            notice_warning(host->notices,
                           "%s changed inside and outside the sandbox at once; the outside's version is "
                           "beside it, as %s.conflict",
                           carried->real, path_name(carried->real));
        if (state->error)
            notice_warning(host->notices, "cannot write %s back: %s; it is kept in %s/" SUPPLY_HOME, carried->real,
                           strerror(state->error), plan->scratch);
        host->keep_scratch |= state->error != 0;
    }
    munmap(host->carry, plan->carried.count * sizeof *host->carry);
    host->carry = NULL;
}
