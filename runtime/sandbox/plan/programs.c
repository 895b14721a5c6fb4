/* The bin section: which programs there are, and which may run. */
#include "sandbox/plan/planner.h"

#include "base/cleanup.h"
#include "engine/programs/coreutils.h"

#include <limits.h>
#include <string.h>

static const char *const system_program_folders[] = {"/usr/local/bin", "/usr/local/sbin", "/usr/bin",  "/usr/sbin",
                                                     "/bin",           "/sbin",           "/usr/games"};
static const char *const virtualenv_folders[] = {".venv/bin", "venv/bin"};

/* Programs that make namespaces of their own. */
static const char *const nesting_programs[] = {"bwrap", "unshare", "podman", "buildah", NULL};

/* For programs that do not exist yet, or that lie in a runnable tree. */
static const char *const usual_loaders[] = {
    "/lib64/ld-linux-x86-64.so.2",      "/lib/ld-linux-aarch64.so.1", "/lib/ld-linux-armhf.so.3",
    "/lib/ld-linux-riscv64-lp64d.so.1", "/lib/ld-musl-x86_64.so.1",   "/lib/ld-musl-aarch64.so.1",
};

/* One file that is many programs. The kernel cannot tell them apart, and the gate can only for the core utilities. */
static bool is_multi_call(const char *real)
{
    return name_fits(path_name(real), "busybox* toybox") || program_is_coreutils(real);
}

static bool gate_tells_apart(const struct planner *planner, const char *real)
{
    return planner->plan->gated && program_is_coreutils(real);
}

static bool matches_entry(const struct planner *planner, struct listed_file file, const struct polrt_entry *entry)
{
    struct polrt_entry found;
    return !file.folder && planner_find_entry(planner, file.name, &found) && found.text == entry->text;
}

/* ---- Entries that are names ---- */

static void add_folder(const struct planner *planner, struct words *folders, struct words *seen, const char *folder)
{
    struct trace trace = planner_trace(planner, folder);
    if (trace.error || words_have(seen, trace.real))
        return;
    words_add(planner->arena, seen, trace.real, NULL);
    words_add(planner->arena, folders, folder, NULL);
}

/* The folders in which a name counts: those on PATH, then the rest, whose programs scripts start by their paths. */
static struct words folders_for_names(const struct planner *planner)
{
    struct words folders = {0}, seen = {0};
    for (size_t i = 0; i < planner->search.count; i++)
        add_folder(planner, &folders, &seen, planner->search.items[i]);
    for (size_t i = 0; i < COUNT_OF(system_program_folders); i++)
        add_folder(planner, &folders, &seen, system_program_folders[i]);

    /* The agent can put any program there, but with Python it can already run any code. */
    bool has_python = planner_lists_program(planner, "python", POLRT_BIN_ALLOWED) ||
                      planner_lists_program(planner, "python3", POLRT_BIN_ALLOWED);
    for (size_t i = 0; i < COUNT_OF(virtualenv_folders) && has_python; i++)
        add_folder(planner, &folders, &seen, path_child(planner->arena, planner->plan->root, virtualenv_folders[i]));
    return folders;
}

/* If the path is one name of a file that is many programs, refuses that name and leaves the others. */
static bool deny_one_name(struct planner *planner, const struct polrt_entry *entry, const char *path)
{
    const char *real = planner_trace(planner, path).real, *name = path_name(path);
    if (!is_multi_call(real) || (strcmp(path_name(real), name) == 0 && !coreutils_has(text_of(name))))
        return false;
    words_add(planner->arena, &planner->plan->refused_utilities, name, NULL);
    if (!gate_tells_apart(planner, real)) {
        notice_warning(planner->notices, "%s is not kept: %s is one of many programs in the file %s",
                       planner_entry_reason(planner, entry), path, real);
        if (strcmp(path_name(real), name) == 0) /* a hard link can at least be covered */
            return false;
    }
    planner_found(planner, entry, path);
    return true;
}

