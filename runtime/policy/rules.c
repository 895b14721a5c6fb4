#include "policy/rules.h"

#include "base/cleanup.h"
#include "base/places.h"

#include <sys/stat.h>

struct rules_choice rules_choose(struct arena *arena, const char *named, const char *root)
{
    const char *config = place_xdg(arena, PLACE_CONFIG);
    const char *policy = named ? named : place_project_policy(arena, root);
    return (struct rules_choice){
        .policy = policy ? policy : DEFAULT_POLICY,
        .named = named != NULL,
        .floor = config ? arena_printf(arena, "%s/policy.yml", config) : NULL,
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

static uint32_t features_for(const polrt_policy *policy, const char *tool)
{
    const uint32_t by_tool = POLRT_HAS_WEBHOOK | POLRT_HAS_ONCE | POLRT_HAS_CALL_COUNT | POLRT_HAS_RESPONSE;
    return policy ? (polrt_policy_features(policy) & ~by_tool) | polrt_tool_features(policy, tool) : 0;
}

const char *rules_key_among(const struct rules *rules, const char *tool, uint32_t features)
{
    static const struct {
        uint32_t feature;
        const char *key;
    } keys[] = {
        {POLRT_HAS_NETWORK, "network"}, {POLRT_HAS_NOTIFY, "notify"},         {POLRT_HAS_WEBHOOK, "webhook"},
        {POLRT_HAS_ONCE, "once"},       {POLRT_HAS_CALL_COUNT, "call_count"}, {POLRT_HAS_RESPONSE, "response_matches"},
    };
    uint32_t used = features_for(rules->project.policy, tool) | features_for(rules->floor.policy, tool);

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (used & features & keys[i].feature)
            return keys[i].key;
    return NULL;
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
    if (layer == RULES_PROJECT)
        return decide(rules->project.policy, &scratch->project, call);
    if (!rules->floor.policy)
        return NULL;

    struct polrt_call for_floor = *call;
    for_floor.no_implied_default = true;
    return decide(rules->floor.policy, &scratch->floor, &for_floor);
}

const struct polrt_verdict *rules_decide(const struct rules *rules, struct rules_scratch *scratch,
                                         const struct polrt_call *call)
{
    const struct polrt_verdict *verdict = rules_decide_by(rules, RULES_PROJECT, scratch, call);
    const struct polrt_verdict *floor = rules_decide_by(rules, RULES_FLOOR, scratch, call);
    return floor && floor->decision > verdict->decision ? floor : verdict;
}
