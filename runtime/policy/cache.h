/* Compiled policies, kept for as long as their inputs and polc stay the same. There is one file for each policy:
 *
 *     FORMAT \0  COMPILER \0  HASH \0  (DIGEST \0 PATH \0 SIZE \0 CONTENTS)...  \0  padding to 8 bytes  BLOB
 *
 * It is replaced by renaming, so the list always belongs to the blob. Anything unexpected in it is a miss. */
#ifndef POLICY_CACHE_H
#define POLICY_CACHE_H

#include "policy/load.h"

struct cache_entry {
    const char *folder, *path; /* NULL if the user has no cache folder */
    bool shared;               /* root writes it, for all users */
    const char *compiler;      /* changes whenever polc does; NULL stands for any */
};

/* `name` is as the user gave it, and `absolute` tells it from its namesakes in other folders. */
struct cache_entry cache_entry_for(struct arena *arena, const char *name, const char *absolute, const char *polc);

/* For what polc shows of a policy. The entries are few, and one takes another's place, since people try many drafts. */
struct cache_entry cache_entry_to_show(struct arena *arena, const char *key, const char *polc);

/* That of the administrator's policy. It has no path if a user could have written it. */
struct cache_entry cache_entry_of_admin(struct arena *arena, const char *polc);

/* Where the first release kept that policy, whichever polc compiled it. It is only read. */
struct cache_entry cache_entry_of_first_release(struct arena *arena, const char *path);

/* The SHA-256 of a regular file in hexadecimal, as polc reports it. "!" for one that cannot be read or is too large to
 * be a source, and "-" for anything else. */
const char *cache_digest(struct arena *arena, const char *path);

/* Lists the inputs of the entry in `bytes` in `loaded`. Returns where its blob starts if it is still good, else 0. */
size_t cache_check(const struct cache_entry *entry, const char *bytes, size_t size, struct loaded_policy *loaded);

/* Failure only makes the next start slower, so it is not reported. */
void cache_store(const struct cache_entry *entry, const struct loaded_policy *loaded);

/* The hash of the compiled policy that was opened from the file at `path`. It is kept in an entry of its own. */
const char *cache_blob_hash(struct arena *arena, const char *path, const polrt_policy *policy);

#endif