/* With no list to be left out of, a program is denied by covering it. */
static void cover_program(struct planner *planner, const struct polrt_entry *entry, const char *path)
{
    struct trace trace = planner_trace(planner, path);
    const char *reason = planner_entry_reason(planner, entry);
    if (trace.error || !S_ISREG(trace.status.st_mode))
        return;
    planner_found(planner, entry, path);
    if (path_below(trace.real, planner->plan->root))
        words_add(planner->arena, &planner->plan->refused, trace.real, NULL);
    else
        planner_mark(planner, (struct subtree){trace.real, ACCESS_HIDDEN, ROLE_POLICY, .reason = reason});
}

static void apply_name(struct planner *planner, const struct polrt_entry *entry, const char *folder, const char *name)
{
    const char *path = path_child(planner->arena, folder, name);
    if (access(path, X_OK) != 0)
        return;
    if (entry->list == POLRT_BIN_DENIED) {
        if (deny_one_name(planner, entry, path))
            return;
        if (planner->plan->listed)
            planner_found(planner, entry, path);
        else
            cover_program(planner, entry, path);
        return;
    }

    /* A namesake further along PATH may run too, but brings in no second toolchain. */
    struct planned_entry *planned = planner_entry_of(planner, entry);
    struct trace trace = planner_trace(planner, path);
    const char *real = trace.real;
    bool first = entry->glob || !planned->matches;
    if (!first && !subtree_is_shown(planner_subtree_over(planner, real)) && !path_below(path, planner->plan->root))
        return;
    if (!planner_allow_traced(planner, path, trace, name)) {
        planned->note = planned->matches ? NULL : arena_printf(planner->arena, "%s is hidden", real);
        return;
    }
    planned->note = NULL;
    words_add(planner->arena, &planner->named_programs, real, NULL);
    if (first)
        planner_found(planner, entry, path);
    if (!is_multi_call(real) || gate_tells_apart(planner, real))
        return;
    if (coreutils_has(text_of(path_name(real)))) /* each is a hard link */
        notice_warning(planner->notices, "the core utilities are one file: with no gate, allowing one lets all run");
    else if (!planner_lists_program(planner, path_name(real), POLRT_BIN_ALLOWED))
        notice_warning(planner->notices, "%s is many programs in one file: allowing one of them lets all run", real);
}

/* Listing /usr/bin is slow, so all globs share `listings`, which has one for each folder. */
static void apply_name_entry(struct planner *planner, const struct polrt_entry *entry, const struct words *folders,
                             struct listing *listings)
{
    for (size_t i = 0; i < folders->count; i++) {
        if (!entry->glob) {
            apply_name(planner, entry, folders->items[i], entry->text);
            continue;
        }
        if (!listings[i].count)
            listings[i] = walk_list(planner->arena, planner_trace(planner, folders->items[i]).real, "", NULL);
        for (size_t j = 0; j < listings[i].count; j++)
            if (matches_entry(planner, listings[i].items[j], entry))
                apply_name(planner, entry, folders->items[i], listings[i].items[j].name);
    }
}

/* ---- Entries that are paths ---- */

static void apply_path(struct planner *planner, const struct polrt_entry *entry, const char *path)
{
    const char *name = path_name(path);
    if (entry->list == POLRT_BIN_DENIED && deny_one_name(planner, entry, path))
        return;
    if (entry->list == POLRT_BIN_DENIED && !planner->plan->listed) {
        cover_program(planner, entry, path);
    } else if (entry->list == POLRT_BIN_DENIED) {
        struct trace trace = planner_trace(planner, path);
        if (!trace.error) {
            words_add(planner->arena, &planner->plan->refused, trace.real, NULL);
            planner_found(planner, entry, path);
        }
    } else if (planner_allow_program(planner, path, name)) {
        planner_found(planner, entry, path);
    }
}

