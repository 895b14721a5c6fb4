#include "hooks/guard.h"

#include "base/cleanup.h"
#include "base/places.h"
#include "engine/blob/blob.h"
#include "hooks/setup/setup.h"
#include "system/process.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define GUARD_POLICY "standard/guard"
#define WRITING_TOOLS "write edit mcp-destructive mcp-dangerous"

/* A path as it is written, and with its links followed. */
struct both {
    const char *forms[2];
};

struct guard {
    struct arena *arena;
    struct supervisor *supervisor;
    const struct hook_agent *agent;
    struct both root, home; /* found when they are first needed */
    struct objection objection;
    size_t call; /* that is being looked at */
};

static struct both both_of(struct arena *arena, const char *path)
{
    return (struct both){{path, path && strlen(path) < PATH_MAX ? path_trace(arena, path).real : path}};
}

void objection_raise(struct arena *arena, struct objection *objection, const struct polrt_verdict *verdict, size_t call)
{
    if (verdict->decision > objection->verdict.decision)
        *objection = (struct objection){judgement_keep_verdict(arena, verdict), call};
}

static void object(struct guard *guard, const struct polrt_verdict *verdict)
{
    objection_raise(guard->arena, &guard->objection, verdict, guard->call);
}

static void object_to_path(struct guard *guard, enum polrt_decision decision, const char *path, const char *message)
{
    object(guard, &(struct polrt_verdict){decision, POLRT_BY_CALL, POLRT_NO_RULE, "guard", message, .subject = path});
}

/* ---- The walls ---- */

static void check_entry(struct guard *guard, const struct polrt_entry *entry, enum rules_layer layer, const char *path,
                        bool writes)
{
    bool hidden = entry->list == POLRT_PROJECT_HIDDEN || entry->list == POLRT_EXPOSE_NONE;
    bool read_only = entry->list == POLRT_PROJECT_READONLY || entry->list == POLRT_EXPOSE_READ;
    if (!hidden && !(read_only && writes && layer == RULES_PROJECT))
        return;
    const char *message = arena_printf(guard->arena, "The policy %s %s", hidden ? "hides" : "lets you only read", path);
    object(guard, &(struct polrt_verdict){POLRT_DENY, POLRT_BY_CALL, POLRT_NO_RULE, polrt_list_name(entry->list),
                                          message, entry->file, entry->line, entry->text, path});
}

static void check_walls(struct guard *guard, const struct both *path, bool writes)
{
    struct supervisor *supervisor = guard->supervisor;
    struct rules_scratch *scratch = &supervisor->scratch;

    for (enum rules_layer layer = RULES_PROJECT; layer < RULES_LAYERS; layer++) {
        const polrt_policy *policy = rules_policy(supervisor->rules, layer);
        if (!policy || !(polrt_policy_features(policy) & (POLRT_HAS_PROJECT | POLRT_HAS_EXPOSE)))
            continue;
        if (!scratch->project && !(scratch->project = polrt_scratch_new()))
            arena_out_of_memory();
        if (!guard->root.forms[0]) {
            guard->root = both_of(guard->arena, supervisor->settings.project_root);
            guard->home = both_of(guard->arena, supervisor->settings.home);
        }
        struct polrt_entry entry;
        for (size_t i = 0; i < 2; i++)
            if (polrt_entry_over(policy, scratch->project, path->forms[i], guard->root.forms[i], guard->home.forms[i],
                                 &entry))
                check_entry(guard, &entry, layer, path->forms[i], writes);
    }
}

