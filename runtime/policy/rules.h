/* The rules that bind an agent: the project's policy, on top of the user's floor. */
#ifndef POLICY_RULES_H
#define POLICY_RULES_H

#include "policy/load.h"

/* Which policies apply. */
struct rules_choice {
    const char *policy; /* a file or builtin:NAME */
    bool named;         /* by the user, and not found in the project */
    const char *floor;  /* where the floor is if there is one, or NULL for none */
    const char *root;   /* of the project, or NULL */
};

/* `named` is the value of -p, or NULL for the policy of the project at `root`, else the default. */
struct rules_choice rules_choose(struct arena *arena, const char *named, const char *root);

enum rules_layer { RULES_PROJECT, RULES_FLOOR, RULES_LAYERS };

struct rules {
    struct rules_choice choice; /* whose texts must outlast the rules */
    struct loaded_policy project;
    struct loaded_policy floor; /* its `policy` is NULL if the user has none */
};

/* On failure it has said why on stderr, and `out` holds nothing. */
bool rules_load(const struct rules_choice *choice, struct policy_options options, struct rules *out);
void rules_unload(struct rules *rules);

/* NULL for a floor that the user does not have. */
const polrt_policy *rules_policy(const struct rules *rules, enum rules_layer layer);

/* One thread's working memory. A verdict lives in it, so each policy needs its own. Starts zeroed. */
struct rules_scratch {
    polrt_scratch *project, *floor;
};

void rules_scratch_free(struct rules_scratch *scratch);

/* The verdict of one policy, or NULL if there is no such. The floor's default counts only if it is written out. */
const struct polrt_verdict *rules_decide_by(const struct rules *rules, enum rules_layer layer,
                                            struct rules_scratch *scratch, const struct polrt_call *call);

/* The stricter of the two. It remembers nothing: for a call that is really made, see enforce/judgement.h. */
const struct polrt_verdict *rules_decide(const struct rules *rules, struct rules_scratch *scratch,
                                         const struct polrt_call *call);

#endif
