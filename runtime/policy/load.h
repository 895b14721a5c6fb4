/* Turning a policy's name into an open policy: a blob as it is, YAML and built-ins through polc and the cache. */
#ifndef POLICY_LOAD_H
#define POLICY_LOAD_H

#include "base/arena.h"

#include <polrt.h>

enum { POLICY_LARGEST_SOURCE = 32 << 20 /* as in polc */ };

/* A file or folder that a policy was made from. */
struct policy_input {
    const char *path;   /* absolute */
    const char *digest; /* of what it held then; NULL for a blob */
};

struct policy_options {
    bool yaml_only;    /* refuse a blob, which nobody can review: for a file that was found and not named */
    bool private_copy; /* for long runs: hold the blob in memory, where a write to its file cannot reach it */
    bool offer_review; /* of remote includes that need one, on the terminal */
    bool accept;       /* accept what that review shows, without asking */
    bool hash;         /* for short runs: take a blob's hash from the cache too */
    bool quiet;        /* do not show polc's diagnostics */
    bool untrusted;    /* an agent may be writing the sources: see `polc --untrusted`. The journal can say so too */
    bool of_admin;     /* trust no cache, folder or variable of the user's: see admin.h */
    bool previews;     /* nothing is enforced by it, so it may be a draft of the administrator's policy */
    int limit_ms;      /* how long polc may take, or 0 */
};

/* Starts zeroed. */
struct loaded_policy {
    polrt_policy *policy;
    LIST(struct policy_input) inputs; /* sources, lock and the like */
    const char *hash;                 /* as the audit log gives it, or NULL if it has not been worked out */
    const char *identity;             /* the real path of its file when it was loaded, else its name */
    bool from_cache;
    struct arena arena;
    void *mapping;
    size_t mapping_size;
};

/* `name` is a file or builtin:NAME. On failure it has said why on stderr, and `out` holds nothing. */
bool policy_load(const char *name, struct policy_options options, struct loaded_policy *out);

/* The same for YAML of our own making, which goes by `name`. Its inputs are the files that it includes. */
bool policy_load_text(const char *name, const char *text, struct policy_options options, struct loaded_policy *out);

/* False, with nothing in `out`, unless the entry is there and its inputs are as they were. */
struct cache_entry;
bool policy_load_cached(const struct cache_entry *entry, struct loaded_policy *out);

/* Notes a file that the policy was made from, unless it is noted. Without a `digest`, the file is read now. */
void policy_add_input(struct loaded_policy *out, const char *path, const char *digest);

/* `from` may hold nothing. */
void policy_copy(const struct loaded_policy *from, struct loaded_policy *out);
void policy_unload(struct loaded_policy *loaded);

/* The blob's hash, as the audit log gives it. */
const char *policy_hash(struct arena *arena, const struct loaded_policy *loaded);

/* Writes the blob for the user's eyes alone. False, with errno, on failure. */
bool policy_save(const char *path, const polrt_policy *policy);

/* Whether the file still holds what it did. A blob is not read again, and always counts as current. */
bool policy_input_is_current(const struct policy_input *input);

/* Whether it is YAML that an agent in the project at the real path `root` can replace, or aim elsewhere by a link. */
bool policy_input_is_in_project(const struct policy_input *input, const char *root);

/* Whether `path` is an input that was a file of no bytes. */
bool policy_input_was_empty(const struct loaded_policy *loaded, const char *path);

#endif