/* gnurm is rm, unless an entry of its own says otherwise. */
static void deny_gnu_name(struct planner *planner, const struct polrt_entry *entry, const struct words *folders)
{
    const char *gnu_name = arena_printf(planner->arena, COREUTILS_GNU_PREFIX "%s", entry->text);
    struct polrt_entry own;
    if (planner_find_entry(planner, gnu_name, &own) && !own.glob)
        return;
    for (size_t i = 0; i < folders->count; i++)
        apply_path(planner, entry, path_child(planner->arena, folders->items[i], gnu_name));
}

/* The folder outside the project, as the agent sees it, in which it could make this path. NULL if there is none. */
static const char *writable_holder(const struct planner *planner, const char *real)
{
    const struct plan *plan = planner->plan;
    const struct subtree *subtree = planner_subtree_over(planner, real);
    if (subtree_is_writable(subtree))
        return subtree->path;
    for (size_t i = 0; i < planner->kept.count; i++)
        if (path_below(real, planner->kept.items[i].real))
            return plan->can.mount ? plan->home : plan->kept.path;
    return NULL;
}

/* Whether the project has its own version of a path. Showing the user's there would make it read-only. */
static bool is_kept(const struct planner *planner, const char *real)
{
    const struct subtree *subtree = planner_subtree_over(planner, real);
    return subtree_is_kept(subtree) && subtree->role != ROLE_HOME;
}

/* Whether the folder is /tmp, and the sandbox has its own. */
static bool is_private_temporary(const struct planner *planner, const char *folder)
{
    return strcmp(folder, "/tmp") == 0 &&
           !subtree_is_shown(planner_subtree_over(planner, planner_trace(planner, folder).real));
}

/* The kernel's rules are about files that exist, so programs that are yet to be built need a rule on a folder. With the
 * gate to keep the exact list, that is the whole project or writable exposure. Without, it is the folder that the entry
 * names. */
static void allow_later_programs(struct planner *planner, const char *folder, bool whole)
{
    struct plan *plan = planner->plan;
    struct trace trace = planner_trace(planner, folder);
    bool in_project =
        path_below(trace.real, plan->root) && subtree_is_writable(planner_subtree_over(planner, trace.real));
    bool kept = is_kept(planner, trace.real);
    const char *holder;

    if (in_project && planner->plan->gated)
        plan->project_runnable = true;
    else if ((planner->plan->gated || (kept && !plan->can.mount)) && (holder = writable_holder(planner, trace.real)))
        words_add(planner->arena, &plan->left_to_gate, holder, NULL);
    if (!whole || planner_untrusted_link(planner, &trace))
        return;
    if (is_private_temporary(planner, folder)) {
        bool mounted = plan->can.mount;
        planner_let_run(planner, mounted ? trace.real : path_child(planner->arena, plan->scratch, SUPPORT_TEMPORARY),
                        true);
        return;
    }
    if (trace.error && in_project && !plan->project_runnable && plan->exec_rules)
        words_add(planner->arena, &plan->needed_folders, trace.real, NULL);
    if (in_project || (kept ? plan->can.mount : planner_show(planner, trace)))
        planner_let_run(planner, trace.real, true);
}

static void apply_path_entry(struct planner *planner, const struct polrt_entry *entry)
{
    const char *fixed = entry->glob ? glob_fixed_part(planner->arena, entry->text) : entry->text;
    const char *path = planner_exposed_path(planner, entry, fixed), *rest = entry->text + strlen(fixed);
    if (!path)
        return;

    bool whole = strcmp(rest, "/**") == 0;
    if (entry->list == POLRT_BIN_ALLOWED) {
        /* These are links into the packages, and a package's programs start others. */
        bool packages = strcmp(rest, "/*") == 0 && name_fits(path, "*/node_modules/.bin");
        allow_later_programs(planner, packages ? path_parent(planner->arena, path) : path, whole || packages);
    }
    if (!entry->glob) {
        apply_path(planner, entry, path);
        return;
    }
    if (entry->list == POLRT_BIN_ALLOWED && is_kept(planner, planner_trace(planner, path).real))
        return;
    /* It is for what the agent builds there. The host's files of that name are not the agent's to see. */
    if (entry->list == POLRT_BIN_ALLOWED && whole && is_private_temporary(planner, path)) {
        planner_found(planner, entry, path);
        return;
    }
    /* A whole tree needs no rule for each file, and a build folder may hold very many. Its top shows what they need. */
    AUTO_ARENA struct arena arena = {0};
    const char *glob = whole && entry->list == POLRT_BIN_ALLOWED ? NULL : entry->text;
    struct listing files = walk_list(&arena, planner_trace(planner, path).real, fixed, glob);
    for (size_t i = 0; i < files.count; i++)
        if (matches_entry(planner, files.items[i], entry) && !name_fits(files.items[i].name, "*.git/hooks/*.sample"))
            apply_path(planner, entry,
                       planner_exposed_path(planner, entry, arena_strdup(planner->arena, files.items[i].name)));
    if (whole && !planner_entry_of(planner, entry)->matches && path_exists(path))
        planner_found(planner, entry, path);
}

