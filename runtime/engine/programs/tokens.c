#include "engine/programs/tokens.h"

#include "engine/shell/syntax.h"

static struct text take(struct text *code, size_t count)
{
    struct text taken = {code->at, count};
    *code = text_after(*code, count);
    return taken;
}

static void skip_blanks(struct text *code, struct text comment)
{
    while (code->length && (code->at[0] == ' ' || code->at[0] == '\t' || code->at[0] == '\r'))
        take(code, 1);
    if (text_starts(*code, comment)) {
        const char *end = text_find(*code, '\n');
        take(code, end ? (size_t)(end - code->at) : code->length);
    }
}

/* A string with a single quote mark ends with its line, so that a stray one, as in a regex, hides no more than that. */
static struct text take_string(polrt_scratch *scratch, struct text *code)
{
    char mark = code->at[0];
    bool triple = mark != '`' && code->length >= 3 && code->at[1] == mark && code->at[2] == mark;
    struct text quote = take(code, triple ? 3 : 1);
    struct builder value = {.text = TEXT("")};
    const char *run = code->at;

    while (code->length && !text_starts(*code, quote) && (triple || mark == '`' || code->at[0] != '\n')) {
        if (code->at[0] != '\\' || code->length == 1) {
            take(code, 1);
            continue;
        }
        builder_add(scratch, &value, text_between(run, code->at));
        struct text escaped = text_after(take(code, 2), 1);
        builder_add(scratch, &value, escaped.at[0] == 'n' ? TEXT("\n") : escaped);
        run = code->at;
    }
    builder_add(scratch, &value, text_between(run, code->at));
    take(code, text_starts(*code, quote) ? quote.length : 0);
    return value.text;
}

static bool starts_with_quote(struct text code)
{
    return code.length && (code.at[0] == '"' || code.at[0] == '\'');
}

struct token token_take(polrt_scratch *scratch, struct text *code, struct text comment)
{
    skip_blanks(code, comment);
    if (code->length == 0)
        return (struct token){TOKEN_END, NO_TEXT};
    if (code->at[0] == '`')
        return (struct token){TOKEN_BACKQUOTED, take_string(scratch, code)};

    size_t length = 0;
    while (length < code->length && is_name_byte(code->at[length]))
        length++;
    struct text name = take(code, length);
    if (starts_with_quote(*code) && (!length || text_listed(name, "r b f u rb br"))) /* Python's prefixes */
        return (struct token){TOKEN_STRING, take_string(scratch, code)};
    return length ? (struct token){TOKEN_NAME, name} : (struct token){TOKEN_MARK, take(code, 1)};
}
