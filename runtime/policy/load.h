/* Turning a policy's name into an open policy: a blob as it is, YAML and built-ins through polc and the cache. */
#ifndef POLICY_LOAD_H
#define POLICY_LOAD_H

#include "base/arena.h"

#include <polrt.h>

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
};

/* Starts zeroed. */
struct loaded_policy {
    polrt_policy *policy;
    LIST(struct policy_input) inputs; /* sources, lock and the like */
    const char *hash;                 /* as the audit log gives it, or NULL if it has not been worked out */
    struct arena arena;
    void *mapping;
    size_t mapping_size;
};

/* `name` is a file or builtin:NAME. On failure it has said why on stderr, and `out` holds nothing. */
bool policy_load(const char *name, struct policy_options options, struct loaded_policy *out);
void policy_unload(struct loaded_policy *loaded);

bool policy_is_builtin(const char *name);

/* Whether the file still holds what it did. A blob is not read again, and always counts as current. */
bool policy_input_is_current(const struct policy_input *input);

/* Whether `path` is an input that was a file of no bytes. */
bool policy_input_was_empty(const struct loaded_policy *loaded, const char *path);

#endif
