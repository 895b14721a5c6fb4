#include "base/notify.h"

#include "base/cleanup.h"
#include "base/process.h"

#include <limits.h>
#include <linux/magic.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

enum { CLOSER_STACK_SIZE = 64 * 1024 };
enum { EVENTS = IN_CREATE | IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_TO | IN_MOVED_FROM | IN_DELETE | IN_ATTRIB };

bool notify_hears_all(const char *folder)
{
    enum { ZFS = 0x2fc12fc1 };
    static const uint32_t local[] = {EXT4_SUPER_MAGIC,
                                     BTRFS_SUPER_MAGIC,
                                     XFS_SUPER_MAGIC,
                                     F2FS_SUPER_MAGIC,
                                     TMPFS_MAGIC,
                                     OVERLAYFS_SUPER_MAGIC,
                                     ZFS};
    struct statfs status;
    bool known = statfs(folder, &status) == 0;

    for (size_t i = 0; known && i < COUNT_OF(local); i++)
        if ((uint32_t)status.f_type == local[i])
            return true;
    return false;
}

int notify_open(void)
{
    return inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
}

int notify_add(int fd, const char *folder, bool opens)
{
    return fd < 0 ? -1
                  : inotify_add_watch(fd, folder,
                                      (opens ? IN_OPEN : EVENTS) | IN_ONLYDIR | IN_DONT_FOLLOW | IN_EXCL_UNLINK);
}

void notify_remove(int fd, int watch)
{
    inotify_rm_watch(fd, watch);
}

struct handover {
    int fd, lifeline;
};

/* It shares our memory while we go on, so it makes bare calls, and is hidden from the sanitizers. */
__attribute__((no_sanitize("address", "undefined", "thread"))) static int close_last(void *context)
{
    const struct handover *handover = context;
    char byte;
    syscall(SYS_dup3, handover->fd, 0, 0);
    syscall(SYS_dup3, handover->lifeline, 1, 0);
    if (syscall(SYS_close_range, 2, ~0U, 0) == 0)
        syscall(SYS_read, 1, &byte, 1);
    return 0;
}

/* The last close waits for the kernel to free the watches, which can take longer than a whole launch. So a process
 * that nobody waits for makes it. */
void notify_close(int fd)
{
    int ends[2];
    bool has_pipe = fd >= 0 && process_pipe(ends);
    char *stack = has_pipe ? mmap(NULL, CLOSER_STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                           : MAP_FAILED;
    if (stack != MAP_FAILED) {
        sigset_t all, before;
        *(struct handover *)(void *)stack = (struct handover){fd, ends[0]};
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, &before);
        pid_t closer = clone(close_last, stack + CLOSER_STACK_SIZE, CLONE_VM, stack);
        if (closer > 0)
            setpgid(closer, closer); /* so that the user's job is over when we are */
        sigprocmask(SIG_SETMASK, &before, NULL);
    }
    cleanup_fd(&fd);
    for (size_t i = 0; has_pipe && i < COUNT_OF(ends); i++)
        close(ends[i]);
}

static enum watch_kind kind_of(uint32_t mask)
{
    if (mask & (IN_DELETE | IN_MOVED_FROM))
        return WATCH_GONE;
    if (mask & IN_OPEN)
        return WATCH_OPENED;
    if (mask & IN_MOVED_TO)
        return WATCH_RENAMED;
    if (mask & IN_CREATE)
        return WATCH_CREATED;
    if (mask & IN_ATTRIB && !(mask & IN_MODIFY))
        return WATCH_ATTRIBUTES;
    return mask & IN_CLOSE_WRITE ? WATCH_CLOSED : WATCH_WRITTEN;
}

/* It reads only as much as waited at the start, since a busy writer could keep it here for ever. */
bool notify_read(int fd, void (*handle)(void *context, const struct notification *notification), void *context)
{
    alignas(struct inotify_event) char buffer[16 * 1024];
    bool complete = true;
    int waiting = 0;
    if (fd >= 0 && ioctl(fd, FIONREAD, &waiting) != 0)
        return false;

    for (ssize_t size; waiting > 0; waiting -= (int)size) {
        if ((size = read(fd, buffer, sizeof buffer)) <= 0)
            return false;
        for (const char *next = buffer; next < buffer + size;) {
            const struct inotify_event *event = (const void *)next;
            next += sizeof *event + event->len;
            complete &= !(event->mask & IN_Q_OVERFLOW);
            if (event->len || event->mask & IN_IGNORED)
                handle(context, &(struct notification){event->wd, event->len ? event->name : NULL, kind_of(event->mask),
                                                       event->mask & IN_ISDIR, event->mask & IN_MOVED_FROM});
        }
    }
    return complete;
}
