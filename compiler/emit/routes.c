/* Finding the literals that every match of a glob or substring must contain. */
#include "emit/tables.h"
#include "engine/match/glob.h"

void route_begin(struct tables *tables, enum blob_subject subject, uint32_t target)
{
    LIST_PUSH(tables->arena, &tables->routes, (struct route){subject, target, {(uint32_t)tables->literals.count, 0}});
}

void route_offer(struct tables *tables, struct text literal, enum blob_trie trie)
{
    if (literal.length == 0)
        return;
    char *folded = arena_copy(tables->arena, literal.at, literal.length);
    for (size_t i = 0; i < literal.length; i++)
        folded[i] = (char)blob_fold((uint8_t)folded[i]);
    LIST_PUSH(tables->arena, &tables->literals, (struct literal){{folded, literal.length}, trie});
    tables->routes.items[tables->routes.count - 1].literals.count++;
}

/* Offers each run of text between wildcards. */
static void offer_runs(struct tables *tables, struct text glob, bool at_head, bool at_tail)
{
    const char *run = glob.at, *end = text_end(glob);

    for (const char *at = run; at < end;) {
        if (!glob_is_special(*at)) {
            at++;
            continue;
        }
        route_offer(tables, text_between(run, at), at_head && run == glob.at ? BLOB_HEAD : BLOB_INNER);
        size_t class_length = *at == '[' ? glob_class_length(text_between(at, end)) : 0;
        at += class_length ? class_length : 1;
        run = at;
    }
    route_offer(tables, text_between(run, end),
                at_head && run == glob.at ? BLOB_HEAD
                : at_tail                 ? BLOB_TAIL
                                          : BLOB_INNER);
}

/* A condition's glob is matched by components, and its ** may stand for none, taking a slash with it. */
static void offer_path_runs(struct tables *tables, const struct blob_pattern *pattern, struct text glob)
{
    bool at_head = !(pattern->flags & (BLOB_FROM_HOME | BLOB_RELATIVE));

    for (const char *deep; (deep = memmem(glob.at, glob.length, "/**", 3)); at_head = false) {
        offer_runs(tables, text_between(glob.at, deep), at_head, false);
        glob = text_between(deep + 3, text_end(glob));
    }
    offer_runs(tables, glob, at_head, pattern->form == BLOB_IS);
}

void route_by_pattern(struct tables *tables, enum blob_subject subject, uint32_t target, uint32_t number)
{
    const struct blob_pattern *pattern = &tables->patterns.items[number];
    struct text text = {tables->strings.items + pattern->text, pattern->length};

    if (pattern->form == BLOB_REGEX && !(pattern->flags & BLOB_QUOTED)) {
        route_by_regex(tables, subject, target, text, pattern->flags & BLOB_UNICODE);
        return;
    }
    route_begin(tables, subject, target);
    if (subject == BLOB_SUBJECT_PROGRAM && text_find(text, '/')) {
        /* The index is asked about base names. */
        offer_runs(tables, text_base_name(text), false, true);
        return;
    }
    switch (pattern->form) {
    case BLOB_REGEX: /* letters beyond ASCII, in either case */
        break;
    case BLOB_EXACT:
        route_offer(tables, text, BLOB_HEAD);
        break;
    case BLOB_SUBSTRING:
        route_offer(tables, text, BLOB_INNER);
        break;
    case BLOB_PIECES:
        while (text.length)
            route_offer(tables, text_cut(&text, '*'), BLOB_INNER);
        break;
    case BLOB_IS:
    case BLOB_INSIDE:
        offer_path_runs(tables, pattern, text);
        break;
    default: {
        /* A leading folder that may be left out cannot be relied on. */
        bool optional = text_starts(text, TEXT("**/")) || text_starts(text, TEXT("**\\"));
        offer_runs(tables, text_after(text, optional ? 3 : 0), !optional, true);
    }
    }
}
