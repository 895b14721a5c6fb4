/* A mount sits on a file, not on its name. When something outside replaces a protected file, as most editors and git
 * do, the new one is not covered. The keeper covers it again, and keeps carried files in step. */
#include "sandbox/linux/linux.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MS = 200, CHECKS_A_TICK = 500 };

struct keeper_watch {
    LIST(struct area) areas;
    size_t next; /* a long list is checked a part at a time */
    LIST(ino_t) inodes;
};

static ino_t inode_at(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? status.st_ino : 0;
}

static void watch_area(struct arena *arena, struct keeper_watch *watch, struct area area)
{
    LIST_PUSH(arena, &watch->areas, area);
    LIST_PUSH(arena, &watch->inodes, inode_at(area.path));
}

struct keeper_watch *keeper_prepare(struct arena *arena, const struct plan *plan)
{
    struct keeper_watch *watch = ARENA_NEW(arena, struct keeper_watch, 1);
    if (plan->backend != SANDBOX_BWRAP)
        return watch;

    for (size_t i = 0; i < plan->areas.count; i++) {
        const struct area *area = &plan->areas.items[i];
        if (area_protects(area) || (area->access == ACCESS_HIDDEN && area_is_shown(area->parent)))
            watch_area(arena, watch, *area);
    }
    for (size_t i = 0; i < plan->hidden_absent.count; i++)
        watch_area(arena, watch, (struct area){.path = plan->hidden_absent.items[i], .access = ACCESS_HIDDEN});
    return watch;
}

static void mend_replaced(const struct sandbox *sandbox, struct keeper_watch *watch, size_t most)
{
    AUTO_ARENA struct arena arena = {0};
    LIST(struct area) replaced = {0};

    for (size_t left = most < watch->areas.count ? most : watch->areas.count; left; left--) {
        size_t i = watch->next++ % watch->areas.count;
        ino_t inode = inode_at(watch->areas.items[i].path);
        if (inode && inode != watch->inodes.items[i])
            LIST_PUSH(&arena, &replaced, watch->areas.items[i]);
        watch->inodes.items[i] = inode;
    }
    if (replaced.count &&
        !mend_areas(&sandbox->plan, sandbox->running->views[VIEW_NAMESPACE], replaced.items, replaced.count))
        dprintf(STDERR_FILENO,
                "polrt: warning: a protected file was replaced, and cannot be covered again; restart the agent\n");
}

static _Noreturn void keep(const struct sandbox *sandbox, struct keeper_watch *watch, int channel)
{
    const int *views = sandbox->running->views;
    struct pollfd sources[] = {{channel, POLLIN, 0}, {views[VIEW_MOUNT_TABLE], POLLPRI, 0}};

    while (poll(sources, 2, TICK_MS) >= 0 || errno == EINTR) {
        if (sources[0].revents)
            break;
        /* The mount table changes the moment a covered file is replaced. An inode's number may be used again, so then
         * the mounts themselves are looked at. */
        if (sources[1].revents && watch->areas.count)
            mend_areas(&sandbox->plan, views[VIEW_NAMESPACE], watch->areas.items, watch->areas.count);
        mend_replaced(sandbox, watch, CHECKS_A_TICK);
        carry_sync(&sandbox->host);
    }
    _exit(0);
}

/* It keeps no descriptor of polrt's open, since a lock or the gate's listener must end when polrt does. */
static void close_others(int channel, const int *views)
{
    int last = channel;
    for (int i = 0; i < VIEW_COUNT; i++)
        last = views[i] > last ? views[i] : last;
    for (int fd = STDIN_FILENO; fd <= last; fd++)
        if (fd != STDERR_FILENO && fd != channel && fd != views[VIEW_NAMESPACE] && fd != views[VIEW_MOUNT_TABLE])
            close(fd);
    close_from(last + 1);
}

void keeper_start(struct sandbox *sandbox, struct keeper_watch *watch)
{
    struct running *running = sandbox->running;
    int ends[2];
    if (!watch->areas.count && !sandbox->plan.carried.count)
        return;

    running->keeper = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (running->keeper == 0) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, NULL);
        setsid();
        close_others(ends[1], running->views);
        keep(sandbox, watch, ends[1]);
    }
    if (running->keeper < 0) {
        notice_warning(sandbox->host.notices, "files that are replaced from outside will not be protected: %s",
                       strerror(errno));
        return;
    }
    close(ends[1]);
    running->keeper_channel = ends[0];
}

void keeper_stop(struct running *running)
{
    char byte;
    if (running->keeper_channel < 0)
        return;
    /* The channel ends when the keeper does, even for a caller that is not its parent. */
    shutdown(running->keeper_channel, SHUT_WR);
    TEMP_FAILURE_RETRY(read(running->keeper_channel, &byte, 1));
    TEMP_FAILURE_RETRY(waitpid(running->keeper, NULL, 0));
    close(running->keeper_channel);
    running->keeper_channel = -1;
}