/* ---- With no list ---- */

static void show_program_folder(struct planner *planner, const char *folder)
{
    struct trace trace = planner_trace(planner, folder);
    const struct subtree *subtree = planner_subtree_over(planner, trace.real);
    bool system = subtree && subtree->role == ROLE_SYSTEM && strcmp(trace.real, "/usr/local/bin") != 0;
    if (system || name_fits(folder, "/mnt/?/*")) /* WSL adds Windows's PATH */
        return;
    if ((!subtree_is_shown(subtree) && planner_untrusted_link(planner, &trace)) || !planner_show(planner, trace))
        return;

    planner_toolchain_folder(planner, folder);
    if (path_exists(path_child(planner->arena, folder, "rustup")))
        planner_allow_program(planner, path_child(planner->arena, folder, "rustup"), "rustup");

    /* A link that leads out of the folder needs its target shown too. */
    struct listing files = walk_list(planner->arena, trace.real, "", NULL);
    for (size_t i = 0; i < files.count; i++) {
        if (!files.items[i].link)
            continue;
        char target[PATH_MAX];
        const char *path = path_child(planner->arena, folder, files.items[i].name);
        ssize_t length = readlink(path, target, sizeof target);
        if (length > 0 && memchr(target, '/', (size_t)length))
            planner_allow_program(planner, path, files.items[i].name);
    }
}

/* ---- The steps ---- */

bool sandbox_is_nesting_program(const char *name)
{
    return words_contain(nesting_programs, name);
}

/* Hostile code can move hidden files from a namespace of its own, so a glob or the lack of a list is not enough. */
static bool may_nest(const struct planner *planner)
{
    struct polrt_entry entry;
    bool wanted = false;
    for (size_t i = 0; nesting_programs[i]; i++)
        wanted |=
            planner_find_entry(planner, nesting_programs[i], &entry) && entry.list == POLRT_BIN_ALLOWED && !entry.glob;
    return wanted && planner->plan->can.mount && !planner_lists_program(planner, "bwrap", POLRT_BIN_DENIED);
}

/* With several lists, a name is looked for by the lowest layer's, and a path or a tree by the narrowest. */
static bool passes_floor(const struct planner *planner, const struct planned_entry *allowed)
{
    const char *text = allowed->entry.text;
    bool is_name = !strchr(text, '/');
    for (enum polrt_layer_kind lower = POLRT_LAYER_PROJECT; is_name && lower < allowed->layer; lower++)
        if (planner->plan->lists[lower])
            return false;
    if (is_name && allowed->entry.glob)
        return true; /* each match is looked up */

    struct polrt_entry entry;
    const char *dotted = is_name || strchr("/~", text[0]) ? NULL : arena_printf(planner->arena, "./%s", text);
    return plan_find_program(planner->plan, planner->scratch, WORDS(text, dotted), &entry) &&
           entry.list == POLRT_BIN_ALLOWED;
}

