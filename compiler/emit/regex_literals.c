/* Finding literals that every match of a regex must contain. Whatever is not plainly understood yields none, and then
 * the regex is tried on every subject. */
#include "emit/tables.h"

/* Escapes that stand alone, and so merely end a literal. Others, such as \x41 and \Q, take in what follows. */
#define LONE_ESCAPES "AbBdDhHnrRsStvVwWzZ"

/* One digit alone is a back reference. */
static bool is_lone_escape(const char *letter)
{
    return is_digit(*letter) ? *letter != '0' && !is_digit(letter[1]) : strchr(LONE_ESCAPES, *letter) != NULL;
}

/* No verbs, comments or extended mode, and no escape that reaches further than one letter. */
static bool is_understood(struct text regex)
{
    for (const char *at = regex.at; at < text_end(regex); at++) {
        if (*at == '\\' && (is_letter(at[1]) || is_digit(at[1])) && !is_lone_escape(at + 1))
            return false;
        if (*at == '\\')
            at++;
        else if (*at == '(' && (at[1] == '*' || (at[1] == '?' && !strchr(":=!<>|)", at[2 + strspn(at + 2, "is-")]))))
            return false;
    }
    return true;
}

/* These take the place of an opening bracket, and return the place after its partner. */
static const char *skip_class(const char *at, const char *end)
{
    at += at[1] == '^' ? 2 : 1;
    for (const char *first = at; at < end && (at == first || *at != ']'); at++) {
        size_t name = *at == '[' && at[1] == ':' ? strspn(at + 2, "^abcdefghijklmnopqrstuvwxyz") : 0;
        if (name && at[2 + name] == ':' && at[3 + name] == ']')
            at += 3 + name;
        else if (*at == '\\')
            at++;
    }
    return at + 1;
}

static const char *skip_group(const char *at, const char *end)
{
    unsigned depth = 0;
    do {
        depth += *at == '(';
        depth -= *at == ')';
        at = *at == '[' ? skip_class(at, end) : at + (*at == '\\' ? 2 : 1);
    } while (depth && at < end);
    return at;
}

/* Reads one item. Returns the byte that it stands for, or 0 if it is anything else. */
static char read_item(const char **at, const char *end)
{
    const char *item = *at;

    switch (*item) {
    case '[':
        *at = skip_class(item, end);
        return 0;
    case '(':
        *at = skip_group(item, end);
        return 0;
    case '{':
        *at += 1 + strspn(item + 1, "0123456789, ");
        return 0;
    case '\\':
        *at += 2;
        return (char)(is_letter(item[1]) || is_digit(item[1]) ? 0 : item[1]);
    default:
        ++*at;
        return (char)(strchr(".^$*+?}", *item) ? 0 : *item);
    }
}

/* Offers the literals of the branch that starts at `at`, and returns its end. */
static const char *offer_branch(struct tables *tables, const char *at, const char *end, bool unicode, char *run)
{
    enum blob_trie trie = *at == '^' && !strchr("?*{", at[1]) ? BLOB_HEAD : BLOB_INNER;
    size_t length = 0;

    for (at += trie == BLOB_HEAD; at < end && *at != '|';) {
        char byte = read_item(&at, end);
        bool optional = at < end && strchr("?*{", *at);
        /* Unicode gives k and s a third case. */
        bool unsure = unicode && (byte & 0x80 || to_lower(byte) == 'k' || to_lower(byte) == 's');
        if (byte && !optional && !unsure) {
            run[length++] = byte;
        } else {
            route_offer(tables, (struct text){run, length}, trie);
            length = 0;
            trie = BLOB_INNER;
        }
    }
    route_offer(tables, (struct text){run, length}, trie);
    return at;
}

void route_by_regex(struct tables *tables, enum blob_subject subject, uint32_t target, struct text regex, bool unicode)
{
    const char *at = regex.at, *end = text_end(regex);

    route_begin(tables, subject, target);
    if (!is_understood(regex))
        return;
    char *run = arena_alloc(tables->arena, regex.length + 1, 1);
    while ((at = offer_branch(tables, at, end, unicode, run)) < end) {
        route_begin(tables, subject, target);
        at++;
    }
}
