#include "channels/gate/linux.h"

#include "base/cleanup.h"
#include "base/paths.h"
#include "base/words.h"
#include "sandbox/plan/executable.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

/* Paths whose meaning depends on who asks, and what they are below /proc/PID. */
static const struct {
    const char *prefix, *below_proc;
} own_paths[] = {
    {"/proc/self/", ""},
    {"/proc/thread-self/", ""},
    {"/dev/fd/", "fd/"},
    {"/dev/stdin", "fd/0"},
};

static const char *read_link(struct arena *arena, const char *link)
{
    static const char deleted[] = " (deleted)";
    char target[PATH_MAX];
    ssize_t got = readlink(link, target, sizeof target);
    if (got <= 0)
        return NULL;
    size_t length = (size_t)got, suffix = strlen(deleted);
    if (length > suffix && memcmp(target + length - suffix, deleted, suffix) == 0)
        length -= suffix;
    return arena_copy(arena, target, length);
}

const char *program_folder(struct arena *arena, pid_t thread, int fd)
{
    return read_link(arena, fd == AT_FDCWD ? arena_printf(arena, "/proc/%d/cwd", thread)
                                           : arena_printf(arena, "/proc/%d/fd/%d", thread, fd));
}

const char *program_running(struct arena *arena, pid_t thread)
{
    return read_link(arena, arena_printf(arena, "/proc/%d/exe", thread));
}

static int open_below_proc(struct arena *arena, pid_t thread, const char *start, const char *rest)
{
    return open(arena_printf(arena, "/proc/%d/%s%s", thread, start, rest), O_PATH | O_CLOEXEC);
}

/* Unlike a path through /proc/PID/root, this keeps absolute symbolic links within that root. */
static int open_in_root(struct arena *arena, int only_root, pid_t thread, const char *path)
{
    AUTO_FD int own = only_root < 0 ? open_below_proc(arena, thread, "root", "") : -1;
    int root = only_root < 0 ? own : only_root;
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    return root < 0 ? -1 : (int)syscall(SYS_openat2, root, path, &how, sizeof how);
}

static int open_program(struct arena *arena, int root, pid_t thread, int folder, const char *path, const char *absolute)
{
    for (size_t i = 0; i < COUNT_OF(own_paths); i++) {
        size_t length = strlen(own_paths[i].prefix);
        if (strncmp(absolute, own_paths[i].prefix, length) == 0)
            return open_below_proc(arena, thread, own_paths[i].below_proc, absolute + length);
    }
    if (!path[0])
        return open_below_proc(arena, thread, arena_printf(arena, "fd/%d", folder), "");

    int fd = open_in_root(arena, root, thread, absolute);
    if (fd >= 0 || (path[0] == '/' && errno == ENOENT))
        return fd;
    /* The way may lead through a link in /proc, or start from a folder that its path no longer reaches. */
    const char *start = path[0] == '/' ? "root" : folder == AT_FDCWD ? "cwd/" : arena_printf(arena, "fd/%d/", folder);
    return open_below_proc(arena, thread, start, path);
}

bool program_locate(struct arena *arena, struct program_cache *cache, pid_t thread, const char *cwd, int folder,
                    const char *path, struct program *out)
{
    const char *start = path[0] == '/' ? NULL : folder == AT_FDCWD ? cwd : program_folder(arena, thread, folder);
    *out = (struct program){.path = start ? path_child(arena, start, path) : path};
    out->real_path = out->path;

    struct stat status;
    AUTO_FD int fd = open_program(arena, cache->root, thread, folder, path, out->path);
    if (fd < 0 || fstat(fd, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode) || !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH))) {
        errno = EACCES;
        return false;
    }
    out->device = status.st_dev;
    out->inode = status.st_ino;

    struct known_program *known = &cache->known[status.st_ino % COUNT_OF(cache->known)];
    if (known->inode == status.st_ino && known->device == status.st_dev && known->changed == status.st_ctime &&
        strcmp(known->path, out->path) == 0) {
        out->real_path = arena_strdup(arena, known->real_path);
        return true;
    }
    const char *link = arena_printf(arena, "/proc/self/fd/%d", fd), *real_path = read_link(arena, link);
    if (!real_path)
        return false;
    out->real_path = real_path;
    struct executable file = executable_read(arena, link);
    out->interpreter = file.interpreter;
    out->interpreter_option = file.option;

    /* A file that has only just changed could change again within the same second. */
    if (!out->interpreter && time(NULL) - status.st_ctime >= 2 && strlen(out->path) < sizeof known->path &&
        strlen(real_path) < sizeof known->real_path) {
        *known = (struct known_program){.device = status.st_dev, .inode = status.st_ino, .changed = status.st_ctime};
        memcpy(known->path, out->path, strlen(out->path));
        memcpy(known->real_path, real_path, strlen(real_path));
    }
    return true;
}

/* The kernel runs a script as: INTERPRETER [OPTION] PATH ARGUMENTS... */
static const char *const *interpreter_arguments(struct arena *arena, const struct program *script, const char *path,
                                                const char *const *argv)
{
    LIST(const char *) next = {0};

    LIST_PUSH(arena, &next, script->interpreter);
    if (script->interpreter_option)
        LIST_PUSH(arena, &next, script->interpreter_option);
    LIST_PUSH(arena, &next, path);
    while (*++argv)
        LIST_PUSH(arena, &next, *argv);
    LIST_PUSH(arena, &next, NULL);
    return next.items;
}

/* LOADER [OPTION...] PROGRAM ARGUMENTS...; NULL if this is no loader, or names no program. */
static const char *const *loaded_arguments(const struct program *program, const char *const *argv)
{
    const char *const *valued = WORDS("--argv0", "--audit", "--glibc-hwcaps-mask", "--glibc-hwcaps-prepend",
                                      "--inhibit-rpath", "--library-path", "--preload");
    if (fnmatch("ld[-.6]*so*", path_name(program->real_path), 0) != 0)
        return NULL;

    for (argv++; *argv && strncmp(*argv, "--", 2) == 0; argv++) {
        if (words_contain(WORDS("--list", "--verify"), *argv))
            return NULL;
        argv += words_contain(valued, *argv) && argv[1];
    }
    return *argv ? argv : NULL;
}

void program_find_successors(struct arena *arena, struct program_cache *cache, pid_t thread, struct program program,
                             struct execution *execution)
{
    const char *const *argv = execution->argv;

    for (const char *path = execution->path; execution->successor_count < MOST_SUCCESSORS; path = argv[0]) {
        argv =
            program.interpreter ? interpreter_arguments(arena, &program, path, argv) : loaded_arguments(&program, argv);
        if (!argv)
            return;
        program_locate(arena, cache, thread, execution->cwd, AT_FDCWD, argv[0], &program);
        execution->successors[execution->successor_count++] = (struct successor){argv, program.real_path};
    }
}