bool planner_programs(struct planner *planner)
{
    struct plan *plan = planner->plan;
    plan->listed = plan->lists[POLRT_LAYER_PROJECT] || plan->lists[POLRT_LAYER_FLOOR] || plan->lists[POLRT_LAYER_ADMIN];
    bool has_floor = plan->layers[POLRT_LAYER_FLOOR] || plan->layers[POLRT_LAYER_ADMIN];
    plan->nesting = may_nest(planner);
    /* Under any rule about files, a nested sandbox could not mount. */
    plan->exec_rules = plan->listed && !plan->nesting && plan->can.restrict_exec;

    struct words folders = folders_for_names(planner);
    struct listing *listings = ARENA_NEW(planner->arena, struct listing, folders.count);
    for (size_t i = 0; i < plan->entries.count; i++) {
        const struct polrt_entry *entry = &plan->entries.items[i].entry;
        if (entry->list != POLRT_BIN_ALLOWED && entry->list != POLRT_BIN_DENIED)
            continue;
        if (entry->list == POLRT_BIN_ALLOWED && has_floor && !passes_floor(planner, &plan->entries.items[i]))
            continue;
        if (strchr(entry->text, '/'))
            apply_path_entry(planner, entry);
        else if (plan->listed || entry->list == POLRT_BIN_DENIED)
            apply_name_entry(planner, entry, &folders, listings);
        if (entry->list == POLRT_BIN_DENIED && coreutils_has(text_of(entry->text)))
            deny_gnu_name(planner, entry, &folders);
    }
    for (size_t i = 0; i < planner->search.count && !plan->listed; i++)
        show_program_folder(planner, planner->search.items[i]);
    for (size_t i = 0; i < COUNT_OF(virtualenv_folders) && !plan->listed; i++)
        show_program_folder(planner, path_child(planner->arena, plan->root, virtualenv_folders[i]));
    for (const char *const *path = planner->request->programs; *path; path++)
        planner_allow_program(planner, *path, path_name(*path));
    for (size_t i = 0; i < COUNT_OF(usual_loaders) && plan->listed; i++)
        if (path_exists(usual_loaders[i]))
            planner_allow_loader(planner, usual_loaders[i]);
    return !planner->notices.report->error;
}

static void close_program_folder(struct planner *planner, const char *path)
{
    struct plan *plan = planner->plan;
    struct trace trace = planner_trace(planner, path);
    const struct subtree *subtree = planner_subtree_over(planner, trace.real);
    if (trace.error || !subtree || subtree->access != ACCESS_READ || subtree->role == ROLE_SUPPORT ||
        plan_has_runnable(plan, trace.real, true) || words_have(&plan->program_folders, trace.real))
        return;
    words_add(planner->arena, &plan->program_folders, trace.real, NULL);
    if (plan->exec_rules)
        return;

    struct subtree mount = {trace.real, ACCESS_HIDDEN, ROLE_PROGRAM, .folder = true, .reason = "bin.allowed"};
    planner_mark(planner, mount);
    for (size_t i = 0; i < plan->runnable.count; i++)
        if (path_below(plan->runnable.items[i].path, trace.real))
            planner_mark(planner, (struct subtree){plan->runnable.items[i].path, ACCESS_READ, ROLE_PROGRAM,
                                                   .folder = plan->runnable.items[i].tree, .reason = "bin.allowed"});
}

/* A program that can be read can be copied, or given to the loader or an interpreter. */
void planner_program_folders(struct planner *planner)
{
    struct plan *plan = planner->plan;
    if (!plan->listed) {
        plan->runnable.count = plan->loaders.count = 0;
        return;
    }
    if (plan->can.judge_names)
        return;

    for (size_t i = 0; i < COUNT_OF(system_program_folders); i++)
        close_program_folder(planner, system_program_folders[i]);
    /* The user's own may lie in a private folder, all of which must stay readable. The disarmed loader is enough. */
    if (plan->can.mount && plan->exec_rules)
        return;
    for (size_t i = 0; i < planner->search.count; i++)
        if (name_fits(path_name(planner->search.items[i]), "bin sbin"))
            close_program_folder(planner, planner->search.items[i]);
}
