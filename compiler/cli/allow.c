/* polc --allow WISHES: the edit for `polrt allow`, which is what writes the file and has it accepted. */
#include "cli/modes.h"

#include "base/cleanup.h"
#include "base/display.h"
#include "base/paths.h"
#include "base/places.h"
#include "channels/hook/agent.h"
#include "cli/proposal.h"
#include "load/builtin.h"
#include "policy/admin.h"
#include "policy/starter.h"
#include "review/diff/diff.h"
#include "review/update/allow.h"
#include "review/update/edit.h"

#include <sodium.h>
#include <stdlib.h>

static const char *const kind_names[] = {
    [WISH_PROGRAM] = "program", [WISH_READ] = "read",         [WISH_WRITE] = "write",
    [WISH_HOST] = "host",       [WISH_VARIABLE] = "variable",
};

typedef LIST(struct wish) wish_list;

static bool read_wishes(struct arena *arena, const char *lines, wish_list *wishes)
{
    char *rest;
    for (char *line = strtok_r(arena_strdup(arena, lines), "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *value = strchr(line, '=');
        if (!value || !value[1])
            return false;
        *value++ = '\0';
        enum wish_kind kind = WISH_PROGRAM;
        while (kind <= WISH_VARIABLE && strcmp(line, kind_names[kind]) != 0)
            kind++;
        if (kind > WISH_VARIABLE)
            return false;
        LIST_PUSH(arena, wishes, (struct wish){kind, .text = value});
    }
    return wishes->count > 0;
}

/* Each agent that has run here without a file keeps its built-in, and so its sign-in. */
static struct bytes first_policy(const struct revision *revision)
{
    const char *root = revision->place.project_root;
    const char *text = proposal_for_project(revision->arena, &(struct proposal_request){.root = root});
    struct bytes bytes = {text, strlen(text)};

    if (strcmp(root, "/") == 0 || (revision->place.home && strcmp(root, revision->place.home) == 0)) {
        diag_error(revision->diag, NO_SPAN, "'%s' is too wide to be a project; run this in the project's folder", root);
        return (struct bytes){0};
    }
    for (const struct hook_agent *const *agent = hook_agents; *agent && bytes.data; agent++)
        if (starter_was_used(root, (*agent)->name))
            bytes =
                edit_list(revision->arena, revision->diag, revision->path, bytes,
                          (struct edit){EDIT_ADD, "include",
                                        .item = arena_printf(revision->arena, BUILTIN_PREFIX "%s", (*agent)->name)});
    return bytes;
}

static json_t *texts_json(const struct words *texts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < texts->count; i++)
        value_append(array, value_text(texts->items[i]));
    return array;
}

static json_t *hash_json(struct arena *arena, polrt_policy *policy)
{
    return json_string(policy_hash(arena, &(struct loaded_policy){.policy = policy}));
}

/* `hex` is the new file, since JSON cannot hold UTF-16. `was` and `now` are the hashes of the two blobs. */
static void print_json(const struct revision *revision, polrt_policy *old, const wish_list *wishes)
{
    struct arena *arena = revision->arena;
    json_t *results = json_array();
    for (const struct wish *wish = wishes->items; wish < wishes->items + wishes->count; wish++)
        value_append(results,
                     json_pack("{ss so so so}", "kind", kind_names[wish->kind], "value", value_text(wish->text),
                               "edits", texts_json(&wish->edits), "notes", texts_json(&wish->notes)));

    struct diff diff = diff_policies(arena, old, revision->compilation.policy, &revision->place);
    char *report = NULL, *hex = arena_alloc(arena, revision->text.size + 1, 2);
    size_t size;
    FILE *out = open_memstream(&report, &size);
    if (out)
        diff_print_text(out, &diff);
    memory_stream_close(out, &report);
    sodium_bin2hex(hex, revision->text.size * 2 + 1, (const unsigned char *)revision->text.data, revision->text.size);
    value_print(stdout, json_pack("{so so so ss so so}", "wishes", results, "diff", diff_json(&diff), "report",
                                  value_text(report), "hex", hex, "was", hash_json(arena, old), "now",
                                  hash_json(arena, revision->compilation.policy)));
    free(report);
}

static bool grant_wishes(const struct invocation *invocation, struct revision *revision, wish_list *wishes)
{
    AUTO_PREVIEW struct preview before = {0}, after = {0};
    if (!revision_compile(revision) || !cli_open_preview(invocation, &revision->compilation, false, &before))
        return false;
    revision->floor = before.rules.floor.policy;
    revision->admin = admin_in_force(before.rules.admin.policy);
    revision->scratch = decider_scratch(&before.decider);

    for (size_t i = 0; i < wishes->count; i++)
        if (!revision_allow(revision, &wishes->items[i]))
            return false;
    if (!cli_open_preview(invocation, &revision->compilation, false, &after))
        return false;
    bool possible = true;
    for (size_t i = 0; i < wishes->count; i++)
        possible &= revision_review(revision, &after.decider, &wishes->items[i]);

    if (possible && invocation->flags[FLAG_JSON])
        print_json(revision, before.rules.project.policy, wishes);
    else if (possible)
        fwrite(revision->text.data, 1, revision->text.size, stdout);
    return possible;
}

int mode_allow(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct revision revision = {arena, .diag = invocation->diag};
    wish_list wishes = {0};

    if (!read_wishes(arena, invocation->argument, &wishes))
        return cli_wrong_call(invocation,
                              "each line of --allow is program=, read=, write=, host= or variable=, and a value");
    struct loader loader = compilation_new(arena, invocation->diag, invocation->operands[0]).loader;
    if (!loader.policy || !cli_describe_caller(invocation, &revision.place))
        return STATUS_FAILED;

    bool has_none = loader.discovered && builtin_is_named(loader.policy);
    revision.discovered = loader.discovered;
    revision.path = has_none ? path_child(arena, revision.place.project_root, POLICY_FILE_NAME) : loader.policy;
    revision.text = has_none ? first_policy(&revision) : cli_read_to_edit(&loader);
    bool granted = revision.text.data && grant_wishes(invocation, &revision, &wishes);
    compilation_close(&revision.compilation);
    return granted ? STATUS_OK : STATUS_FAILED;
}
