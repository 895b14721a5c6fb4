#include "review/import/starlark.h"

#include "base/path_map.h"
#include "base/text.h"
#include "base/utf8.h"
#include "parse/source.h"

#include <stdlib.h>

enum { MOST_DEPTH = 32, MOST_STEPS = 1000000 };

struct token {
    enum { TOKEN_END, TOKEN_NAME, TOKEN_STRING, TOKEN_SIGN } kind;
    const char *text; /* NULL for a string with an escape that is not known here */
    struct span span;
    size_t offset;
    bool starts_line; /* of a statement, so outside all brackets */
};

struct variable {
    const char *path; /* its name */
    struct starlark_value value;
    bool known;
};

struct interpreter {
    struct arena *arena;
    const struct source *source;
    LIST(struct token) tokens;
    const struct token *at, *end; /* of the statement that is being read */
    struct path_map variables;
    size_t steps; /* a few lines can double a list again and again */
    starlark_statement_list *out;
};

/* ---- Tokens ---- */

/* The text between a string's quotes, with its escapes undone. */
static const char *string_value(struct arena *arena, struct text body, bool raw)
{
    static const char letters[] = "abfnrtv\\'\"", meanings[] = "\a\b\f\n\r\t\v\\'\"";
    char *value = arena_alloc(arena, body.length + 1, 1), *out = value;

    for (const char *at = body.at; at < text_end(body); at++) {
        if (*at == '\r' && at[1] == '\n')
            continue;
        if (*at != '\\' || (raw && at[1] != '"' && at[1] != '\'')) {
            *out++ = *at;
            if (*at == '\\')
                *out++ = *++at;
        } else if (strchr(letters, *++at)) {
            *out++ = meanings[strchr(letters, *at) - letters];
        } else if (strchr("xuU", *at)) {
            size_t count = *at == 'x' ? 2 : *at == 'u' ? 4 : 8;
            if (strspn(at + 1, "0123456789abcdefABCDEF") < count)
                return NULL;
            unsigned long c = strtoul(arena_copy(arena, at + 1, count), NULL, 16);
            if (c == 0 || c > 0x10ffff)
                return NULL;
            out = utf8_encode(out, (uint32_t)c);
            at += count;
        } else if (is_digit(*at)) {
            return NULL;
        } else if (*at == '\r' || *at == '\n') {
            at += at[0] == '\r' && at[1] == '\n';
        } else {
            *out++ = '\\';
            *out++ = *at;
        }
    }
    return value;
}

/* Returns what follows the string, or NULL if it is not closed. */
static const char *read_string(struct arena *arena, const char *at, bool raw, struct token *token)
{
    size_t width = at[1] == at[0] && at[2] == at[0] ? 3 : 1;
    const char *end = at + width;

    for (; strncmp(end, at, width) != 0; end += end[0] != '\\' || !end[1] ? 1 : end[1] == '\r' && end[2] ? 3 : 2)
        if (!*end || (width == 1 && *end == '\n'))
            return NULL;
    token->kind = TOKEN_STRING;
    token->text = string_value(arena, text_between(at + width, end), raw);
    return end + width;
}

static bool is_name_character(char c)
{
    return is_letter(c) || is_digit(c) || c == '_';
}

