#include "audit/record.h"

#include "base/account.h"
#include "base/cleanup.h"
#include "base/display.h"
#include "base/values.h"
#include "secrets/redact.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

/* For all but the command. Escaped, the longest record stays under AUDIT_LINE_LIMIT. */
enum { TEXT_LIMIT = 16 * 1024 };

static char *dump(struct arena *arena, const json_t *value, size_t flags)
{
    char *plain = json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | flags);
    if (!plain)
        arena_out_of_memory();

    /* Jansson escapes every control character but DEL. */
    size_t size = strlen(plain) + 1;
    for (const char *at = plain; (at = strchr(at, 0x7f)); at++)
        size += strlen("u007f");
    char *text = arena_alloc(arena, size, 1), *end = text;
    for (const char *at = plain; *at; at++) {
        if (*at == 0x7f)
            end = stpcpy(end, "\\u007f");
        else
            *end++ = *at;
    }
    free(plain);
    return text;
}

char *audit_json_text(struct arena *arena, const json_t *value)
{
    return dump(arena, value, JSON_ENCODE_ANY);
}

/* A call may carry its command, path or URL among its parameters, under either of two names. */
static const char *find_argument(const struct polrt_call *call, const char *given, const char *name, const char *alias)
{
    for (size_t i = 0; !given && i < call->param_count; i++)
        if (strcmp(call->params[i].name, name) == 0 || strcmp(call->params[i].name, alias) == 0)
            given = call->params[i].value;
    return given;
}

const char *audit_call_text(struct arena *arena, const struct polrt_call *call)
{
    if (call->argv)
        return display_shell_line(arena, call->argv);
    const char *text = find_argument(call, call->command, "command", "cmd");
    text = text ? text : find_argument(call, call->path, "file_path", "path");
    return text ? text : find_argument(call, call->url, "url", "url");
}

/* Only if the redacted command spells it so: with quotes removed or variables filled in, a secret may pass unseen. */
static const char *part_at_fault(struct arena *arena, const struct polrt_verdict *verdict, const char *command)
{
    if (verdict->decision == POLRT_ALLOW || !command || !verdict->subject)
        return NULL;
    const char *part = secret_redact(arena, verdict->subject);
    return strcmp(part, command) != 0 && strstr(command, part) ? part : NULL;
}

static void set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new_nocheck(object, key, value) != 0)
        arena_out_of_memory();
}

