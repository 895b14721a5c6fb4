#include "sandbox/render/render.h"

static void render_private(struct arena *arena, const struct plan *plan, const struct area *area, struct words *out)
{
    if (area->role == ROLE_PROCESSES && plan->abilities.own_processes)
        words_add(arena, out, "--proc", area->path, NULL);
    else if (area->role == ROLE_PROCESSES)
        words_add(arena, out, "--bind", area->path, area->path, NULL);
    else if (area->role == ROLE_DEVICES)
        words_add(arena, out, "--dev", area->path, NULL);
    else if (area->source)
        words_add(arena, out, "--bind", area->source, area->path, NULL);
    else
        words_add(arena, out, "--tmpfs", area->path, NULL);
}

/* A mount point cannot be renamed, even once another mount lies over it. So each pinned folder gets a mount, and then
 * the area goes on top again: files can still be renamed from folder to folder, as they could not be between mounts. */
static void render_pins(struct arena *arena, const struct plan *plan, const struct area *area, struct words *out)
{
    size_t before = out->count;
    for (size_t i = plan->pins.count; i-- > 0;)
        if (!plan->pins.items[i].late && path_order(plan->pins.items[i].area, area->path) == 0)
            words_add(arena, out, "--tmpfs", plan->pins.items[i].path, NULL);
    if (out->count > before)
        words_add(arena, out, "--bind", area->path, area->path, NULL);
}

static void render_area(struct arena *arena, const struct plan *plan, const struct area *area, struct words *out)
{
    const char *source = area->source ? area->source : area->path;

    switch (area->access) {
    case ACCESS_HIDDEN:
        if (area->folder)
            words_add(arena, out, "--tmpfs", area->path, NULL);
        else
            words_add(arena, out, "--ro-bind", path_child(arena, plan->scratch, SUPPLY_EMPTY_FILE), area->path, NULL);
        break;
    case ACCESS_PRIVATE:
        render_private(arena, plan, area, out);
        break;
    case ACCESS_READ:
        words_add(arena, out, area->device ? "--dev-bind" : "--ro-bind", source, area->path, NULL);
        break;
    case ACCESS_WRITE:
        words_add(arena, out, area->device ? "--dev-bind" : "--bind", source, area->path, NULL);
        render_pins(arena, plan, area, out);
        break;
    }
}

static void render_supplies(struct arena *arena, const struct plan *plan, struct words *out)
{
    const char *commands = path_child(arena, plan->supplies, SUPPLY_COMMANDS);
    const char *targets = path_child(arena, plan->supplies, SUPPLY_TARGETS);

    words_add(arena, out, "--dir", path_child(arena, plan->supplies, SUPPLY_EMPTY_FOLDER), NULL);
    words_add(arena, out, "--dir", path_child(arena, plan->supplies, SUPPLY_PINS), NULL);
    for (size_t i = 0; i < plan->commands.count; i++) {
        const struct command_link *command = &plan->commands.items[i];
        const char *link = path_child(arena, commands, command->name);
        if (command->relayed) {
            words_add(arena, out, "--symlink", path_child(arena, plan->supplies, STAGE_NAME), link, NULL);
            link = path_child(arena, targets, command->name);
        }
        words_add(arena, out, "--symlink", command->target, link, NULL);
    }
    for (size_t i = 0; i < plan->loaders.count; i++)
        words_add(arena, out, "--perms", "0555", "--ro-bind-data", arena_printf(arena, "%zu", FIRST_LOADER_FD + i),
                  plan->loaders.items[i], NULL);
}

struct words bwrap_render(struct arena *arena, const struct plan *plan)
{
    struct words out = {0};

    words_add(arena, &out, plan->bwrap, "--die-with-parent", "--unshare-ipc", "--cap-drop", "ALL", NULL);
    if (plan->abilities.own_processes)
        words_add(arena, &out, "--unshare-pid", "--as-pid-1", NULL);
    switch (plan->network) {
    case NETWORK_SHARED:
        break;
    }

    for (size_t i = 0; i < plan->areas.count; i++)
        if (!plan->areas.items[i].late)
            render_area(arena, plan, &plan->areas.items[i], &out);
    for (size_t i = 0; i < plan->links.count; i++)
        words_add(arena, &out, "--symlink", plan->links.items[i].target, plan->links.items[i].path, NULL);
    render_supplies(arena, plan, &out);

    /* Last, as mount points are made in them. A write must fail there, not succeed and be lost. */
    for (size_t i = 0; i < plan->areas.count; i++) {
        const struct area *area = &plan->areas.items[i];
        if (area->access == ACCESS_HIDDEN && area->folder && !area->late)
            words_add(arena, &out, "--remount-ro", area->path, NULL);
    }
    if (!plan_area_over(plan, "/"))
        words_add(arena, &out, "--remount-ro", "/", NULL);

    words_add(arena, &out, "--chdir", plan->cwd, "--", path_child(arena, plan->supplies, STAGE_NAME), STAGE_OPTION,
              plan->program, NULL);
    words_add_all(arena, &out, plan->argv.items);
    return out;
}
