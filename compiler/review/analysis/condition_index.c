/* Which of a policy's conditions another may imply, without trying each.
 *
 * A pattern's mark is its longest run of plain text. A pattern that lies within it has that run too. So each condition
 * is filed under the marks of one key that it needs, the one whose marks are rarest, and is found by the pieces of the
 * other's patterns for that key. */
#include "base/cleanup.h"
#include "engine/match/glob.h"
#include "review/analysis/solver.h"

#define LONGEST_MARK 63U

struct shelf {
    size_t uses; /* of its mark, by any condition */
    number_list conditions;
};

struct condition_index {
    struct dictionary marks[BLOB_FIELD_COUNT]; /* each leads to a shelf, counting from 1 */
    uint64_t lengths[BLOB_FIELD_COUNT];        /* of the marks under which something is filed, as bits */
    LIST(struct shelf) shelves;
    number_list unmarked;
};

/* The keys for which one condition implies another only through a pattern that lies within one of the other's. */
static const enum blob_field needed_keys[] = {BLOB_PROGRAM,  BLOB_SUBCOMMAND,    BLOB_OPTIONS, BLOB_ANY_OPTION,
                                              BLOB_OPERANDS, BLOB_ONLY_OPERANDS, BLOB_PATHS,   BLOB_READS,
                                              BLOB_WRITES,   BLOB_DELETES,       BLOB_FOLDER};

/* An option that must be given implies that one of several is. */
static enum blob_field family_of(enum blob_field key)
{
    return key == BLOB_ANY_OPTION ? BLOB_OPTIONS : key;
}

static struct text mark_of(struct clause term)
{
    struct text glob = clause_text(term), longest = TEXT("");
    const char *run = glob.at;

    for (const char *at = run; at <= text_end(glob); at++) {
        if (at < text_end(glob) && !glob_is_special(*at) && *at != '\\')
            continue;
        longest = (size_t)(at - run) > longest.length ? text_between(run, at) : longest;
        if (at < text_end(glob) && (*at == '[' || *at == '\\'))
            break;
        run = at + 1;
    }
    return text_after(longest, longest.length > LONGEST_MARK ? longest.length - LONGEST_MARK : 0);
}

static struct shelf *shelf_of(struct condition_index *index, struct clause term)
{
    struct arena *arena = term.side->solver->arena;
    uint32_t *number = dictionary_at(arena, &index->marks[family_of(clause_pattern(term)->field)], mark_of(term));

    if (!*number) {
        LIST_PUSH(arena, &index->shelves, (struct shelf){0});
        *number = (uint32_t)index->shelves.count;
    }
    return &index->shelves.items[*number - 1];
}

/* How many conditions share the marks of these patterns. SIZE_MAX if one has no mark, or none is needed. */
static size_t crowd_at(struct condition_index *index, struct clause clause, struct blob_range terms)
{
    size_t crowd = 0;

    for (uint32_t i = 0; i < terms.count; i++) {
        struct clause term = clause_with(clause, terms.first + i);
        if (clause_pattern(term)->form == BLOB_OUTSIDE)
            continue;
        if (!mark_of(term).length)
            return SIZE_MAX;
        crowd += shelf_of(index, term)->uses;
    }
    return crowd ? crowd : SIZE_MAX;
}

static void file_condition(struct condition_index *index, struct clause clause)
{
    struct arena *arena = clause.side->solver->arena;
    struct blob_range best = {0};
    size_t least = SIZE_MAX;

    for (size_t i = 0; i < COUNT_OF(needed_keys); i++) {
        struct blob_range terms = condition_key(condition_of(clause), needed_keys[i]);
        /* Each of `options` is needed, so one of them will do. */
        uint32_t step = needed_keys[i] == BLOB_OPTIONS ? 1 : terms.count;
        for (uint32_t at = 0; at < terms.count; at += step) {
            struct blob_range some = {terms.first + at, step};
            size_t crowd = crowd_at(index, clause, some);
            best = crowd < least ? some : best;
            least = crowd < least ? crowd : least;
        }
    }
    if (!best.count)
        LIST_PUSH(arena, &index->unmarked, clause.pattern);
    for (uint32_t i = 0; i < best.count; i++) {
        struct clause term = clause_with(clause, best.first + i);
        struct shelf *shelf = shelf_of(index, term);
        LIST_PUSH(arena, &shelf->conditions, clause.pattern);
        index->lengths[family_of(clause_pattern(term)->field)] |= UINT64_C(1) << mark_of(term).length;
    }
}

static const struct condition_index *index_of(struct side *side)
{
    if (side->index)
        return side->index;
    side->index = ARENA_NEW(side->solver->arena, struct condition_index, 1);
    for (size_t i = 0; i < side->conditions.count; i++) {
        struct clause clause = clause_of_pattern(side, side->conditions.items[i]);
        struct blob_range terms = condition_of(clause).condition->patterns;
        for (uint32_t at = 0; at < terms.count; at++)
            shelf_of(side->index, clause_with(clause, terms.first + at))->uses++;
    }
    for (size_t i = 0; i < side->conditions.count; i++)
        file_condition(side->index, clause_of_pattern(side, side->conditions.items[i]));
    return side->index;
}

struct lookup {
    struct arena *arena;
    struct side *side;
    struct blob_range rules;
    number_list found;
};

static void take(struct lookup *lookup, const number_list *conditions)
{
    for (size_t i = 0; i < conditions->count; i++)
        if (lookup->side->policy->patterns[conditions->items[i]].owner - lookup->rules.first < lookup->rules.count)
            LIST_PUSH(lookup->arena, &lookup->found, conditions->items[i]);
}

static void take_by_pieces(struct lookup *lookup, enum blob_field key, struct text text)
{
    const struct condition_index *index = index_of(lookup->side);

    for (uint64_t lengths = index->lengths[family_of(key)] & ~UINT64_C(1); lengths; lengths &= lengths - 1) {
        size_t length = (size_t)__builtin_ctzll(lengths);
        for (size_t at = 0; at + length <= text.length; at++) {
            uint32_t number = dictionary_find(&index->marks[family_of(key)], (struct text){text.at + at, length});
            if (number)
                take(lookup, &index->shelves.items[number - 1].conditions);
        }
    }
}

number_list conditions_around(struct arena *arena, struct side *side, struct blob_range rules,
                              const struct condition_case *narrow, struct text program)
{
    struct lookup lookup = {arena, side, .rules = rules};
    size_t kept = 0;

    if (!rules.count)
        return lookup.found;
    take(&lookup, &index_of(side)->unmarked);
    take_by_pieces(&lookup, BLOB_PROGRAM, program);
    for (size_t i = 0; narrow && i < COUNT_OF(needed_keys); i++) {
        struct blob_range terms = condition_key(*narrow, needed_keys[i]);
        for (uint32_t at = 0; at < terms.count; at++)
            take_by_pieces(&lookup, needed_keys[i], clause_text(clause_with(narrow->clause, terms.first + at)));
    }
    if (lookup.found.count)
        qsort(lookup.found.items, lookup.found.count, sizeof *lookup.found.items, by_number);
    for (size_t i = 0; i < lookup.found.count; i++)
        if (!kept || lookup.found.items[kept - 1] != lookup.found.items[i])
            lookup.found.items[kept++] = lookup.found.items[i];
    lookup.found.count = kept;
    return lookup.found;
}
