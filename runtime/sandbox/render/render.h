/* A plan in each backend's own form. These ask the host nothing, so they give the same result on every system. */
#ifndef SANDBOX_RENDER_H
#define SANDBOX_RENDER_H

#include "sandbox/plan/plan.h"

#include <stdint.h>

/* ---- bubblewrap ---- */

/* The descriptors that the command inherits. Each feed has one, in order. */
enum { STAGE_CHANNEL_FD = 3, STAGE_STDERR_FD = 4, FIRST_FEED_FD = 5 };
#define STAGE_OPTION "--start"

/* What bubblewrap reads to make a file: some text, or the tamed copy of a loader. */
struct feed {
    const char *text, *loader;
};

struct bwrap_command {
    struct words argv;
    size_t option_count; /* the words between the program and the ending */
    LIST(struct feed) feeds;
};

struct bwrap_command bwrap_render(struct arena *arena, const struct plan *plan);

/* Adds the words from the last option up to the agent's program. A plan has what they need before it is finished. */
void bwrap_render_ending(struct arena *arena, const struct plan *plan, struct words *argv);

/* ---- Landlock ---- */

/* The kernel's LANDLOCK_ACCESS_FS_* bits, which older headers lack. */
enum right {
    RIGHT_EXECUTE = 1 << 0,
    RIGHT_WRITE = 1 << 1,
    RIGHT_READ = 1 << 2,
    RIGHT_LIST = 1 << 3,
    RIGHT_REMOVE = 1 << 4 | 1 << 5,
    RIGHT_MAKE = 1 << 7 | 1 << 8 | 1 << 9 | 1 << 10 | 1 << 12,
    RIGHT_MAKE_DEVICE = 1 << 6 | 1 << 11,
    RIGHT_MOVE = 1 << 13,
    RIGHT_TRUNCATE = 1 << 14,
    RIGHT_CONTROL = 1 << 15,
    RIGHT_CONNECT = 1 << 16,
};

/* The kernel only grants. Rights are withheld from a path by granting them to all that lies beside it. */
struct landlock_rule {
    enum { RULE_GRANT, RULE_WITHHOLD /* from every later grant */ } kind;
    uint32_t rights;
    const char *path;
};

struct landlock_rules {
    uint32_t handled; /* what is refused unless it is granted */
    bool scoped;      /* signals and abstract sockets stay inside */
    LIST(struct landlock_rule) rules;
};

/* All the walls for the Landlock backend; for bubblewrap, what is added inside it. */
struct landlock_rules landlock_render(struct arena *arena, const struct plan *plan);

/* A line for each rule. */
struct words landlock_describe(struct arena *arena, const struct landlock_rules *rules);

/* ---- Seatbelt ---- */

/* The profile, line by line. */
struct words seatbelt_render(struct arena *arena, const struct plan *plan);
struct words seatbelt_command(struct arena *arena, const struct plan *plan);
#define SEATBELT_PROFILE "profile.sb"

/* ---- The dry run ---- */

void describe_plan(const struct plan *plan, FILE *out);
json_t *describe_plan_json(const struct plan *plan);

#endif
