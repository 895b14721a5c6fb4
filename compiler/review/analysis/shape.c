/* What a pattern says about the commands that it fits.
 *
 * The engine tries a pattern on several spellings, passes grants on to the commands that they name, and does not count
 * a stop twice. So one pattern's texts lying within another's proves little until their shapes are known. */
#include "engine/match/glob.h"
#include "engine/programs/programs.h"
#include "engine/shell/follow.h"
#include "review/analysis/solver.h"

#define MOST_HEADS 256U
#define LONGEST_HEAD 256U
#define MOST_TAIL_STATES 32U
#define PLACEHOLDER 1U /* what the engine puts in place of a name, to see whether a pattern depends on it */

#define OPERATORS "$`();&|<>{}\n#"
#define KEYWORDS "if then else elif fi do done while until for case esac select in function time coproc ! [[ ]]"

/* One of the literal starts that a pattern allows. Anything may follow an open one. */
struct head {
    struct text text;
    bool open;
    bool lasting; /* a match that is cut short anywhere after it is still one */
};

struct head_finder {
    struct solver *solver;
    struct automaton *automaton;
    LIST(struct head) heads;
    char text[LONGEST_HEAD];
};

/* Whether the pattern treats every byte from this state on as it treats the placeholder, as a final * does. */
static bool ignores_the_rest(struct automaton *automaton, uint32_t start, bool *lasting)
{
    uint32_t states[MOST_TAIL_STATES] = {start};
    size_t count = 1;

    *lasting = automaton_accepts(automaton, start);
    for (size_t i = 0; i < count; i++) {
        uint32_t on_placeholder = automaton_step(automaton, states[i], PLACEHOLDER);
        if (states[i] == STATE_LOST || (i == 0 && on_placeholder == STATE_DEAD))
            return false;
        for (unsigned byte = 1; byte < 256; byte++) {
            uint32_t next = automaton_step(automaton, states[i], byte);
            size_t known = 0;
            if (next == STATE_DEAD)
                continue;
            if (next != on_placeholder && byte < 0x80 && !is_slash((char)byte))
                return false;
            *lasting &= byte >= 0x80 || automaton_accepts(automaton, next);
            while (known < count && states[known] != next)
                known++;
            if (known == MOST_TAIL_STATES)
                return false;
            states[known] = next;
            count += known == count;
        }
    }
    return true;
}

/* A backslash that does as a slash does, or a blank that does as a space does, adds nothing. */
static bool is_variant(struct automaton *automaton, uint32_t state, unsigned byte)
{
    unsigned usual = byte == '\\' ? '/' : byte >= '\t' && byte <= '\r' ? ' ' : 0;
    return usual && automaton_step(automaton, state, usual) == automaton_step(automaton, state, byte);
}

static bool add_head(struct head_finder *finder, size_t length, bool open, bool lasting)
{
    struct arena *arena = finder->solver->arena;

    LIST_PUSH(arena, &finder->heads, (struct head){{arena_copy(arena, finder->text, length), length}, open, lasting});
    return finder->heads.count <= MOST_HEADS;
}

/* False if there are too many, or the pattern looks at more than its heads. */
static bool find_heads(struct head_finder *finder, uint32_t state, size_t length)
{
    struct automaton *automaton = finder->automaton;
    bool lasting;

    if (state == STATE_LOST || length == LONGEST_HEAD)
        return false;
    if (ignores_the_rest(automaton, state, &lasting))
        return add_head(finder, length, true, lasting);
    if (automaton_step(automaton, state, PLACEHOLDER) != STATE_DEAD ||
        (automaton_accepts(automaton, state) && !add_head(finder, length, false, true)))
        return false;
    for (unsigned byte = 1; byte < 256; byte++) {
        uint32_t next = automaton_step(automaton, state, byte);
        bool more_blanks = byte == ' ' && length && finder->text[length - 1] == ' ' && next == state;
        if (next == STATE_DEAD || is_variant(automaton, state, byte) || more_blanks)
            continue;
        finder->text[length] = (char)byte;
        if (strchr(OPERATORS, (int)byte) || !find_heads(finder, next, length + 1))
            return false;
    }
    return true;
}

static struct text common_head(struct head_finder *finder)
{
    struct automaton *automaton = finder->automaton;
    size_t length = 0;

