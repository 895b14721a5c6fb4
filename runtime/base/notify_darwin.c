/* Without notifications from the kernel, the watcher looks at each folder. */
#include "base/notify.h"

bool notify_hears_all(const char *folder)
{
    (void)folder;
    return false;
}

int notify_open(void)
{
    return -1;
}

int notify_add(int fd, const char *folder, bool opens)
{
    (void)opens;
    (void)folder;
    return fd;
}

void notify_remove(int fd, int watch)
{
    (void)fd;
    (void)watch;
}

void notify_close(int fd)
{
    (void)fd;
}

bool notify_read(int fd, void (*handle)(void *context, const struct notification *notification), void *context)
{
    (void)fd;
    (void)handle;
    (void)context;
    return true;
}
