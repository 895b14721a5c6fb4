#include "engine/programs/arguments.h"

struct scan {
    polrt_scratch *scratch;
    struct arguments *arguments;
    const struct program *outer; /* whose options also apply */
    const struct word *next, *end;
    bool doubt; /* the last word was an option that may want a value */
};

/* One entry of a table of options. */
struct spec {
    struct text spellings;
    char takes; /* '=', '?' or nothing */
    char meaning;
};

static inline bool ends_name(char c)
{
    return c == '|' || c == '=' || c == '?' || c == ':' || c == ' ' || c == '\0';
}

/* The entry that has a name at `at`. */
static struct spec spec_around(const char *table, const char *at)
{
    const char *end = at + strcspn(at, "=?: ");
    while (at > table && at[-1] != ' ')
        at--;
    char takes = (char)(*end == '=' || *end == '?' ? *end : 0);
    const char *colon = end + (takes != 0);
    return (struct spec){text_between(at, end), takes, (char)(*colon == ':' ? colon[1] : 0)};
}

/* With `abbreviated`, the start of a name will do if no name is just that. */
static bool find_spec(const char *table, struct text name, bool abbreviated, struct spec *spec)
{
    const char *longer = NULL;

    if (!table || name.length == 0 || ends_name(name.at[0]))
        return false;
    for (const char *at = table; (at = strchr(at, name.at[0])); at++) {
        size_t same = 1;
        if (at != table && at[-1] != ' ' && at[-1] != '|')
            continue;
        while (same < name.length && at[same] == name.at[same] && !ends_name(at[same]))
            same++;
        if (same == name.length && ends_name(at[same])) {
            *spec = spec_around(table, at);
            return true;
        }
        longer = same == name.length && abbreviated && !longer ? at : longer;
    }
    if (longer)
        *spec = spec_around(table, longer);
    return longer != NULL;
}

/* Adds an option, and returns what its entry says that it takes. */
static char add_option(struct scan *scan, const struct word *word, struct text name, bool abbreviated)
{
    struct arguments *arguments = scan->arguments;
    struct spec spec = {.spellings = name};

    scratch_charge(scan->scratch, 32);
    scan->doubt = !find_spec(arguments->program->options, name, abbreviated, &spec) &&
                  !(scan->outer && find_spec(scan->outer->options, name, abbreviated, &spec));
    *VECTOR_ADD(scan->scratch, &arguments->options) = (struct given_option){
        .name = name,
        .spellings = spec.spellings,
        .word = word->value,
        .after = arguments->operands.count,
        .meaning = spec.meaning,
        .negated = word->value.at[0] == '+',
    };
    return spec.takes;
}

static struct given_option *latest(const struct scan *scan)
{
    return &scan->arguments->options.items[scan->arguments->options.count - 1];
}

static void take_next_word(struct scan *scan)
{
    if (scan->next < scan->end)
        latest(scan)->value = *scan->next++;
}

/* name ('=' value)?, after `dashes` dashes */
static void scan_long(struct scan *scan, const struct word *word, size_t dashes)
{
    struct text rest = text_after(word->value, dashes), name = text_cut(&rest, '=');
    bool attached = dashes + name.length < word->value.length;
    char takes = add_option(scan, word, name, dashes == 2 && name.length > 1);

    if (attached) {
        latest(scan)->value = word_after(*word, word->value.length - rest.length);
        latest(scan)->negated = takes != '=' && text_listed(rest, "false none");
        scan->doubt = false;
    } else if (takes == '=') {
        take_next_word(scan);
    }
}

/* With `detached`, values are in the following words even in the middle of the cluster, as for bash and tar. */
static void scan_cluster(struct scan *scan, const struct word *word, size_t start, bool detached)
{
    for (size_t i = start; i < word->value.length; i++) {
        char takes = add_option(scan, word, (struct text){word->value.at + i, 1}, false);
        if (takes && !detached && i + 1 < word->value.length) {
            latest(scan)->value = word_after(*word, i + 1);
            return;
        }
        if (takes == '=')
            take_next_word(scan);
    }
}

