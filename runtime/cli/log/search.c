#include "cli/log/log.h"

#include "audit/record.h"
#include "base/cleanup.h"
#include "base/display.h"
#include "base/places.h"
#include "base/real_paths.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static const enum audit_key searched_keys[] = {AUDIT_KEY_command, AUDIT_KEY_executable, AUDIT_KEY_path,
                                               AUDIT_KEY_url,     AUDIT_KEY_cwd,        AUDIT_KEY_rule,
                                               AUDIT_KEY_source,  AUDIT_KEY_message};

json_t *audit_entry_parse(const struct audit_entry *entry)
{
    return json_loadb(entry->line.at, entry->line.length, 0, NULL);
}

const char *audit_member(const json_t *record, const char *key)
{
    return json_string_value(json_object_get(record, key));
}

/* As the writer would spell it, with its quotes. */
static char *as_written(struct arena *arena, const char *valid_text)
{
    json_auto_t *string = json_string(valid_text);
    return audit_json_text(arena, string);
}

/* Other tools that have handled a collected log may spell a character that is not ASCII otherwise. */
static char *sure_part(char *spelling)
{
    char *escape = strstr(spelling, "\\u");
    if (escape)
        *escape = '\0';
    return spelling;
}

static struct audit_term member_term(struct arena *arena, const char *key, const char *group, const char *value)
{
    return (struct audit_term){audit_key_named(key), audit_key_named(group), value, AUDIT_EQUALS,
                               sure_part(arena_printf(arena, "\"%s\":%s", key, as_written(arena, value)))};
}

void audit_query_member(struct arena *arena, struct audit_query *query, const char *key, const char *value)
{
    value = display_utf8(arena, value, strlen(value));
    LIST_PUSH(arena, &query->terms, member_term(arena, key, key, value));
    if (strcmp(key, "agent") == 0)
        LIST_PUSH(arena, &query->terms, member_term(arena, "program", key, value));
}

void audit_query_text(struct arena *arena, struct audit_query *query, const char *text)
{
    text = display_utf8(arena, text, strlen(text));
    char *quoted = as_written(arena, text);
    quoted[strlen(quoted) - 1] = '\0';
    LIST_PUSH(arena, &query->terms,
              (struct audit_term){AUDIT_KEY_COUNT, AUDIT_KEY_COUNT, text, .spelling = sure_part(quoted + 1)});
}

void audit_query_run(struct arena *arena, struct audit_query *query, const char *start)
{
    start = display_utf8(arena, start, strlen(start));
    LIST_PUSH(arena, &query->terms,
              (struct audit_term){AUDIT_KEY_run, AUDIT_KEY_run, start, AUDIT_STARTS, "\"run\":\""});
}

static void add_project(struct arena *arena, struct audit_query *query, const char *path)
{
    path = display_utf8(arena, path, strlen(path));
    char *name = as_written(arena, path_name(path));
    name[strlen(name) - 1] = '\0';
    LIST_PUSH(arena, &query->terms,
              (struct audit_term){AUDIT_KEY_project, AUDIT_KEY_project, path, AUDIT_IN_PROJECT, sure_part(name + 1)});
}

void audit_query_project(struct arena *arena, struct audit_query *query, const char *folder)
{
    const char *cwd = place_cwd(arena), *path = path_tidy(arena, path_from(arena, cwd ? cwd : "/", folder));

    if (!strchr(folder, '/') && strcmp(folder, ".") != 0 && strcmp(folder, "..") != 0)
        add_project(arena, query, folder);
    add_project(arena, query, path);
    if (path_exists(path)) {
        add_project(arena, query, place_project_root(arena, path));
        add_project(arena, query, place_project_root(arena, path_trace(arena, path).real));
    }
}

/* A record of format 1 names no project, so its folder must do. */
static bool is_in_project(struct arena *arena, const struct audit_entry *entry, const char *wanted)
{
    const char *project = audit_spelling_read(arena, entry->spellings[AUDIT_KEY_project]);
    if (project)
        return strcmp(wanted[0] == '/' ? project : path_name(project), wanted) == 0;
    const char *cwd = audit_spelling_read(arena, entry->spellings[AUDIT_KEY_cwd]);
    return cwd && wanted[0] == '/' && path_below(cwd, wanted);
}

