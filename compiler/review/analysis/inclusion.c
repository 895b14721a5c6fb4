#include "review/analysis/inclusion.h"

#include "engine/match/glob.h"
#include "engine/match/match.h"

#define BEYOND_REGULAR "a regex is beyond the regular subset"
#define STEPS_FOR_A_CONDITION 30U
#define OUT_OF_BUDGET "the search reached its budget"

/* One field that stands for all those that are matched against the same text, such as a list and its exceptions. */
static enum blob_field kind_of(enum blob_field field)
{
    if (field_is_text(field))
        return BLOB_COMMAND_MATCHES;
    return field_is_exception(field) ? field - 1 : field;
}

static enum blob_subject index_of(enum blob_field kind)
{
    switch (kind) {
    case BLOB_COMMAND_MATCHES:
        return BLOB_SUBJECT_COMMAND;
    case BLOB_COMMAND_ENV_ASSIGNMENTS:
        return BLOB_SUBJECT_ASSIGNMENT;
    case BLOB_PATH_MATCHES:
        return BLOB_SUBJECT_PATH;
    case BLOB_URL_MATCHES:
        return BLOB_SUBJECT_URL;
    case BLOB_DOMAIN_MATCHES:
        return BLOB_SUBJECT_DOMAIN;
    default:
        return BLOB_SUBJECT_COUNT;
    }
}

static bool is_tried_in(struct clause clause, enum universe universe)
{
    unsigned flags = clause_pattern(clause)->flags;

    if (kind_of(clause_pattern(clause)->field) != BLOB_PATH_MATCHES)
        return true;
    if (universe == NEARBY_PATH || universe == ANY_TEXT) /* the latter is for paths that climb */
        return flags & BLOB_RELATIVE && text_starts(clause_text(clause), TEXT("..")) == (universe == ANY_TEXT);
    return !(flags & BLOB_FROM_HOME) == (universe == ROOTED_PATH);
}

/* The result lasts until the solver's scratch is used again. */
static struct candidates look_up(const struct side *side, enum blob_subject index, const char *text)
{
    polrt_scratch *scratch = side->solver->scratch;

    scratch_reset(scratch);
    if (_setjmp(scratch->give_up))
        return (struct candidates){0};
    return match_candidates(side->policy, scratch, index, text_of(text), false);
}

clause_list candidates_for_text(struct arena *arena, struct side *side, enum blob_field field, enum universe universe,
                                const char *text)
{
    enum blob_field kind = kind_of(field);
    bool indexed = index_of(kind) != BLOB_SUBJECT_COUNT;
    struct candidates found = indexed ? look_up(side, index_of(kind), text) : (struct candidates){0};
    uint32_t count = indexed ? found.count : blob_count(side->policy, BLOB_PATTERNS);
    clause_list clauses = {0};

    for (uint32_t i = 0; i < count; i++) {
        struct clause clause = clause_of_pattern(side, indexed ? found.items[i] : i);
        if (kind_of(clause_pattern(clause)->field) == kind && is_tried_in(clause, universe))
            LIST_PUSH(arena, &clauses, clause);
    }
    return clauses;
}

static bool admitted(struct inclusion *inclusion, const struct pool *pool, struct clause candidate)
{
    if (candidate.rule - pool->rules.first >= pool->rules.count ||
        !pool->admits(inclusion->proof, inclusion->source, candidate))
        return false;
    inclusion->by = inclusion->by.side ? inclusion->by : candidate;
    return true;
}

static bool covered_by_twin(struct inclusion *inclusion, const struct pool *pool)
{
    const struct numbering *patterns = &pool->side->patterns;

    for (uint32_t i = numbering_first(patterns, clause_id(inclusion->source)); i != NO_PATTERN; i = patterns->next[i])
        if (admitted(inclusion, pool, clause_of_pattern(pool->side, i)))
            return true;
    return false;
}

static bool covered_by_standing(struct inclusion *inclusion, const struct pool *pool)
{
    for (size_t i = 0; i < pool->side->standing.count && !pool->only_patterns; i++)
        if (admitted(inclusion, pool, (struct clause){pool->side, pool->side->standing.items[i], NO_PATTERN}))
            return true;
    return false;
}

/* ---- By the texts that patterns fit ---- */

/* The language of an admitted pattern that fits the text, or NULL. */
static struct automaton *find_coverer(struct inclusion *inclusion, enum blob_field field, enum universe universe,
                                      const char *text)
{
    AUTO_ARENA struct arena arena = {0};

    for (size_t next = 0; next < inclusion->pool_count; next++) {
        const struct pool *pool = &inclusion->pools[next];
        clause_list candidates = candidates_for_text(&arena, pool->side, field, universe, text);
        for (size_t i = 0; i < candidates.count; i++) {
            struct clause candidate = candidates.items[i], by = inclusion->by;
            if (!clause_fits(candidate, text_of(text)) || !admitted(inclusion, pool, candidate))
                continue;
            if (language_of(candidate)->exact)
                return language_of(candidate);
            /* Its automaton accepts more than the regex does, so it proves nothing. */
            inclusion->by = by;
            inclusion->doubt = BEYOND_REGULAR;
        }
    }
    return NULL;
}

