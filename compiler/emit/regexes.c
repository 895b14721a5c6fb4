/* Compiling regexes, and storing their code. */
#include "emit/tables.h"
#include "engine/match/regex.h"

/* Matching bytes is faster, and the same unless the regex itself speaks of other characters. */
static bool needs_unicode(const char *regex)
{
    for (const char *at = regex; *at; at++)
        if (*at & 0x80)
            return true;
    return strstr(regex, "\\p") || strstr(regex, "\\P") || strstr(regex, "\\x{") || strstr(regex, "\\X");
}

void emit_regex(struct tables *tables, uint32_t number, struct span span)
{
    struct blob_pattern *pattern = &tables->patterns.items[number];
    const char *source = tables->strings.items + pattern->text;
    int error;
    PCRE2_SIZE offset;

    pattern->flags |= needs_unicode(source) ? BLOB_UNICODE : 0;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)source, pattern->length, regex_options(pattern->flags), &error, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR message[160];
        pcre2_get_error_message(error, message, sizeof message);
        diag_error(tables->diag, span, "this regex does not compile: %s, at byte %zu", (char *)message, offset);
        return;
    }
    pattern->detail = (uint32_t)tables->regexes.count;
    LIST_PUSH(tables->arena, &tables->regexes, code);
    LIST_PUSH(tables->arena, &tables->regex_patterns, number);
}

void emit_regex_code(struct tables *tables)
{
    uint8_t *bytes;
    PCRE2_SIZE size;

    if (tables->regexes.count == 0)
        return;
    if (pcre2_serialize_encode((const pcre2_code **)tables->regexes.items, (int32_t)tables->regexes.count, &bytes,
                               &size, NULL) < 0)
        arena_out_of_memory(); /* its other failures are for code that is not ours */
    tables->regex_code.items = (uint8_t *)arena_copy(tables->arena, bytes, size);
    tables->regex_code.count = size;
    tables->header.regex_checksum = blob_checksum(bytes, size);
    pcre2_serialize_free(bytes);
    for (size_t i = 0; i < tables->regexes.count; i++)
        pcre2_code_free(tables->regexes.items[i]);
}
