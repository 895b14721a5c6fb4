/* Conditions on the parsed command. */
#include "base/cleanup.h"
#include "common/keys.h"
#include "emit/tables.h"
#include "engine/match/glob.h"
#include "engine/path.h"
#include "engine/programs/definition.h"

#define SUMMARY_ITEMS 3 /* of each key */
#define CROWD 128U      /* conditions on one program, beyond which it pays to look up each argument */

static void summarise_terms(FILE *out, const struct condition *condition, const char **separator)
{
    size_t run = 0;

    for (size_t i = 0; i < condition->terms.count; i++) {
        const struct term *term = &condition->terms.items[i];
        run = i && term->field == term[-1].field && term->form == term[-1].form ? run + 1 : 0;
        if (run == 0 && term->form >= BLOB_IS)
            fprintf(out, "%s%s %s:", *separator, key_of_field(term->field), key_of_place(term->form));
        else if (run == 0)
            fprintf(out, "%s%s:", *separator, key_of_field(term->field));
        if (run <= SUMMARY_ITEMS)
            fprintf(out, " %s", run < SUMMARY_ITEMS ? term->item.text : "...");
        *separator = "; ";
    }
}

static void summarise(FILE *out, const struct condition *condition)
{
    const char *separator = "";

    summarise_terms(out, condition, &separator);
    for (size_t i = 0; i < condition->nested.count; i++) {
        const struct condition *nested = &condition->nested.items[i];
        if (i && nested->relation == nested[-1].relation)
            continue;
        fprintf(out, "%s%s (", separator, key_of_relation(nested->relation));
        summarise(out, nested);
        fputc(')', out);
        separator = "; ";
    }
}

/* A line that says what a condition looks for. */
static const char *summary_of(struct arena *arena, const struct condition *condition)
{
    const size_t room = 240;
    char *summary = arena_alloc(arena, room + 1, 1);
    FILE *out = fmemopen(summary, room, "w");

    if (!out)
        arena_out_of_memory();
    summarise(out, condition);
    fclose(out);
    return summary;
}

/* The `detail` of a path glob; see blob_onset. */
static uint32_t onsets_of(struct text glob, enum blob_form form)
{
    uint32_t exclusive = BLOB_ANY_ONSET, other = BLOB_ANY_ONSET;

    for (bool floating = false; glob.length && form != BLOB_ABOVE;) {
        struct text component = text_cut(&glob, '/');
        floating |= text_equal(component, TEXT("**"));
        if (!component.length || glob_is_special(component.at[0]) ||
            (component.length > 1 && glob_is_special(component.at[1])))
            continue;
        bool is_exclusive = exclusive == BLOB_ANY_ONSET && (floating || component.at[0] == '.');
        *(is_exclusive ? &exclusive : &other) = blob_onset(component.at, component.length);
    }
    return exclusive | other << 8;
}

/* Sets the pattern's flags, and returns the glob for what follows its starting folder: nothing, or a slash and more. */
static struct text read_path_term(struct tables *tables, struct blob_pattern *pattern, struct item item)
{
    struct text glob = text_of(item.text);

    if (text_equal(glob, TEXT("~")) || text_starts(glob, TEXT("~/"))) {
        pattern->flags |= BLOB_FROM_HOME;
        glob = text_after(glob, 1);
    } else if (!path_is_absolute(glob) && !text_starts(glob, TEXT("**/"))) {
        pattern->flags |= BLOB_RELATIVE;
    }

    char *clean = arena_alloc(tables->arena, glob.length + 2, 1), *end = clean;
    while (glob.length) {
        struct text component = text_cut(&glob, '/');
        if (text_equal(component, TEXT("..")))
            diag_error(tables->diag, item.span, "a path here cannot have '..'; `above: .` names the project's parents");
        if (component.length && !text_equal(component, TEXT(".")))
            end += sprintf(end, "/%.*s", (int)component.length, component.at);
    }
    if (!glob_has_wildcard(text_between(clean, end)))
        pattern->flags |= BLOB_PLAIN;
    pattern->detail = onsets_of(text_between(clean, end), pattern->form);
    return text_between(clean, end);
}

