/* The parts of a launch on Linux. */
#ifndef SANDBOX_LINUX_H
#define SANDBOX_LINUX_H

#include "sandbox/linux/stage.h"
#include "sandbox/platform.h"

struct watched_program {
    const char *path;
    ino_t inode;
};

struct running {
    int views[VIEW_COUNT]; /* -1 without bubblewrap */
    LIST(struct area) watched;
    LIST(ino_t) inodes; /* of each of those on the host, when last seen */
    LIST(struct watched_program) programs;
    size_t next_check, next_program;
};

/* ---- filter.c ---- */

/* The seccomp program that refuses what only serves to get out. */
bool filter_build(struct notices notices, const struct plan *plan, struct filter *out);

/* ---- ruleset.c ---- */

/* 0 if there is no Landlock. */
int landlock_abi(void);

/* Makes the plan's ruleset from the files below the sandbox's `root`. It is -1 if the plan needs none. */
bool ruleset_build(struct notices notices, const struct plan *plan, int root, int *ruleset);

/* ---- mender.c: mounting from outside, in a sandbox that stands ---- */

/* What the plan left for after bubblewrap. */
bool mend_late(struct notices notices, const struct plan *plan, int mount_namespace);

/* Covers these areas again. False if one could not be. */
bool mend_areas(const struct plan *plan, int mount_namespace, const struct area *areas, size_t count);

/* ---- keeper.c: covering again what is replaced from outside ---- */

void keeper_prepare(struct arena *arena, const struct plan *plan, struct running *running);

#endif
