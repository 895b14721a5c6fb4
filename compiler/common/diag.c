#include "common/diag.h"

#include "base/display.h"
#include "base/utf8.h"

#include <string.h>

enum {
    MAX_MESSAGE_BYTES = 2000,
    /* How much of a long line is quoted, in characters. */
    CONTEXT_BEFORE = 80,
    CONTEXT_AFTER = 120,
    MAX_COLUMN_QUOTED = 20000, /* finding a column means walking to it */
};

struct severity {
    const char *label, *colour;
};

/* A line as it is quoted, and the cells of it to underline. */
struct excerpt {
    LIST(char) text;
    size_t indent, underline;
};

/* East Asian text and emoji take two cells, and combining accents none. */
static size_t cell_count(uint32_t c)
{
    if (c >= 0x300 && c <= 0x36f)
        return 0;
    bool wide = (c >= 0x2e80 && c <= 0xd7a3) || (c >= 0xff01 && c <= 0xff60) || (c >= 0x1f300 && c <= 0x3fffd);
    return wide ? 2 : 1;
}

static void excerpt_add(struct arena *arena, struct excerpt *excerpt, const char *text)
{
    for (; *text; text++)
        LIST_PUSH(arena, &excerpt->text, *text);
}

static struct excerpt make_excerpt(struct arena *arena, struct span span)
{
    const struct source *source = span.source;
    size_t end = span.line < source->line_count ? source->line_starts[span.line] : source->size;
    struct excerpt excerpt = {0};

    if (span.column > CONTEXT_BEFORE + 1) {
        excerpt_add(arena, &excerpt, "...");
        excerpt.indent = strlen("...");
    }
    size_t column = 1, size = 0;
    for (size_t at = source->line_starts[span.line - 1]; at < end; at += size, column++) {
        uint32_t c = utf8_decode(source->text + at, end - at, &size);
        if (c == '\r' || c == '\n')
            break;
        if (column + CONTEXT_BEFORE < span.column)
            continue;
        if (column > (size_t)span.column + CONTEXT_AFTER) {
            excerpt_add(arena, &excerpt, "...");
            break;
        }
        const char *shown = c == '\t' ? " " : display_bytes(arena, source->text + at, size);
        size_t cells = shown[0] == '\\' ? strlen(shown) : cell_count(c);
        excerpt_add(arena, &excerpt, shown);
        if (column < span.column)
            excerpt.indent += cells;
        else if (column - span.column < span.length)
            excerpt.underline += cells;
    }
    LIST_PUSH(arena, &excerpt.text, '\0');
    return excerpt;
}

__attribute__((format(printf, 4, 0))) static void report(const struct diag *diag, struct severity severity,
                                                         struct span span, const char *format, va_list args)
{
    if (diag->errors > DIAG_MAX_ERRORS_SHOWN)
        return;
    AUTO_ARENA struct arena arena = {0};
    bool coloured = display_has_colour(diag->out);
    const char *bold = coloured ? "\033[1m" : "", *colour = coloured ? severity.colour : "";
    const char *reset = coloured ? "\033[0m" : "";

    const struct source *source = span.source;
    const char *place = !source ? "polc" : display_text(&arena, source->path ? source->path : source->name);
    if (source && span.line > 0)
        place = arena_printf(&arena, "%s:%u:%u", place, span.line, span.column);
    bool withheld = diag->discreet && source && source->path && source->path != diag->quotable;
    const char *message = withheld ? "`polc --check` shows this; it is left out here, where an agent might read it"
                                   : arena_vprintf(&arena, format, args);
    size_t length = strnlen(message, MAX_MESSAGE_BYTES);
    fprintf(diag->out, "%s%s:%s %s%s:%s %s%s\n", bold, place, reset, colour, severity.label, reset,
            display_bytes(&arena, message, length), message[length] ? "..." : "");

    if (withheld || !source || span.line == 0 || span.line > source->line_count || span.column > MAX_COLUMN_QUOTED)
        return;
    struct excerpt excerpt = make_excerpt(&arena, span);
    char *tildes = ARENA_NEW(&arena, char, excerpt.underline + 1);
    memset(tildes, '~', excerpt.underline > 0 ? excerpt.underline - 1 : 0);
    fprintf(diag->out, "%s\n%*s%s^%s%s\n", excerpt.text.items, (int)excerpt.indent, "", colour, tildes, reset);
}

void diag_error(struct diag *diag, struct span span, const char *format, ...)
{
    if (++diag->errors == DIAG_MAX_ERRORS_SHOWN + 1)
        fprintf(diag->out, "polc: more than %d errors; the rest are not shown\n", DIAG_MAX_ERRORS_SHOWN);
    va_list args;
    va_start(args, format);
    report(diag, (struct severity){"error", "\033[1;31m"}, span, format, args);
    va_end(args);
}

void diag_warning(struct diag *diag, struct span span, const char *format, ...)
{
    va_list args;
    diag->remarks++;
    va_start(args, format);
    report(diag, (struct severity){"warning", "\033[1;35m"}, span, format, args);
    va_end(args);
}

void diag_note(struct diag *diag, struct span span, const char *format, ...)
{
    va_list args;
    diag->remarks++;
    va_start(args, format);
    report(diag, (struct severity){"note", "\033[1;36m"}, span, format, args);
    va_end(args);
}
