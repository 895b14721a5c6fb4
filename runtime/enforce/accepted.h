/* The policy that the user last accepted for a project, and whether another is looser. polc does the comparing. */
#ifndef ENFORCE_ACCEPTED_H
#define ENFORCE_ACCEPTED_H

#include "policy/rules.h"
#include "system/console.h"

bool policy_is_same(const polrt_policy *a, const polrt_policy *b);

/* NULL if it is proved that `new` loosens nothing. Else some lines that say what it does, or why that is not known. */
const char *policy_loosening(struct arena *arena, const polrt_policy *old, const polrt_policy *new);

/* Whether the project's policy may be used. One that was named, is the first, or is no looser than the accepted one
 * may. Another is shown, and needs `consent`. If it gets none, this has said so. */
bool accepted_review(const struct rules *rules, enum consent consent);

/* For a hook, which cannot ask. If the project's policy awaits the user, opens the accepted one into `earlier`, for the
 * caller to close; else leaves that NULL. False if the accepted one cannot be read. */
bool accepted_check(const struct rules *rules, polrt_policy **earlier);

/* For a change that a person has seen and approved. It is remembered only if `old` is what they had accepted. */
void accepted_advance(const struct rules *old, const struct rules *new);

#endif
