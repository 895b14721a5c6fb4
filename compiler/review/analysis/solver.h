/* What the parts of the analysis and of --diff share. These words are used throughout:
 *
 *   stop, grant     a deny or ask rule; any other rule
 *   subject         one thing that the engine rules on: a command, a pipeline, a path, a URL
 *   spelling        one of the texts as which a command is matched, such as without quotes or without `sudo`
 *   hit             a pattern that fits some spelling of a subject
 *   standing rule   one that matches whatever the subject
 *   twin            an equal pattern or rule, in the same policy or in the other one
 *   narrow, wide    in a claim that one thing implies another, the first and the second */
#ifndef REVIEW_ANALYSIS_SOLVER_H
#define REVIEW_ANALYSIS_SOLVER_H

#include "engine/scratch.h"
#include "review/analysis/analysis.h"

#define NO_RULE POLRT_NO_RULE

/* The set of texts that a kind of subject can be. A search for a text is confined to one. */
enum universe {
    ANY_TEXT,
    PLAIN_COMMAND,
    ROOTED_PATH,
    HOME_PATH,
    NEARBY_PATH,
    VARIABLE,
    DOMAIN,
    NO_NAME,
    UNIVERSE_COUNT
};

/* What is known of a pattern, in whichever policy it stands. Each member is worked out when first asked for. */
struct pattern_cache {
    struct automaton *language, *rooted;
    const struct shape *shape;
    const char *sample;
};

struct solver {
    struct arena *arena;
    polrt_scratch *scratch;
    struct polrt_call place;
    size_t budget;  /* steps of search that the current question may still take */
    size_t reserve; /* those left for later questions */
    struct dictionary ids;
    LIST(struct pattern_cache *) caches; /* by id */
    struct automaton *universes[UNIVERSE_COUNT];
    uint32_t serial;
};

/* Equal patterns, or equal rules, have the same id. `first` is by id, and `next` leads on to the others with that id.
 */
struct numbering {
    uint32_t *ids, *next;
    uint32_t *first, id_count;
};

typedef LIST(uint32_t) number_list;

/* One compiled policy. A diff has two. */
struct side {
    struct solver *solver;
    const polrt_policy *policy;
    uint32_t rule_count;
    struct numbering patterns, rules; /* a rule's id leaves out its policy, its message and how it is carried out */
    uint32_t *match_ids;              /* of each policy's `match` */
    uint32_t (
        *earlier_shadower)[POLRT_DENY + 1]; /* for each rule and level, the nearest earlier rule that rule_may_shadow */
    number_list conditions, standing;       /* the patterns that are conditions, and the standing rules */
    struct condition_index *index;          /* made when first needed */
    uint32_t *activity;                     /* rule_is_active's last answer for each rule */
};

/* One way for a rule to match, or one of its exceptions. With NO_PATTERN, the rule matches whatever is done. */
struct clause {
    struct side *side;
    uint32_t rule, pattern;
};

typedef LIST(struct clause) clause_list;

/* ---- solver.c ---- */

struct solver *solver_new(struct arena *arena, const struct polrt_call *place);
void solver_close(struct solver **solver);
#define AUTO_SOLVER __attribute__((cleanup(solver_close)))

/* Gives the next question its share of the steps that are left. */
void solver_refill(struct solver *solver);

struct side *side_new(struct solver *solver, const polrt_policy *policy);

static inline uint32_t numbering_first(const struct numbering *numbering, uint32_t id)
{
    return id < numbering->id_count ? numbering->first[id] : UINT32_MAX;
}

static inline const struct blob_rule *clause_rule(struct clause clause)
{
    return &clause.side->policy->rules[clause.rule];
}

static inline const struct blob_pattern *clause_pattern(struct clause clause)
{
    return &clause.side->policy->patterns[clause.pattern];
}

static inline struct text clause_text(struct clause clause)
{
    return blob_pattern_text(clause.side->policy, clause_pattern(clause));
}

static inline uint32_t clause_id(struct clause clause)
{
    return clause.side->patterns.ids[clause.pattern];
}

static inline struct clause clause_of_pattern(struct side *side, uint32_t pattern)
{
    return (struct clause){side, side->policy->patterns[pattern].owner, pattern};
}

static inline struct clause clause_with(struct clause clause, uint32_t pattern)
{
    return (struct clause){clause.side, clause.rule, pattern};
}

static inline bool clause_stops(struct clause clause)
{
    return action_stops(clause_rule(clause)->action);
}

/* The field, with globs and substrings as one. BLOB_FIELD_COUNT if there is no pattern. */
enum blob_field clause_field(struct clause clause);

static inline bool field_is_text(enum blob_field field)
{
    return field <= BLOB_COMMAND_NOT_MATCHES;
}

static inline bool field_is_exception(enum blob_field field)
{
    return field == BLOB_COMMAND_NOT_MATCHES || field == BLOB_PATH_NOT_MATCHES || field == BLOB_RESPONSE_NOT_MATCHES;
}

/* The member of struct polrt_call that a field is matched against. */
enum call_member { ON_COMMAND, ON_PATH, ON_URL, ON_RESPONSE, ON_NOTHING };
enum call_member field_member(unsigned field);

