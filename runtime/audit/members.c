#include "audit/members.h"

#include "base/utf8.h"
#include "engine/vector.h"

static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";

/* The compiler makes a switch on the length of this, with a comparison or two in each case. */
static inline enum audit_key find_key(struct text text)
{
#define X(name)                                                                           \
    if (text.length == sizeof #name - 1 && memcmp(text.at, #name, sizeof #name - 1) == 0) \
        return AUDIT_KEY_##name;
    AUDIT_KEYS(X)
#undef X
    return AUDIT_KEY_COUNT;
}

enum audit_key audit_key_named(const char *name)
{
    return find_key(text_of(name));
}

static bytes16 is_quote(bytes16 bytes)
{
    return (bytes16)(bytes == '"');
}

/* The quotes of a line, found 64 bytes at a time. */
struct quotes {
    struct text line;
    size_t end;    /* of the bytes that have been looked at */
    uint64_t bits; /* for those among the last 64 that have not been taken */
};

static bool is_escaped(struct text line, size_t at)
{
    size_t start = at;
    while (line.at[start - 1] == '\\')
        start--;
    return (at - start) % 2;
}

/* Where the next is that opens or closes a string, or else the line's length. */
static inline size_t take_quote(struct quotes *quotes)
{
    const struct text line = quotes->line;
    for (;;) {
        for (; !quotes->bits; quotes->end += 64) {
            if (quotes->end >= line.length)
                return line.length;
            for (size_t at = 0; at < 64 && quotes->end + at < line.length; at += sizeof(bytes16))
                quotes->bits |= (uint64_t)bytes16_scan(line, quotes->end + at, is_quote) << at;
        }
        size_t at = quotes->end - 64 + (size_t)__builtin_ctzll(quotes->bits);
        quotes->bits &= quotes->bits - 1;
        if (at == line.length || !is_escaped(line, at))
            return at;
    }
}

/* Where the string that opens at `at` is closed, or else the line's length. */
static inline size_t string_end(struct quotes *quotes, size_t at)
{
    return take_quote(quotes) == at ? take_quote(quotes) : quotes->line.length;
}

/* Where the comma or brace is that follows any other value. */
static size_t value_end(struct quotes *quotes, size_t at)
{
    for (size_t depth = 0; at < quotes->line.length; at++) {
        char byte = quotes->line.at[at];
        if (depth == 0 && (byte == ',' || byte == '}' || byte == ']'))
            return at;
        depth += (size_t)((byte == '[' || byte == '{') - (byte == ']' || byte == '}'));
        at = byte == '"' ? string_end(quotes, at) : at;
    }
    return quotes->line.length;
}

bool audit_entry_split(struct text line, struct audit_entry *out)
{
    *out = (struct audit_entry){.line = line};
    line = text_trimmed(line);
    if (line.length < sizeof(bytes16) || line.at[0] != '{')
        return false;

    struct quotes quotes = {.line = line};
    size_t at = 0;
    while (at + 1 < line.length && (at == 0 || line.at[at] == ',')) {
        size_t name = at + 1, colon = string_end(&quotes, name) + 1, value = colon + 1;
        if (value >= line.length || line.at[colon] != ':')
            return false;
        if (line.at[value] != '"') {
            at = value_end(&quotes, value);
            continue;
        }
        at = string_end(&quotes, value) + 1;
        enum audit_key key = find_key((struct text){line.at + name + 1, colon - name - 2});
        if (key != AUDIT_KEY_COUNT)
            out->spellings[key] = (struct text){line.at + value + 1, at - value - 2};
    }
    return at == line.length - 1 && line.at[at] == '}';
}

/* Takes \uXXXX, or gives UINT32_MAX. */
static uint32_t take_unit(struct text *rest)
{
    uint32_t unit = 0;
    if (!text_starts(*rest, TEXT("\\u")) || rest->length < 6)
        return UINT32_MAX;
    for (size_t i = 2; i < 6; i++)
        unit = unit << 4 | (digit_value(rest->at[i]) & 15);
    *rest = text_after(*rest, 6);
    return unit;
}

static uint32_t take_escape(struct text *rest)
{
    uint32_t unit = take_unit(rest);
    if (unit == UINT32_MAX) {
        const char *letter = memchr(letters, rest->at[1], sizeof letters - 1);
        unit = (unsigned char)(letter ? controls[letter - letters] : rest->at[1]);
        *rest = text_after(*rest, 2);
    }
    if (unit >> 11 != 0xd800 >> 11)
        return unit;
    uint32_t low = take_unit(rest);
    return unit < 0xdc00 && low >> 10 == 0xdc00 >> 10 ? 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff)) : 0xfffd;
}

char *audit_spelling_read(struct arena *arena, struct text spelling)
{
    if (!spelling.at)
        return NULL;
    char *text = arena_alloc(arena, spelling.length + 1, 1), *end = text;
    for (const char *escape; (escape = text_find(spelling, '\\')) && escape + 1 < text_end(spelling);) {
        end = (char *)memcpy(end, spelling.at, (size_t)(escape - spelling.at)) + (escape - spelling.at);
        spelling = text_between(escape, text_end(spelling));
        end = utf8_encode(end, take_escape(&spelling));
    }
    memcpy(end, spelling.at, spelling.length);
    return text;
}
