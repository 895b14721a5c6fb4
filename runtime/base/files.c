#include "base/files.h"

#include "base/cleanup.h"
#include "base/paths.h"

#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

char *file_read(struct arena *arena, const char *path, size_t limit, size_t *size)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    return fd < 0 ? NULL : file_read_fd(arena, fd, limit, size);
}

char *file_read_fd(struct arena *arena, int fd, size_t limit, size_t *size)
{
    LIST(char) bytes = {0};
    for (;;) {
        if (bytes.count + 1 >= bytes.capacity)
            LIST_RESERVE(arena, &bytes, bytes.count ? 16 * 1024 : 1000);
        ssize_t got = read(fd, bytes.items + bytes.count, bytes.capacity - bytes.count - 1);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return NULL;
        bytes.count += got < 0 ? 0 : (size_t)got;
        if (bytes.count > limit) {
            errno = EFBIG;
            return NULL;
        }
    }
    *size = bytes.count;
    return bytes.items;
}

char *file_read_regular(struct arena *arena, const char *path, int flags, size_t limit, size_t *size)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | flags);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return NULL;
    if (S_ISREG(status.st_mode) && (uint64_t)status.st_size <= limit)
        return file_read_fd(arena, fd, limit, size);
    errno = S_ISREG(status.st_mode) ? EFBIG : S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return NULL;
}

bool file_holds(const char *path, const void *bytes, size_t size)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || (uint64_t)status.st_size != size)
        return false;

    char piece[8192];
    for (size_t done = 0; done < size;) {
        ssize_t got = read(fd, piece, size - done < sizeof piece ? size - done : sizeof piece);
        if (got <= 0 || memcmp(piece, (const char *)bytes + done, (size_t)got) != 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

bool file_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = write(fd, (const char *)bytes + done, size - done);
        if (put < 0 && errno != EINTR)
            return false;
        done += put < 0 ? 0 : (size_t)put;
    }
    return true;
}

bool file_append(const char *path, const void *bytes, size_t size)
{
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    return fd >= 0 && file_write_all(fd, bytes, size);
}

bool file_lock_byte(int fd, off_t byte, short type, bool wait)
{
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    while (fcntl(fd, wait ? F_SETLKW : F_SETLK, &lock) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

bool file_replace(const char *path, const void *bytes, size_t size, mode_t mode)
{
    AUTO_ARENA struct arena arena = {0};
    char *temporary = arena_printf(&arena, "%s.XXXXXX", path);
    AUTO_FD int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return false;

    mode_t mask = umask(0);
    umask(mask);
    if (file_write_all(fd, bytes, size) && fchmod(fd, mode & ~mask) == 0 && fsync(fd) == 0 &&
        rename(temporary, path) == 0)
        return true;
    int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

bool file_rewrite(const char *path, const void *bytes, size_t size)
{
    char real[PATH_MAX];
    struct stat status;
    return realpath(path, real) && stat(real, &status) == 0 && access(real, W_OK) == 0 &&
           file_replace(real, bytes, size, 0600) && chmod(real, status.st_mode & 0777) == 0;
}

bool file_make_folders(const char *path, mode_t mode)
{
    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return true;
    const char *slash = strrchr(path, '/');
    if (errno != ENOENT || !slash || slash == path)
        return false;

    AUTO_ARENA struct arena arena = {0};
    return file_make_folders(arena_copy(&arena, path, (size_t)(slash - path)), mode) &&
           (mkdir(path, mode) == 0 || errno == EEXIST);
}

bool file_is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *file_find_program(struct arena *arena, const char *folders, const char *name)
{
    char *list = arena_strdup(arena, folders ? folders : ""), *rest;

    for (const char *folder = strtok_r(list, ":", &rest); folder; folder = strtok_r(NULL, ":", &rest)) {
        const char *candidate = path_child(arena, folder, name);
        if (folder[0] == '/' && file_is_program(candidate))
            return candidate;
    }
    return NULL;
}
