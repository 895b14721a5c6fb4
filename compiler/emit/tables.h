/* The sections of a blob while they are being filled. Private to the back end. */
#ifndef EMIT_TABLES_H
#define EMIT_TABLES_H

#include "common/dictionary.h"
#include "common/model.h"

#include <pcre2.h>

/* A literal that a pattern's every match contains, and the trie that could look for it. */
struct literal {
    struct text folded;
    enum blob_trie trie;
};

/* How an index leads to a pattern: by one of these literals, which choose_triggers picks. */
struct route {
    enum blob_subject subject;
    uint32_t target;
    struct blob_range literals;
};

typedef LIST(uint32_t) id_list;

struct tables {
    struct arena *arena;
    struct diag *diag;
    struct blob_header header;

    LIST(char) strings;
    LIST(struct blob_policy) policies;
    LIST(struct blob_rule) rules;
    LIST(struct blob_admin) admin;
    LIST(struct blob_extra) extras;
    LIST(struct blob_credential) credentials;
    LIST(struct blob_condition) conditions;
    LIST(struct blob_pattern) patterns;
    struct blob_index indexes[BLOB_SUBJECT_COUNT];
    struct blob_sieve sieves[BLOB_SUBJECT_COUNT];
    LIST(struct blob_node) nodes;
    LIST(uint8_t) keys, labels, regex_code;
    LIST(uint64_t) filters;
    const struct program_table *programs; /* NULL if the policy defines none */
    size_t programs_size;
    id_list rule_ids, targets, regex_patterns;

    struct dictionary string_offsets;
    struct dictionary crowds; /* how many conditions name each program */
    LIST(pcre2_code *) regexes;
    LIST(struct literal) literals;
    LIST(struct route) routes;
    id_list standing_rules, response_rules, path_conditions;
    polrt_scratch *scratch; /* for what the engine can tell about a pattern */
};

/* Whether the limit on patterns is passed. The error has been reported, and going on would only use up memory. */
static inline bool tables_are_full(const struct tables *tables)
{
    return tables->patterns.count > BLOB_MAX_PATTERNS;
}

/* Each string is stored once. */
blob_string tables_text(struct tables *tables, struct text text);
blob_string tables_string(struct tables *tables, const char *string);

/* ---- rules.c ---- */

void emit_policy(struct tables *tables, const struct policy *policy);

/* ---- conditions.c ---- */

/* Adds the conditions of the rule that is being added. Without `routed`, nothing will lead to them. */
void emit_conditions(struct tables *tables, const condition_list *conditions, bool stops, bool routed);

/* ---- patterns.c ---- */

/* Adds a pattern, whose `field`, `form`, `flags`, `owner` and `detail` are set, and returns its number. */
uint32_t emit_pattern(struct tables *tables, struct blob_pattern pattern, struct item written, struct text text);

/* How a command glob is matched, which depends on where its stars are. */
enum blob_form command_glob_form(struct text glob);

/* `form`, or BLOB_EXACT if the glob has no wildcard. */
enum blob_form form_or_exact(struct text glob, enum blob_form form);

void emit_entry(struct tables *tables, const struct entry *entry);

/* ---- regexes.c ---- */

/* Compiles the pattern's text, and completes its flags and detail. */
void emit_regex(struct tables *tables, uint32_t number, struct span span);
void emit_regex_code(struct tables *tables);

/* ---- routes.c ---- */

/* Lets subjects of a kind lead to `target` by the literals of the pattern with this number. They differ only in
 * conditions. */
void route_by_pattern(struct tables *tables, enum blob_subject subject, uint32_t target, uint32_t number);

/* Opens a route, and adds a literal to it. One that is left with no literal is always taken. */
void route_begin(struct tables *tables, enum blob_subject subject, uint32_t target);
void route_offer(struct tables *tables, struct text literal, enum blob_trie trie);

/* ---- regex_literals.c ---- */

/* Opens a route for each branch of a regex. */
void route_by_regex(struct tables *tables, enum blob_subject subject, uint32_t target, struct text regex, bool unicode);

/* ---- subsumed.c ---- */

/* Takes away the routes to patterns that can change no verdict or message, and notes in each which takes its place. */
void emit_drop_subsumed(struct tables *tables);

/* ---- triggers.c ---- */

/* The literal that each route is best found by, or one with no text. */
struct literal *choose_triggers(struct tables *tables);

/* ---- indexes.c ---- */

struct trie_key {
    struct text bytes;
    uint32_t target;
};

typedef LIST(struct trie_key) trie_keys;

void emit_indexes(struct tables *tables);

#define MOST_SLASH_SPELLINGS 256U

/* Up to eight folded bytes as little-endian numbers, with each slash written either way. Returns how many there are. */
size_t slash_spellings(struct text bytes, uint64_t spellings[static MOST_SLASH_SPELLINGS]);

/* ---- sieves.c ---- */

/* `keys` are sorted. An index for which a sieve would not pay is left without one. */
void emit_sieve(struct tables *tables, enum blob_subject subject, const trie_keys keys[static BLOB_TRIE_COUNT]);

#endif