    for (uint32_t state = automaton->start; length < LONGEST_HEAD && !automaton_accepts(automaton, state);) {
        unsigned only = 0, ways = 0;
        for (unsigned byte = 1; byte < 256 && ways < 2; byte++) {
            if (automaton_step(automaton, state, byte) != STATE_DEAD && !(byte == '\\' && only == '/')) {
                only = byte;
                ways++;
            }
        }
        if (ways != 1)
            break;
        finder->text[length++] = (char)only;
        state = automaton_step(automaton, state, only);
    }
    return (struct text){arena_copy(finder->solver->arena, finder->text, length), length};
}

/* Whether every spelling keeps this byte of a word as it is. */
static bool is_stable(char c)
{
    return is_name_byte(c) || (c && strchr("-.:+@,", c));
}

/* Takes the next word, if it is whole and is the same in every spelling. */
static struct text take_word(struct head *head)
{
    size_t length = 0;

    while (length < head->text.length && is_stable(head->text.at[length]))
        length++;
    if (length == head->text.length ? head->open : head->text.at[length] != ' ')
        return NO_TEXT;
    return text_cut(&head->text, ' ');
}

static bool is_operand(struct text word)
{
    return word.length && word.at[0] != '-' && !is_digit(word.at[0]);
}

/* Whether a command of this row, with this rest of a head, may hold another. */
static bool may_carry(const struct program *row, struct head rest, bool guesses_count)
{
    bool guessed = row->flags & RUNNER || program_takes_code(row) || row->role == ROLE_INTERPRETER ||
                   row->role == ROLE_RM || row->role == ROLE_SED;

    if (guessed ? guesses_count : program_runs_something(row) || row->role == ROLE_DECLARE)
        return true;
    struct text word = take_word(&rest), start = word.length || !rest.open ? word : rest.text;
    bool known = is_operand(start) && (word.length || take_word(&(struct head){.text = start}).length);
    /* An option may run something, unless it would have to come before a subcommand that is there already. */
    if (guesses_count && row->flags & RUNS_BY_DEFINITION && !(known && row->flags & GLOBALS_FIRST))
        return true;
    const struct program *subcommands = relative_items(&row->subcommands.programs);
    for (const struct program *sub = subcommands; sub < subcommands + row->subcommands.programs.count; sub++) {
        bool may_be = !known;
        for (struct text names = relative_text(&sub->names); names.length && !may_be;)
            may_be = word.length ? text_equal(text_cut(&names, ' '), word) : text_starts(text_cut(&names, ' '), start);
        if (may_be && may_carry(sub, known && word.length ? rest : (struct head){.open = true}, guesses_count))
            return true;
    }
    return false;
}

static bool head_may_carry(const struct side *side, struct head head, bool guesses_count)
{
    struct text program = take_word(&head);

    return !program.length || text_listed(program, KEYWORDS) ||
           may_carry(program_find(side->policy->programs, program), head, guesses_count);
}

static void raise_to(size_t *most, size_t value)
{
    *most = value > *most ? value : *most;
}

/* How much of the head it takes to reach into this word of the line that starts with it. */
static size_t reach_into(struct text line, struct head head, struct text word)
{
    if (!text_holds(line, word.at)) /* it was copied, and only a pattern with no wildcard names it */
        return head.open ? head.text.length : SIZE_MAX;
    size_t offset = (size_t)(word.at - line.at) + strspn(word.at, "/\\");
    return offset < head.text.length ? offset + 1 : 0;
}

static bool is_guess(const struct command *command)
{
    return command->guessed || command->original;
}

/* Asks the engine which programs and variables begin within the head, when this follows it. */
static void probe_naming(const struct side *side, struct head head, const char *after, struct shape *shape)
{
    struct solver *solver = side->solver;
    struct text line = text_of(arena_printf(solver->arena, "%s%s", head.text.at, after));

    scratch_reset(solver->scratch);
    if (_setjmp(solver->scratch->give_up)) {
        shape->naming = shape->naming_unguessed = SIZE_MAX;
        return;
    }
    struct script *script = shell_parse(solver->scratch, line);
    const struct command *command = shell_follow(solver->scratch, side->policy->programs, script, TEXT("/"), TEXT("/"));
    if (script->source->broken || !command)
        shape->naming = shape->naming_unguessed = SIZE_MAX;
    for (; command; command = command->earlier) {
        size_t reach = 0;
        for (size_t i = 0; i < command->assignments.count; i++)
            raise_to(&reach, reach_into(line, head, command->assignments.items[i].raw));
        for (size_t i = 0; i < command->words.count; i++)
            if (i ? command->program->role == ROLE_DECLARE : command->words.items[0].raw.at != line.at)
                raise_to(&reach, reach_into(line, head, command->words.items[i].raw));
        raise_to(&shape->naming, reach);
        raise_to(&shape->naming_unguessed, is_guess(command) ? 0 : reach);
    }
}

