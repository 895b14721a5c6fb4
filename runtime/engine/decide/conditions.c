/* Conditions on the parsed command. In a stopping rule each key asks whether the command may do a thing; in a granting
 * rule, whether it surely does nothing else. */
#include "engine/decide/grants.h"
#include "engine/decide/places.h"
#include "engine/match/glob.h"
#include "engine/shell/streams.h"

/* One condition against one command. */
struct condition_test {
    struct judge *judge;
    struct command *command;
    const struct blob_condition *condition;
    const struct blob_pattern *pattern; /* the rule's, unless the condition is nested in another */
    bool stops;
    size_t first_operand; /* after the subcommand */
};

static const struct blob_pattern *pattern_at(const struct condition_test *test, struct blob_range range, uint32_t index)
{
    return &test->judge->policy->patterns[range.first + index];
}

static struct text text_at(const struct condition_test *test, struct blob_range range, uint32_t index)
{
    return blob_pattern_text(test->judge->policy, pattern_at(test, range, index));
}

static const struct arguments *arguments_of(const struct condition_test *test)
{
    return command_arguments(test->judge->scratch, test->command);
}

/* With `any_folder`, a name also fits a program that is called by its path. */
static bool program_fits(const struct condition_test *test, struct blob_range globs, bool any_folder)
{
    const struct command *command = test->command;

    if (command->kind != COMMAND_SIMPLE || command->words.count == 0)
        return false;
    struct text word = command->words.items[0].value;
    bool has_folder = word.length != command->name.length;
    for (uint32_t i = 0; i < globs.count; i++) {
        struct text glob = text_at(test, globs, i);
        bool by_path = has_folder && text_find(glob, '/');
        if (!by_path && is_letter(glob.at[0]) && !text_starts(command->name, (struct text){glob.at, 1}))
            continue;
        if ((by_path ? !memmem(word.at, word.length, "/../", 4) : any_folder || !has_folder) &&
            glob_matches(glob, pattern_at(test, globs, i)->form, false, by_path ? word : command->name))
            return true;
    }
    return false;
}

/* Fits the words of `wanted` to the operands from `next` on. Returns the index after them, or 0. */
static size_t words_fit(const struct condition_test *test, struct text wanted, size_t next, bool lenient)
{
    const struct arguments *arguments = arguments_of(test);
    struct text glob = text_cut(&wanted, ' ');
    bool floating = text_equal(glob, TEXT("**"));

    if (floating)
        glob = text_cut(&wanted, ' ');
    for (size_t end = 0; next < arguments->operands.count; next++) {
        const struct operand *operand = &arguments->operands.items[next];
        scratch_descend(test->judge->scratch);
        if (glob_matches(glob, BLOB_WILDCARD, false, operand->word->value))
            end = wanted.length ? words_fit(test, wanted, next + 1, lenient) : next + 1;
        scratch_ascend(test->judge->scratch);
        if (end || !(floating || (lenient && operand->doubtful)))
            return end;
    }
    return 0;
}

static size_t subcommand_end(const struct condition_test *test, struct blob_range subcommands, bool lenient)
{
    const struct arguments *arguments = arguments_of(test);
    const struct operand *first = arguments->operands.items;
    size_t end = 0;

    for (uint32_t i = 0; i < subcommands.count && arguments->operands.count && !end; i++) {
        struct text wanted = text_at(test, subcommands, i);
        /* Most are ruled out by their first letter. */
        if (!is_letter(wanted.at[0]) || first->doubtful || text_starts(first->word->value, (struct text){wanted.at, 1}))
            end = words_fit(test, wanted, 0, lenient);
    }
    return end;
}

/* wanted: ('-' | '--') name ('=' glob)? */
static bool option_fits(const struct given_option *option, struct text wanted)
{
    struct text value = wanted, flag = text_cut(&value, '='), name = without_dashes(flag), word = option->word;

    /* A program with no definition may mean -name as one option. */
    if (!option_is(option, name) && !(name.length > 1 && text_equal(text_cut(&word, '='), flag)))
        return false;
    if (flag.length == wanted.length)
        return !option->negated;
    return glob_matches(value, BLOB_WILDCARD, false, option->value.value);
}

static bool has_option(const struct condition_test *test, struct text wanted)
{
    const struct arguments *arguments = arguments_of(test);

    scratch_charge(test->judge->scratch, arguments->options.count * 8);
    for (size_t i = 0; i < arguments->options.count; i++) {
        struct given_option option = arguments->options.items[i];
        /* If its definition does not say that it takes a value, the word after it may be one. */
        if (!option.value.value.at && option.after < arguments->operands.count &&
            arguments->operands.items[option.after].doubtful)
            option.value = *arguments->operands.items[option.after].word;
        if (option_fits(&option, wanted))
            return true;
    }
    return false;
}

