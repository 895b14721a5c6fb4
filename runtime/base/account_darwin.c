#include "base/account.h"

#include <errno.h>
#include <pwd.h>
#include <unistd.h>

struct account account_of_user(struct arena *arena)
{
    errno = 0;
    const struct passwd *user = getpwuid(getuid());
    return user ? (struct account){arena_strdup(arena, user->pw_name), arena_strdup(arena, user->pw_dir), false}
                : (struct account){.is_unknown = errno != 0};
}
