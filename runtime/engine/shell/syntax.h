/* A command line, parsed. All of it lives in the scratch. */
#ifndef SHELL_SYNTAX_H
#define SHELL_SYNTAX_H

#include "engine/scratch.h"

/* The shells that read some text otherwise than bash does. */
enum dialect {
    DIALECT_BASH = 0,
    DIALECT_ZSH = 1 << 0,
    DIALECT_DASH = 1 << 1,
    DIALECT_NO_TESTS = 1 << 2, /* [[ and (( are nothing special, as in dash. Only text for sh is read so */
};

/* Text that was parsed in one go: the line, or a script found inside it. */
struct shell_source {
    struct text text;
    VECTOR(struct text) cuts; /* comments and the bodies of here-documents, in order */
    bool broken;              /* bash would refuse it, so the commands found in it are a best guess */
    unsigned dialect;         /* that it was read in */
    unsigned disputed_by;     /* the dialects that have something of their own in it */
};

enum part_kind {
    PART_VARIABLE, /* $name or ${name} */
    PART_COMMAND,  /* $(...) or `...` */
    PART_PROCESS,  /* <(...) or >(...) */
    PART_OTHER,    /* arithmetic, or a parameter with an operator */
};

/* A stretch of a word that is known only when the line runs. */
struct part {
    enum part_kind kind;
    bool quoted;
    struct text text;           /* within the word's value */
    struct text name, fallback; /* as in ${name:-fallback} */
    struct script *script;      /* for PART_OTHER, the last one inside it, if any */
    struct part *next;
};

enum word_flag {
    WORD_QUOTED = 1 << 0,     /* some of it was quoted or escaped */
    WORD_GLOB = 1 << 1,       /* it has a wildcard that is not */
    WORD_TILDE = 1 << 2,      /* likewise a ~ at its start, or after = */
    WORD_ASSIGNMENT = 1 << 3, /* it starts with NAME= */
};

struct word {
    struct text raw;   /* as written */
    struct text value; /* without its quoting; the parts are still as written */
    struct part *parts;
    unsigned flags;
};

typedef VECTOR(struct word) word_list;

enum redirect_kind {
    REDIRECT_READ,
    REDIRECT_WRITE,
    REDIRECT_DUPLICATE,
    REDIRECT_STRING,   /* <<< */
    REDIRECT_DOCUMENT, /* <<, for which `target` is the body */
};

struct redirect {
    enum redirect_kind kind;
    int fd;
    struct text symbol; /* such as >>, without the descriptor */
    struct word target;
    struct redirect *next;
};

static inline bool redirect_names_file(const struct redirect *redirect)
{
    const struct part *part = redirect->target.parts;
    return redirect->kind <= REDIRECT_WRITE && redirect->target.value.length && !(part && part->kind == PART_PROCESS);
}

enum command_kind {
    COMMAND_SIMPLE,
    COMMAND_CLAUSE,   /* words that run nothing: [[ ]], (( )), the head of a case */
    COMMAND_LOOP,     /* likewise the head of a for; the first word is the variable */
    COMMAND_GROUP,    /* braces, if, while, for and case, whose lists are all in `body` */
    COMMAND_SUBSHELL, /* also a function's definition, which changes as little around it */
};

struct command {
    enum command_kind kind;
    struct text raw;
    const struct shell_source *source;
    word_list assignments, words;
    struct redirect *redirects;
    struct script *substitutions; /* all those in its words, assignments and redirections */
    struct script *body;
    struct text function; /* the name that it defines, if it does */
    struct command *next; /* in its pipeline, or among those that one command carries */

    /* The rest is filled in by shell_follow. */
    struct text name;               /* the base name of the program */
    const struct program *program;  /* never NULL */
    struct arguments *arguments;    /* see command_arguments */
    struct touches *touches;        /* see command_touches */
    struct text cwd;                /* absolute and clean, or empty if it is not known */
    struct command *before;         /* the stage that pipes into it */
    struct command *parent;         /* the one that it is part of */
    const struct script *script;    /* the one that it stands in, unless it is carried */
    struct command *earlier;        /* the simple command found just before it */
    struct command *carried;        /* what it runs from its arguments, as sudo does */
    struct script *nested;          /* what it runs as shell code, as eval does */
    struct command *expanded;       /* itself with the values that the line gives to its variables, once for each */
    const struct command *original; /* the one that it is such a copy of */
    bool guessed;                   /* it may not run just so, and needs no grant of its own */
};

struct pipeline {
    struct text raw;
    struct command *stages;
    struct pipeline *next;
};

enum script_kind {
    SCRIPT_PLAIN,
    SCRIPT_FROM_INPUT, /* a shell read it from its input, which is thus used up */
    SCRIPT_FED,        /* >(...), which reads what its command writes */
};

struct script {
    enum script_kind kind;
    struct text raw;
    const struct shell_source *source;
    struct pipeline *pipelines;
    bool whole;   /* it is all of its source */
    bool guessed; /* as for a command */
    struct script *next;
    struct script *rereading; /* the same text as another shell reads it */
};

/* Parses as bash does. It reads on past a mistake, and marks the source as broken. */
struct script *shell_parse(polrt_scratch *scratch, struct text text);

/* The text of a whole script in another dialect. NULL if that makes no difference. */
struct script *shell_reread(polrt_scratch *scratch, const struct script *script, unsigned dialect);

/* The script that would make this one execve. */
struct script *shell_from_argv(polrt_scratch *scratch, const char *const *argv);

/* A slice of the source, less its comments and here-documents. */
struct text source_without_cuts(polrt_scratch *scratch, const struct shell_source *source, struct text slice);

/* How many simple commands stand in a script, not counting those inside their words. */
size_t script_count_commands(const struct script *script);

/* For a command that has been followed: what is left of it without sudo, env and their like. */
struct command *command_innermost(struct command *command);

/* The name in NAME=value, NAME+=value or NAME[i]=value; else no text. */
struct text assignment_name(struct text word);

/* A word that is just this text. */
static inline struct word word_of(struct text text)
{
    return (struct word){.raw = text, .value = text};
}

/* The word without the first `count` bytes of its value. */
struct word word_after(struct word word, size_t count);

static inline bool is_name_byte(char c)
{
    return is_letter(c) || is_digit(c) || c == '_';
}

#endif