static uint32_t count_options(const struct condition_test *test, struct blob_range options)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < options.count && arguments_of(test)->options.count; i++)
        count += has_option(test, text_at(test, options, i));
    return count;
}

static bool condition_names_option(const struct condition_test *test, const struct given_option *option)
{
    struct blob_range all = test->condition->patterns;

    for (uint32_t i = 0; i < all.count; i++) {
        enum blob_field field = pattern_at(test, all, i)->field;
        if ((field == BLOB_OPTIONS || field == BLOB_ANY_OPTION) && option_fits(option, text_at(test, all, i)))
            return true;
    }
    return false;
}

/* A grant of a subcommand does not look through an option before it, unless the condition names that option. */
static bool globals_are_covered(const struct condition_test *test)
{
    const struct given_option *option = first_significant_global(test->judge, test->command, 0);

    while (option && condition_names_option(test, option))
        option = first_significant_global(test->judge, test->command,
                                          (size_t)(option - arguments_of(test)->options.items) + 1);
    return !option;
}

static size_t count_operands(const struct condition_test *test, struct blob_range globs)
{
    const struct arguments *arguments = arguments_of(test);
    size_t count = 0;

    for (size_t i = test->first_operand; i < arguments->operands.count; i++)
        count += match_any(test->judge->policy, test->judge->scratch, globs, arguments->operands.items[i].word->value,
                           false);
    return count;
}

/* What ssh or a container runs does not work in the folder that the line is in. */
static bool runs_here(const struct command *command)
{
    static const char *const local[] = {"sh",   "bash",    "zsh",  "dash",    "eval",
                                        "exec", "command", "time", "timeout", "xargs"};
    while ((command = command->parent)) {
        bool is_local = !command->carried && !command->nested;
        for (size_t i = 0; i < sizeof local / sizeof *local; i++)
            is_local |= text_equal(command->name, text_of(local[i]));
        if (!is_local)
            return false;
    }
    return true;
}

/* `paths` may name the file's text in git, which no wall hides. */
static bool is_left_to_sandbox(const struct condition_test *test, const struct touch *touch, enum blob_field field)
{
    return test->pattern && field != BLOB_PATHS && touch->sure && !glob_has_wildcard(touch->path) &&
           runs_here(test->command) && judge_leaves_to_sandbox(test->judge, test->pattern, touch->path);
}

static bool paths_fit(const struct condition_test *test, struct blob_range patterns, enum blob_field field)
{
    const struct touches *touches = command_touches(test->judge->scratch, test->command, test->judge->home);
    bool any = false;

    for (size_t i = 0; i < touches->count; i++) {
        if (!(touches->items[i].effects & BLOB_NEEDS_EFFECT(field)))
            continue;
        if (touch_fits(test->judge, &touches->items[i], patterns, test->stops) == test->stops &&
            !(test->stops && is_left_to_sandbox(test, &touches->items[i], field)))
            return test->stops;
        any = true;
    }
    /* That every one of no paths fits must not grant every program. */
    return !test->stops && (any || pattern_at(test, test->condition->patterns, 0)->field == BLOB_PROGRAM);
}

/* A folder that is not known may be any. */
static bool folder_fits(const struct condition_test *test, struct blob_range patterns)
{
    struct judge *judge = test->judge;
    struct text folder = command_workplace(judge->scratch, test->command, judge->home);
    struct touch touch = {folder, .sure = true, .relative = text_equal(folder, judge->cwd)};

    return folder.length ? touch_fits(judge, &touch, patterns, test->stops) : test->stops;
}

static bool text_fits(const struct condition_test *test, struct blob_range regexes, bool if_unsure)
{
    struct judge *judge = test->judge;
    const word_list *words = &test->command->words;
    struct builder text = {.text = TEXT("")};

    for (size_t i = 1; i < words->count; i++)
        builder_add_word(judge->scratch, &text, words->items[i].value);
    struct text input = command_input(judge->scratch, test->command, 0).text;
    builder_add(judge->scratch, &text, input.length ? TEXT("\n") : TEXT(""));
    builder_add(judge->scratch, &text, input);
    return match_any(judge->policy, judge->scratch, regexes, text.text, if_unsure);
}

