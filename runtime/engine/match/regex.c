#include "engine/match/regex.h"

#include <pcre2.h>
#include <stdlib.h>

/* PCRE2 counts its steps afresh at each starting place, so the total is shared out among them. */
#define STEPS_IN_ALL 50000000U
#define STEPS_AT_MOST 1000000U
#define STEPS_AT_LEAST 500U
#define HEAP_KIB 16384U

uint32_t regex_options(unsigned flags)
{
    uint32_t options = flags & BLOB_QUOTED ? PCRE2_LITERAL : PCRE2_DOLLAR_ENDONLY;
    if (flags & BLOB_CASELESS)
        options |= PCRE2_CASELESS;
    if (flags & BLOB_UNICODE)
        options |= PCRE2_UTF | PCRE2_MATCH_INVALID_UTF;
    return options;
}

static bool decode_all(polrt_policy *policy, uint32_t count)
{
    const size_t stream_header = 16; /* what pcre2_serialize_get_number_of_codes reads */
    size_t size = blob_count(policy, BLOB_REGEX_CODE);

    return size >= stream_header && blob_checksum(policy->regex_code, size) == policy->header->regex_checksum &&
           pcre2_serialize_get_number_of_codes(policy->regex_code) == (int32_t)count &&
           pcre2_serialize_decode(policy->regexes, (int32_t)count, policy->regex_code, NULL) == (int32_t)count;
}

enum polrt_status regex_load_all(polrt_policy *policy)
{
    uint32_t count = blob_count(policy, BLOB_REGEXES);

    if (count == 0)
        return POLRT_OK;
    policy->regexes = calloc(count, sizeof(pcre2_code *));
    if (!policy->regexes)
        return POLRT_ERROR_SYSTEM;
    if (decode_all(policy, count))
        return POLRT_OK;

    for (uint32_t i = 0; i < count; i++) {
        const struct blob_pattern *pattern = &policy->patterns[policy->regex_patterns[i]];
        int error;
        PCRE2_SIZE offset;
        policy->regexes[i] = pcre2_compile((PCRE2_SPTR)policy->strings + pattern->text, pattern->length,
                                           regex_options(pattern->flags), &error, &offset, NULL);
        if (!policy->regexes[i])
            return error == PCRE2_ERROR_HEAP_FAILED ? POLRT_ERROR_SYSTEM : POLRT_ERROR_MALFORMED;
    }
    return POLRT_OK;
}

void regex_free_all(polrt_policy *policy)
{
    for (uint32_t i = 0; policy->regexes && i < blob_count(policy, BLOB_REGEXES); i++)
        pcre2_code_free(policy->regexes[i]);
    free(policy->regexes);
}

static void *lend(PCRE2_SIZE size, void *scratch)
{
    return scratch_try_alloc(scratch, size);
}

static void take_back(void *memory, void *scratch)
{
    (void)memory; /* regex_match takes it all back at once */
    (void)scratch;
}

enum regex_result regex_match(const polrt_policy *policy, polrt_scratch *scratch, uint32_t regex, struct text subject)
{
    char *mark = scratch->next;
    pcre2_general_context *memory = pcre2_general_context_create(lend, take_back, scratch);
    pcre2_match_context *limits = memory ? pcre2_match_context_create(memory) : NULL;
    pcre2_match_data *data = limits ? pcre2_match_data_create(1, memory) : NULL;
    int result = PCRE2_ERROR_NOMEMORY;

    if (data) {
        size_t steps = STEPS_IN_ALL / (subject.length + 1);
        steps = steps > STEPS_AT_MOST ? STEPS_AT_MOST : steps < STEPS_AT_LEAST ? STEPS_AT_LEAST : steps;
        pcre2_set_match_limit(limits, (uint32_t)steps);
        pcre2_set_heap_limit(limits, HEAP_KIB);
        result = pcre2_match(policy->regexes[regex], (PCRE2_SPTR)(subject.at ? subject.at : ""), subject.length, 0, 0,
                             data, limits);
    }
    scratch->next = mark;
    if (result >= 0 || result == PCRE2_ERROR_NOMATCH)
        return result >= 0 ? REGEX_YES : REGEX_NO;
    scratch_charge(scratch, (size_t)STEPS_AT_MOST * 8); /* many of these in one call must not add up to a hang */
    return REGEX_GAVE_UP;
}
