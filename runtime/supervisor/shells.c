#include "supervisor/shells.h"

#include "base/cleanup.h"
#include "base/paths.h"
#include "base/words.h"

#include <string.h>

static const char *const bash_valued[] = {"rcfile", "init-file", NULL};
static const char *const bash_flags[] = {
    "debug", "debugger", "dump-po-strings", "dump-strings", "help",    "login",   "noediting", "noprofile",
    "norc",  "posix",    "pretty-print",    "restricted",   "verbose", "version", NULL,
};

static const struct shell {
    const char *name;
    const char *valued;             /* short options that take a value */
    const char *const *long_valued; /* long ones that do */
    const char *const *single_dash; /* long flags that may also be written with one dash, as may `long_valued` */
    bool attached;                  /* the rest of the word is the value, if there is any; else always the next word */
    bool valued_c;                  /* the line is the value of -c or --command, not the first operand */
} shells[] = {
    /* sh may be bash. */
    {.name = "sh", .valued = "oO", .long_valued = bash_valued, .single_dash = bash_flags},
    {.name = "bash", .valued = "oO", .long_valued = bash_valued, .single_dash = bash_flags},
    {.name = "rbash", .valued = "oO", .long_valued = bash_valued, .single_dash = bash_flags},
    {.name = "dash", .valued = "o"},
    {.name = "ash", .valued = "o"},
    {.name = "zsh", .valued = "o", .long_valued = WORDS("emulate"), .attached = true},
    {.name = "ksh", .valued = "oR", .attached = true},
    {.name = "mksh", .valued = "oT", .attached = true},
    {.name = "yash", .valued = "o", .long_valued = WORDS("profile", "rcfile"), .attached = true},
    {.name = "fish", .valued = "Cdfop", .long_valued = WORDS("init-command"), .attached = true, .valued_c = true},
    {.name = "csh", .valued = ""},
    {.name = "tcsh", .valued = ""},
};

static const struct shell *find_shell(const char *path)
{
    const char *name = path_name(path);
    name += name[0] == '-';

    for (size_t i = 0; i < COUNT_OF(shells); i++) {
        size_t length = strlen(shells[i].name);
        if (strncmp(name, shells[i].name, length) != 0)
            continue;
        const char *rest = name + length + strspn(name + length, "-.0123456789");
        if (!*rest || strcmp(rest, "static") == 0)
            return &shells[i];
    }
    return NULL;
}

bool shell_is_named(const char *path)
{
    return find_shell(path) != NULL;
}

const char *const *shell_arguments(const char *executable, const char *const *argv)
{
    if (!argv[0])
        return NULL;
    if (find_shell(executable))
        return argv;
    if (!words_contain(WORDS("busybox", "toybox"), path_name(executable)))
        return NULL;
    if (find_shell(argv[0]))
        return argv;
    bool names_applet = strcmp(path_name(argv[0]), path_name(executable)) == 0 && argv[1];
    return names_applet && find_shell(argv[1]) ? argv + 1 : NULL;
}

struct reader {
    const struct shell *shell;
    const char *const *next;
    bool has_c, past_long;
    const char *line; /* for a shell whose -c takes a value */
};

static const char *take_word(struct reader *reader)
{
    return *reader->next ? *reader->next++ : NULL;
}

static void read_long_option(struct reader *reader, const char *name)
{
    if (reader->shell->valued_c && strcmp(name, "command") == 0)
        reader->line = take_word(reader);
    else if (reader->shell->valued_c && strncmp(name, "command=", strlen("command=")) == 0)
        reader->line = name + strlen("command=");
    else if (words_contain(reader->shell->long_valued, name))
        take_word(reader);
}

static void read_short_options(struct reader *reader, const char *letters)
{
    const struct shell *shell = reader->shell;

    reader->past_long = true;
    for (const char *letter = letters; *letter; letter++) {
        if (*letter == 'c' && shell->valued_c) {
            reader->line = letter[1] ? letter + 1 : take_word(reader);
            return;
        }
        reader->has_c |= *letter == 'c';
        if (!strchr(shell->valued, *letter))
            continue;
        if (shell->attached && letter[1])
            return;
        take_word(reader);
    }
}

/* bash reads -norc as one option, but only before any short one. */
static bool is_long_with_one_dash(const struct reader *reader, const char *word)
{
    const struct shell *shell = reader->shell;
    return shell->single_dash && !reader->past_long && word[0] == '-' &&
           (words_contain(shell->single_dash, word + 1) || words_contain(shell->long_valued, word + 1));
}

const char *shell_line(const char *executable, const char *const *argv)
{
    const struct shell *shell = find_shell(executable);
    struct reader reader = {.shell = shell ? shell : &shells[0], .next = argv};

    take_word(&reader);
    while (!reader.line && *reader.next && ((*reader.next)[0] == '-' || (*reader.next)[0] == '+')) {
        const char *word = take_word(&reader);
        if (strcmp(word, "--") == 0 || strcmp(word, "-") == 0)
            break;
        if (word[1] == '-')
            read_long_option(&reader, word + 2);
        else if (is_long_with_one_dash(&reader, word))
            read_long_option(&reader, word + 1);
        else
            read_short_options(&reader, word + 1);
    }
    return reader.has_c && !reader.line ? *reader.next : reader.line;
}