static void emit_term(struct tables *tables, const struct term *term)
{
    struct blob_pattern pattern = {.field = (uint8_t)term->field, .form = (uint8_t)term->form};
    struct text text = text_of(term->item.text);

    if (term->form >= BLOB_IS)
        text = read_path_term(tables, &pattern, term->item);
    else if (term->field == BLOB_TEXT || term->field == BLOB_WITHOUT_TEXT)
        pattern.form = BLOB_REGEX;
    else
        pattern.form = form_or_exact(text, BLOB_WILDCARD);
    emit_pattern(tables, pattern, term->item, text);
}

/* A grant's paths are about all that a command touches, which may be nothing. */
static uint16_t needs_of(const struct condition *condition, bool stops)
{
    unsigned needs = 0;

    for (size_t i = 0; stops && i < condition->terms.count; i++)
        if (condition->terms.items[i].field >= BLOB_PATHS && condition->terms.items[i].field <= BLOB_DELETES)
            needs |= BLOB_NEEDS_EFFECT(condition->terms.items[i].field);
    for (size_t i = 0; i < condition->nested.count; i++)
        if (condition->nested.items[i].relation == BLOB_RUNS_OUTPUT_OF)
            needs |= BLOB_NEEDS_CODE_SOURCE;
    return (uint16_t)needs;
}

static uint32_t emit_condition(struct tables *tables, const struct condition *condition)
{
    uint32_t number = (uint32_t)tables->conditions.count;
    struct blob_range patterns = {(uint32_t)tables->patterns.count, (uint32_t)condition->terms.count};

    LIST_PUSH(tables->arena, &tables->conditions,
              (struct blob_condition){patterns, .relation = (uint16_t)condition->relation});
    for (unsigned field = BLOB_PROGRAM; field < BLOB_FIELD_COUNT; field++)
        for (size_t i = 0; i < condition->terms.count; i++)
            if (condition->terms.items[i].field == field)
                emit_term(tables, &condition->terms.items[i]);
    for (uint32_t i = patterns.count; i > 1; i--) {
        struct blob_pattern *pattern = &tables->patterns.items[patterns.first + i - 2];
        pattern->owner = pattern->field == pattern[1].field ? pattern[1].owner + 1 : 0;
    }
    for (size_t i = 0; i < condition->nested.count; i++)
        emit_condition(tables, &condition->nested.items[i]);
    tables->conditions.items[number].descendants = (uint32_t)tables->conditions.count - number - 1;
    return number;
}

/* Whether the patterns of this field name what a command must have, so that they can lead to the condition. */
static bool can_lead(const struct tables *tables, struct blob_range patterns, enum blob_field field)
{
    bool any = false;

    for (uint32_t i = 0; i < patterns.count; i++) {
        const struct blob_pattern *pattern = &tables->patterns.items[patterns.first + i];
        if (pattern->field != field || pattern->form == BLOB_OUTSIDE)
            continue;
        if (pattern->form == BLOB_ABOVE || (pattern->form >= BLOB_IS && pattern->length == 0))
            return false;
        any = true;
    }
    return any;
}

/* What an argument must start with to fit the term: its operand, its option's name or its subcommand's last word. */
static struct text argument_head(const struct term *term)
{
    struct text text = text_of(term->item.text), head = text;

    if (term->field == BLOB_OPTIONS || term->field == BLOB_ANY_OPTION)
        return without_dashes(text_cut(&text, '='));
    while (term->field == BLOB_SUBCOMMAND && text.length)
        head = text_cut(&text, ' ');
    size_t plain = strcspn(head.at, "*?[");
    return (struct text){head.at, plain < head.length ? plain : head.length};
}

/* False if the condition has no such key, or one of its terms may start with anything. */
static bool route_by_arguments(struct tables *tables, uint32_t target, const struct condition *condition,
                               enum blob_field field)
{
    const struct term *terms = condition->terms.items, *end = terms + condition->terms.count;
    bool any = false;

