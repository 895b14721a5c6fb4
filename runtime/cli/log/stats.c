#include "cli/log/log.h"

#include "audit/record.h"
#include "base/display.h"
#include "base/text.h"
#include "base/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The first two keep memory constant, whatever the log holds. */
enum { NAME_LIMIT = 128, DISTINCT_LIMIT = 10000, SHOWN_ROWS = 10, BAR_WIDTH = 30 };
#define OTHERS "(others)"

static const struct {
    const char *key, *title;
    bool dull_alone; /* a listing leaves it out while it has one name */
} groups[] = {
    [AUDIT_BY_DECISION] = {.key = "decisions", .title = "By decision"},
    [AUDIT_STOPS] = {.key = "stops", .title = "Rules that stop most"},
    [AUDIT_ASKS] = {.key = "asks", .title = "Rules that ask most"},
    [AUDIT_WOULD_STOP] = {.key = "would_stop", .title = "Rules that would stop most, in monitor mode"},
    [AUDIT_WOULD_ASK] = {.key = "would_ask", .title = "Rules that would ask most, in monitor mode"},
    [AUDIT_BY_RULE] = {.key = "rules", .title = "By rule"},
    [AUDIT_BY_PROGRAM] = {.key = "programs", .title = "By program"},
    [AUDIT_BY_USER] = {"users", "By user", .dull_alone = true},
    [AUDIT_BY_HOST] = {"hosts", "By host", .dull_alone = true},
    [AUDIT_BY_PROJECT] = {"projects", "By project", .dull_alone = true},
    [AUDIT_EVENTS] = {.key = "events", .title = "Events"},
    [AUDIT_OFF] = {.key = "off", .title = "Launches without"},
};

struct tally {
    const char *name;
    size_t length;
    json_int_t count;
};

static void count(struct audit_stats *stats, enum audit_group group, const char *name)
{
    struct tallies *tallies = &stats->counts[group];
    AUTO_ARENA struct arena arena = {0};
    if (!name)
        return;
    if (!(tallies->latest = path_map_find(&tallies->by_name, name))) {
        name = display_utf8(&arena, name, strnlen(name, NAME_LIMIT));
        if (tallies->by_name.count >= DISTINCT_LIMIT && !path_map_find(&tallies->by_name, name))
            name = OTHERS;
        tallies->latest = path_map_add(&stats->arena, &tallies->by_name, name, sizeof(struct tally));
        tallies->latest->length = strchr(name, '\\') ? SIZE_MAX : strlen(name); /* such a name is spelt otherwise */
    }
    tallies->latest->count++;
}

/* Most records have the same as the one before. */
static void count_spelling(struct audit_stats *stats, enum audit_group group, struct text spelling)
{
    struct tally *latest = stats->counts[group].latest;
    if (latest && spelling.at && text_equal(spelling, (struct text){latest->name, latest->length})) {
        latest->count++;
        return;
    }
    AUTO_ARENA struct arena arena = {0};
    count(stats, group, audit_spelling_read(&arena, spelling));
}

/* Moves past one word, and copies it without its quotes. */
static void take_word(const char **at, char *end)
{
    for (char quote = 0; **at && (quote || is_letter(**at) || !strchr(" \t\n;&|()<>", **at)); ++*at) {
        if (**at == quote || (!quote && (**at == '\'' || **at == '"')))
            quote = (char)(quote ? 0 : **at);
        else if (**at != '\\')
            *end++ = **at;
    }
    *end = '\0';
}

/* The first word that names a program, after any comment, assignment or cd. A summary needs no more exact a parse. */
static const char *first_program(struct arena *arena, const char *at)
{
    char *word = arena_alloc(arena, strlen(at) + 1, 1);
    const char *fallback = NULL;

    while (*(at += strspn(at, " \t\n;&|(){}<>!"))) {
        take_word(&at, word);
        const char *slash = strrchr(word, '/');
        if (word[0] == '#') {
            at += strcspn(at, "\n");
        } else if (strcmp(word, "cd") == 0) {
            fallback = "cd";
            at += strcspn(at, ";&|\n");
        } else if (word[0] && !strchr(word, '=')) {
            return slash && slash[1] ? slash + 1 : word;
        }
    }
    return fallback;
}

static struct text rule_or_default(struct text rule)
{
    return rule.at ? rule : TEXT("(default)");
}

/* A webhook's rule counts as one that stops only where the webhook said no. */
static void count_verdict(struct audit_stats *stats, struct text decision, struct text rule, bool enforced,
                          struct text approval)
{
    if (text_is(decision, "deny") || text_listed(approval, "webhook-denied webhook-failed webhook-unaccepted"))
        count_spelling(stats, enforced ? AUDIT_STOPS : AUDIT_WOULD_STOP, rule_or_default(rule));
    else if (text_is(decision, "ask"))
        count_spelling(stats, enforced ? AUDIT_ASKS : AUDIT_WOULD_ASK, rule_or_default(rule));
}

static void count_event(struct audit_stats *stats, const struct audit_entry *entry)
{
    count_spelling(stats, AUDIT_EVENTS, entry->spellings[AUDIT_KEY_event]);
    if (!text_is(entry->spellings[AUDIT_KEY_event], "launch"))
        return;

    json_auto_t *record = audit_entry_parse(entry);
    const json_t *off = json_object_get(record, "off");
    stats->launches++;
    for (size_t i = 0; i < json_array_size(off); i++)
        count(stats, AUDIT_OFF, json_string_value(json_array_get(off, i)));
}