/* This is quick, and may say yes wrongly. */
static bool may_meet_term(const struct audit_term *term, const char *line)
{
    if (term->key != AUDIT_KEY_COUNT)
        return strstr(line, term->spelling) != NULL;
    /* Every line ends in its mode and hashes, which are not searched. */
    const char *hit = strcasestr(line, term->spelling), *mode = hit ? strstr(line, ",\"mode\":\"") : NULL;
    return hit && (!mode || hit < mode);
}

/* With no `entry` it goes by the line alone. */
static bool meets_term(const struct audit_term *term, const char *line, const struct audit_entry *entry)
{
    if (!entry)
        return may_meet_term(term, line);
    AUTO_ARENA struct arena arena = {0};
    if (term->test == AUDIT_IN_PROJECT)
        return is_in_project(&arena, entry, term->value);
    if (term->key != AUDIT_KEY_COUNT) {
        const char *value = audit_spelling_read(&arena, entry->spellings[term->key]);
        return value && strncmp(value, term->value, strlen(term->value) + (term->test == AUDIT_EQUALS)) == 0;
    }
    for (size_t i = 0; i < COUNT_OF(searched_keys); i++) {
        const char *text = audit_spelling_read(&arena, entry->spellings[searched_keys[i]]);
        if (text && strcasestr(text, term->value))
            return true;
    }
    return false;
}

static bool is_in_time(const struct audit_query *query, const char *line)
{
    static const char key[] = ",\"time\":\"";
    if (!query->since.text[0] && !query->until.text[0])
        return true;
    const char *member = strstr(line, key), *time = member ? member + strlen(key) : "";
    return strcmp(time, query->since.text) >= 0 && (!query->until.text[0] || strcmp(time, query->until.text) < 0);
}

static bool meets_terms(const struct audit_query *query, const char *line, const struct audit_entry *entry)
{
    bool met = true;
    for (size_t i = 0; met && i < query->terms.count; i++) {
        const struct audit_term *term = &query->terms.items[i];
        met = meets_term(term, line, entry);
        for (size_t j = 0; !met && term->group != AUDIT_KEY_COUNT && j < query->terms.count; j++)
            met =
                j != i && query->terms.items[j].group == term->group && meets_term(&query->terms.items[j], line, entry);
    }
    return met;
}

/* In a collected file a record may follow the system log's prefix, and be cut short of its `prev`. */
static bool find_collected(struct audit_line *line, uint64_t *version)
{
    static const char start[] = "{\"v\":";
    const char *record = strstr(line->text, start);
    if (!record)
        return false;
    *line = (struct audit_line){record, line->length - (size_t)(record - line->text)};
    *version = strtoull(record + strlen(start), NULL, 10);
    return strstr(record, ",\"seq\":") != NULL;
}

bool audit_search_next(struct audit_search *search, struct audit_entry *out)
{
    const struct audit_query *query = search->query;
    struct audit_line line;
    struct audit_link link;

    search->reader->first_day = query->since.text[0] ? query->since.text : NULL;
    for (;;) {
        enum audit_lines_status status = audit_reader_next(search->reader, &line);
        search->failed = status == AUDIT_LINES_ERROR;
        if (status == AUDIT_LINES_END || status == AUDIT_LINES_ERROR)
            return false;
        if (status == AUDIT_LINES_UNFINISHED)
            continue;

        bool is_collected = search->reader->is_file;
        bool readable =
            is_collected ? find_collected(&line, &link.version) : audit_link_parse(line.text, line.length, &link);
        if (!readable && is_collected && line.text[0] != '{')
            continue; /* another program's */
        readable = readable && link.version <= AUDIT_VERSION;
        if (readable && !(is_in_time(query, line.text) && meets_terms(query, line.text, NULL)))
            continue;
        readable = readable && audit_entry_split((struct text){line.text, line.length}, out);
        if (readable && meets_terms(query, line.text, out))
            return true;
        search->skipped += !readable;
    }
}
