#include "policy/rules.h"

#include "base/places.h"
#include "network/idn.h"

#include <errno.h>
#include <sys/stat.h>

struct rules_choice rules_choose(struct arena *arena, const char *named, const char *root)
{
    const char *policy = named ? named : place_project_policy(arena, root);
    return (struct rules_choice){
        .policy = policy ? policy : DEFAULT_POLICY,
        .named = named != NULL,
        .floor = place_floor(arena),
        .root = root,
    };
}

/* A broken link counts as present, so that it gives an error and not a weaker policy. */
static bool is_present(const char *path)
{
    struct stat status;
    return path && (lstat(path, &status) == 0 || (errno != ENOENT && errno != ENOTDIR));
}

bool rules_load(const struct rules_choice *choice, struct policy_options options, struct rules *out)
{
    struct policy_options for_project = options;
    for_project.yaml_only = !choice->named;

    *out = (struct rules){.choice = *choice};
    if (policy_load(choice->policy, for_project, &out->project) &&
        (!is_present(choice->floor) || policy_load(choice->floor, options, &out->floor)))
        return true;
    rules_unload(out);
    return false;
}

void rules_unload(struct rules *rules)
{
    policy_unload(&rules->project);
    policy_unload(&rules->floor);
}

const polrt_policy *rules_policy(const struct rules *rules, enum rules_layer layer)
{
    return layer == RULES_FLOOR ? rules->floor.policy : rules->project.policy;
}

void rules_scratch_free(struct rules_scratch *scratch)
{
    polrt_scratch_free(scratch->project);
    polrt_scratch_free(scratch->floor);
    *scratch = (struct rules_scratch){0};
}

static const struct polrt_verdict *decide(const polrt_policy *policy, polrt_scratch **scratch,
                                          const struct polrt_call *call)
{
    if (!*scratch && !(*scratch = polrt_scratch_new()))
        arena_out_of_memory();
    return polrt_decide(policy, *scratch, call);
}

const struct polrt_verdict *rules_decide_by(const struct rules *rules, enum rules_layer layer,
                                            struct rules_scratch *scratch, const struct polrt_call *call)
{
    if (layer == RULES_FLOOR && !rules->floor.policy)
        return NULL;

    struct polrt_call whole = *call;
    whole.host_to_ascii = idn_to_ascii;
    whole.no_implied_default |= layer == RULES_FLOOR;
    return decide(rules_policy(rules, layer), layer == RULES_FLOOR ? &scratch->floor : &scratch->project, &whole);
}

const struct polrt_verdict *rules_decide(const struct rules *rules, struct rules_scratch *scratch,
                                         const struct polrt_call *call)
{
    const struct polrt_verdict *verdict = rules_decide_by(rules, RULES_PROJECT, scratch, call);
    const struct polrt_verdict *floor = rules_decide_by(rules, RULES_FLOOR, scratch, call);
    return floor && floor->decision > verdict->decision ? floor : verdict;
}
