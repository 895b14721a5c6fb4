/* Single patterns: how each is to be read, and whether it can be. */
#include "emit/tables.h"
#include "engine/match/glob.h"
#include "engine/network/host.h"
#include "engine/walls.h"

enum blob_form form_or_exact(struct text glob, enum blob_form form)
{
    return glob_has_wildcard(glob) ? form : BLOB_EXACT;
}

enum blob_form command_glob_form(struct text glob)
{
    if (glob.length == 0 || memmem(glob.at, glob.length, "**", 2))
        return BLOB_GLOB;
    if (glob.at[0] == '*')
        return BLOB_PIECES;
    return glob.at[glob.length - 1] == '*' ? BLOB_PREFIX : form_or_exact(glob, BLOB_SHALLOW);
}

static bool has_broken_class(struct text glob)
{
    for (const char *open; (open = text_find(glob, '['));) {
        glob = text_between(open, text_end(glob));
        size_t length = glob_class_length(glob);
        if (length == 0)
            return true;
        glob = text_after(glob, length);
    }
    return false;
}

uint32_t emit_pattern(struct tables *tables, struct blob_pattern pattern, struct item written, struct text text)
{
    uint32_t number = (uint32_t)tables->patterns.count;
    bool has_classes = pattern.form == BLOB_GLOB || pattern.form == BLOB_SHALLOW || pattern.form == BLOB_WILDCARD ||
                       pattern.form >= BLOB_IS;

    if (number == BLOB_MAX_PATTERNS)
        diag_error(tables->diag, written.span, "more than the limit of %u patterns", BLOB_MAX_PATTERNS);
    if (has_classes && pattern.field != BLOB_ENTRY && has_broken_class(text))
        diag_warning(tables->diag, written.span,
                     "this pattern never matches, since a [ opens no class such as [a-z]; write [[] for the bracket");

    pattern.text = tables_text(tables, text);
    pattern.length = (uint32_t)text.length;
    pattern.written = tables_string(tables, written.text);
    pattern.line = written.span.line;
    LIST_PUSH(tables->arena, &tables->patterns, pattern);
    if (pattern.form == BLOB_REGEX)
        emit_regex(tables, number, written.span);
    return number;
}

static void route_by_hosts(struct tables *tables, uint32_t number, struct text entry)
{
    char key[HOST_TEXT_SIZE];
    struct host hosts;

    if (!host_read_entry(entry, &hosts))
        return; /* a port to publish, which decides nothing */
    route_begin(tables, BLOB_SUBJECT_NETWORK, number);
    route_offer(tables, host_key(&hosts, key), hosts.kind == HOST_ADDRESS ? BLOB_HEAD : BLOB_TAIL);
}

void emit_entry(struct tables *tables, const struct entry *entry)
{
    struct text text = text_of(entry->item.text);
    enum blob_subject subject = walls_subject(entry->list);
    bool is_path = subject != BLOB_SUBJECT_ENV && subject != BLOB_SUBJECT_NETWORK;
    /* A name such as the program [ is no glob. */
    enum blob_form form = has_broken_class(text) ? BLOB_EXACT : is_path ? BLOB_GLOB : BLOB_WILDCARD;
    struct blob_pattern pattern = {
        .field = BLOB_ENTRY,
        .form = form_or_exact(text, form),
        .owner = entry->list,
        .detail = tables_string(tables, entry->item.span.source->name),
    };
    uint32_t number = emit_pattern(tables, pattern, entry->item, text);

    if (subject == BLOB_SUBJECT_NETWORK) {
        route_by_hosts(tables, number, text);
        return;
    }
    /* This also finds the name that is spelt just like a glob, which has the same literals in the same places. */
    route_by_pattern(tables, subject, number, number);
}
