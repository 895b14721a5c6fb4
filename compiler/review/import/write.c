/* Collecting translated rules, and writing them as a policy. */
#include "base/display.h"
#include "review/import/translation.h"
#include "review/report/spell.h"

#include <stdlib.h>

struct translated_rule *translation_add(struct translation *translation, const struct origin *origin, const char *tool,
                                        const char *key, const char *value)
{
    struct translated_rule rule = {*origin, tool, key, .group = origin->action == POLRT_ALLOW && key ? "" : NULL};

    words_add(translation->arena, &rule.values, value, NULL);
    LIST_PUSH(translation->arena, &translation->rules, rule);
    return &translation->rules.items[translation->rules.count - 1];
}

void translation_leave_out(struct translation *translation, const struct origin *origin, const char *why)
{
    LIST_PUSH(translation->arena, &translation->notes, (struct import_note){origin->span, true, origin->text, why});
}

void translation_remark(struct translation *translation, const struct origin *origin, const char *how)
{
    LIST_PUSH(translation->arena, &translation->notes, (struct import_note){origin->span, false, origin->text, how});
}

static const char *as_comment(struct arena *arena, const char *text)
{
    return display_text(arena, display_shortened(arena, text, 160));
}

static const char *flow_list(struct arena *arena, const struct words *values)
{
    const char *all = words_join(arena, values, ", ");
    return arena_printf(arena, "%.*s", (int)(strlen(all) - strlen(", ")), all);
}

static bool shares_rule(const struct translated_rule *a, const struct translated_rule *b)
{
    return a == b || (a->group && b->group && strcmp(a->group, b->group) == 0 && strcmp(a->tool, b->tool) == 0 &&
                      strcmp(a->key, b->key) == 0);
}

/* Writes the rule at `first` together with the later ones of its group, and marks them as `written`. */
static void write_rule(FILE *out, const struct translation *translation, size_t first, bool *written)
{
    struct arena *arena = translation->arena;
    const struct translated_rule *rules = translation->rules.items, *rule = &rules[first];
    const struct origin *origin = &rule->origin;
    struct words exceptions = {0};

    fprintf(out, "      - action: %s", polrt_decision_name(origin->action));
    if (!rule->group)
        fprintf(out, " # line %u", origin->span.line);
    if (rule->key)
        fprintf(out, "\n        when:\n          %s:", rule->key);
    for (size_t i = first; rule->key && i < (rule->group ? translation->rules.count : first + 1); i++) {
        if (!shares_rule(rule, &rules[i]))
            continue;
        written[i] = true;
        for (size_t v = 0; v < rules[i].values.count; v++) {
            bool is_list = strcmp(rule->key, "tool_param_matches") != 0;
            fprintf(out, is_list ? "\n            - %s" : " %s", rules[i].values.items[v]);
            if (rule->group && v == 0)
                fprintf(out, " # line %u", rules[i].origin.span.line);
            if (rule->group && v == 0 && rules[i].origin.message)
                fprintf(out, ": %s", as_comment(arena, rules[i].origin.message));
        }
        for (size_t e = 0; e < rules[i].exceptions.count; e++) {
            const char *exception = spell_yaml(arena, rules[i].exceptions.items[e]);
            if (!words_have(&exceptions, exception))
                words_add(arena, &exceptions, exception, NULL);
        }
    }
    if (exceptions.count)
        fprintf(out,
                "\n          # What the original does not grant, such as a redirection or a variable in front.\n"
                "          command_not_matches: [%s]",
                flow_list(arena, &exceptions));
    const char *message = origin->message;
    if (!message && origin->action != POLRT_ALLOW)
        message = arena_printf(arena, "%s %s %s", translation->name,
                               origin->action == POLRT_DENY ? "denies" : "asks about", origin->text);
    if (message && !rule->group)
        fprintf(out, "\n        message: %s", spell_yaml(arena, message));
    fputc('\n', out);
}

/* One policy for each tool. Its first rule that matches decides, so the strictest come first. */
static void write_policies(FILE *out, const struct translation *translation)
{
    struct arena *arena = translation->arena;
    const struct translated_rule *rules = translation->rules.items;
    size_t count = translation->rules.count;
    bool *written = ARENA_NEW(arena, bool, count + 1);
    struct words tools = {0};

    for (size_t i = 0; i < count; i++)
        if (!words_have(&tools, rules[i].tool))
            words_add(arena, &tools, rules[i].tool, NULL);
    if (count)
        fputs("policies:\n", out);
    for (size_t t = 0; t < tools.count; t++) {
        const char *tool = tools.items[t], *topic = strcmp(tool, "*") == 0 ? "tools" : tool;
        fprintf(out, "  - name: %s\n    match: {tool: %s}\n    rules:\n",
                spell_yaml(arena, arena_printf(arena, "%s/%s", translation->name, topic)), spell_yaml(arena, tool));
        for (int action = POLRT_DENY; action >= (int)POLRT_ALLOW; action--)
            for (size_t i = 0; i < count; i++)
                if (!written[i] && (int)rules[i].origin.action == action && strcmp(rules[i].tool, tool) == 0)
                    write_rule(out, translation, i, written);
    }
}

const char *translation_yaml(const struct translation *translation)
{
    struct arena *arena = translation->arena;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);

    if (!out)
        arena_out_of_memory();
    fprintf(out,
            "# Imported from %s.\n"
            "# Include this file in a policy, whose default then applies. By itself it denies what it does not list.\n",
            as_comment(arena, translation->name));
    for (size_t i = 0; i < translation->notes.count; i++) {
        const struct import_note *note = &translation->notes.items[i];
        fprintf(out, "# %s, line %u: %s\n#   %s\n", note->left_out ? "Left out" : "Changed", note->span.line,
                as_comment(arena, note->entry), display_text(arena, note->why));
    }
    fputs("version: 1\n", out);
    write_policies(out, translation);
    for (size_t i = 0, shown = 0; i < translation->examples.count; i++) {
        const struct example *example = &translation->examples.items[i];
        if (example->expectation)
            fprintf(out, "%s  - {tool: exec, params: {command: %s}, %s} # line %u\n", shown++ ? "" : "tests:\n",
                    spell_yaml(arena, example->command), example->expectation, example->span.line);
    }
    memory_stream_close(out, &text);
    const char *yaml = arena_copy(arena, text, size);
    free(text);
    return yaml;
}
