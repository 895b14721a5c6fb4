#include "channels/hook/agent.h"
#include "cli/log/log.h"

#include "audit/format.h"
#include "base/cleanup.h"
#include "base/display.h"

#include <string.h>
#include <time.h>

enum { SHOWN_LIMIT = 400 };

static void unquote(char *text)
{
    static const char no_input[] = " < /dev/null", quote[] = "'\"'\"'";
    size_t length = strlen(text);

    if (length > strlen(no_input) && strcmp(text + length - strlen(no_input), no_input) == 0)
        text[length -= strlen(no_input)] = '\0';
    if (length < 2 || text[0] != '\'' || text[length - 1] != '\'')
        return;
    text[length - 1] = '\0';
    char *out = text;
    const char *in = text + 1;
    for (const char *found; (found = strstr(in, quote)); in = found + strlen(quote))
        out = (char *)memmove(out, in, (size_t)(found - in) + 1) + (found - in) + 1;
    memmove(out, in, strlen(in) + 1);
}

/* NULL if the command is not wrapped in this way. */
static const char *unwrap(struct arena *arena, const struct hook_wrapper *wrapper, const char *command)
{
    bool starts = wrapper->start && wrapper->start[0] == command[0] &&
                  strncmp(command, wrapper->start, strlen(wrapper->start)) == 0;
    const char *start = starts ? strstr(command, wrapper->before) : NULL;
    if (!start)
        return NULL;
    start += strlen(wrapper->before);
    const char *end = *wrapper->after ? start : start + strlen(start);
    for (const char *found = start; *wrapper->after && (found = strstr(found, wrapper->after)); found++)
        end = found;
    if (end == start)
        return NULL;
    char *inner = arena_copy(arena, start, (size_t)(end - start));
    if (wrapper->quoted)
        unquote(inner);
    return inner;
}

const char *audit_unwrap(struct arena *arena, const char *command)
{
    const char *inner = NULL;
    for (const struct hook_agent *const *agent = hook_agents; *agent; agent++)
        for (size_t i = 0; !inner && i < COUNT_OF((*agent)->wrappers); i++)
            inner = unwrap(arena, &(*agent)->wrappers[i], command);
    return inner ? inner : command;
}

const char *audit_decision_colour(const char *decision, struct audit_style style)
{
    static const struct {
        const char *decision, *colour;
    } colours[] = {
        {"allow", "\033[32m"},   {"watch", "\033[36m"}, {"ask", "\033[33m"},
        {"webhook", "\033[35m"}, {"deny", "\033[31m"},
    };

    for (size_t i = 0; style.colour && i < COUNT_OF(colours); i++)
        if (strcmp(decision, colours[i].decision) == 0)
            return colours[i].colour;
    return "";
}

static const char *shown(struct arena *arena, const json_t *record, const char *key)
{
    const char *text = audit_member(record, key);
    return display_text(arena, text ? text : "");
}