static void count_program(struct audit_stats *stats, const struct audit_entry *entry)
{
    AUTO_ARENA struct arena arena = {0};
    const char *line = audit_spelling_read(&arena, entry->spellings[AUDIT_KEY_subject]);
    if (!line)
        line = audit_unwrap(&arena, audit_spelling_read(&arena, entry->spellings[AUDIT_KEY_command]));
    count(stats, AUDIT_BY_PROGRAM, first_program(&arena, line));
}

void audit_stats_add(struct audit_stats *stats, const struct audit_entry *entry)
{
    const struct text *member = entry->spellings, time = member[AUDIT_KEY_time];

    if (time.length == AUDIT_TIME_SIZE - 1) {
        if (!stats->first.text[0] || memcmp(time.at, stats->first.text, time.length) < 0)
            memcpy(stats->first.text, time.at, time.length);
        if (memcmp(time.at, stats->last.text, time.length) > 0)
            memcpy(stats->last.text, time.at, time.length);
    }
    stats->records++;
    if (member[AUDIT_KEY_event].at) {
        count_event(stats, entry);
        return;
    }
    stats->calls++;
    count_verdict(stats, member[AUDIT_KEY_decision], member[AUDIT_KEY_rule],
                  !text_is(member[AUDIT_KEY_mode], "monitor"), member[AUDIT_KEY_approval]);
    count_verdict(stats, member[AUDIT_KEY_trial_decision], member[AUDIT_KEY_trial_rule], false, NO_TEXT);
    count_spelling(stats, AUDIT_BY_USER, member[AUDIT_KEY_user]);
    count_spelling(stats, AUDIT_BY_HOST, member[AUDIT_KEY_host]);
    count_spelling(stats, AUDIT_BY_PROJECT, member[AUDIT_KEY_project]);
    count_spelling(stats, AUDIT_BY_DECISION, member[AUDIT_KEY_decision]);
    count_spelling(stats, AUDIT_BY_RULE, rule_or_default(member[AUDIT_KEY_rule]));
    if (member[AUDIT_KEY_command].at)
        count_program(stats, entry);
}

void audit_stats_free(struct audit_stats *stats)
{
    arena_free(&stats->arena);
}

static int compare_tallies(const void *left, const void *right)
{
    const struct tally *a = left, *b = right;
    return a->count != b->count ? (a->count > b->count ? -1 : 1) : strcmp(a->name, b->name);
}

static struct tally *sort_counts(struct arena *arena, const struct path_map *counts)
{
    struct tally *tallies = ARENA_NEW(arena, struct tally, counts->count);

    for (size_t i = 0; i < counts->count; i++)
        tallies[i] = *(const struct tally *)counts->items[i];
    qsort(tallies, counts->count, sizeof *tallies, compare_tallies);
    return tallies;
}

static void show_bar(FILE *out, json_int_t count, json_int_t most, const char *colour)
{
    json_int_t filled = (count * BAR_WIDTH + most - 1) / most;

    fputs(colour, out);
    for (json_int_t i = 0; i < BAR_WIDTH; i++)
        fputs(i < filled ? "█" : " ", out);
    fputs(*colour ? "\033[0m  " : "  ", out);
}

void audit_stats_show(FILE *out, const struct audit_stats *stats, struct audit_style style, bool bars)
{
    AUTO_ARENA struct arena arena = {0};

    fprintf(out, "%" PRIu64 " record%s", stats->records, stats->records == 1 ? "" : "s");
    if (stats->first.text[0])
        fprintf(out, " from %s to %s", display_text(&arena, stats->first.text), display_text(&arena, stats->last.text));
    fputc('\n', out);

    for (size_t group = 0; group < AUDIT_GROUP_COUNT; group++) {
        const struct tally *tallies = sort_counts(&arena, &stats->counts[group].by_name);
        size_t size = stats->counts[group].by_name.count, rows = style.full || size < SHOWN_ROWS ? size : SHOWN_ROWS;
        uint64_t whole = group == AUDIT_OFF      ? stats->launches
                         : group == AUDIT_EVENTS ? stats->records - stats->calls
                                                 : stats->calls;
        if (size <= groups[group].dull_alone || whole == 0)
            continue;
        fprintf(out, "\n%s\n", groups[group].title);
        for (size_t i = 0; i < rows; i++) {
            fprintf(out, "%9" JSON_INTEGER_FORMAT " %5.1f%%  ", tallies[i].count,
                    100.0 * (double)tallies[i].count / (double)whole);
            if (bars)
                show_bar(out, tallies[i].count, tallies[0].count,
                         audit_decision_colour(group == AUDIT_BY_DECISION ? tallies[i].name : "", style));
            fprintf(out, "%s\n", display_text(&arena, tallies[i].name));
        }
        if (rows < size)
            fprintf(out, "%18sand %zu more; --full shows them\n", "", size - rows);
    }
}

void audit_stats_show_json(FILE *out, const struct audit_stats *stats)
{
    AUTO_ARENA struct arena arena = {0};
    bool timed = stats->first.text[0] != '\0';
    json_auto_t *result =
        json_pack("{sI sI so so}", "records", (json_int_t)stats->records, "calls", (json_int_t)stats->calls, "first",
                  value_text(timed ? stats->first.text : NULL), "last", value_text(timed ? stats->last.text : NULL));

    for (size_t group = 0; group < AUDIT_GROUP_COUNT; group++) {
        const struct tally *tallies = sort_counts(&arena, &stats->counts[group].by_name);
        json_t *sorted = json_object();
        for (size_t i = 0; i < stats->counts[group].by_name.count; i++)
            json_object_set_new(sorted, tallies[i].name, json_integer(tallies[i].count));
        json_object_set_new(result, groups[group].key, sorted);
    }
    fprintf(out, "%s\n", audit_json_text(&arena, result));
}
