/* Reading what starts with $, ` or <( : where it ends, and the commands inside it. */
#include "engine/shell/escapes.h"
#include "engine/shell/parser.h"

/* The commands in text that bash takes as though it stood between double quotes. */
static void scan_as_quoted(struct parser *parser, struct text text)
{
    struct parser inner = parser_for(parser, text);
    parse_quoted(&inner, &(struct draft){0}, '\0');
}

/* Skips one byte, or the quotation or expansion that it opens. `weak_quotes` says that single quotes, though they still
 * pair up, do not stop what is between them from running. */
static void skip_item(struct parser *parser, bool quoted, bool weak_quotes)
{
    char c = *parser->at;

    if (c == '$' || c == '`' || (!quoted && (c == '<' || c == '>') && peek_at(parser, 1) == '(')) {
        parse_expansion(parser, &(struct draft){0}, quoted);
        return;
    }
    parser->at++;
    if (c == '\\' && parser->at < parser->end) {
        parser->at++;
    } else if (c == '"') {
        parse_quoted(parser, &(struct draft){0}, '"');
    } else if (c == '\'') {
        struct text inside = parse_single_quoted(parser);
        if (weak_quotes)
            scan_as_quoted(parser, inside);
    }
}

void skip_balanced(struct parser *parser, char open, char close, bool quoted)
{
    size_t depth = 0;
    do {
        depth += *parser->at == open;
        depth -= *parser->at == close;
        skip_item(parser, quoted, quoted || open == '[');
    } while (depth && parser->at < parser->end);
    parser->source->broken |= depth > 0;
}

bool at_arithmetic(const struct parser *parser)
{
    size_t depth = 1, i = 2;
    char quote = 0;

    if (peek(parser) != '(' || peek_at(parser, 1) != '(')
        return false;
    for (char c; depth && (c = peek_at(parser, i)); i++) {
        if (c == '\\' && quote != '\'')
            i++;
        else if (quote ? c == quote : c == '\'' || c == '"')
            quote = (char)(quote ? 0 : c);
        else if (!quote)
            depth = depth + (c == '(') - (c == ')');
    }
    scratch_charge(parser->scratch, i);
    return depth == 0 && peek_at(parser, i) == ')';
}

static struct text take_parameter_name(struct parser *parser, bool braced)
{
    const char *start = parser->at;
    char c = peek(parser);

    if (c && (strchr("@*#?-$!", c) || (is_digit(c) && !braced)))
        parser->at++;
    else
        while (is_name_byte(peek(parser)))
            parser->at++;
    return text_between(start, parser->at);
}

/* After ${ */
static void read_braced(struct parser *parser, struct part *part)
{
    if (peek(parser) && (strchr(" \t\n", peek(parser)) || take(parser, TEXT("|")))) { /* bash 5.3: ${ list; } */
        part->kind = PART_COMMAND;
        part->script = parse_substitution(parser, TEXT("}"));
        return;
    }
    if (peek(parser) != '$' || peek_at(parser, 1) == '}')
        part->name = take_parameter_name(parser, true);
    char sign = peek_at(parser, peek(parser) == ':');
    /* These give the variable's own value when it has one. */
    part->kind = sign && strchr("}-=?", sign) && part->name.length ? PART_VARIABLE : PART_OTHER;
    bool weak_quotes = (part->quoted && sign && strchr("-=?+", sign)) || sign == '[';

    while (parser->at < parser->end && *parser->at != '}')
        skip_item(parser, part->quoted, weak_quotes);
    expect(parser, TEXT("}"));
}

/* After the opening `. Within, a backslash first quotes $, ` and \, and then what is left is parsed. */
static struct script *read_backquoted(struct parser *parser, bool quoted)
{
    struct builder code = {.text = TEXT("")};

    while (parser->at < parser->end && *parser->at != '`') {
        char next = peek_at(parser, 1);
        parser->at += *parser->at == '\\' && (next == '$' || next == '`' || next == '\\' || (quoted && next == '"'));
        builder_add(parser->scratch, &code, (struct text){parser->at++, 1});
    }
    expect(parser, TEXT("`"));

    struct script *script = shell_parse(parser->scratch, code.text);
    script->next = parser->owner->substitutions;
    return parser->owner->substitutions = script;
}

/* After $' */
static void read_escaped_quote(struct parser *parser, struct draft *draft)
{
    const char *start = parser->at;

    while (parser->at < parser->end && *parser->at != '\'')
        parser->at += *parser->at == '\\' && parser->at + 1 < parser->end ? 2 : 1;
    add_unescaped(parser->scratch, &draft->value, text_between(start, parser->at), ESCAPES_OF_QUOTES);
    draft->flags |= WORD_QUOTED;
    expect(parser, TEXT("'"));
}

/* After a $. False if it turns out to open no expansion. */
static bool read_dollar(struct parser *parser, struct draft *draft, struct part *part)
{
    while (take(parser, TEXT("\\\n")))
        continue;
    if (at_arithmetic(parser) || peek(parser) == '[') {
        skip_balanced(parser, peek(parser), peek(parser) == '[' ? ']' : ')', true);
    } else if (take(parser, TEXT("("))) {
        part->kind = PART_COMMAND;
        part->script = parse_substitution(parser, TEXT(")"));
    } else if (take(parser, TEXT("{"))) {
        read_braced(parser, part);
    } else if (!part->quoted && take(parser, TEXT("'"))) {
        read_escaped_quote(parser, draft);
        return false;
    } else if (!part->quoted && peek(parser) == '"') { /* text to translate, which is otherwise just quoted */
        return false;
    } else {
        part->kind = PART_VARIABLE;
        part->name = take_parameter_name(parser, false);
        if (part->name.length == 0)
            builder_add(parser->scratch, &draft->value, (struct text){part->text.at, 1});
        return part->name.length > 0;
    }
    return true;
}

void parse_expansion(struct parser *parser, struct draft *draft, bool quoted)
{
    struct part part = {.kind = PART_OTHER, .quoted = quoted, .text.at = parser->at};
    const struct script *known = parser->owner->substitutions;
    char opener = *parser->at++;
    bool expands = true;

    scratch_descend(parser->scratch);
    if (opener == '$') {
        expands = read_dollar(parser, draft, &part);
    } else if (opener == '`') {
        part.kind = PART_COMMAND;
        part.script = read_backquoted(parser, quoted);
    } else {
        parser->at++;
        part.kind = PART_PROCESS;
        part.script = parse_substitution(parser, TEXT(")"));
        part.script->kind = opener == '>' ? SCRIPT_FED : SCRIPT_PLAIN;
    }
    scratch_ascend(parser->scratch);
    if (!expands)
        return;
    if (!part.script && parser->owner->substitutions != known) {
        part.kind = PART_OTHER;
        part.script = parser->owner->substitutions;
    }
    part.text = source_without_cuts(parser->scratch, parser->source, text_between(part.text.at, parser->at));
    draft_add_part(parser->scratch, draft, part);
}