static void note_counterexample(struct inclusion *inclusion, enum universe universe, const char *text)
{
    if (!inclusion->uncovered) {
        inclusion->uncovered = text;
        inclusion->universe = universe;
    }
}

/* Whether each text that the product accepts is covered. */
static bool covered_in(struct inclusion *inclusion, struct product product, enum blob_field kind,
                       enum universe universe)
{
    struct solver *solver = inclusion->source.side->solver;
    const char *text = NULL;
    enum search_result result;

    if (universe != ANY_TEXT)
        product_require(&product, language_of_universe(solver, universe));
    while ((result = product_search(solver->arena, &product, &solver->budget, &text)) == SEARCH_FOUND) {
        struct automaton *coverer = find_coverer(inclusion, kind, universe, text);
        if (!coverer) {
            note_counterexample(inclusion, universe, text);
            if (!product.automata[0]->exact)
                inclusion->doubt = BEYOND_REGULAR;
            return false;
        }
        product_exclude(&product, coverer);
    }
    if (result == SEARCH_GAVE_UP)
        inclusion->doubt = OUT_OF_BUDGET;
    return result == SEARCH_NONE;
}

/* Most patterns are not covered, and their first sample shows it without any automaton. */
static bool sample_is_counterexample(struct inclusion *inclusion, enum universe universe)
{
    const char *sample = inclusion->also ? NULL : clause_sample(inclusion->source);

    if (!sample || !automaton_fits(language_of_universe(inclusion->source.side->solver, universe), text_of(sample)) ||
        find_coverer(inclusion, clause_field(inclusion->source), universe, sample))
        return false;
    note_counterexample(inclusion, universe, sample);
    if (!clause_fits(inclusion->source, text_of(sample)))
        inclusion->doubt = BEYOND_REGULAR;
    return true;
}

static bool covered_as_it_is_tried(struct inclusion *inclusion, unsigned universes)
{
    for (enum universe universe = ANY_TEXT; universe < UNIVERSE_COUNT; universe++) {
        struct product product = {0};
        if (!(universes & 1U << universe))
            continue;
        if (sample_is_counterexample(inclusion, universe))
            return false;
        product_require(&product, language_of(inclusion->source));
        if (inclusion->also)
            product_require(&product, language_of(*inclusion->also));
        if (!covered_in(inclusion, product, clause_field(inclusion->source), universe))
            return false;
    }
    return true;
}

static bool covered_by_texts(struct inclusion *inclusion)
{
    unsigned universes = clause_universes(inclusion->source);
    bool is_single = !(universes & (universes - 1));
    struct product product = {0};

    if ((!inclusion->also || (is_single && clause_universes(*inclusion->also) == universes)) &&
        covered_as_it_is_tried(inclusion, universes))
        return true;
    if (field_member(clause_field(inclusion->source)) != ON_PATH ||
        (universes == 1U << ROOTED_PATH && !inclusion->also))
        return false;
    product_require(&product, language_from_root(inclusion->source));
    if (inclusion->also)
        product_require(&product, language_from_root(*inclusion->also));
    return covered_in(inclusion, product, BLOB_PATH_MATCHES, ROOTED_PATH);
}

/* ---- From one kind of pattern to another ---- */

const char *url_pattern_host(struct clause clause)
{
    const char *glob = clause_text(clause).at;
    size_t scheme = strspn(glob, "abcdefghijklmnopqrstuvwxyz");

    if (!scheme || strncmp(glob + scheme, "://", 3) != 0)
        return NULL;
    const char *host = glob + scheme + 3, *end = host + strspn(host, "abcdefghijklmnopqrstuvwxyz0123456789.-");
    const char *path = *end == ':' ? end + 1 + strspn(end + 1, "0123456789") : end;
    /* A name that ends in a digit may be an address, which has other spellings. */
    if (end == host || !is_letter(end[-1]) || (*path && *path != '/'))
        return NULL;
    return arena_copy(clause.side->solver->arena, host, (size_t)(end - host));
}

static bool covered_by_domain(struct inclusion *inclusion)
{
    const char *host = url_pattern_host(inclusion->source);
    return host && find_coverer(inclusion, BLOB_DOMAIN_MATCHES, DOMAIN, host);
}

