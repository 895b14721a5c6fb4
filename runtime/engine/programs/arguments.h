/* A command's arguments, told apart into options and operands as its program would. */
#ifndef PROGRAMS_ARGUMENTS_H
#define PROGRAMS_ARGUMENTS_H

#include "engine/programs/programs.h"
#include "engine/shell/syntax.h"

struct given_option {
    struct text name;      /* as written, without dashes */
    struct text spellings; /* all its names from the table, such as r|R|recursive; else just `name` */
    struct text word;      /* the whole argument that it was in */
    struct word value;     /* with no text if it has none */
    size_t after;          /* how many operands came before it */
    char meaning;          /* enum option_meaning */
    bool negated;          /* +x, or --name=false */
};

struct operand {
    const struct word *word;
    bool doubtful; /* it follows an option that the table lacks, whose value it may be */
};

struct arguments {
    const struct program *program; /* the row of the innermost subcommand that has one */
    VECTOR(struct given_option) options;
    VECTOR(struct operand) operands;
    size_t subcommands; /* how many of the operands led to that row */
};

/* Worked out when first asked for. */
const struct arguments *command_arguments(polrt_scratch *scratch, struct command *command);

/* Whether one of its spellings is `name`, which has no dashes. */
bool option_is(const struct given_option *option, struct text name);

/* The last option of that name, or with that meaning. NULL if there is none. */
const struct given_option *arguments_option(const struct arguments *arguments, const char *name);
const struct given_option *arguments_meaning(const struct arguments *arguments, enum option_meaning meaning);

/* An operand after the subcommands, counting from 0. NULL past the last. */
static inline const struct word *arguments_operand(const struct arguments *arguments, size_t index)
{
    index += arguments->subcommands;
    return index < arguments->operands.count ? arguments->operands.items[index].word : NULL;
}

#endif
