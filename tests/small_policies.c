#include "small_policies.h"

#include "base/cleanup.h"

#include <string.h>

enum { LONGEST_COMMAND = 5, LONGEST_PATH = 4 };

bool one_in(struct generator *generator, size_t odds)
{
    return random_below(&generator->random, odds) == 0;
}

/* ---- Policies ---- */

static const char *command_glob(struct generator *generator)
{
    const char *glob = PICK(generator, "a", "a", "b", "a ", "a ", "*", "**", "?", "[ab]");
    for (size_t more = random_below(&generator->random, 3); more > 0; more--)
        glob = arena_printf(generator->arena, "%s%s", glob,
                            PICK(generator, "a", "b", " ", "/", "*", "*", "**", "?", "[^a]", " b", "|b"));
    return glob;
}

static const char *path_glob(struct generator *generator)
{
    const char *start = PICK(generator, "/", "/", "**/", "", "~/", "/a/");
    const char *middle = PICK(generator, "a", "b", "*", "**", "?");
    return arena_printf(generator->arena, "%s%s%s", start, middle,
                        PICK(generator, "", "", "/a", "/*", "/**", "*", "b"));
}

static const char *substring(struct generator *generator)
{
    return PICK(generator, "a", "b", "A", "ab", "a b", "/", "b/");
}

static const char *regex(struct generator *generator)
{
    return PICK(generator, "^a", "b$", "^a( |$)", "a.*b", "^[ab]+$", "\\bb\\b", "^(?!a)", "(a)\\1", "^a$|^b$");
}

static const char *domain_glob(struct generator *generator)
{
    return PICK(generator, "a.b", "*.b", "*", "*.a.b", "A.B", "?.b");
}

static const char *list_of(struct generator *generator, const char *key, const char *(*make)(struct generator *))
{
    const char *first = make(generator), *second = make(generator);
    bool both = one_in(generator, 2) && strcmp(first, second) != 0;
    return arena_printf(generator->arena, both ? "%s: ['%s', '%s'], " : "%s: ['%s'%.0s], ", key, first, second);
}

static const char *subject_keys(struct generator *generator)
{
    switch (random_below(&generator->random, 12)) {
    case 0:
        return "";
    case 1:
    case 2:
        return list_of(generator, "path_matches", path_glob);
    case 3:
        return list_of(generator, "domain_matches", domain_glob);
    case 4:
        return list_of(generator, "command_contains", substring);
    case 5:
        return list_of(generator, "command_regex", regex);
    case 6:
        return PICK(generator, "command: a, ", "command: [a, b], ", "command: {program: a, subcommand: b}, ",
                    "command: {program: '*', operands: 'a*'}, ", "command: {program: a, without_operands: b}, ");
    default:
        return list_of(generator, "command_matches", command_glob);
    }
}

const char *random_rule(struct generator *generator)
{
    struct arena *arena = generator->arena;
    const char *action = PICK(generator, "allow", "allow", "watch", "ask", "deny", "deny"),
               *when = subject_keys(generator);
    bool on_paths = strncmp(when, "path", strlen("path")) == 0;

    if (one_in(generator, 4))
        when = arena_printf(arena, "%s%s", when,
                            on_paths ? list_of(generator, "path_not_matches", path_glob)
                                     : list_of(generator, "command_not_matches", command_glob));
    if (one_in(generator, 8))
        when = arena_printf(arena, "%s%s", when,
                            PICK(generator, "session_matches: s", "session_not_matches: s", "agent_depth: {gte: 1}",
                                 "call_count: {gte: 2, window: 1m}", "url_matches: '*a*'"));
    const char *extra = !one_in(generator, 10) ? ""
                        : strcmp(action, "allow") == 0
                            ? ", once: true"
                            : PICK(generator, ", expires_at: 2020-01-01", ", expires_at: 2999-01-01");
    return arena_printf(arena, "      - {action: %s, when: {%s}%s}\n", action, when, extra);
}