static bool read_tokens(struct interpreter *in, struct diag *diag)
{
    const char *text = arena_copy(in->arena, in->source->text, in->source->size), *at = text;
    LIST(struct span) open = {0};
    bool starts_line = true;

    while (*at) {
        if (*at == '#' || strchr(" \t\f\r\n", *at) || (*at == '\\' && (at[1] == '\n' || at[1] == '\r'))) {
            starts_line |= (*at == '\n' || *at == '\r') && open.count == 0;
            at += *at == '#' ? strcspn(at, "\r\n") : *at == '\\' ? 1 + strspn(at + 1, "\r\n") : 1;
            continue;
        }
        const char *start = at;
        struct token token = {TOKEN_SIGN, NULL, source_span_at(in->source, (size_t)(at - text)), (size_t)(at - text),
                              starts_line};
        bool raw = *at == 'r' && (at[1] == '"' || at[1] == '\'');
        if (raw || *at == '"' || *at == '\'') {
            at = read_string(in->arena, at + raw, raw, &token);
        } else {
            token.kind = is_name_character(*at) ? TOKEN_NAME : TOKEN_SIGN;
            for (at++; token.kind == TOKEN_NAME && is_name_character(*at);)
                at++;
            token.text = arena_copy(in->arena, start, (size_t)(at - start));
        }
        const char *problem = !at                                    ? "this string is not closed"
                              : (*start & 0x80 || *start < ' ')      ? "this character can only stand in a string"
                              : strchr(")]}", *start) && !open.count ? "this bracket closes nothing"
                                                                     : NULL;
        if (problem) {
            diag_error(diag, token.span, "%s", problem);
            return false;
        }
        if (strchr("([{", *start))
            LIST_PUSH(in->arena, &open, token.span);
        else if (open.count && strchr(")]}", *start))
            open.count--;
        token.span.length = (uint32_t)(at - start);
        LIST_PUSH(in->arena, &in->tokens, token);
        starts_line = false;
    }
    if (at < text + in->source->size)
        diag_error(diag, source_span_at(in->source, (size_t)(at - text)), "this is not text: it has a NUL byte");
    else if (open.count)
        diag_error(diag, open.items[open.count - 1], "this bracket is not closed");
    LIST_PUSH(in->arena, &in->tokens, (struct token){TOKEN_END, .starts_line = true});
    return open.count == 0 && at == text + in->source->size;
}

/* ---- Expressions. Each function returns false for what is beyond it ---- */

static bool is(const struct token *token, const char *text)
{
    return token->kind != TOKEN_STRING && token->text && strcmp(token->text, text) == 0;
}

static bool take(struct interpreter *in, const char *text)
{
    bool found = in->at < in->end && is(in->at, text);
    in->at += found;
    return found;
}

static struct variable *variable_named(struct interpreter *in, const char *name)
{
    return path_map_add(in->arena, &in->variables, name, sizeof(struct variable));
}

static bool read_sum(struct interpreter *in, unsigned depth, struct starlark_value *out);

/* term: STRING | NAME | '[' sum, ... ']' | '(' sum, ... ')' */
static bool read_term(struct interpreter *in, unsigned depth, struct starlark_value *out)
{
    if (in->at == in->end || depth > MOST_DEPTH || ++in->steps > MOST_STEPS)
        return false;
    const struct token *token = in->at++;
    *out = (struct starlark_value){.span = token->span};
    if (token->kind == TOKEN_STRING)
        return (out->text = token->text) != NULL;
    if (token->kind == TOKEN_NAME) {
        const struct variable *variable = variable_named(in, token->text);
        *out = variable->value;
        return variable->known;
    }
    if (!is(token, "[") && !is(token, "("))
        return false;
    const char *closer = is(token, "[") ? "]" : ")";
    for (bool comma = true; !take(in, closer);) {
        struct starlark_value item;
        if (!comma || !read_sum(in, depth + 1, &item))
            return false;
        comma = take(in, ",");
        if (!comma && !out->items.count && *closer == ')') {
            *out = item;
            return take(in, closer);
        }
        LIST_PUSH(in->arena, &out->items, item);
    }
    return true;
}

/* sum: term ('+' term)... */
static bool read_sum(struct interpreter *in, unsigned depth, struct starlark_value *out)
{
    if (!read_term(in, depth, out))
        return false;
    while (take(in, "+")) {
        struct starlark_value left = *out, right;
        if (!read_term(in, depth, &right) || !left.text != !right.text)
            return false;
        in->steps += text_of(left.text).length + text_of(right.text).length + left.items.count + right.items.count;
        if (in->steps > MOST_STEPS)
            return false;
        *out = (struct starlark_value){left.text ? arena_printf(in->arena, "%s%s", left.text, right.text) : NULL,
                                       .span = left.span};
        for (size_t i = 0; i < left.items.count; i++)
            LIST_PUSH(in->arena, &out->items, left.items.items[i]);
        for (size_t i = 0; i < right.items.count; i++)
            LIST_PUSH(in->arena, &out->items, right.items.items[i]);
    }
    return true;
}

/* ---- Statements ---- */

static struct starlark_statement statement_at(const struct interpreter *in, const struct token *first)
{
    struct text rest = text_after((struct text){in->source->text, in->source->size}, first->offset);
    struct text line = text_trimmed(text_cut(&rest, '\n'));

