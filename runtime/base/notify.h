/* The kernel's notifications of changes in folders, for watcher.c. Only Linux has any. Each function takes a descriptor
 * of -1 too. */
#ifndef BASE_NOTIFY_H
#define BASE_NOTIFY_H

#include "base/watcher.h"

struct notification {
    int watch;
    const char *name; /* NULL if the watch has ended */
    enum watch_kind kind;
    bool folder, moved_away;
};

/* Whether the folder is on a file system that only this kernel changes. Else changes may come with no notification. */
bool notify_hears_all(const char *folder);

/* -1 on failure, like the next. */
int notify_open(void);
int notify_add(int fd, const char *folder, bool opens); /* it tells of opens, or else of changes */
void notify_remove(int fd, int watch);
void notify_close(int fd);

/* Passes on all that waits. False if the kernel has dropped some. */
bool notify_read(int fd, void (*handle)(void *context, const struct notification *notification), void *context);

#endif