/* An entry that is a link protects its target, as it does in the sandbox. */
static void check_linked_entries(struct guard *guard, const struct both *path, bool writes)
{
    const char *root = guard->root.forms[1];
    struct polrt_entry entry;

    for (enum rules_layer layer = RULES_PROJECT; root && layer < RULES_LAYERS; layer++) {
        const polrt_policy *policy = rules_policy(guard->supervisor->rules, layer);
        for (size_t i = 0; policy && polrt_entry_at(policy, i, &entry); i++) {
            if (entry.glob || (entry.list != POLRT_PROJECT_HIDDEN && (entry.list != POLRT_PROJECT_READONLY || !writes)))
                continue;
            struct stat status;
            const char *named = path_child(guard->arena, root, entry.text);
            if (lstat(named, &status) == 0 && S_ISLNK(status.st_mode) &&
                path_below(path->forms[1], path_trace(guard->arena, named).real))
                check_entry(guard, &entry, layer, path->forms[1], writes);
        }
    }
}

/* ---- The guard's own files ---- */

static bool is_among(struct arena *arena, const struct both *path, const struct words *places)
{
    for (size_t i = 0; i < places->count; i++) {
        char real[PATH_MAX];
        const char *place = places->items[i];
        if (path_below(path->forms[0], hook_clean_path(arena, "/", place)) ||
            (realpath(place, real) && path_below(path->forms[1], real)))
            return true;
    }
    return false;
}

static struct words own_files(const struct guard *guard)
{
    const struct supervisor *supervisor = guard->supervisor;
    const struct loaded_policy *loaded[] = {&supervisor->rules->project, &supervisor->rules->floor};
    struct arena *arena = guard->arena;
    struct words files = {0};

    for (size_t i = 0; i < COUNT_OF(loaded); i++)
        for (size_t k = 0; k < loaded[i]->inputs.count; k++)
            words_add(arena, &files, loaded[i]->inputs.items[k].path, NULL);
    for (enum place_xdg place = PLACE_CONFIG; place <= PLACE_STATE; place++)
        words_add(arena, &files, place_xdg(arena, place), NULL);
    words_add(arena, &files, supervisor->settings.audit_folder, NULL);
    return files;
}

static bool is_own_program(struct arena *arena, const char *path)
{
    const char *self = name_fits(path_name(path), "polc polrt polrt-*") ? process_own_path(arena) : NULL;
    return self && strcmp(path_parent(arena, self), path_parent(arena, path)) == 0;
}

static struct words hook_settings(const struct guard *guard)
{
    struct words files = {0};
    const char *const roots[] = {NULL, guard->supervisor->settings.project_root};

    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        struct setup_site site = setup_site(guard->arena, guard->agent, roots[i]);
        words_add_all(guard->arena, &files, setup_files(&site).items);
    }
    return files;
}

static void check_own_files(struct guard *guard, const struct both *path)
{
    struct words own = own_files(guard), settings = hook_settings(guard);
    bool is_policy = strcmp(path_name(path->forms[0]), POLICY_FILE_NAME) == 0 ||
                     strcmp(path_name(path->forms[1]), POLICY_FILE_NAME) == 0;

    if (is_policy || is_among(guard->arena, path, &own) || is_own_program(guard->arena, path->forms[1]))
        object_to_path(
            guard, POLRT_DENY, path->forms[0],
            "The policy, the audit log and the guard's programs are the user's. Tell them what should change.");
    else if (is_among(guard->arena, path, &settings))
        object_to_path(guard, POLRT_ASK, path->forms[0],
                       "These settings decide which hooks check your actions. Show the user the change.");
}

static bool has_guard_rules(const struct rules *rules)
{
    for (enum rules_layer layer = RULES_PROJECT; layer < RULES_LAYERS; layer++) {
        const polrt_policy *policy = rules_policy(rules, layer);
        for (uint32_t i = 0; policy && i < blob_count(policy, BLOB_POLICIES); i++)
            if (strcmp(policy->strings + policy->policies[i].name, GUARD_POLICY) == 0)
                return true;
    }
    return false;
}

