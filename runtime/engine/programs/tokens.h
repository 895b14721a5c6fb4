/* The tokens that Python, JavaScript, Ruby, Perl, PHP and their like have in common. */
#ifndef PROGRAMS_TOKENS_H
#define PROGRAMS_TOKENS_H

#include "engine/scratch.h"

enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_STRING,     /* its text is without the quotes, and with its escapes undone */
    TOKEN_BACKQUOTED, /* a command in some languages, and a string in others */
    TOKEN_MARK,       /* any other byte but a blank; a newline is one */
};

struct token {
    enum token_kind kind;
    struct text text;
};

/* Takes the next token off the code, passing over blanks and comments, which start with `comment`. */
struct token token_take(polrt_scratch *scratch, struct text *code, struct text comment);

static inline bool token_is_mark(struct token token, const char *marks)
{
    return token.kind == TOKEN_MARK && token.text.at[0] && strchr(marks, token.text.at[0]);
}

#endif
