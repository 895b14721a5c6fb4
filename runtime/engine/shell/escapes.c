#include "engine/shell/escapes.h"

#include "base/utf8.h"

/* Takes up to `most` digits. False if there was none. */
static bool take_number(struct text *text, unsigned base, size_t most, uint32_t *value)
{
    size_t count = 0;

    for (*value = 0; count < most && count < text->length; count++) {
        unsigned digit = digit_value(text->at[count]);
        if (digit >= base)
            break;
        *value = *value * base + digit;
    }
    *text = text_after(*text, count);
    return count > 0;
}

static void add_character(polrt_scratch *scratch, struct builder *out, uint32_t c)
{
    char bytes[4], *end = utf8_encode(bytes, c);

    for (const char *at = bytes; at < end; at++) /* builder_add may keep a pointer to its text */
        builder_add_byte(scratch, out, *at);
}

/* Takes what follows a backslash, and gives its value. False if that is no escape. */
static bool take_escape(struct text *text, enum escape_style style, uint32_t *value, bool *is_character)
{
    static const char names[] = "abeEfnrtv\\'\"?", meanings[] = "\a\b\x1b\x1b\f\n\r\t\v\\'\"?";
    char name = text->at[0];
    const char *named = memchr(names, name, style == ESCAPES_OF_ECHO ? 10 : sizeof names - 1);
    struct text rest = text_after(*text, 1);
    bool known = true;

    *is_character = name == 'u' || name == 'U';
    if (named) {
        *value = (uint8_t)meanings[named - names];
    } else if (name == 'x' || *is_character) {
        known = take_number(&rest, 16, name == 'x' ? 2 : name == 'u' ? 4 : 8, value);
    } else if (name == 'c' && style == ESCAPES_OF_QUOTES && rest.length) {
        *value = rest.at[0] & 0x1f;
        rest = text_after(rest, 1);
    } else {
        rest = *text;
        known = take_number(&rest, 8, style == ESCAPES_OF_ECHO && name == '0' ? 4 : 3, value);
        *value &= 0xff;
    }
    if (known)
        *text = rest;
    return known;
}

void add_unescaped(polrt_scratch *scratch, struct builder *out, struct text text, enum escape_style style)
{
    for (const char *backslash; (backslash = text_find(text, '\\'));) {
        uint32_t value;
        bool is_character;

        builder_add(scratch, out, text_between(text.at, backslash));
        text = text_between(backslash + 1, text_end(text));
        if (text.length == 0 || !take_escape(&text, style, &value, &is_character))
            builder_add_byte(scratch, out, '\\');
        else if (value == 0 && style == ESCAPES_OF_QUOTES)
            return;
        else if (value && is_character)
            add_character(scratch, out, value);
        else if (value)
            builder_add_byte(scratch, out, (char)value);
    }
    builder_add(scratch, out, text);
}

void add_quoted(polrt_scratch *scratch, struct builder *line, struct text text)
{
    size_t bare = text_starts(text, TEXT("~/")) ? 2 : text_is(text, "~");

    builder_add(scratch, line, (struct text){text.at, bare});
    text = text_after(text, bare);
    if (bare && text.length == 0)
        return;
    builder_add_byte(scratch, line, '\'');
    for (const char *quote; (quote = text_find(text, '\'')); text = text_between(quote + 1, text_end(text))) {
        builder_add(scratch, line, text_between(text.at, quote));
        builder_add(scratch, line, TEXT("'\\''"));
    }
    builder_add(scratch, line, text);
    builder_add_byte(scratch, line, '\'');
}

void add_quoted_if_needed(polrt_scratch *scratch, struct builder *line, struct text text)
{
    size_t plain = 0;

    while (plain < text.length && !strchr(" \t\n;&|<>()'\"\\`#", text.at[plain]))
        plain++;
    if (plain && plain == text.length)
        builder_add(scratch, line, text);
    else
        add_quoted(scratch, line, text);
}
