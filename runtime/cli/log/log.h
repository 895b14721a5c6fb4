/* Reading the audit log: searching, showing, counting and verifying its records. */
#ifndef CLI_LOG_LOG_H
#define CLI_LOG_LOG_H

#include "audit/members.h"
#include "audit/reader.h"
#include "base/path_map.h"

#include <jansson.h>
#include <stdio.h>

/* ---- search.c ---- */

/* Starts zeroed, and then fits every record. A record must meet every part that is set. */
struct audit_query {
    LIST(struct audit_term) terms;
    struct audit_time since, until; /* empty for no bound; `until` is not included */
};

struct audit_term {
    enum audit_key key;   /* AUDIT_KEY_COUNT: `value` is text to find, in any case */
    enum audit_key group; /* terms of one group are alternatives, but for those that find text */
    const char *value;
    enum { AUDIT_EQUALS, AUDIT_STARTS, AUDIT_IN_PROJECT } test;
    const char *spelling; /* what the line of a record that fits must hold, so that most lines need no splitting */
};

/* Asks for records with this very value. Several values for one key are alternatives, and an agent may also be named
 * by its program. */
void audit_query_member(struct arena *arena, struct audit_query *query, const char *key, const char *value);

/* Asks for the run whose ID starts so. */
void audit_query_run(struct arena *arena, struct audit_query *query, const char *start);

/* Asks for the project that this folder is in. A bare name also fits any project of that name, on any machine. */
void audit_query_project(struct arena *arena, struct audit_query *query, const char *folder);

/* Asks for records with this text in their command, path, URL, folder, rule or message. */
void audit_query_text(struct arena *arena, struct audit_query *query, const char *text);

struct audit_search {
    struct audit_reader *reader;
    const struct audit_query *query;
    uint64_t skipped; /* lines that are not records of a known format */
    bool failed;      /* ask audit_reader_error */
};

/* The next record that fits, which lasts until the next call. False at the end of the log, and on failure. */
bool audit_search_next(struct audit_search *search, struct audit_entry *out);

/* The whole record, which the caller releases. NULL if it is not JSON after all. */
json_t *audit_entry_parse(const struct audit_entry *entry);

/* A record's text under `key`, or NULL. */
const char *audit_member(const json_t *record, const char *key);

/* ---- times.c ---- */

/* Reads an age (1h30m, 2 days ago), a day or time in words (yesterday, monday 9am, 26 Dec), or what audit_time_to_ms
 * does. */
bool audit_time_parse(const char *text, int64_t now_ms, struct audit_time *out);

/* ---- merge.c ---- */

struct audit_merge {
    struct arena arena;
    struct audit_stream *streams;
    size_t count;
    uint64_t skipped;  /* as in a search */
    const char *error; /* safe to print, once a function below has failed */
};

/* Close it even if this fails. A log that is not there yet has no records. */
bool audit_merge_open(struct audit_merge *merge, const struct words *logs, const struct audit_query *query);
void audit_merge_close(struct audit_merge *merge);
#define AUTO_MERGE __attribute__((cleanup(audit_merge_close)))

/* As for a reader, in each of the logs. */
bool audit_merge_seek_last(struct audit_merge *merge, uint64_t count);
bool audit_merge_refresh(struct audit_merge *merge);

/* The earliest next record of any log, which lasts until the next call. NULL at the end, and on failure. */
const struct audit_entry *audit_merge_next(struct audit_merge *merge);

/* ---- show.c ---- */

struct audit_style {
    bool colour;
    bool names_user; /* and the host */
    bool full;       /* show commands whole, however long, with what agents wrap round them */
};

/* One line. */
void audit_show_record(FILE *out, const json_t *record, struct audit_style style);

/* The escape sequence that starts this decision's colour, or "". */
const char *audit_decision_colour(const char *decision, struct audit_style style);

/* The model's own command inside the text that an agent wraps round it; else `command` itself. This only spares the
 * reader's eyes, and plays no part in a verdict. */
const char *audit_unwrap(struct arena *arena, const char *command);

/* ---- stats.c ---- */

enum audit_group {
    AUDIT_BY_DECISION,
    AUDIT_STOPS,
    AUDIT_ASKS,
    AUDIT_WOULD_STOP,
    AUDIT_WOULD_ASK,
    AUDIT_BY_RULE,
    AUDIT_BY_PROGRAM,
    AUDIT_BY_USER,
    AUDIT_BY_HOST,
    AUDIT_BY_PROJECT,
    AUDIT_EVENTS,
    AUDIT_OFF,
    AUDIT_GROUP_COUNT,
};

/* Starts zeroed. */
struct audit_stats {
    uint64_t records, calls, launches;
    struct audit_time first, last;
    struct arena arena;
    struct tallies {
        struct path_map by_name;
        struct tally *latest;
    } counts[AUDIT_GROUP_COUNT];
};

void audit_stats_add(struct audit_stats *stats, const struct audit_entry *entry);
void audit_stats_free(struct audit_stats *stats);
#define AUTO_STATS __attribute__((cleanup(audit_stats_free)))

/* Both put the most frequent first. */
void audit_stats_show(FILE *out, const struct audit_stats *stats, struct audit_style style, bool bars);
void audit_stats_show_json(FILE *out, const struct audit_stats *stats);

/* ---- verify.c ---- */

enum audit_problem {
    AUDIT_INTACT,
    AUDIT_CHANGED,
    AUDIT_REMOVED,
    AUDIT_REORDERED,
    AUDIT_INSERTED,
    AUDIT_CUT_OFF,
    AUDIT_NO_HEAD,
    AUDIT_NO_ANCHOR,
    AUDIT_NEWER,
    AUDIT_UNREADABLE,
};

const char *audit_problem_name(enum audit_problem problem);

struct audit_verify_options {
    uint64_t from;      /* the log may start at any record up to this one, since older files were archived */
    const char *anchor; /* a hash that some record must have, or NULL */
};

struct audit_report {
    enum audit_problem problem;
    const char *message; /* of the first problem; safe to print */
    uint64_t seq;        /* the first record that it touches, or 0 */
    struct audit_file file;
    uint64_t line; /* where it shows, or 0 */

    uint64_t records; /* intact before the problem */
    size_t files;
    struct audit_link last;
    uint64_t interrupted;  /* writes that were never finished */
    uint64_t head_rebuilt; /* the first record written after the head was lost, or 0 */
};

struct audit_report audit_verify(struct arena *arena, const char *folder, struct audit_verify_options options);

#endif
