#include "engine/programs/find.h"

#include "engine/programs/programs.h"
#include "engine/shell/streams.h"

#define TESTS_OF_NAME "-name -iname"
#define OTHER_TESTS_WITH_VALUE                                                                                     \
    "-path -ipath -wholename -iwholename -regex -iregex -lname -ilname -newer -anewer -cnewer -newermt -samefile " \
    "-mtime -mmin -atime -amin -ctime -cmin -size -perm -user -group -uid -gid -inum -links -xtype"
#define OTHERS_WITH_VALUE "-type -maxdepth -mindepth -printf -fprint -fprint0 -fls -regextype"

static struct text word_at(const struct command *find, size_t index)
{
    return index < find->words.count ? find->words.items[index].value : NO_TEXT;
}

struct find_roots find_roots(const struct command *find)
{
    static const struct word here = {.raw = {".", 1}, .value = {".", 1}};
    size_t first = 1, end;

    while (text_listed(word_at(find, first), "-H -L -P -E -X -x -s -O0 -O1 -O2 -O3 -D --"))
        first += text_is(word_at(find, first), "-D") ? 2 : 1;
    for (end = first; end < find->words.count; end++)
        if (text_starts(word_at(find, end), TEXT("-")) || text_listed(word_at(find, end), "( !"))
            break;
    return end > first ? (struct find_roots){find->words.items + first, end - first} : (struct find_roots){&here, 1};
}

static bool is_exec(struct text word)
{
    return text_is(word, "-exec") || text_is(word, "-execdir") || text_is(word, "-ok") || text_is(word, "-okdir");
}

/* The index of the ; or + that ends the command that starts at `first`. */
static size_t exec_end(const struct command *find, size_t first)
{
    size_t end = first;
    while (end < find->words.count && !text_equal(word_at(find, end), TEXT(";")) &&
           !(text_equal(word_at(find, end), TEXT("+")) && text_equal(word_at(find, end - 1), TEXT("{}"))))
        end++;
    return end;
}

/* The index of the next word of the expression that is not a value of the one at `index`. */
static size_t skip_primary(const struct command *find, size_t index)
{
    struct text word = word_at(find, index);

    if (is_exec(word))
        return exec_end(find, index + 1) + 1;
    /* A value matters only if it could be taken for an action. */
    struct text next = word_at(find, index + 1);
    bool skips = (is_exec(next) || text_is(next, "-delete")) &&
                 text_listed(word, TESTS_OF_NAME " " OTHER_TESTS_WITH_VALUE " " OTHERS_WITH_VALUE);
    return index + 1 + skips;
}

bool find_next_exec(const struct command *find, struct find_exec *exec)
{
    for (size_t i = exec->first + exec->count + 1; i < find->words.count; i = skip_primary(find, i)) {
        if (is_exec(word_at(find, i))) {
            *exec = (struct find_exec){i + 1, exec_end(find, i + 1) - (i + 1)};
            return true;
        }
    }
    return false;
}

bool find_deletes(const struct command *find)
{
    for (size_t i = 1; i < find->words.count; i = skip_primary(find, i))
        if (text_equal(word_at(find, i), TEXT("-delete")))
            return true;
    return false;
}

struct text find_selection(const struct command *find)
{
    struct text selection = TEXT("*");
    bool named = false;

    for (size_t i = 1; i < find->words.count; i = skip_primary(find, i)) {
        struct text word = word_at(find, i), value = word_at(find, i + 1);
        if (!text_starts(word, TEXT("-")) || text_is(word, "-type"))
            continue;
        bool excludes = text_listed(word_at(find, i - 1), "! -not") || text_is(word_at(find, i + 2), "-prune");
        if (text_listed(word, TESTS_OF_NAME) && !excludes && value.length && !text_find(value, '/')) {
            selection = value;
            named = true;
        } else if (!named && !excludes && text_listed(word, OTHER_TESTS_WITH_VALUE " -empty -nouser")) {
            selection = TEXT("{}");
        }
    }
    return selection;
}

const struct command *find_supplier(const struct command *command)
{
    for (const struct command *outer = command->parent; outer; outer = outer->parent) {
        if (outer->program->role == ROLE_FIND)
            return outer;
        if (outer->program->role != ROLE_XARGS)
            continue;
        struct command *before = command_stage(outer)->before;
        const struct command *feeder = before ? command_innermost(before) : NULL;
        return feeder && feeder->program->role == ROLE_FIND ? feeder : outer;
    }
    return NULL;
}
