#include "engine/shell/syntax.h"

#include "engine/programs/programs.h"

struct script *shell_from_argv(polrt_scratch *scratch, const char *const *argv)
{
    struct shell_source *source = SCRATCH_NEW(scratch, struct shell_source, .broken = false);
    struct command *command = SCRATCH_NEW(scratch, struct command, .source = source);
    struct builder line = {0};

    for (size_t i = 0; argv[i]; i++) {
        if (i)
            builder_add_byte(scratch, &line, ' ');
        builder_copy_in(scratch, &line, text_of(argv[i]));
    }
    command->raw = source->text = line.text;
    for (const char *at = line.text.at; *argv; at += strlen(*argv++) + 1)
        *VECTOR_ADD(scratch, &command->words) = word_of((struct text){at, strlen(*argv)});
    struct pipeline *pipeline = SCRATCH_NEW(scratch, struct pipeline, .raw = line.text, .stages = command);
    return SCRATCH_NEW(scratch, struct script, .raw = line.text, .source = source, .pipelines = pipeline,
                       .whole = true);
}

struct text source_without_cuts(polrt_scratch *scratch, const struct shell_source *source, struct text slice)
{
    const struct text *cuts = source->cuts.items;
    size_t first = 0;

    if (source->cuts.count == 0 || !text_holds(source->text, slice.at))
        return slice;
    for (size_t high = source->cuts.count; first < high;) {
        size_t middle = first + (high - first) / 2;
        if (cuts[middle].at < slice.at)
            first = middle + 1;
        else
            high = middle;
    }
    struct builder kept = {0};
    const char *at = slice.at;
    for (size_t i = first; i < source->cuts.count && text_end(cuts[i]) <= text_end(slice); i++) {
        builder_add(scratch, &kept, text_between(at, cuts[i].at));
        at = text_end(cuts[i]);
    }
    builder_add(scratch, &kept, text_between(at, text_end(slice)));
    return kept.text;
}

size_t script_count_commands(const struct script *script)
{
    size_t count = 0;
    for (const struct pipeline *pipeline = script->pipelines; pipeline; pipeline = pipeline->next)
        for (const struct command *stage = pipeline->stages; stage; stage = stage->next)
            count += stage->body ? script_count_commands(stage->body) : 1;
    return count;
}

struct command *command_innermost(struct command *command)
{
    while (command->program->role == ROLE_CARRIER && command->carried)
        command = command->carried;
    return command;
}

struct text assignment_name(struct text word)
{
    size_t length = 0;

    while (length < word.length && is_name_byte(word.at[length]))
        length++;
    if (length == 0 || length == word.length || is_digit(word.at[0]))
        return NO_TEXT;
    struct text rest = text_after(word, length);
    if (rest.at[0] == '[') {
        size_t depth = 0;
        do {
            depth += rest.at[0] == '[';
            depth -= rest.at[0] == ']';
            rest = text_after(rest, 1);
        } while (depth && rest.length);
    }
    return text_starts(rest, TEXT("=")) || text_starts(rest, TEXT("+=")) ? (struct text){word.at, length} : NO_TEXT;
}

struct word word_after(struct word word, size_t count)
{
    word.value = text_after(word.value, count);
    while (word.parts && word.parts->text.at < word.value.at)
        word.parts = word.parts->next;
    return word;
}
