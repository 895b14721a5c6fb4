/* Compiling for the modes that need only the result, by way of the user's cache. */
#include "cli/modes.h"

#include "base/files.h"
#include "base/names.h"
#include "base/paths.h"
#include "base/places.h"
#include "base/process.h"
#include "base/temporary.h"
#include "load/lock.h"
#include "policy/cache.h"

static void unload(void *cached)
{
    policy_unload(cached);
}

static bool recall(const struct cache_entry *entry, struct compilation *compilation)
{
    struct loader *loader = &compilation->loader;
    struct loaded_policy *cached = ARENA_NEW(loader->arena, struct loaded_policy, 1);

    if (!policy_load_cached(entry, cached))
        return false;
    compilation->policy = cached->policy;
    compilation->release = unload;
    compilation->owner = cached;
    for (size_t i = 0; i < cached->inputs.count; i++)
        if (*cached->inputs.items[i].digest != '-')
            LIST_PUSH(loader->arena, &loader->inputs, (struct input){.path = cached->inputs.items[i].path});
    return true;
}

static void remember(const struct cache_entry *entry, const struct compilation *compilation, const char *cwd)
{
    const struct loader *loader = &compilation->loader;
    struct arena *arena = loader->arena;
    struct loaded_policy loaded = {.policy = compilation->policy};

    for (const struct input *input = loader->inputs.items; input < loader->inputs.items + loader->inputs.count; input++)
        if (input->path)
            policy_add_input(&loaded, path_from(arena, cwd, input->path), input_sha256(arena, input->bytes));
    if (loader->lock) {
        policy_add_input(&loaded, path_from(arena, cwd, loader->lock->folder), NULL);
        policy_add_input(&loaded, path_from(arena, cwd, loader->lock->path), NULL);
    }
    loaded.hash = policy_hash(arena, &loaded);
    if (file_make_folders(entry->folder, 0700))
        cache_store(entry, &loaded);
    arena_free(&loaded.arena);
}

struct compilation cli_compile_cached(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct compilation compilation = compilation_new(arena, invocation->diag, invocation->operands[0]);
    const struct loader *loader = &compilation.loader;
    const char *cwd = place_cwd(arena), *self = process_own_path(arena), *name = loader->policy;
    struct cache_entry entry = {0};

    /* Under a wrap the cache is among the guard's own files. */
    if (name && cwd && self && !temporary_folder_of_wrap(arena))
        entry = cache_entry_to_show(arena, builtin_is_named(name) ? name : path_from(arena, cwd, name), self);
    if (entry.path && recall(&entry, &compilation))
        return compilation;

    /* A warning must be given every time. */
    cli_run_compilation(invocation, &compilation);
    if (entry.path && compilation.policy && !loader->blob && !loader->test_file && !invocation->diag->remarks)
        remember(&entry, &compilation, cwd);
    return compilation;
}
