/* What git needs to work inside, and not to mistake a hidden file for an emptied one. */
#include "sandbox/plan/survey.h"

#include "base/files.h"

#include <string.h>

enum { SMALL_FILE = 1 << 20, MOST_EXCLUDES = 500 /* git tries each on every file */ };

static const char *resolve_from(struct arena *arena, const char *folder, const char *path)
{
    struct trace trace = path_trace(arena, path[0] == '/' ? path : path_child(arena, folder, path));
    return trace.error ? NULL : trace.real;
}

static const char *read_regular(struct arena *arena, const char *path)
{
    struct stat status;
    size_t size;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) ? file_read(arena, path, SMALL_FILE, &size) : NULL;
}

/* The folder that a work tree's .git is, or names. */
static const char *git_folder_of(struct arena *arena, const char *tree)
{
    static const char prefix[] = "gitdir: ";
    const char *entry = path_child(arena, tree, ".git");
    struct stat status;
    if (lstat(entry, &status) != 0)
        return NULL;
    if (S_ISDIR(status.st_mode))
        return entry;
    const char *line = path_first_line(arena, entry);
    return line && strncmp(line, prefix, strlen(prefix)) == 0 ? resolve_from(arena, tree, line + strlen(prefix)) : NULL;
}

/* A cloned or agent-written .git file can name any folder. One is believed only if that folder names the tree in turn.
 * Returns the folder with the objects in it, or NULL. */
static const char *confirm(struct arena *arena, const char *tree, const char *folder)
{
    const char *back = path_first_line(arena, path_child(arena, folder, "gitdir"));
    const char *parent = path_parent(arena, folder);
    if (back && strcmp(path_name(parent), "worktrees") == 0) {
        back = resolve_from(arena, folder, back);
        return back && strcmp(back, path_child(arena, tree, ".git")) == 0 ? path_parent(arena, parent) : NULL;
    }

    static const char key[] = "\tworktree = ";
    const char *config = read_regular(arena, path_child(arena, folder, "config"));
    const char *value = config ? strstr(config, key) : NULL;
    if (!value)
        return NULL;
    value += strlen(key);
    value += value[0] == '"';
    back = resolve_from(arena, folder, arena_copy(arena, value, strcspn(value, "\"\r\n")));
    return back && strcmp(back, tree) == 0 ? folder : NULL;
}

void survey_git_folder(struct survey *survey)
{
    struct arena *arena = survey->arena;
    const char *root = survey->plan->root, *entry = path_child(arena, root, ".git");
    const char *folder = git_folder_of(arena, root);
    if (!folder)
        return;

    const char *common = path_below(folder, root) ? folder : confirm(arena, root, folder);
    if (!common || !path_exists(path_child(arena, common, "objects"))) {
        if (!area_is_shown(survey_area_over(survey, folder)))
            notice_warning(survey->notices,
                           "git will not work: %s names %s, which does not name this project in turn; add that folder "
                           "to expose.write",
                           entry, folder);
        return;
    }
    survey->git_folder = folder;
    survey->git_common = common;
    if (strcmp(folder, entry) == 0)
        return;
    survey_mark(survey, (struct area){.path = common,
                                      .access = ACCESS_WRITE,
                                      .role = ROLE_PROJECT,
                                      .folder = true,
                                      .reason = "the project's git folder"});
    survey_protect(survey, entry, (struct area){.access = ACCESS_READ, .role = ROLE_GUARD, .reason = "the .git file"});
}

/* A commondir file makes git take its configuration and hooks from another folder. */
void survey_git_settings(struct survey *survey)
{
    if (!survey->git_folder)
        return;
    const char *config = path_child(survey->arena, survey->git_common, "config");
    const char *hooks = path_child(survey->arena, survey->git_common, "hooks");
    if (!area_is_writable(survey_area_over(survey, config)) || !area_is_writable(survey_area_over(survey, hooks)))
        survey_protect(survey, path_child(survey->arena, survey->git_folder, "commondir"),
                       (struct area){.access = ACCESS_READ, .role = ROLE_GUARD, .reason = "git's commondir file"});
}

static const char *hidden_name(const struct plan *plan, const struct area *area)
{
    const char *name = area->access == ACCESS_HIDDEN ? path_below(area->path, plan->root) : NULL;
    return name && name[0] ? name : NULL;
}

static void add_exclude(struct arena *arena, struct words *lines, const char *name, bool literal)
{
    char *line = arena_alloc(arena, 2 * strlen(name) + 3, 1), *next = line;
    *next++ = '/';
    for (; *name; name++) {
        if (literal && strchr("\\*?[ ", *name))
            *next++ = '\\';
        *next++ = (char)(*name == '\n' ? '?' : *name);
    }
    words_add(arena, lines, line, NULL);
}

static struct words exclude_lines(const struct survey *survey)
{
    const struct plan *plan = survey->plan;
    struct words lines = {0};

    for (size_t i = 0; i < survey->areas.count && lines.count <= MOST_EXCLUDES; i++) {
        const char *name = hidden_name(plan, survey->areas.items[i]);
        if (name && !survey->areas.items[i]->folder)
            add_exclude(survey->arena, &lines, name, true);
    }
    if (lines.count <= MOST_EXCLUDES)
        return lines;

    lines.count = 0;
    for (size_t i = 0; i < plan->findings.count; i++) {
        const struct polrt_entry *entry = &plan->findings.items[i].entry;
        if (entry->list == POLRT_PROJECT_HIDDEN && plan->findings.items[i].matches)
            add_exclude(survey->arena, &lines, entry->text, !entry->glob);
    }
    return lines;
}

/* An untracked hidden file would be staged, empty, by `git add -A`. So git sees an exclude file that lists it. */
void survey_git_excludes(struct survey *survey)
{
    struct plan *plan = survey->plan;
    if (plan->backend != SANDBOX_BWRAP || !survey->git_common)
        return;
    const char *path = path_child(survey->arena, survey->git_common, "info/exclude");
    struct words lines = exclude_lines(survey);
    if (!lines.count || !area_is_shown(survey_area_over(survey, path)) || survey_trace(survey, path).links.count)
        return;
    const char *own = read_regular(survey->arena, path);
    if (!own)
        return;

    const char *text = arena_printf(survey->arena, "%s\n%s", own, words_join(survey->arena, &lines, "\n"));
    survey_mark(
        survey,
        (struct area){
            .path = path, .access = ACCESS_READ, .role = ROLE_SUPPLIED, .text = text, .reason = "git's exclude file"});
}

/* Submodules with hidden entries are among the pinned folders. */
void survey_repositories(struct survey *survey)
{
    struct plan *plan = survey->plan;
    bool hides = false;
    for (size_t i = 0; i < plan->areas.count && !hides; i++)
        hides = hidden_name(plan, &plan->areas.items[i]) != NULL;
    if (!hides)
        return;

    if (survey->git_folder)
        words_add(survey->arena, &plan->repositories, plan->root, survey->git_folder, NULL);
    for (size_t i = 0; i < plan->pins.count; i++) {
        const struct pin *pin = &plan->pins.items[i];
        const char *folder =
            pin->link || !path_below(pin->area, plan->root) ? NULL : git_folder_of(survey->arena, pin->path);
        if (folder && area_is_shown(plan_area_over(plan, folder)))
            words_add(survey->arena, &plan->repositories, pin->path, folder, NULL);
    }
}
