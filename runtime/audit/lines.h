/* Reading one audit file by lines, in bounded memory, while others may be appending to it. */
#ifndef AUDIT_LINES_H
#define AUDIT_LINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts zeroed, and may be used for one file after another. */
struct audit_lines {
    int fd;          /* borrowed */
    uint64_t offset; /* of the next line */
    char *buffer;
    size_t capacity, start, end;
};

/* Without its newline, and with a NUL in its place. It lasts until the next call. */
struct audit_line {
    const char *text; /* empty if the line is longer than any record can be */
    size_t length;
};

enum audit_lines_status {
    AUDIT_LINES_LINE,
    AUDIT_LINES_END,
    AUDIT_LINES_UNFINISHED, /* the file ends without a newline; the next call looks at that line afresh */
    AUDIT_LINES_ERROR,      /* errno says why */
};

/* Opens a file of the folder, refusing links and all but regular files. -1, with errno, on failure. */
int audit_open_file(int folder, const char *name, int flags);

void audit_lines_start(struct audit_lines *lines, int fd, uint64_t offset);
enum audit_lines_status audit_lines_next(struct audit_lines *lines, struct audit_line *out);
void audit_lines_free(struct audit_lines *lines);
#define AUTO_LINES __attribute__((cleanup(audit_lines_free)))

/* Moves `offset` back over up to `*count` newlines, to just after the earliest of them, and takes those that it found
 * off `*count`. With too few it stops at 0. False, with errno, on failure. */
bool audit_lines_back(int fd, uint64_t *offset, uint64_t *count);

#endif
