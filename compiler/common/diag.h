/* Diagnostics that point into a policy's text. */
#ifndef COMMON_DIAG_H
#define COMMON_DIAG_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* One file of a compilation. */
struct source {
    /* What the blob and verdicts call it, the same on any machine: relative to the first file's folder, or as the
     * include spells it (~/x, /x, builtin:x, a URL). */
    const char *name;
    const char *path; /* where it was read from, as diagnostics show it; NULL for a built-in or a URL */
    const char *text; /* UTF-8 */
    size_t size;
    const uint32_t *line_starts; /* offsets into `text`; without them no line is quoted */
    size_t line_count;
};

/* Lines and columns count from 1; columns and length are in characters. */
struct span {
    const struct source *source;
    uint32_t line, column, length;
};

/* The length of a span that runs on to later lines. */
#define SPAN_TO_LINE_END UINT32_MAX

/* For a message about no place in particular. */
#define NO_SPAN ((struct span){0})

enum { DIAG_MAX_ERRORS_SHOWN = 200 };

struct diag {
    FILE *out;
    unsigned errors, remarks; /* the latter are warnings and notes */
    bool discreet;            /* of a file other than `quotable`, only the place is printed */
    const char *quotable;     /* the very `path` of that source, or NULL */
};

/* Each prints file:line:col, the message, the source line and a caret, and lets the stage go on. Arguments may be
 * users' text: they are escaped here. */
void diag_error(struct diag *diag, struct span span, const char *format, ...) __attribute__((format(printf, 3, 4)));
void diag_warning(struct diag *diag, struct span span, const char *format, ...) __attribute__((format(printf, 3, 4)));
void diag_note(struct diag *diag, struct span span, const char *format, ...) __attribute__((format(printf, 3, 4)));

#endif