/* Whether the condition asks only for a program, and accepts this one. */
static bool accepts_program(struct condition_case condition, struct text program)
{
    if (condition.programs.count != condition.condition->patterns.count || condition.condition->descendants)
        return false;
    for (uint32_t i = 0; i < condition.programs.count; i++)
        if (clause_fits(clause_with(condition.clause, condition.programs.first + i), program))
            return true;
    return false;
}

/* Whether an admitted condition holds wherever `narrow` does or, if that is NULL, for every command of `program`. */
static bool covered_by_condition(struct inclusion *inclusion, const struct condition_case *narrow, struct text program)
{
    size_t *budget = &inclusion->source.side->solver->budget;
    AUTO_ARENA struct arena arena = {0};

    for (size_t next = 0; next < inclusion->pool_count; next++) {
        const struct pool *pool = &inclusion->pools[next];
        number_list candidates = conditions_around(&arena, pool->side, pool->rules, narrow, program);
        for (size_t i = 0; i < candidates.count; i++) {
            struct clause candidate = clause_of_pattern(pool->side, candidates.items[i]);
            if (*budget < STEPS_FOR_A_CONDITION) {
                inclusion->doubt = OUT_OF_BUDGET;
                return false;
            }
            *budget -= STEPS_FOR_A_CONDITION;
            struct condition_case wide = condition_of(candidate);
            bool covers =
                narrow ? condition_implies(*narrow, wide, inclusion->as_written) : accepts_program(wide, program);
            if (covers && admitted(inclusion, pool, candidate))
                return true;
        }
    }
    return false;
}

static bool covered_by_programs(struct inclusion *inclusion)
{
    bool any = false;

    for (size_t i = 0; i < inclusion->pool_count; i++)
        any |= inclusion->pools[i].side->conditions.count > 0;
    const text_array *programs = any ? &shape_of(inclusion->source)->programs : &(text_array){0};
    for (size_t i = 0; i < programs->count; i++)
        if (!covered_by_condition(inclusion, NULL, programs->items[i]))
            return false;
    return programs->count > 0;
}

/* Whether globs cover the case. Every command of the program `git` has a spelling that starts with "git ". */
static bool case_is_covered_by_texts(struct inclusion *inclusion, struct condition_case one)
{
    struct arena *arena = inclusion->source.side->solver->arena;
    struct clause program = clause_with(inclusion->source, one.programs.first);
    bool has_words = one.subcommands.count || condition_key(one, BLOB_OPTIONS).count ||
                     condition_key(one, BLOB_ANY_OPTION).count || condition_key(one, BLOB_OPERANDS).count;
    struct product product = {0};

    if (one.programs.count != 1 || clause_pattern(program)->form != BLOB_EXACT ||
        strpbrk(clause_text(program).at, "/\\ "))
        return false;
    const char *name = clause_text(program).at;
    if (!find_coverer(inclusion, BLOB_COMMAND_MATCHES, ANY_TEXT, arena_printf(arena, "%s x", name)) ||
        (!has_words && !find_coverer(inclusion, BLOB_COMMAND_MATCHES, ANY_TEXT, name)))
        return false;
    product_require(&product, automaton_of_glob(arena, text_of(arena_printf(arena, "%s **", name)), BLOB_GLOB, false));
    return covered_in(inclusion, product, BLOB_COMMAND_MATCHES, ANY_TEXT);
}

static bool covered_case_by_case(struct inclusion *inclusion)
{
    struct condition_case whole = condition_of(inclusion->source);

    if (covered_by_condition(inclusion, &whole, NO_TEXT))
        return true;
    for (size_t i = inclusion->uncovered_case; i < condition_count_cases(whole); i++) {
        struct condition_case one = condition_case_at(whole, i);
        if (!(condition_count_cases(whole) > 1 && covered_by_condition(inclusion, &one, NO_TEXT)) &&
            !case_is_covered_by_texts(inclusion, one)) {
            inclusion->uncovered_case = i;
            inclusion->uncovered = NULL;
            return false;
        }
    }
    return true;
}

bool inclusion_holds(struct inclusion *inclusion)
{
    enum blob_field field = clause_field(inclusion->source);

    for (size_t i = 0; i < inclusion->pool_count && inclusion->source.pattern != NO_PATTERN; i++)
        if (covered_by_twin(inclusion, &inclusion->pools[i]))
            return true;
    for (size_t i = 0; i < inclusion->pool_count; i++)
        if (covered_by_standing(inclusion, &inclusion->pools[i]))
            return true;
    if (inclusion->source.pattern == NO_PATTERN)
        return false;
    if (field == BLOB_COMMAND)
        return covered_case_by_case(inclusion);
    if (covered_by_texts(inclusion))
        return true;
    inclusion->by = (struct clause){0};
    return field == BLOB_URL_MATCHES ? covered_by_domain(inclusion)
                                     : field_is_text(field) && covered_by_programs(inclusion);
}
