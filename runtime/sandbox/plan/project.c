/* Hidden, read-only and writable entries. */
#include "sandbox/plan/survey.h"

#include "sandbox/host/host.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* What reads such a name expects a file, and would trip over a folder that stood in for it. */
static bool looks_like_a_file(const char *path)
{
    return strchr(path_name(path) + 1, '.') != NULL;
}

/* An owner can give itself the right. */
static bool can_be_written(const char *folder)
{
    struct stat status;
    return access(folder, W_OK) == 0 || (errno != EROFS && stat(folder, &status) == 0 && status.st_uid == geteuid());
}

static void protect_absent(struct survey *survey, const struct trace *trace, struct area area)
{
    struct plan *plan = survey->plan;
    const struct area *around = survey_area_over(survey, trace->real);
    bool ours = area.role == ROLE_GUARD;
    area.path = trace->real;
    area.folder = true;

    if (plan->backend == SANDBOX_SEATBELT) {
        survey_mark(survey, area); /* it judges by path */
    } else if (area.access == ACCESS_HIDDEN && !ours) {
        /* Nothing is there to keep secret, and a stand-in would get in the way of the user's own tools. */
        if (area_is_shown(around))
            words_add(survey->arena, &plan->hidden_absent, trace->real, NULL);
    } else if (area.access == ACCESS_HIDDEN) {
        if (area_is_shown(around) && !can_be_written(trace->reached))
            return;
        if (area_is_shown(around))
            survey_stand_in(survey, trace->real);
        survey_mark(survey, area);
    } else if (area_is_writable(around) && can_be_written(trace->reached)) {
        if (plan->backend == SANDBOX_BWRAP && !ours && trace->error == ENOENT && !looks_like_a_file(trace->real)) {
            survey_stand_in(survey, trace->real);
            survey_mark(survey, area);
        } else {
            words_add(survey->arena, &plan->watched, trace->real, NULL);
        }
    }
}

/* Another run made it, and may have ended without taking it away. */
static void adopt_stand_in(struct survey *survey, const char *path)
{
    if (!stand_in_is_at(path))
        return;
    adopt_stand_in(survey, path_parent(survey->arena, path));
    survey_stand_in(survey, path);
}

bool survey_protect(struct survey *survey, const char *path, struct area area)
{
    struct trace trace = survey_trace(survey, path);
    for (size_t i = 0; i < trace.links.count; i++)
        LIST_PUSH(survey->arena, &survey->kept_links, trace.links.items[i].path);

    if (trace.error == ENOENT || trace.error == ENOTDIR || trace.error == ELOOP) {
        if (trace.error != ELOOP)
            protect_absent(survey, &trace, area);
        return false;
    }
    /* The agent could open up a folder that we cannot look into, so all of that is protected. */
    area.path = trace.reached;
    area.folder = trace.error || S_ISDIR(trace.status.st_mode);

    /* Read-only never shows what a link leads to, nor what the guard's files are hidden behind. */
    bool only_restricts = area.role == ROLE_GUARD || trace.links.count || trace.error;
    if (area.access == ACCESS_READ && only_restricts && !area_is_writable(survey_area_over(survey, area.path)))
        return true;
    if (area.folder)
        adopt_stand_in(survey, area.path);
    survey_mark(survey, area);
    return true;
}

static bool is_project_entry(const struct polrt_entry *entry)
{
    return entry->list == POLRT_PROJECT_HIDDEN || entry->list == POLRT_PROJECT_READONLY ||
           entry->list == POLRT_PROJECT_WRITABLE;
}

static struct area area_of_entry(const struct survey *survey, const struct finding *finding)
{
    enum polrt_list list = finding->entry.list;
    return (struct area){
        .access = list == POLRT_PROJECT_HIDDEN     ? ACCESS_HIDDEN
                  : list == POLRT_PROJECT_READONLY ? ACCESS_READ
                                                   : ACCESS_WRITE,
        .role = finding->floor ? ROLE_FLOOR : ROLE_POLICY,
        .reason = survey_entry_reason(survey, &finding->entry),
    };
}