/* False if the word is no option. */
static bool scan_option(struct scan *scan, const struct word *word)
{
    const struct program *program = scan->arguments->program;
    struct text text = word->value;
    bool shell = program->role == ROLE_SHELL;

    if (text.length > 1 && (text.at[0] == '-' || (text.at[0] == '+' && shell))) {
        if (text.at[1] == '-' || program->flags & SINGLE_DASH)
            scan_long(scan, word, text.at[1] == '-' ? 2 : 1);
        else
            scan_cluster(scan, word, 1, shell);
    } else if (program->flags & KEYED && text_find(text, '=')) {
        scan_long(scan, word, 0);
    } else if (program->role == ROLE_TAR && scan->arguments->options.count == 0 && text.length) {
        scan_cluster(scan, word, 0, true);
    } else {
        return false;
    }
    return true;
}

/* Moves to the row of a subcommand, if the word names one. */
static bool enter_subcommand(struct scan *scan, struct text name)
{
    struct arguments *arguments = scan->arguments;
    const struct program *outer = arguments->program, *row = outer->subcommands;

    if (!row || arguments->operands.count != arguments->subcommands + 1)
        return false;
    while (row->names && !text_listed(name, row->names))
        row++;
    if (!row->names && !(outer->flags & GLOBALS_FIRST))
        return false;
    static const struct program unlisted = {.names = "", .operands = ""};
    arguments->program = row->names ? row : &unlisted;
    arguments->subcommands++;
    scan->outer = scan->outer || outer->flags & GLOBALS_FIRST ? scan->outer : outer;
    return true;
}

static bool options_come_first(const struct program *program)
{
    return program->flags & OPTIONS_FIRST || (program_runs_something(program) && !(program->flags & PERMUTES));
}

static void scan_all(struct scan *scan)
{
    struct arguments *arguments = scan->arguments;
    bool options_over = arguments->program->flags & NO_OPTIONS, dashes_seen = false;

    while (scan->next < scan->end) {
        const struct word *word = scan->next++;
        bool may_end = !dashes_seen && (!options_over || arguments->operands.count == 0);
        bool lone_dash = text_equal(word->value, TEXT("-")) && program_runs_something(arguments->program);
        if (may_end && text_equal(word->value, TEXT("--"))) {
            options_over = dashes_seen = true;
            scan->doubt = false;
        } else if (!options_over && (lone_dash || scan_option(scan, word))) {
            options_over = !lone_dash && latest(scan)->meaning == MEANS_MODULE;
        } else {
            *VECTOR_ADD(scan->scratch, &arguments->operands) = (struct operand){word, scan->doubt};
            scan->doubt = false;
            if (!enter_subcommand(scan, word->value) && options_come_first(arguments->program))
                options_over = true;
        }
    }
}

const struct arguments *command_arguments(polrt_scratch *scratch, struct command *command)
{
    if (command->arguments)
        return command->arguments;
    command->arguments = SCRATCH_NEW(scratch, struct arguments, .program = command->program);
    if (command->kind == COMMAND_SIMPLE && command->words.count > 1) {
        const struct word *words = command->words.items;
        scan_all(&(struct scan){scratch, command->arguments, .next = words + 1, .end = words + command->words.count});
    }
    return command->arguments;
}

bool option_is(const struct given_option *option, struct text name)
{
    for (struct text rest = option->spellings; rest.length;)
        if (text_equal(text_cut(&rest, '|'), name))
            return true;
    return false;
}

const struct given_option *arguments_option(const struct arguments *arguments, const char *name)
{
    for (size_t i = arguments->options.count; i-- > 0;)
        if (option_is(&arguments->options.items[i], text_of(name)))
            return &arguments->options.items[i];
    return NULL;
}

const struct given_option *arguments_meaning(const struct arguments *arguments, enum option_meaning meaning)
{
    for (size_t i = arguments->options.count; i-- > 0;)
        if (arguments->options.items[i].meaning == (char)meaning && !arguments->options.items[i].negated)
            return &arguments->options.items[i];
    return NULL;
}