    for (const struct term *term = terms; term < end; term++)
        if (term->field == field && !argument_head(term).length)
            return false;
    for (const struct term *term = terms; term < end; term++) {
        if (term->field != field)
            continue;
        route_begin(tables, BLOB_SUBJECT_PROGRAM, target);
        route_offer(tables, argument_head(term), BLOB_HEAD);
        tables->header.uses |= BLOB_USES_ARGUMENTS;
        any = true;
    }
    return any;
}

/* Counts the condition among those of each program that it names. */
static bool joins_a_crowd(struct tables *tables, const struct condition *condition)
{
    bool crowded = false;

    for (size_t i = 0; i < condition->terms.count; i++) {
        const struct term *term = &condition->terms.items[i];
        if (term->field == BLOB_PROGRAM)
            crowded |= ++*dictionary_at(tables->arena, &tables->crowds, text_of(term->item.text)) > CROWD;
    }
    return crowded;
}

/* False if no field from `first` on can lead to it. */
static bool route_by_lead(struct tables *tables, uint32_t target, struct blob_range patterns, size_t first)
{
    static const enum blob_field leads[] = {BLOB_PROGRAM, BLOB_DELETES, BLOB_WRITES, BLOB_READS, BLOB_PATHS};

    for (size_t lead = first; lead < COUNT_OF(leads); lead++) {
        if (!can_lead(tables, patterns, leads[lead]))
            continue;
        enum blob_subject subject = leads[lead] == BLOB_PROGRAM ? BLOB_SUBJECT_PROGRAM : BLOB_SUBJECT_TOUCHED;
        for (uint32_t i = patterns.first; i < patterns.first + patterns.count; i++)
            if (tables->patterns.items[i].field == leads[lead] && tables->patterns.items[i].form != BLOB_OUTSIDE)
                route_by_pattern(tables, subject, target, i);
        tables->header.uses |= leads[lead] == BLOB_PATHS ? BLOB_USES_ANY_OPERAND : 0;
        if (subject == BLOB_SUBJECT_TOUCHED)
            LIST_PUSH(tables->arena, &tables->path_conditions, target);
        return true;
    }
    return false;
}

static void route_condition(struct tables *tables, uint32_t target, const struct condition *condition,
                            struct blob_range patterns, bool stops)
{
    static const enum blob_field keys[] = {BLOB_OPERANDS, BLOB_SUBCOMMAND, BLOB_OPTIONS, BLOB_ANY_OPTION};
    bool crowded = joins_a_crowd(tables, condition);

    for (size_t i = 0; crowded && i < COUNT_OF(keys); i++)
        if (route_by_arguments(tables, target, condition, keys[i]))
            return;
    /* A grant with a program also holds for a command that has no paths. */
    if (!(crowded && stops && route_by_lead(tables, target, patterns, 1)) &&
        !route_by_lead(tables, target, patterns, 0))
        route_begin(tables, BLOB_SUBJECT_PROGRAM, target);
}

void emit_conditions(struct tables *tables, const condition_list *conditions, bool stops, bool routed)
{
    uint32_t first = (uint32_t)tables->patterns.count;

    for (size_t i = 0; i < conditions->count; i++) {
        struct item summary = {summary_of(tables->arena, &conditions->items[i]), conditions->items[i].span};
        struct blob_pattern pattern = {.field = BLOB_COMMAND, .owner = (uint32_t)tables->rules.count};
        emit_pattern(tables, pattern, summary, TEXT(""));
    }
    for (uint32_t i = 0; i < conditions->count; i++) {
        uint32_t number = emit_condition(tables, &conditions->items[i]);
        tables->patterns.items[first + i].detail = number;
        tables->conditions.items[number].needs = needs_of(&conditions->items[i], stops);
        tables->header.uses |=
            tables->conditions.items[number].needs & BLOB_NEEDS_CODE_SOURCE ? BLOB_USES_CODE_SOURCES : 0;
        if (routed)
            route_condition(tables, first + i, &conditions->items[i], tables->conditions.items[number].patterns, stops);
    }
}
