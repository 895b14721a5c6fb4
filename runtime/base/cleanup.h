/* Variables that release what they hold when they go out of scope. To hand one on, set it to -1 or NULL. */
#ifndef BASE_CLEANUP_H
#define BASE_CLEANUP_H

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static inline void cleanup_fd(const int *fd)
{
    int saved = errno; /* the caller may be about to report it */
    if (*fd >= 0)
        close(*fd);
    errno = saved;
}
#define AUTO_FD __attribute__((cleanup(cleanup_fd)))

static inline void cleanup_file(FILE **file)
{
    int saved = errno;
    if (*file)
        fclose(*file);
    errno = saved;
}
#define AUTO_FILE __attribute__((cleanup(cleanup_file)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
