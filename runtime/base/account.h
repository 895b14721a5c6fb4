/* The account of the user who runs this process. */
#ifndef BASE_ACCOUNT_H
#define BASE_ACCOUNT_H

#include "base/arena.h"

#include <stdbool.h>

struct account {
    const char *name, *home; /* NULL if the user has no account, as in many containers */
    bool is_unknown;         /* the system could not be asked */
};

struct account account_of_user(struct arena *arena);

#endif