static void apply(struct survey *survey, struct finding *finding, const char *path)
{
    struct area area = area_of_entry(survey, finding);
    if (area.access != ACCESS_WRITE) {
        if (survey_protect(survey, path, area))
            survey_found(survey, &finding->entry, path);
        return;
    }

    struct trace trace = survey_trace(survey, path);
    if (trace.links.count) {
        finding->note = "a symbolic link makes nothing writable";
    } else if (!trace.error) {
        area.path = trace.real;
        area.folder = S_ISDIR(trace.status.st_mode);
        survey_mark(survey, area);
        survey_found(survey, &finding->entry, trace.real);
    }
}

/* In a work tree or a submodule .git is a file, and the entries about it mean the folders that it points to. */
static void apply_literal(struct survey *survey, struct finding *finding)
{
    const char *text = finding->entry.text;
    const char *in_git = survey->git_folder ? path_below(text, ".git") : NULL;
    bool elsewhere = in_git && strcmp(survey->git_folder, path_child(survey->arena, survey->plan->root, ".git")) != 0;
    if (!elsewhere) {
        apply(survey, finding, path_child(survey->arena, survey->plan->root, text));
        return;
    }
    const char *own = path_child(survey->arena, survey->git_folder, in_git);
    apply(survey, finding, path_child(survey->arena, survey->git_common, in_git));
    if (strcmp(survey->git_folder, survey->git_common) != 0 && path_exists(own))
        apply(survey, finding, own);
}

struct project_walk {
    struct survey *survey;
    const polrt_policy *policy;
    struct finding *finding; /* the last to match, with its area */
    struct area area;
};

static bool visit(struct walk *walk, const char *name, bool folder, bool link)
{
    struct project_walk *context = walk->context;
    struct survey *survey = context->survey;
    struct polrt_entry entry;
    if (!polrt_entry_find(context->policy, survey->scratch, POLRT_PROJECT_HIDDEN, name, &entry) || !entry.glob)
        return true;

    if (!context->finding || context->finding->entry.text != entry.text) {
        context->finding = survey_finding(survey, &entry);
        if (!context->finding)
            return true; /* the floor only hides */
        context->area = area_of_entry(survey, context->finding);
    }
    struct area area = context->area;
    area.path = path_child(survey->arena, survey->plan->root, name);
    area.folder = folder;
    if (link) {
        apply(survey, context->finding, area.path);
    } else {
        survey_mark(survey, area);
        survey_found(survey, &entry, area.path);
    }
    return true;
}

/* It may hold matches, and the agent could give itself the right to read it. */
static void hide_unreadable(struct walk *walk, const char *name)
{
    struct survey *survey = ((struct project_walk *)walk->context)->survey;
    const char *path = path_child(survey->arena, survey->plan->root, name);
    survey_mark(survey, (struct area){.path = path,
                                      .access = ACCESS_HIDDEN,
                                      .role = ROLE_FLOOR,
                                      .folder = true,
                                      .reason = "a folder that cannot be searched for the policy's globs"});
    notice_warning(survey->notices, "%s is hidden, because it cannot be searched for the policy's globs", path);
}

static void apply_entries(struct survey *survey, const polrt_policy *policy, bool floor)
{
    struct walk walk = {.visit = visit,
                        .unreadable = hide_unreadable,
                        .context = &(struct project_walk){.survey = survey, .policy = policy}};
    struct plan *plan = survey->plan;

    for (size_t i = 0; i < plan->findings.count; i++) {
        const struct finding *finding = &plan->findings.items[i];
        if (finding->floor == floor && is_project_entry(&finding->entry) && finding->entry.glob)
            words_add(survey->arena, &walk.globs, finding->entry.text, NULL);
    }
    if (walk.globs.count)
        walk_run(&walk, plan->root, "");

    /* What becomes of an absent entry depends on those around it, so they go first. */
    for (int absent = 0; absent <= 1; absent++)
        for (size_t i = 0; i < plan->findings.count; i++) {
            struct finding *finding = &plan->findings.items[i];
            if (finding->floor == floor && is_project_entry(&finding->entry) && !finding->entry.glob &&
                !finding->matches &&
                (absent || path_exists(path_child(survey->arena, plan->root, finding->entry.text))))
                apply_literal(survey, finding);
        }
}

void survey_project(struct survey *survey)
{
    apply_entries(survey, survey->request->policy, false);
    if (survey->request->floor)
        apply_entries(survey, survey->request->floor, true);
}