static bool key_holds(struct condition_test *test, enum blob_field field, struct blob_range patterns)
{
    switch (field) {
    case BLOB_PROGRAM:
        return program_fits(test, patterns, test->stops);
    case BLOB_WITHOUT_PROGRAM:
        return !program_fits(test, patterns, true);
    case BLOB_SUBCOMMAND:
        test->first_operand = subcommand_end(test, patterns, test->stops);
        return test->first_operand && (test->stops || globals_are_covered(test));
    case BLOB_WITHOUT_SUBCOMMAND:
        return !subcommand_end(test, patterns, !test->stops);
    case BLOB_OPTIONS:
        return count_options(test, patterns) == patterns.count;
    case BLOB_ANY_OPTION:
        return count_options(test, patterns) > 0;
    case BLOB_WITHOUT_OPTIONS:
        return count_options(test, patterns) == 0;
    case BLOB_OPERANDS:
        return count_operands(test, patterns) > 0;
    case BLOB_ONLY_OPERANDS:
        return test->first_operand + count_operands(test, patterns) == arguments_of(test)->operands.count;
    case BLOB_WITHOUT_OPERANDS:
        return count_operands(test, patterns) == 0;
    case BLOB_PATHS:
    case BLOB_READS:
    case BLOB_WRITES:
    case BLOB_DELETES:
        return paths_fit(test, patterns, field);
    case BLOB_FOLDER:
        return folder_fits(test, patterns);
    case BLOB_UNDOABLE:
        return true;
    case BLOB_TEXT:
        return text_fits(test, patterns, test->stops);
    case BLOB_WITHOUT_TEXT:
        return !text_fits(test, patterns, !test->stops);
    default:
        return false;
    }
}

/* Whether --help or a dry run keeps the command from doing what a stopping condition describes. It does not if the
 * condition bans the program outright or names that option. Paths look after themselves, since redirections remain. */
static bool is_dry_run(const struct condition_test *test)
{
    const struct command *command = test->command;
    const struct given_option *option = command->arguments ? arguments_harmless_option(command->arguments) : NULL;
    struct blob_range all = test->condition->patterns;
    bool describes_arguments = false;

    if (!option || command->nested || condition_names_option(test, option))
        return false;
    for (uint32_t i = 0; i < all.count; i++) {
        enum blob_field field = pattern_at(test, all, i)->field;
        if (field >= BLOB_READS && field <= BLOB_DELETES)
            return false;
        describes_arguments |=
            field == BLOB_SUBCOMMAND || field == BLOB_OPTIONS || field == BLOB_ANY_OPTION || field == BLOB_OPERANDS;
    }
    return describes_arguments;
}

static bool condition_holds(struct condition_test test);

/* Each relation that the condition has must hold, by any one of its conditions, and no exception may. An exception to a
 * stop is tried as a grant would be, and the other way round, so that doubt never helps the command. */
static bool relations_hold(const struct condition_test *test)
{
    const struct blob_condition *nested = test->condition + 1, *end = nested + test->condition->descendants;
    unsigned wanted = 0, found = 0;
    bool excepted = false;
    command_list others = {0};

    scratch_descend(test->judge->scratch);
    for (uint32_t listed = BLOB_ITSELF; nested < end && !excepted; nested += 1 + nested->descendants) {
        if (nested->relation == BLOB_UNLESS) {
            excepted =
                condition_holds((struct condition_test){test->judge, test->command, nested, .stops = !test->stops});
            continue;
        }
        unsigned bit = 1U << nested->relation;
        if (nested->relation != listed)
            others = related_commands(test->judge, test->command, listed = nested->relation);
        wanted |= bit;
        for (size_t i = 0; i < others.count && !(found & bit); i++)
            if (condition_holds((struct condition_test){test->judge, others.items[i], nested, .stops = test->stops}))
                found |= bit;
    }
    scratch_ascend(test->judge->scratch);
    return found == wanted && !excepted;
}

static bool condition_holds(struct condition_test test)
{
    struct judge *judge = test.judge;
    struct blob_range all = test.condition->patterns;

    scratch_charge(judge->scratch, 8 + all.count);
    for (uint32_t i = 0, count; i < all.count; i += count) {
        const struct blob_pattern *first = pattern_at(&test, all, i);
        count = first->owner < all.count - i ? first->owner + 1 : all.count - i;
        if (!key_holds(&test, first->field, (struct blob_range){all.first + i, count}))
            return false;
    }
    /* A blob of format 1 was compiled when a dry run counted like any other, and keeps its verdicts. */
    if (test.stops && judge->policy->header->version > 1 && is_dry_run(&test))
        return false;
    return test.condition->descendants == 0 || relations_hold(&test);
}

/* The conditions that a command could meet. */
struct shortlist {
    struct judge *judge;
    struct command *command;
    uint32_t serial;
    unsigned lacks; /* the needs that it does not meet */
    VECTOR(uint32_t) patterns;
};

static void shortlist_add(struct shortlist *list, const uint32_t *numbers, uint32_t count)
{
    const struct blob_pattern *patterns = list->judge->policy->patterns;
    const struct blob_condition *conditions = list->judge->policy->conditions;
    const unsigned lacks = list->lacks;
    struct pattern_mark *marks = list->judge->scratch->marks;

    scratch_charge(list->judge->scratch, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct blob_pattern *pattern = &patterns[numbers[i]];
        if (pattern->field != BLOB_COMMAND || conditions[pattern->detail].needs & lacks ||
            marks[numbers[i]].listed == list->serial)
            continue;
        marks[numbers[i]].listed = list->serial;
        *VECTOR_ADD(list->judge->scratch, &list->patterns) = numbers[i];
    }
}