static void find_naming(const struct side *side, struct head head, struct shape *shape)
{
    if (!head_may_carry(side, head, true))
        return;
    probe_naming(side, head, head.open ? "x x" : "", shape);
    if (head.open)
        probe_naming(side, head, "x=x x", shape);
}

/* For a glob such as `cat *.md`. Its end closes no substitution, so it names a program only if one can be carried. */
static void find_naming_with_tail(struct clause clause, struct shape *shape)
{
    struct text glob = clause_text(clause), rest = text_after(glob, strcspn(glob.at, "*?["));
    struct head head = {shape->head, .open = true};

    rest = text_after(rest, strspn(rest.at, "*?/"));
    if ((clause_pattern(clause)->form != BLOB_GLOB && clause_pattern(clause)->form != BLOB_SHALLOW) ||
        glob_has_wildcard(rest) || strpbrk(glob.at, OPERATORS))
        return;
    shape->naming = head_may_carry(clause.side, head, true) ? SIZE_MAX : 0;
    shape->naming_unguessed = head_may_carry(clause.side, head, false) ? SIZE_MAX : 0;
}

static void find_words(struct solver *solver, const struct head *heads, size_t count, struct shape *shape)
{
    bool all_programs = true, all_subcommands = true;

    for (size_t i = 0; i < count; i++) {
        struct head rest = heads[i];
        struct text program = take_word(&rest), subcommand = take_word(&rest);
        all_programs &= program.length && !text_listed(program, KEYWORDS);
        all_subcommands &= is_operand(subcommand);
        LIST_PUSH(solver->arena, &shape->programs, program);
        LIST_PUSH(solver->arena, &shape->subcommands, subcommand);
    }
    shape->programs.count = all_programs ? count : 0;
    shape->subcommands.count = all_programs && all_subcommands ? count : 0;
}

static void find_gap(struct clause clause, struct head head, struct shape *shape)
{
    struct text bare = text_trimmed(head.text);

    if (bare.length == head.text.length || clause_fits(clause, bare))
        return;
    shape->plain &= !shape->gap.at;
    shape->gap = (struct text){arena_copy(clause.side->solver->arena, bare.at, bare.length), bare.length};
}

static void read_text_shape(struct clause clause, struct shape *shape)
{
    struct solver *solver = clause.side->solver;
    struct head_finder finder = {solver, .automaton = language_of(clause)};

    shape->head = common_head(&finder);
    if (!finder.automaton->exact || !find_heads(&finder, finder.automaton->start, 0)) {
        find_words(solver, &(struct head){shape->head, .open = true}, 1, shape);
        if (finder.automaton->exact)
            find_naming_with_tail(clause, shape);
        return;
    }
    find_words(solver, finder.heads.items, finder.heads.count, shape);
    shape->naming = shape->naming_unguessed = 0;
    shape->plain = shape->leaf = true;
    for (size_t i = 0; i < finder.heads.count; i++) {
        struct head head = finder.heads.items[i];
        struct text rest = head.text;
        shape->plain &= head.text.length && head.lasting && !text_listed(text_cut(&rest, ' '), KEYWORDS);
        shape->leaf &= !head_may_carry(clause.side, head, true);
        find_gap(clause, head, shape);
        find_naming(clause.side, head, shape);
    }
    shape->leaf &= shape->plain;
}

/* The first word of each of the key's patterns. None unless all are steady. */
static text_array first_words(struct condition_case condition, enum blob_field field)
{
    struct blob_range range = condition_key(condition, field);
    text_array words = {0};

    for (uint32_t i = 0; i < range.count; i++) {
        struct text word =
            take_word(&(struct head){.text = clause_text(clause_with(condition.clause, range.first + i))});
        if (!word.length)
            return (text_array){0};
        LIST_PUSH(condition.clause.side->solver->arena, &words, word);
    }
    return words;
}