    return (struct starlark_statement){first->span, .line = arena_copy(in->arena, line.at, line.length)};
}

/* call: NAME '(' ([NAME '='] sum), ... ')' */
static bool read_call(struct interpreter *in)
{
    struct starlark_statement call = statement_at(in, in->at);

    call.function = in->at++->text;
    if (!take(in, "("))
        return false;
    for (bool comma = true; !take(in, ")"); comma = take(in, ",")) {
        struct starlark_argument argument = {0};
        if (in->at + 1 < in->end && in->at->kind == TOKEN_NAME && is(in->at + 1, "=")) {
            argument.name = in->at->text;
            in->at += 2;
        }
        if (!comma || !read_sum(in, 0, &argument.value))
            return false;
        LIST_PUSH(in->arena, &call.arguments, argument);
    }
    LIST_PUSH(in->arena, in->out, call);
    return true;
}

static void run_block(struct interpreter *in, const struct token *first, const struct token *end, unsigned depth);

/* loop: 'for' NAME 'in' sum ':' block */
static bool run_loop(struct interpreter *in, unsigned depth)
{
    struct starlark_value list;

    if (in->at == in->end || in->at->kind != TOKEN_NAME || depth > MOST_DEPTH)
        return false;
    struct variable *variable = variable_named(in, in->at++->text);
    if (!take(in, "in") || !read_sum(in, 0, &list) || list.text || !take(in, ":"))
        return false;
    const struct token *body = in->at, *end = in->end;
    for (const struct token *token = body; token < end; token++)
        if (is(token, "continue") || is(token, "break"))
            return false;
    for (size_t i = 0; i < list.items.count; i++) {
        if ((in->steps += (size_t)(end - body) + 1) > MOST_STEPS)
            return false;
        *variable = (struct variable){variable->path, list.items.items[i], true};
        run_block(in, body, end, depth + 1);
    }
    in->at = in->end = end;
    return true;
}

/* statement: loop | (NAME '=' sum | call | STRING) [';' statement] */
static bool run_statement(struct interpreter *in, unsigned depth)
{
    if (take(in, "for"))
        return run_loop(in, depth);
    do {
        const struct token *first = in->at;
        struct starlark_value value;
        if (first == in->end)
            return true;
        if (first->kind == TOKEN_STRING) {
            in->at++;
        } else if (first->kind == TOKEN_NAME && first + 1 < in->end && is(first + 1, "=")) {
            in->at += 2;
            if (!read_sum(in, 0, &value))
                return false;
            struct variable *variable = variable_named(in, first->text);
            *variable = (struct variable){variable->path, value, true};
        } else if (first->kind != TOKEN_NAME || !read_call(in)) {
            return false;
        }
    } while (take(in, ";"));
    return in->at == in->end;
}

/* A statement goes on to the next line that is indented no further. */
static void run_block(struct interpreter *in, const struct token *first, const struct token *end, unsigned depth)
{
    for (const struct token *next; first < end; first = next) {
        size_t count = in->out->count;
        bool has_block = false;
        for (next = first + 1; next < end; next++) {
            has_block |= is(next - 1, ":") && next->starts_line;
            if (next->starts_line && (!has_block || next->span.column <= first->span.column))
                break;
        }
        in->at = first;
        in->end = next;
        if (run_statement(in, depth))
            continue;
        /* It may have changed a variable that it assigns to or calls a method of, and any call within it is in doubt.
         */
        in->out->count = count;
        for (const struct token *token = first; token < next; token++)
            if (token->kind == TOKEN_NAME && (token == first || is(token - 1, ":") || is(token - 1, ";") ||
                                              is(token + 1, ".") || (token->starts_line && !is(token + 1, "("))))
                variable_named(in, token->text)->known = false;
        LIST_PUSH(in->arena, in->out, statement_at(in, first));
    }
}

bool starlark_read(struct arena *arena, struct diag *diag, const struct source *source, starlark_statement_list *out)
{
    struct interpreter in = {arena, source, .out = out};

    if (!read_tokens(&in, diag))
        return false;
    run_block(&in, in.tokens.items, in.tokens.items + in.tokens.count - 1, 0);
    return true;
}