/* The patterns of one field of a rule, with globs and substrings as one. */
struct blob_range rule_patterns(const struct side *side, uint32_t rule, unsigned field);

/* Whether it matches by who calls, or always. */
bool rule_is_standing(const struct side *side, uint32_t number);

/* Whether, by matching first, it could keep a later rule of its policy from giving a verdict of `level` or stricter. */
bool rule_may_shadow(const struct side *side, uint32_t rule, enum polrt_decision level);

/* ---- callers.c ---- */

/* Stands for all the callers that no rule tells apart from it. */
struct caller {
    const char *tool, *agent, *session;
    uint32_t depth;
    int64_t now;
    bool response; /* the call is a tool's output */
    uint32_t serial;
};

struct callers {
    LIST(struct caller) all; /* the likeliest first */
    bool complete;
};

struct callers callers_of(struct solver *solver, struct side *const *sides, size_t count);

/* The same caller with another tool. */
struct caller caller_using(struct solver *solver, const struct caller *caller, const char *tool);

/* Whether the rule can match for this caller, given the right subject, parameters and history. */
bool rule_is_active(struct side *side, const struct caller *caller, uint32_t rule);
enum polrt_decision rule_action(const struct side *side, const struct caller *caller, uint32_t rule);

/* The fields that must all hold, as bits, with globs and substrings as one. None for a standing rule. */
uint32_t rule_fields(const struct side *side, const struct caller *caller, uint32_t number);

/* Whether the clause is one of the ways in which its rule can match for this caller. */
bool clause_is_live(struct clause clause, const struct caller *caller);

/* Whether the caller's tool is the usual one for the field, as exec is for a command. */
bool caller_suits(const struct caller *caller, enum blob_field field);

/* ---- languages.c ---- */

struct pattern_cache *cache_of(struct clause clause);
struct automaton *language_of(struct clause clause);

/* For a path pattern: the absolute paths that it may fit, from whichever folder it starts. */
struct automaton *language_from_root(struct clause clause);
struct automaton *language_of_universe(struct solver *solver, enum universe universe);

/* The universes in which the pattern is tried, as bits. */
unsigned clause_universes(struct clause clause);

/* As the engine matches it. */
bool clause_fits(struct clause clause, struct text text);

/* A natural text that it fits. NULL if none is found. */
const char *clause_sample(struct clause clause);

/* The glob with its wildcards filled in: by `filler`, or as reads best if that is NULL. It may not fit. */
const char *glob_filled(struct clause clause, const char *filler);

/* Whether each text of `inner` is one of `outer`. */
bool language_within(struct solver *solver, struct automaton *inner, struct automaton *outer);

/* ---- shape.c ---- */

typedef LIST(struct text) text_array;

/* What a pattern on a command says about the commands that it can fit. */
struct shape {
    struct text head;       /* all that it fits starts with this */
    text_array programs;    /* their program is one of these; none if that is not known */
    text_array subcommands; /* likewise their first operand */

    /* It asks only for plain words at the start. So it fits a line only if it fits the first command. */
    bool plain;
    struct text
        gap;   /* the one exception: `git *` fits the line "git | x" but not its command "git", so its gap is "git" */
    bool leaf; /* it is plain, and no command that it fits runs another */

    /* A grant of `sudo make *` also grants the `make` inside, since it spells out that name; exceptions and variables
     * go likewise. `naming` is the length of the start that reaches the first byte of the last such name: 0 if there is
     * none, and SIZE_MAX if one may be anywhere. The second leaves out commands that the engine only guesses at. */
    size_t naming, naming_unguessed;
};

const struct shape *shape_of(struct clause clause);

/* Whether no command is fitted by both, in any of its spellings. */
bool shapes_are_disjoint(struct clause a, struct clause b);

/* ---- conditions.c ---- */

/* A condition on a command, with one choice made among its programs and one among its subcommands. */
struct condition_case {
    struct clause clause;
    const struct blob_condition *condition;
    struct blob_range programs, subcommands;
};

struct condition_case condition_of(struct clause clause);

static inline struct blob_range condition_key(struct condition_case it, unsigned field)
{
    if (field == BLOB_PROGRAM || field == BLOB_SUBCOMMAND)
        return field == BLOB_PROGRAM ? it.programs : it.subcommands;
    return blob_field_range(it.clause.side->policy, it.condition->patterns, (enum blob_field)field);
}

struct condition_case condition_nested(struct clause clause, const struct blob_condition *condition);

/* How many cases it has, and each of them. */
size_t condition_count_cases(struct condition_case whole);
struct condition_case condition_case_at(struct condition_case whole, size_t index);

/* Whether `wide` holds for each command that `narrow` holds for. With `as_written`, a grant is as good as a stop. */
bool condition_implies(struct condition_case narrow, struct condition_case wide, bool as_written);

/* ---- condition_index.c ---- */

/* In order, the conditions of these rules that `narrow` may imply or, if that is NULL, that may accept `program`. */
number_list conditions_around(struct arena *arena, struct side *side, struct blob_range rules,
                              const struct condition_case *narrow, struct text program);

#endif