static const char *local_time(struct arena *arena, const json_t *record)
{
    const char *time = shown(arena, record, "time");
    struct tm parts;
    char text[64];
    int64_t ms;

    if (!audit_time_to_ms(time, &ms))
        return time;
    time_t seconds = (time_t)(ms / 1000);
    return arena_copy(arena, text, strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", localtime_r(&seconds, &parts)));
}

/* An ellipsis stands wherever something is left out. */
static const char *describe_call(struct arena *arena, const json_t *record, struct audit_style style)
{
    const char *command = audit_member(record, "command");
    if (!command) {
        const char *key = audit_member(record, "path") ? "path" : audit_member(record, "url") ? "url" : "tool_name";
        const char *target = shown(arena, record, key);
        if (audit_member(record, "method"))
            return arena_printf(arena, "%s %s%s%s", shown(arena, record, "method"), target,
                                audit_member(record, "mutation") ? " " : "",
                                audit_member(record, "mutation") ? shown(arena, record, "mutation") : "");
        target = strcmp(target, shown(arena, record, "tool")) == 0 ? "" : target;
        return arena_printf(arena, "%s%s%s", shown(arena, record, "tool"), *target ? " " : "", target);
    }

    const char *inner = style.full ? command : audit_unwrap(arena, command);
    size_t length = style.full ? strlen(inner) : strnlen(inner, SHOWN_LIMIT);
    length = display_cut_point(inner, length);
    bool cut = inner[length] != '\0' || json_is_true(json_object_get(record, "truncated"));
    return arena_printf(arena, "%s%s%s", inner == command ? "" : "… ", display_bytes(arena, inner, length),
                        cut ? " …" : "");
}

static const char *describe_verdict(struct arena *arena, const json_t *record)
{
    const char *decision = shown(arena, record, "decision"), *notes = "";
    bool monitored = strcmp(shown(arena, record, "mode"), "monitor") == 0;
    const char *parts[] = {
        shown(arena, record, "rule"),
        strcmp(decision, "allow") != 0 ? shown(arena, record, "source") : "",
        shown(arena, record, "approval"),
        audit_member(record, "layer") ? "the administrator's" : "",
        monitored && strcmp(decision, "allow") != 0 ? "not enforced" : "",
    };

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (*parts[i])
            notes = arena_printf(arena, "%s%s%s", notes, *notes ? ", " : "", parts[i]);
    return *notes ? arena_printf(arena, "  [%s]", notes) : "";
}

/* The texts of a list, after `lead`; or "". */
static const char *listed(struct arena *arena, const json_t *record, const char *key, const char *lead)
{
    const json_t *list = json_object_get(record, key);
    const char *text = "";

    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_string(json_array_get(list, i)))
            text = arena_printf(arena, "%s%s%s", text, *text ? ", " : lead,
                                display_text(arena, json_string_value(json_array_get(list, i))));
    return text;
}

static const char *describe_event(struct arena *arena, const json_t *record, const char *event)
{
    const char *run = shown(arena, record, "run"), *project = shown(arena, record, "project");

    if (strcmp(event, "launch") == 0)
        return arena_printf(arena, "run %s in %s, sandbox %s%s", run, project, shown(arena, record, "backend"),
                            listed(arena, record, "off", "; without: "));
    if (strcmp(event, "end") == 0)
        return arena_printf(arena, "run %s, status %" JSON_INTEGER_FORMAT, run,
                            json_integer_value(json_object_get(record, "status")));
    if (strcmp(event, "accept") == 0)
        return arena_printf(arena, "%s %s%s, by %s", shown(arena, record, "what"), shown(arena, record, "path"),
                            shown(arena, record, "url"), shown(arena, record, "by"));
    if (strcmp(event, "undo") == 0)
        return arena_printf(arena, "of run %s in %s", shown(arena, record, "undone_run"), project);
    if (strcmp(event, "allow") == 0)
        return arena_printf(arena, "%s, in %s", listed(arena, record, "allowed", ""), shown(arena, record, "path"));
    return arena_printf(arena, "run %s in %s%s%s", run, project, audit_member(record, "message") ? ": " : "",
                        shown(arena, record, "message"));
}

void audit_show_record(FILE *out, const json_t *record, struct audit_style style)
{
    AUTO_ARENA struct arena arena = {0};
    const char *decision = shown(&arena, record, "decision"), *event = shown(&arena, record, "event");
    const char *agent = shown(&arena, record, audit_member(record, "program") ? "program" : "agent");
    const char *dim = style.colour ? "\033[2m" : "", *plain = style.colour ? "\033[0m" : "";

    fprintf(out, "%s%s%s  ", dim, local_time(&arena, record), plain);
    if (style.names_user)
        fprintf(out, "%s@%s  ", audit_member(record, "user") ? shown(&arena, record, "user") : "?",
                audit_member(record, "host") ? shown(&arena, record, "host") : "?");
    if (*event)
        fprintf(out, "%s%-5s  %s  %s: %s%s\n", dim, "-", *agent ? agent : "polrt", event,
                describe_event(&arena, record, event), plain);
    else
        fprintf(out, "%s%-5s%s  %s  %s%s%s%s\n", audit_decision_colour(decision, style), decision, plain, agent,
                describe_call(&arena, record, style), dim, describe_verdict(&arena, record), plain);
}
