/* The ways in which a command can be written down, for patterns to be tried on. */
#ifndef DECIDE_SPELLINGS_H
#define DECIDE_SPELLINGS_H

#include "engine/decide/judge.h"

/* Which patterns a spelling is for. */
enum audience {
    FOR_ALL,
    FOR_STOPS,      /* and exceptions: it looks through something that a grant must not */
    FOR_PIPED,      /* stopping patterns that have a |, and their exceptions */
    FOR_SUBSTRINGS, /* stopping substrings, which also see comments and here-documents */
};

struct spelling {
    struct text text;
    const char *note; /* its name */
    enum audience audience;
    bool complete; /* nothing of the subject is left out */
    bool joined;   /* it is the values of the command's words, with a space between */
};

#define MOST_SPELLINGS 8

struct spellings {
    struct spelling items[MOST_SPELLINGS];
    unsigned count;
};

/* Unless an earlier one is the same. */
void spellings_add(struct spellings *spellings, struct spelling spelling);

/* Makes `text`, as it is written, the only one. */
static inline void spellings_begin(struct spellings *spellings, struct text text)
{
    spellings->items[0] = (struct spelling){text, "as written", FOR_ALL, .complete = true};
    spellings->count = 1;
}

/* Adds the others of a simple command. */
void spell_command(struct judge *judge, struct command *command, struct spellings *out);

/* Adds the first without any quotes or backslashes, since what they mean is not known. */
void spell_unparsed(struct judge *judge, struct spellings *spellings);

/* The command unquoted, by its program's base name and without what carries it. */
struct text spell_plainly(struct judge *judge, struct command *command);

/* The path with the home folder written as ~. No text if it is not under it, or is written so already. */
struct text spell_with_tilde(struct judge *judge, struct text path);

/* What the command deletes as `rm -rf` would: the operands of such an rm, or where such a find starts. */
text_list spell_removals(struct judge *judge, struct command *command);

#endif