char *audit_record_members(struct arena *arena, const struct audit_record *record, size_t limit)
{
    const struct polrt_call *call = record->call;
    const struct polrt_verdict *verdict = record->verdict;
    const char *command =
        call->argv ? display_shell_line(arena, call->argv) : find_argument(call, call->command, "command", "cmd");
    command = command && (*command || !find_argument(call, NULL, "tool_name", "tool_name"))
                  ? secret_redact(arena, command)
                  : NULL;
    bool is_request = strcmp(call->tool, "request") == 0;
    size_t short_limit = limit < TEXT_LIMIT ? limit : TEXT_LIMIT;

    const struct {
        const char *key, *text;
        bool redact, long_text;
    } members[] = {
        {.key = "session", .text = call->session},
        {.key = "agent", .text = call->agent ? call->agent : "wrapped"},
        {.key = "program", .text = record->program},
        {.key = "tool", .text = call->tool},
        {.key = "tool_name", .text = find_argument(call, NULL, "tool_name", "tool_name")},
        {.key = "command", .text = command, .long_text = true},
        {.key = "executable", .text = call->executable},
        {.key = "path", .text = find_argument(call, call->path, "file_path", "path"), .redact = true},
        {.key = "url", .text = find_argument(call, call->url, "url", "url"), .redact = true},
        {.key = "method", .text = is_request ? find_argument(call, NULL, "method", "method") : NULL},
        {.key = "mutation", .text = is_request ? find_argument(call, NULL, "mutation", "mutation") : NULL},
        {.key = "address", .text = call->address},
        {.key = "cwd", .text = call->cwd},
        {.key = "decision", .text = polrt_decision_name(verdict->decision)},
        {.key = "rule", .text = verdict->policy},
        {.key = "source", .text = verdict->file ? arena_printf(arena, "%s:%u", verdict->file, verdict->line) : NULL},
        {.key = "layer", .text = verdict->layer == POLRT_LAYER_ADMIN ? "admin" : NULL},
        {.key = "subject", .text = part_at_fault(arena, verdict, command)},
        {.key = "message", .text = verdict->decision == POLRT_ALLOW ? NULL : verdict->message, .redact = true},
        {.key = "approval", .text = record->approval},
        {.key = "trial_decision", .text = record->trial ? polrt_decision_name(record->trial->decision) : NULL},
        {.key = "trial_rule", .text = record->trial ? record->trial->policy : NULL},
        {.key = "mode", .text = record->monitor ? "monitor" : "enforce"},
        {.key = "via", .text = record->via},
        {.key = "policy_hash", .text = record->policy_hash},
        {.key = "admin_hash", .text = record->admin_hash},
    };

    json_auto_t *object = json_object();
    bool truncated = false;
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (!members[i].text)
            continue;
        const char *text = members[i].redact ? secret_redact(arena, members[i].text) : members[i].text;
        size_t length = strnlen(text, members[i].long_text ? limit : short_limit);
        truncated |= text[length] != '\0';
        json_t *value = json_stringn(text, length); /* refuses what is not UTF-8 */
        set(object, members[i].key, value ? value : json_string(display_utf8(arena, text, length)));
    }
    if (record->step > 0)
        set(object, "step", json_integer(record->step));
    if (call->agent_depth > 0)
        set(object, "agent_depth", json_integer(call->agent_depth));
    if (record->sandboxed)
        set(object, "sandboxed", json_true());
    if (call->response)
        set(object, "of_output", json_true());
    if (truncated)
        set(object, "truncated", json_true());
    return dump(arena, object, JSON_EMBED);
}

struct budget {
    size_t left, text_limit;
    bool truncated;
};

static json_t *redacted_copy(struct arena *arena, json_t *value, struct budget *budget)
{
    enum { ITEM_COST = 8 };
    const char *key;
    json_t *item;
    size_t index;

    if (json_is_string(value)) {
        const char *text = secret_redact(arena, json_string_value(value));
        size_t length = strnlen(text, budget->text_limit);
        budget->truncated |= text[length] != '\0';
        budget->left -= length + ITEM_COST < budget->left ? length + ITEM_COST : budget->left;
        return json_string(display_utf8(arena, text, length));
    }
    if (!json_is_object(value) && !json_is_array(value))
        return json_incref(value);

    json_t *copy = json_is_object(value) ? json_object() : json_array();
    json_object_foreach(value, key, item) set(copy, key, redacted_copy(arena, item, budget));
    json_array_foreach(value, index, item)
    {
        budget->truncated |= budget->left == 0;
        if (budget->left > 0)
            value_append(copy, redacted_copy(arena, item, budget));
    }
    return copy;
}

char *audit_event_members(struct arena *arena, const char *event, json_t *details, size_t limit)
{
    struct budget budget = {limit, limit < TEXT_LIMIT ? limit : TEXT_LIMIT, false};
    json_auto_t *object = json_object();

    set(object, "event", json_string(event));
    if (details && json_object_update_new(object, redacted_copy(arena, details, &budget)) != 0)
        arena_out_of_memory();
    if (budget.truncated)
        set(object, "truncated", json_true());
    return dump(arena, object, JSON_EMBED);
}

const char *audit_user(struct arena *arena)
{
    const char *name = account_of_user(arena).name;
    return name ? name : arena_printf(arena, "%u", getuid());
}

const char *audit_host(struct arena *arena)
{
    struct utsname system;
    return uname(&system) == 0 ? arena_strdup(arena, system.nodename) : "";
}

char *audit_origin_members(struct arena *arena, const char *project, const char *run)
{
    json_auto_t *object = json_object();

    value_set_text(object, "user", audit_user(arena));
    value_set_text(object, "host", audit_host(arena));
    value_set_text(object, "project", project);
    value_set_text(object, "run", run);
    return dump(arena, object, JSON_EMBED);
}
