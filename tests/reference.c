#include "reference.h"

#include <assert.h>
#include <stdint.h>
#include <string.h>

/* A string as characters. A byte that is not part of a UTF-8 character is a character by itself. */
struct characters {
    uint32_t at[REFERENCE_LIMIT + 1]; /* ends in 0 */
    size_t count;
};

enum { STRAY_BYTE = 0x110000 };

static size_t decode(const unsigned char *bytes, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = bytes[0] >= 0xf8 ? 0 : bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : bytes[0] >= 0xc0 ? 2 : 0;
    uint32_t value = bytes[0] & (0x7fU >> length);
    size_t read = 1;

    for (; read < length && (bytes[read] & 0xc0) == 0x80; read++)
        value = value << 6 | (bytes[read] & 0x3fU);
    if (read == length && value >= smallest[length] && value < STRAY_BYTE && (value < 0xd800 || value > 0xdfff)) {
        *character = value;
        return length;
    }
    *character = bytes[0] < 0x80 ? bytes[0] : STRAY_BYTE + bytes[0];
    return 1;
}

static struct characters to_characters(const char *text)
{
    struct characters out = {0};

    assert(strlen(text) <= REFERENCE_LIMIT);
    for (; *text; out.count++) {
        text += decode((const unsigned char *)text, &out.at[out.count]);
        if (out.at[out.count] == '\\')
            out.at[out.count] = '/';
    }
    return out;
}

/* The ] that closes the class, or NULL. */
static const uint32_t *class_end(const uint32_t *open)
{
    while (*open && *open != ']')
        open++;
    return *open ? open : NULL;
}

static bool class_holds(const uint32_t *open, uint32_t character)
{
    bool negated = open[1] == '^', found = false;

    for (const uint32_t *at = open + 1 + negated; *at != ']'; at++) {
        uint32_t low = *at;
        if (at[1] == '-' && at[2] != ']')
            at += 2;
        found |= low <= character && character <= *at;
    }
    return found != negated;
}

/* Backtracking that remembers where it has been, so that many stars stay cheap. */
struct search {
    struct characters pattern, text;
    bool classes_stop_at_slash;
    size_t latest_star;
    bool tried[REFERENCE_LIMIT + 1][REFERENCE_LIMIT + 1];
};

static bool rest_matches(struct search *search, size_t p, size_t t)
{
    const uint32_t *pattern = &search->pattern.at[p];
    uint32_t next = search->text.at[t];

    if (search->tried[p][t])
        return false;
    search->tried[p][t] = true;

    if (pattern[0] == 0)
        return next == 0;
    if (pattern[0] == '*' && pattern[1] == '*')
        return rest_matches(search, p + 2, t) || (next && rest_matches(search, p, t + 1));
    if (pattern[0] == '*') {
        /* Where a class can take a slash it matters that a star is settled once the next has been reached. */
        if (!search->classes_stop_at_slash && search->latest_star > p)
            return false;
        search->latest_star = p;
        return rest_matches(search, p + 1, t) || (next && next != '/' && rest_matches(search, p, t + 1));
    }
    if (next == 0)
        return false;
    if (pattern[0] == '[') {
        const uint32_t *end = class_end(pattern);
        return end && class_holds(pattern, next) && !(next == '/' && search->classes_stop_at_slash) &&
               rest_matches(search, p + (size_t)(end - pattern) + 1, t + 1);
    }
    return (pattern[0] == '?' ? next != '/' : pattern[0] == next) && rest_matches(search, p + 1, t + 1);
}

static bool whole_matches(const char *pattern, const char *text, bool classes_stop_at_slash)
{
    struct search search = {to_characters(pattern), to_characters(text), classes_stop_at_slash, 0, {{0}}};
    const uint32_t *start = search.pattern.at;

    if (start[0] == '*' && start[1] == '*' && start[2] == '/' && rest_matches(&search, 3, 0))
        return true;
    return rest_matches(&search, 0, 0);
}

static void copy_with_slashes(char out[static REFERENCE_LIMIT + 1], const char *text)
{
    assert(strlen(text) <= REFERENCE_LIMIT);
    do
        *out++ = (char)(*text == '\\' ? '/' : *text);
    while (*text++);
}

static bool pieces_occur_in_order(char *pattern, const char *text)
{
    for (const char *piece; (piece = strsep(&pattern, "*"));) {
        text = strstr(text, piece);
        if (!text)
            return false;
        text += strlen(piece);
    }
    return true;
}

bool reference_glob_matches(const char *pattern, const char *text)
{
    char glob[REFERENCE_LIMIT + 1], subject[REFERENCE_LIMIT + 1];
    size_t length = strlen(pattern);

    copy_with_slashes(glob, pattern);
    copy_with_slashes(subject, text);
    if (strstr(glob, "**"))
        return whole_matches(glob, subject, true);
    if (glob[0] == '*')
        return pieces_occur_in_order(glob, subject);
    if (length > 0 && glob[length - 1] == '*' && strncmp(glob, subject, length - 1) == 0)
        return true;
    return whole_matches(glob, subject, false);
}

bool reference_path_matches(const char *pattern, const char *path)
{
    return whole_matches(pattern, path, true);
}

bool reference_contains(const char *needle, const char *text, bool ignore_case)
{
    return (ignore_case ? strcasestr(text, needle) : strstr(text, needle)) != NULL;
}

static bool is_plain_member(uint32_t character)
{
    return character != '-' && character != ']' && character != '*';
}

static bool class_is_plain(const uint32_t *at, const uint32_t *end)
{
    if (at == end || *at == '!')
        return false;
    for (; at < end; at++) {
        if (!is_plain_member(*at))
            return false;
        if (at[1] == '-') {
            if (!is_plain_member(at[2]) || at[2] < at[0])
                return false;
            at += 2;
        }
    }
    return true;
}

bool reference_defines(const char *pattern)
{
    struct characters glob = to_characters(pattern);

    for (size_t i = 0; i < glob.count; i++)
        if (glob.at[i] >= STRAY_BYTE) /* YAML cannot spell it */
            return false;
    for (const uint32_t *at = glob.at; *at; at++) {
        const uint32_t *end = *at == '[' ? class_end(at) : NULL;
        if (end && !class_is_plain(at + 1 + (at[1] == '^'), end))
            return false;
        if (end)
            at = end;
    }
    return glob.count > 0;
}
