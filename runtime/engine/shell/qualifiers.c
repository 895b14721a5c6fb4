/* The qualifiers that zsh takes after a glob, two of which run code for each file. To bash they are an extended glob,
 * or a mistake. */
#include "engine/shell/parser.h"

static void add_code(struct parser *parser, struct text code)
{
    if (code.length == 0 || !reads_as(parser, DIALECT_ZSH))
        return;
    scratch_descend(parser->scratch);
    struct script *script = shell_parse(parser->scratch, code);
    scratch_ascend(parser->scratch);
    script->next = parser->owner->substitutions;
    parser->owner->substitutions = script;
}

/* After the e: the code between two delimiters, which may be brackets, less one pair of quotes. */
static struct text take_delimited(struct text *rest, bool must_be_quoted)
{
    static const char brackets[] = "{}[]()<>";
    const char *bracket = strchr(brackets, rest->at[0]);
    char closer = (char)(bracket && *bracket && (bracket - brackets) % 2 == 0 ? bracket[1] : rest->at[0]);
    char first = rest->at[1];

    if (first == '\'' || first == '"') {
        *rest = text_after(*rest, 2);
        return text_cut(rest, first);
    }
    if (must_be_quoted || !text_find(text_after(*rest, 1), closer))
        return NO_TEXT;
    *rest = text_after(*rest, 1);
    return text_cut(rest, closer);
}

void parse_qualifiers(struct parser *parser, struct text group)
{
    /* Past any but the plainest qualifiers, an e or a + is more likely part of a name in an extended glob. */
    bool plain = true;

    scratch_charge(parser->scratch, group.length);
    for (struct text rest = text_after(group, 1); rest.length > 2;) {
        char c = rest.at[0];
        rest = text_after(rest, 1);
        if (c == 'e' && !is_name_byte(rest.at[0])) {
            add_code(parser, take_delimited(&rest, !plain));
        } else if (c == '+' && plain) {
            size_t length = 0;
            while (length < rest.length && is_name_byte(rest.at[length]))
                length++;
            add_code(parser, (struct text){rest.at, length});
        }
        plain = plain && strchr("#qNDoO./@*^-,", c);
    }
}
