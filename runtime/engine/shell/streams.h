/* What flows between commands, where the line itself spells it out: echo, printf, here-documents and here-strings. */
#ifndef SHELL_STREAMS_H
#define SHELL_STREAMS_H

#include "engine/shell/syntax.h"

/* Stands for what a substitution will give. */
#define UNKNOWN_OUTPUT TEXT("${_}")

struct known_text {
    struct text text;   /* as much as is known */
    bool whole;         /* nothing is missing from it */
    bool from_document; /* some of it was a here-document */
    bool echoed;        /* some is from an echo, whose backslashes bash keeps and dash and zsh take for escapes */
};

/* These are for commands that have been followed. */
struct known_text script_output(polrt_scratch *scratch, const struct script *script);
struct known_text command_output(polrt_scratch *scratch, struct command *command); /* wherever it is sent */
struct known_text command_input(polrt_scratch *scratch, const struct command *command, int fd);

/* The word as a program receives it. */
struct known_text word_text(polrt_scratch *scratch, struct word word);

/* What a program finds if it opens the word as a file: a process substitution's output, or /dev/stdin. */
struct known_text word_contents(polrt_scratch *scratch, const struct command *command, struct word word);

/* The descriptor that a path such as /dev/stdin or /dev/fd/3 names, or -1. */
int path_descriptor(struct text path);

/* The command whose place in a pipeline this one has: itself, or the one that carries it or that it is a copy of. */
const struct command *command_stage(const struct command *command);

#endif
