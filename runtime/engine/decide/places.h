/* Whether a path that a command touches is one that a condition speaks of. */
#ifndef DECIDE_PLACES_H
#define DECIDE_PLACES_H

#include "engine/decide/judge.h"
#include "engine/programs/effects.h"

/* `patterns` are those of one key, such as `deletes`. */
bool touch_fits(struct judge *judge, struct touch *touch, struct blob_range patterns, bool stops);

/* Whether its wildcards are taken to stand for the names that a stopping rule spells out. */
bool touch_is_wild(struct judge *judge, struct touch *touch);

#endif