const char *random_policy(struct generator *generator)
{
    struct arena *arena = generator->arena;
    const char *text = arena_printf(arena, "default_action: %s\npolicies:\n", PICK(generator, "allow", "deny"));

    for (size_t policies = 1 + random_below(&generator->random, 3); policies > 0; policies--) {
        text = arena_printf(arena, "%s  - name: p%zu\n    match: {%s}\n    rules:\n", text, policies,
                            PICK(generator, "", "", "", "tool: exec", "tool: exec", "tool: [exec, write]",
                                 "tool: write", "agent: codex", "session: s"));
        for (size_t rules = 1 + random_below(&generator->random, 3); rules > 0; rules--)
            text = arena_printf(arena, "%s%s", text, random_rule(generator));
    }
    return text;
}

/* ---- Calls ---- */

static void add_probe(struct arena *arena, probe_list *probes, struct polrt_call call, bool plain)
{
    call.size = sizeof call;
    call.cwd = call.project_root = "/b";
    call.home = "/a";
    LIST_PUSH(arena, probes, (struct probe){call, plain});
}

static void add_commands(struct arena *arena, probe_list *probes, const char *text)
{
    static const char *const dresses[] = {"/b/%s", "'a'%s", "sudo %s", "X=1 %s", "%s >/a",
                                          "%s;b",  "b|%s",  "%s|b",    "%s #b",  "%s '"};
    size_t length = strlen(text);

    if (length) {
        bool plain = text[0] != ' ' && text[length - 1] != ' ' && !strstr(text, "  ") &&
                     strcspn(text, "/") >= strcspn(text, " ");
        add_probe(arena, probes, (struct polrt_call){.tool = "exec", .command = text}, plain);
    }
    for (size_t i = 0; length && length <= 3 && i < COUNT_OF(dresses); i++) {
        const char *hole = strstr(dresses[i], "%s");
        const char *dressed = arena_printf(arena, "%.*s%s%s", (int)(hole - dresses[i]), dresses[i], text, hole + 2);
        add_probe(arena, probes, (struct polrt_call){.tool = "exec", .command = dressed}, false);
    }
    for (const char *c = "ab /"; *c && length < LONGEST_COMMAND; c++)
        add_commands(arena, probes, arena_printf(arena, "%s%c", text, *c));
}

static void add_paths(struct arena *arena, probe_list *probes, const char *text)
{
    add_probe(arena, probes, (struct polrt_call){.tool = "write", .path = arena_printf(arena, "/%s", text)}, true);
    add_probe(arena, probes, (struct polrt_call){.tool = "read", .path = arena_printf(arena, "./%s", text)}, true);
    for (const char *c = "ab/"; *c && strlen(text) < LONGEST_PATH; c++)
        add_paths(arena, probes, arena_printf(arena, "%s%c", text, *c));
}

probe_list all_probes(struct arena *arena)
{
    static const char *const urls[] = {"https://a.b/", "https://b.b/a", "https://x.a.b", "http://c"};
    probe_list probes = {0};

    add_commands(arena, &probes, "");
    add_paths(arena, &probes, "");
    for (size_t i = 0; i < COUNT_OF(urls); i++)
        add_probe(arena, &probes, (struct polrt_call){.tool = "fetch", .url = urls[i]}, true);
    add_probe(arena, &probes, (struct polrt_call){.tool = "agent"}, true);
    return probes;
}

static uint32_t many_calls(void *context, const char *tool, uint64_t window_ms)
{
    (void)context, (void)tool, (void)window_ms;
    return 1000;
}

static bool always_spent(void *context, uint32_t rule)
{
    (void)context, (void)rule;
    return true;
}

void vary_caller(struct polrt_call *call, size_t turn)
{
    call->agent = turn & 1 ? "codex" : NULL;
    call->session = turn & 2 ? "s" : NULL;
    call->agent_depth = turn >> 2 & 1;
    call->count_calls = turn & 8 ? many_calls : NULL;
    call->once_spent = always_spent;
}