/* No wall keeps a hooked agent's commands from the guard, so a policy without rules for that gets the built-in ones. */
static void apply_guard_rules(struct guard *guard, const struct hook_calls *calls)
{
    struct rules rules = {0};
    for (guard->call = 0; guard->call < calls->count; guard->call++) {
        const struct polrt_call *call = &calls->items[guard->call];
        if (strcmp(call->tool, "exec") != 0 && strcmp(call->tool, "write") != 0)
            continue;
        if (!rules.project.policy &&
            !policy_load("builtin:" GUARD_POLICY, (struct policy_options){0}, &rules.project)) {
            object_to_path(guard, POLRT_DENY, NULL, "polrt cannot load builtin:" GUARD_POLICY "; run polrt doctor");
            return;
        }
        object(guard, rules_decide(&rules, &guard->supervisor->scratch, call));
    }
    rules_unload(&rules);
}

struct objection hook_guard_calls(struct arena *arena, struct supervisor *supervisor, const struct hook_event *event,
                                  const struct hook_calls *calls)
{
    struct guard guard = {.arena = arena, .supervisor = supervisor, .agent = event->agent};

    for (; guard.call < calls->count; guard.call++) {
        const struct polrt_call *call = &calls->items[guard.call];
        if (!call->path)
            continue;
        struct both path = both_of(arena, call->path);
        bool writes = name_fits(call->tool, WRITING_TOOLS);
        check_walls(&guard, &path, writes);
        check_linked_entries(&guard, &path, writes);
        if (writes)
            check_own_files(&guard, &path);
    }
    if (!has_guard_rules(supervisor->rules))
        apply_guard_rules(&guard, calls);
    return guard.objection;
}

/* ---- The output of a search ---- */

/* Agents print "FILE:LINE:TEXT", "FILE:", "File: FILE" or "--- FILE ---". NULL for a line that is none of these. */
static const char *file_named_in(struct arena *arena, const char *line, size_t length)
{
    if (length > 6 && strncmp(line, "File: ", 6) == 0)
        return arena_copy(arena, line + 6, length - 6);
    if (length > 8 && strncmp(line, "--- ", 4) == 0 && strncmp(line + length - 4, " ---", 4) == 0)
        return arena_copy(arena, line + 4, length - 8);
    const char *colon = memchr(line, ':', length < PATH_MAX ? length : PATH_MAX);
    return colon && *line != ' ' ? arena_copy(arena, line, (size_t)(colon - line)) : NULL;
}

static void check_printed_file(struct guard *guard, struct polrt_call call, const char *folder, const char *name)
{
    struct stat status;
    const char *searched = call.path; /* which has been judged */
    call.path = hook_clean_path(guard->arena, folder, name);
    if (guard->objection.verdict.decision == POLRT_DENY || strcmp(call.path, searched) == 0 ||
        stat(call.path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    struct both path = both_of(guard->arena, call.path);
    check_walls(guard, &path, false);
    check_linked_entries(guard, &path, false);

    call.response = NULL;
    const struct polrt_verdict *verdict = rules_decide(guard->supervisor->rules, &guard->supervisor->scratch, &call);
    if (verdict->cause == POLRT_BY_RULE && verdict->pattern && verdict->decision >= POLRT_ASK) {
        struct polrt_verdict denial = *verdict;
        denial.decision = POLRT_DENY;
        object(guard, &denial);
    }
    if (guard->objection.verdict.decision == POLRT_DENY)
        guard->objection.verdict.message = arena_printf(
            guard->arena, "It has text from %s, which you may not read. Search again, and leave that out.", call.path);
}

struct objection hook_guard_search(struct arena *arena, struct supervisor *supervisor, const struct hook_event *event,
                                   const struct hook_calls *calls)
{
    struct guard guard = {.arena = arena, .supervisor = supervisor, .agent = event->agent};
    const struct polrt_call *search = &calls->items[0];
    const char *previous = "", *line = event->row && event->row->prints_files && search->path ? event->response : "";

    while (*line && guard.objection.verdict.decision == POLRT_ALLOW) {
        size_t length = strcspn(line, "\n");
        const char *name = file_named_in(arena, line, length);
        line += length + (line[length] == '\n');
        if (!name || strcmp(name, previous) == 0)
            continue;
        previous = name;
        check_printed_file(&guard, *search, event->agent->names_from_search ? search->path : search->cwd, name);
    }
    return guard.objection;
}
