#include "base/real_paths.h"

#include "base/cleanup.h"
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/openat2.h>
#include <sys/syscall.h>
#else
#include <strings.h>
#include <sys/attr.h>
#endif

enum { MOST_LINKS = 40 /* as in the kernel */, SMALL_FILE = 64 * 1024 };

bool path_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

struct seen_folder {
    const char *path;
    struct stat status;
};

/* As lstat. `seen` may be NULL. */
static int look_at(struct arena *arena, struct seen_folders *seen, const char *path, struct stat *status)
{
    const struct seen_folder *known = seen ? path_map_find(&seen->statuses, path) : NULL;
    if (known) {
        *status = known->status;
        return 0;
    }
    int result = lstat(path, status);
    if (seen && result == 0 && S_ISDIR(status->st_mode))
        ((struct seen_folder *)path_map_add(arena, &seen->statuses, path, sizeof *known))->status = *status;
    return result;
}

/* Where names ignore case, ~/.SSH is ~/.ssh, and must be judged as that. A hard link may give another of its names. */
static const char *as_stored(struct arena *arena, const char *path)
{
#ifdef __APPLE__
    struct attrlist wanted = {.bitmapcount = ATTR_BIT_MAP_COUNT, .commonattr = ATTR_CMN_NAME};
    struct {
        uint32_t length;
        attrreference_t name;
        char text[3 * NAME_MAX + 1];
    } found;
    if (getattrlist(path, &wanted, &found, sizeof found, FSOPT_NOFOLLOW) == 0) {
        const char *name = (const char *)&found.name + found.name.attr_dataoffset;
        if (strcasecmp(name, path_name(path)) == 0)
            return path_child(arena, path_parent(arena, path), name);
    }
#endif
    (void)arena;
    return path;
}

bool path_ignores_case(const char *path)
{
#ifdef __APPLE__
    return pathconf(path, _PC_CASE_SENSITIVE) != 1;
#else
    (void)path;
    return false;
#endif
}

/* Takes the trace one name further. Returns what is left to follow, which a link makes longer. */
static const char *trace_step(struct arena *arena, struct seen_folders *seen, struct trace *trace, const char *name,
                              const char *rest)
{
    const char *next = strcmp(name, "..") == 0 ? path_parent(arena, trace->real) : path_child(arena, trace->real, name);
    if (!trace->error && look_at(arena, seen, next, &trace->status) != 0)
        trace->error = errno;
    if (!trace->error)
        next = as_stored(arena, next);
    if (trace->error || !S_ISLNK(trace->status.st_mode)) {
        trace->real = next;
        trace->reached = trace->error ? trace->reached : next;
        return rest;
    }

    char target[PATH_MAX];
    ssize_t length = readlink(next, target, sizeof target);
    if (length <= 0 || trace->links.count == MOST_LINKS) {
        trace->error = ELOOP;
        trace->real = next;
        return rest;
    }
    struct link link = {next, arena_copy(arena, target, (size_t)length)};
    LIST_PUSH(arena, &trace->links, link);
    if (target[0] == '/')
        trace->real = trace->reached = "/";
    return arena_printf(arena, "%s/%s", link.target, rest);
}

struct trace path_trace(struct arena *arena, const char *path)
{
    return path_trace_among(arena, NULL, path);
}

struct trace path_trace_among(struct arena *arena, struct seen_folders *seen, const char *path)
{
    struct trace trace = {.real = "/", .reached = "/"};

    for (const char *rest = path; *(rest += strspn(rest, "/"));) {
        size_t length = strcspn(rest, "/");
        const char *name = arena_copy(arena, rest, length);
        rest = strcmp(name, ".") == 0 ? rest + length : trace_step(arena, seen, &trace, name, rest + length);
    }
    /* "/" and a link to "." end without a look at where they lead. */
    if (!trace.error && (!trace.status.st_mode || S_ISLNK(trace.status.st_mode)) && stat(trace.real, &trace.status))
        trace.error = errno;
    return trace;
}

const char *path_first_line(struct arena *arena, const char *path)
{
    struct stat status;
    size_t size;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    char *text = file_read(arena, path, SMALL_FILE, &size);
    if (text)
        text[strcspn(text, "\r\n")] = '\0';
    return text;
}

bool path_set_mode(const char *path, mode_t mode)
{
    return fchmodat(AT_FDCWD, path, mode & 07777, AT_SYMLINK_NOFOLLOW) == 0;
}

int path_open_exactly(const char *path, int flags)
{
    return path_open_exactly_at(AT_FDCWD, path, flags);
}

int path_open_exactly_at(int folder, const char *path, int flags)
{
    flags |= O_NOFOLLOW | O_CLOEXEC;
#ifdef __APPLE__
    return openat(folder, path, (flags & ~O_NOFOLLOW) | O_NOFOLLOW_ANY);
#else
    struct open_how how = {.flags = (unsigned)flags, .resolve = RESOLVE_NO_SYMLINKS};
    return (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
#endif
}

bool path_may_have_writer(const char *path)
{
    struct stat status;
    AUTO_FD int fd = path_open_exactly(path, O_RDONLY | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode) || status.st_nlink > 1)
        return S_ISREG(status.st_mode);
#ifdef __linux__
    /* The lease is dropped at once. If it is broken first, the signal is one that does nothing. */
    return fcntl(fd, F_SETSIG, SIGURG) != 0 || (fcntl(fd, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN);
#else
    return true;
#endif
}

bool path_may_exist(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

/* It does not ask whether root owns the file, since in a user namespace root's files are nobody's. */
static bool is_open_to_users(const char *path)
{
    struct stat status;
    bool writable = access(path, W_OK) == 0;
    if (!writable && errno == EROFS)
        return false;
    if (stat(path, &status) != 0)
        return true;
    if (getuid() != 0)
        return writable || status.st_uid == getuid();
    return writable && (status.st_uid != 0 || status.st_mode & S_IWOTH || (status.st_mode & S_IWGRP && status.st_gid));
}

/* The root folder is left out: a sandbox's is the user's own. */
const char *path_open_to_users(struct arena *arena, const char *path)
{
    struct trace trace = path_trace(arena, path);
    for (size_t i = 0; i <= trace.links.count; i++) {
        const char *at = i == 0 ? trace.reached : path_parent(arena, trace.links.items[i - 1].path);
        for (; strcmp(at, "/") != 0; at = path_parent(arena, at))
            if (is_open_to_users(at))
                return at;
    }
    return NULL;
}
