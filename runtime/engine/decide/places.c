#include "engine/decide/places.h"

#include "engine/match/glob.h"
#include "engine/path.h"

struct comparison {
    polrt_scratch *scratch;
    enum blob_form form;
    bool wild;
};

/* The next component of a path or a glob, neither of which has an empty one. */
static struct text take_component(struct text *rest)
{
    *rest = text_after(*rest, path_is_absolute(*rest));
    return text_cut(rest, '/');
}

/* `floating` says that the glob's component comes after a **, where a bare * would stand for it in every folder. */
static bool component_fits(const struct comparison *comparison, struct text glob, struct text name, bool floating)
{
    if (glob_matches(glob, BLOB_GLOB, false, name))
        return true;
    if (!comparison->wild || !name.length || !glob.length ||
        (glob_is_special(name.at[0]) && (floating || glob.at[0] == '.')))
        return false;
    return glob_has_wildcard(name) && glob_matches(name, BLOB_GLOB, false, glob);
}

static bool components_fit(const struct comparison *comparison, struct text glob, struct text path, bool floating)
{
    while (glob.length) {
        struct text wanted = take_component(&glob);
        scratch_charge(comparison->scratch, 16);
        if (path.length == 0 && comparison->form == BLOB_ABOVE)
            return !floating;
        if (text_equal(wanted, TEXT("**"))) {
            scratch_descend(comparison->scratch);
            bool fits = components_fit(comparison, glob, path, true);
            while (!fits && path.length) {
                take_component(&path);
                fits = components_fit(comparison, glob, path, true);
            }
            scratch_ascend(comparison->scratch);
            return fits;
        }
        if (path.length == 0 || !component_fits(comparison, wanted, take_component(&path), floating))
            return false;
    }
    return path.length == 0 || comparison->form == BLOB_INSIDE || comparison->form == BLOB_OUTSIDE;
}

/* In a project that holds the home folder, only what is written relatively is taken to be in the project. */
static struct text project_of(const struct judge *judge, const struct touch *touch)
{
    struct text rest, root = judge->root.length ? judge->root : judge->cwd;
    bool too_wide = root.length == 1 || path_within(judge->home, root, &rest);
    return too_wide && !touch->relative ? NO_TEXT : root;
}

static bool pattern_fits(struct judge *judge, const struct touch *touch, const struct blob_pattern *pattern, bool wild)
{
    struct comparison comparison = {judge->scratch, pattern->form, wild};
    struct text glob = blob_pattern_text(judge->policy, pattern), rest;
    struct text path = text_equal(touch->path, TEXT("/")) ? TEXT("") : touch->path;
    bool absolute = path_is_absolute(touch->path);

    if (!(pattern->flags & (BLOB_FROM_HOME | BLOB_RELATIVE)))
        return (absolute || text_starts(glob, TEXT("/**"))) && components_fit(&comparison, glob, path, false);
    struct text base = pattern->flags & BLOB_FROM_HOME ? judge->home : project_of(judge, touch);
    if (path_within(touch->path, base, &rest))
        return components_fit(&comparison, glob, rest, false);
    /* A parent of the base, or a wildcard that reaches it. */
    return absolute && base.length && (pattern->form == BLOB_ABOVE || wild) &&
           components_fit(&comparison, scratch_concat(judge->scratch, base, glob), path, false);
}

bool touch_is_wild(const struct judge *judge, const struct touch *touch)
{
    struct text rest;

    if (!touch->glob || !glob_has_wildcard(touch->path))
        return false;
    /* Within the project, where *.py and the like are everywhere, only under names that start with a dot. */
    return !path_within(touch->path, project_of(judge, touch), &rest) || text_starts(rest, TEXT(".")) ||
           memmem(rest.at, rest.length, "/.", 2);
}

bool touch_fits(struct judge *judge, const struct touch *touch, struct blob_range patterns, bool stops)
{
    bool wanted = false, found = false, wild = stops && touch_is_wild(judge, touch);

    if (!stops && !touch->sure)
        return false;
    for (uint32_t i = 0; i < patterns.count; i++) {
        const struct blob_pattern *pattern = &judge->policy->patterns[patterns.first + i];
        if (pattern->form == BLOB_OUTSIDE && pattern_fits(judge, touch, pattern, !stops && touch->glob))
            return false;
        wanted |= pattern->form != BLOB_OUTSIDE;
        found = found || (pattern->form != BLOB_OUTSIDE && pattern_fits(judge, touch, pattern, wild));
    }
    /* A path that starts with a variable is not known to be outside anything. */
    return wanted ? found : path_is_absolute(touch->path);
}
