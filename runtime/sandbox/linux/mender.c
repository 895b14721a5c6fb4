/* The sandbox's namespaces belong to the user who made them, so a fork of polrt can join them and mount there. Nothing
 * inside ever holds that right. */
#include "sandbox/linux/linux.h"

#include "base/cleanup.h"
#include "system/process.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/mount.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#ifndef AT_RECURSIVE
#define AT_RECURSIVE 0x8000
#endif

struct job {
    struct arena *arena;
    const struct plan *plan;
    const struct area *areas;
    size_t count;
    const char *failed; /* the path in hand */
};

struct outcome {
    int error;
    char path[PATH_MAX - sizeof(int)]; /* so that a pipe takes it in one piece */
};

/* Neither path is followed if it is a link. `attributes` may be NULL. */
static bool attach(const char *source, const char *target, struct mount_attr *attributes)
{
    AUTO_FD int tree = (int)syscall(SYS_open_tree, AT_FDCWD, source,
                                    OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_SYMLINK_NOFOLLOW);
    if (tree < 0)
        return false;
    /* Making a whole tree writable would undo the mounts inside it. */
    unsigned reach = attributes && attributes->attr_set ? AT_RECURSIVE : 0;
    if (attributes && syscall(SYS_mount_setattr, tree, "", AT_EMPTY_PATH | reach, attributes, sizeof *attributes) != 0)
        return false;
    return syscall(SYS_move_mount, tree, "", AT_FDCWD, target, MOVE_MOUNT_F_EMPTY_PATH) == 0;
}

static const char *supply(const struct job *job, const char *name)
{
    return path_child(job->arena, job->plan->supplies, name);
}

/* `source` is where the area's own files can be found. What has vanished meanwhile needs no cover. */
static bool cover(struct job *job, const struct area *area, const char *source)
{
    struct stat status;
    job->failed = area->path;
    if (lstat(area->path, &status) != 0)
        return errno == ENOENT;
    if (area->access == ACCESS_HIDDEN)
        return attach(supply(job, S_ISDIR(status.st_mode) ? SUPPLY_EMPTY_FOLDER : SUPPLY_EMPTY_FILE), area->path, NULL);
    if (area->access == ACCESS_WRITE)
        return attach(source, area->path, &(struct mount_attr){.attr_clr = MOUNT_ATTR_RDONLY});
    return attach(source, area->path, &(struct mount_attr){.attr_set = MOUNT_ATTR_RDONLY});
}

static bool cover_again(struct job *job)
{
    bool done = true;
    for (size_t i = 0; i < job->count; i++) {
        const struct area *area = &job->areas[i];
        struct statx status;
        bool covered = statx(AT_FDCWD, area->path, AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
                       status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
        done &= covered || cover(job, area, area->path);
    }
    return done;
}

/* The work is done through a second mount of the project. As a source, it spares the kernel a search of all the mounts
 * made so far for each new one. And pins made there do not split the project into mounts that files cannot be renamed
 * between. It ends up out of sight. */
static bool mount_late(struct job *job)
{
    const struct plan *plan = job->plan;
    const char *twin = supply(job, SUPPLY_PINS), *empty = supply(job, SUPPLY_EMPTY_FOLDER);

    job->failed = plan->root;
    if (!attach(plan->root, twin, NULL))
        return false;
    for (size_t i = 0; i < plan->areas.count; i++) {
        const struct area *area = &plan->areas.items[i];
        if (area->late && !cover(job, area, path_child(job->arena, twin, path_below(area->path, plan->root))))
            return false;
    }
    for (size_t i = plan->pins.count; i-- > 0;) {
        const struct pin *pin = &plan->pins.items[i];
        job->failed = pin->path;
        if (!pin->late)
            continue;
        if (pin->link ? !attach(pin->path, pin->path, NULL)
                      : !attach(empty, path_child(job->arena, twin, path_below(pin->path, plan->root)), NULL))
            return false;
    }
    job->failed = twin;
    return attach(empty, twin, NULL);
}

static bool join(int mount_namespace)
{
    /* For root, bubblewrap makes no user namespace, and joining one's own is EINVAL. */
    AUTO_FD int owner = ioctl(mount_namespace, NS_GET_USERNS);
    return owner >= 0 && (setns(owner, CLONE_NEWUSER) == 0 || errno == EINVAL) &&
           setns(mount_namespace, CLONE_NEWNS) == 0;
}

static struct outcome run_inside(int mount_namespace, bool (*work)(struct job *job), struct job job)
{
    struct outcome outcome = {0};
    int ends[2];
    if (!process_pipe(ends))
        return (struct outcome){.error = errno};
    AUTO_FD int reader = ends[0];

    pid_t child = fork();
    if (child == 0) {
        AUTO_ARENA struct arena arena = {0};
        job.arena = &arena;
        job.failed = "the sandbox";
        outcome.error = join(mount_namespace) && work(&job) ? 0 : errno ? errno : EIO;
        snprintf(outcome.path, sizeof outcome.path, "%s", job.failed);
        _exit(write(ends[1], &outcome, sizeof outcome) < 0);
    }
    int cause = child < 0 ? errno : EIO;
    close(ends[1]);
    if (TEMP_FAILURE_RETRY(read(reader, &outcome, sizeof outcome)) != sizeof outcome)
        outcome = (struct outcome){.error = cause, .path = "the sandbox"};
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return outcome;
}

bool mend_late(struct notices notices, const struct plan *plan, int mount_namespace)
{
    bool needed = false;
    for (size_t i = 0; i < plan->areas.count; i++)
        needed |= plan->areas.items[i].late;
    for (size_t i = 0; i < plan->pins.count; i++)
        needed |= plan->pins.items[i].late;
    if (!needed)
        return true;

    struct outcome outcome = run_inside(mount_namespace, mount_late, (struct job){.plan = plan});
    const char *hint = outcome.error == ENOSPC
                           ? " (past the kernel's fs.mount-max; name folders in place of their files)"
                       : outcome.error == ENOSYS ? " (this needs Linux 5.12)"
                                                 : "";
    return !outcome.error ||
           notice_error(notices, "cannot protect %s: %s%s", outcome.path, strerror(outcome.error), hint);
}

bool mend_areas(const struct plan *plan, int mount_namespace, const struct area *areas, size_t count)
{
    return !run_inside(mount_namespace, cover_again, (struct job){.plan = plan, .areas = areas, .count = count}).error;
}
