/* Backslash escapes, as $'...', echo -e and printf read them. */
#ifndef SHELL_ESCAPES_H
#define SHELL_ESCAPES_H

#include "engine/scratch.h"

enum escape_style {
    ESCAPES_OF_QUOTES, /* a NUL ends the text */
    ESCAPES_OF_FORMAT, /* the shell that reads the output drops a NUL */
    ESCAPES_OF_ECHO,   /* likewise; and an octal escape may have a 0 before its three digits */
};

void add_unescaped(polrt_scratch *scratch, struct builder *out, struct text text, enum escape_style style);

#endif