static void shortlist_by_word(struct shortlist *list, struct text word)
{
    struct judge *judge = list->judge;
    struct candidates found = match_candidates(judge->policy, judge->scratch, BLOB_SUBJECT_PROGRAM, word, false);

    shortlist_add(list, found.items, found.count);
}

/* Those on a program that has too many to try each. An option goes by each name that option_fits tries. */
static void shortlist_by_arguments(struct shortlist *list)
{
    const struct arguments *arguments = command_arguments(list->judge->scratch, list->command);

    for (size_t i = 0; i < arguments->operands.count; i++)
        shortlist_by_word(list, arguments->operands.items[i].word->value);
    for (size_t i = 0; i < arguments->options.count; i++) {
        const struct given_option *option = &arguments->options.items[i];
        shortlist_by_word(list, option->name);
        shortlist_by_word(list, without_dashes(option->word));
        for (struct text rest = option->spellings; rest.length;)
            shortlist_by_word(list, without_dashes(text_cut(&rest, ' ')));
    }
}

/* Those that are not found by their program, and whose paths the command may touch. */
static void shortlist_by_paths(struct shortlist *list, const struct touches *touches)
{
    struct judge *judge = list->judge;
    struct blob_range all = judge->policy->header->path_conditions;

    for (size_t i = 0; i < touches->count; i++) {
        struct text path = touches->items[i].path;
        if (touches->items[i].effects == EFFECT_NAMES && !(judge->policy->header->uses & BLOB_USES_ANY_OPERAND))
            continue;
        if (touch_is_wild(judge, &touches->items[i])) {
            shortlist_add(list, judge->policy->targets + all.first, all.count);
            return;
        }
        /* Their literals start with a slash. */
        path = path.at[0] == '/' ? path : scratch_concat(judge->scratch, TEXT("/"), path);
        struct candidates found = match_candidates(judge->policy, judge->scratch, BLOB_SUBJECT_TOUCHED, path, false);
        shortlist_add(list, found.items, found.count);
    }
}

/* For a condition that holds. The hit's note tells --explain why the fact does not help. */
static void ask_whether_undoable(struct judge *judge, const struct blob_condition *condition, struct command *command,
                                 struct hit *hit)
{
    struct blob_range found = blob_field_range(judge->policy, condition->patterns, BLOB_UNDOABLE);
    if (!found.count || judge->policy->header->default_action >= POLRT_ASK) /* nothing runs there without a grant */
        return;
    bool ignored_too = strcmp(judge->policy->strings + judge->policy->patterns[found.first].written, "work") != 0;
    struct text folder = command_workplace(judge->scratch, command, judge->home);
    hit->undoable =
        judge->setting.is_undoable && folder.length && runs_here(command) &&
        judge->setting.is_undoable(judge->setting.context, scratch_string(judge->scratch, folder), ignored_too);
    hit->note = hit->undoable ? "parsed" : "parsed, and no checkpoint covers what would be lost";
}

void hits_of_conditions(struct judge *judge, struct command *command, hit_list *hits)
{
    const polrt_policy *policy = judge->policy;
    struct shortlist list = {judge, command, ++judge->scratch->serial, .lacks = 0};

    if (policy->header->uses & BLOB_USES_CODE_SOURCES && !related_commands(judge, command, BLOB_RUNS_OUTPUT_OF).count)
        list.lacks = BLOB_NEEDS_CODE_SOURCE;
    if (policy->header->path_conditions.count) {
        const struct touches *touches = command_touches(judge->scratch, command, judge->home);
        unsigned effects = 0;
        for (size_t i = 0; i < touches->count; i++)
            effects |= touches->items[i].effects;
        list.lacks |= (BLOB_NEEDS_CODE_SOURCE - 1) & ~effects;
        shortlist_by_paths(&list, touches);
    }
    shortlist_by_word(&list, command->name);
    if (policy->header->uses & BLOB_USES_ARGUMENTS)
        shortlist_by_arguments(&list);

    for (size_t i = 0; i < list.patterns.count; i++) {
        const struct blob_pattern *pattern = &policy->patterns[list.patterns.items[i]];
        const struct blob_condition *condition = &policy->conditions[pattern->detail];
        bool stops = pattern_stops(judge, pattern);
        if (!condition_holds((struct condition_test){judge, command, condition, pattern, .stops = stops}))
            continue;
        struct hit hit = {list.patterns.items[i], ALL_FORMS, .text = command->raw, .note = "parsed"};
        if (stops)
            ask_whether_undoable(judge, condition, command, &hit);
        *VECTOR_ADD(judge->scratch, hits) = hit;
    }
}