const struct shape *shape_of(struct clause clause)
{
    struct pattern_cache *cache = cache_of(clause);

    if (cache->shape)
        return cache->shape;
    struct shape *shape = ARENA_NEW(clause.side->solver->arena, struct shape, 1);
    shape->naming = shape->naming_unguessed = SIZE_MAX;
    if (field_is_text(clause_field(clause))) {
        read_text_shape(clause, shape);
    } else if (clause_field(clause) == BLOB_COMMAND) {
        shape->programs = first_words(condition_of(clause), BLOB_PROGRAM);
        shape->subcommands = first_words(condition_of(clause), BLOB_SUBCOMMAND);
    }
    return cache->shape = shape;
}

/* ---- Disjointness ---- */

static bool has_word(const text_array *words, struct text word)
{
    for (size_t i = 0; i < words->count; i++)
        if (text_equal(words->items[i], word))
            return true;
    return false;
}

/* Whether two lists have a word in common, or either is not known. */
static bool words_may_meet(const text_array *a, const text_array *b)
{
    for (size_t i = 0; i < a->count; i++)
        if (has_word(b, a->items[i]))
            return true;
    return !a->count || !b->count;
}

/* Whether it counts only for a command that is spelt as it looks. */
static bool is_grant(struct clause clause)
{
    return !clause_stops(clause) && !field_is_exception(clause_field(clause));
}

/* Whether all its hits are on commands of its own programs. */
static bool keeps_to_its_programs(struct clause clause)
{
    if (clause_field(clause) == BLOB_COMMAND)
        return true;
    if (clause_stops(clause) && !field_is_exception(clause_field(clause)))
        return !(clause_pattern(clause)->flags & BLOB_PIPED) || shape_of(clause)->plain;
    /* What cancels a grant does so for all that is inside the command, such as a substitution in place of its star. */
    if (!clause_stops(clause) && !is_grant(clause))
        return clause_pattern(clause)->form == BLOB_EXACT && shape_of(clause)->leaf;
    return shape_of(clause)->naming == 0 && (is_grant(clause) || shape_of(clause)->plain);
}

/* A removal is spelt `rm -rf PATH`, whichever program makes it, and keeps that program's grants and conditions. */
static bool may_meet_removal(struct clause text, struct clause other)
{
    const text_array *programs = &shape_of(other)->programs;

    if (clause_field(text) == BLOB_COMMAND || !has_word(&shape_of(text)->programs, TEXT("rm")))
        return false;
    for (size_t i = 0; i < programs->count; i++) {
        enum program_role role = program_find(text.side->policy->programs, programs->items[i])->role;
        if (role == ROLE_RM || role == ROLE_FIND)
            return true;
    }
    return false;
}

/* Whether no option can come before the subcommand that it finds, and be taken to have that for its value. */
static bool pins_subcommand(struct clause clause)
{
    if (clause_field(clause) != BLOB_COMMAND)
        return is_grant(clause) || !has_word(&shape_of(clause)->programs, TEXT("git"));
    struct condition_case condition = condition_of(clause);
    return is_grant(clause) && !condition_key(condition, BLOB_OPTIONS).count &&
           !condition_key(condition, BLOB_ANY_OPTION).count;
}

static bool heads_diverge(struct clause a, struct clause b)
{
    struct text one = shape_of(a)->head, other = shape_of(b)->head;
    struct head rest = {one, .open = true};

    if (text_is(take_word(&rest), "git") && !(rest.text.length && is_letter(rest.text.at[0])))
        return false;
    for (size_t i = 0; i < one.length && i < other.length; i++) {
        const char pair[] = {one.at[i], other.at[i]};
        bool starts_word = i == 0 || one.at[i - 1] == ' ';
        for (size_t which = 0; which < 2; which++)
            if (pair[which] == ' ' ? starts_word : !is_stable(pair[which]) || (starts_word && is_digit(pair[which])))
                return false;
        if (pair[0] != pair[1])
            return !text_starts(other, TEXT("git -"));
    }
    return false;
}

bool shapes_are_disjoint(struct clause a, struct clause b)
{
    const struct shape *one = shape_of(a), *other = shape_of(b);

    if (!one->programs.count || !other->programs.count || !keeps_to_its_programs(a) || !keeps_to_its_programs(b) ||
        may_meet_removal(a, b) || may_meet_removal(b, a))
        return false;
    if (!words_may_meet(&one->programs, &other->programs))
        return true;
    if (!words_may_meet(&one->subcommands, &other->subcommands) && (pins_subcommand(a) || pins_subcommand(b)))
        return true;
    return heads_diverge(a, b);
}
