/* Finding the members of a record in its line. Building a JSON value of each record takes twenty times as long as
 * reading the log, so searches and counts go by this, and only a record that is shown gets parsed. */
#ifndef AUDIT_MEMBERS_H
#define AUDIT_MEMBERS_H

#include "base/arena.h"
#include "base/text.h"

/* The keys that are searched or counted. */
// clang-format off
#define AUDIT_KEYS(X)                                                                                                  \
    X(time) X(user) X(host) X(project) X(run) X(event) X(session) X(agent) X(program) X(tool) X(command)               \
    X(executable) X(path) X(url) X(cwd) X(decision) X(rule) X(source) X(subject) X(message) X(approval)                \
    X(trial_decision) X(trial_rule) X(mode)
// clang-format on

enum audit_key {
#define X(name) AUDIT_KEY_##name,
    AUDIT_KEYS(X)
#undef X
        AUDIT_KEY_COUNT
};

/* AUDIT_KEY_COUNT for any other name. */
enum audit_key audit_key_named(const char *name);

/* It points into the reader's buffer. */
struct audit_entry {
    struct text line;
    struct text spellings[AUDIT_KEY_COUNT]; /* between the quotes; no text for a member that is absent or no string */
};

/* False if the line is not one object, written without spaces. */
bool audit_entry_split(struct text line, struct audit_entry *out);

/* What a spelling stands for, with a NUL after it. NULL for no text. */
char *audit_spelling_read(struct arena *arena, struct text spelling);

#endif
