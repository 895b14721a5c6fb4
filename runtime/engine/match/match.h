/* The matcher: from a subject to the patterns that fit it, at a cost that follows the subject and not their number. */
#ifndef ENGINE_MATCH_H
#define ENGINE_MATCH_H

#include "engine/blob/blob.h"
#include "engine/scratch.h"

/* Pattern numbers, each once and in no order. They last until the next lookup with the same scratch. */
struct candidates {
    uint32_t *items;
    uint32_t count;
};

/* Every pattern that could fit `subject`. A part of a subject that had no inner literal has none either, and for that
 * `ends_only` spares the scan. */
struct candidates match_candidates(const polrt_policy *policy, polrt_scratch *scratch, enum blob_subject kind,
                                   struct text subject, bool ends_only);

/* Whether the subject holds any literal that may stand anywhere. */
bool match_has_inner(const polrt_policy *policy, polrt_scratch *scratch, enum blob_subject kind, struct text subject);

/* `if_unsure` is the answer when a regex reaches one of its limits. */
bool match_pattern(const polrt_policy *policy, polrt_scratch *scratch, const struct blob_pattern *pattern,
                   struct text subject, bool if_unsure);

/* Whether any of `patterns` fits. */
bool match_any(const polrt_policy *policy, polrt_scratch *scratch, struct blob_range patterns, struct text subject,
               bool if_unsure);

/* The candidates that do fit. */
struct candidates match_all(const polrt_policy *policy, polrt_scratch *scratch, enum blob_subject kind,
                            struct text subject);

static inline bool match_index_is_empty(const polrt_policy *policy, enum blob_subject kind)
{
    const struct blob_index *index = &policy->indexes[kind];
    return (index->roots[BLOB_HEAD] | index->roots[BLOB_TAIL] | index->roots[BLOB_INNER] | index->roots[BLOB_SHORT] |
            index->always.count) == 0;
}

#endif
