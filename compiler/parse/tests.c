/* `tests`: calls, and the verdicts that they should get. */
#include "parse/grammar.h"

#include "base/values.h"

static json_t *node_to_json(const struct node *node)
{
    if (node->kind == NODE_SCALAR)
        return json_string(node->text);
    if (node->kind != NODE_LIST && node->kind != NODE_MAPPING)
        return json_null();

    json_t *json = node->kind == NODE_LIST ? json_array() : json_object();
    for (size_t i = 0; i < node->members.count; i++) {
        struct member member = node->members.items[i];
        if (member.key)
            json_object_set_new(json, member.key->text, node_to_json(member.value));
        else
            json_array_append_new(json, node_to_json(member.value));
    }
    return json;
}

/* The engine sees each parameter as text, so one with a structure becomes JSON. */
static const char *param_text(struct arena *arena, const struct node *node)
{
    if (node->kind != NODE_LIST && node->kind != NODE_MAPPING)
        return node->kind == NODE_SCALAR ? node->text : "";

    json_auto_t *json = node_to_json(node);
    return value_json_text(arena, json);
}

static void add_param(const struct reader *reader, struct field field, void *target)
{
    param_list *params = target;
    struct param param = {{field.name, field.span}, {param_text(reader->arena, field.node), field.node->span}};
    LIST_PUSH(reader->arena, params, param);
}

static void key_params(const struct reader *reader, struct field field, void *target)
{
    read_pairs(reader, field, add_param, target);
}

static void key_tool(const struct reader *reader, struct field field, void *target)
{
    struct test *test = target;
    struct item tool = {0};
    key_name(reader, field, &tool);
    test->tool = tool.text;
}

static void add_test(const struct reader *reader, struct field field, void *target)
{
    static const struct key keys[] = {
        {.name = "name", .read = key_text, .offset = offsetof(struct test, name.text)},
        {.name = "tool", .read = key_tool, .required = true},
        {.name = "agent", .read = key_text, .offset = offsetof(struct test, agent)},
        {.name = "params", .read = key_params, .offset = offsetof(struct test, params)},
        {.name = "expect", .read = key_action, .offset = offsetof(struct test, expect), .required = true},
        {.name = "expect_message", .read = key_text, .offset = offsetof(struct test, expect_message)},
        {0},
    };
    struct document *document = target;
    struct test test = {.name.span = field.node->span, .agent = "test"};

    if (!read_sparse_mapping(reader, field, keys, &test) || !test.tool)
        return;
    if (!test.name.text)
        test.name.text = test.params.count > 0 ? test.params.items[0].value.text : test.tool;
    LIST_PUSH(reader->arena, &document->tests, test);
}

void key_tests(const struct reader *reader, struct field field, void *target)
{
    read_list(reader, field, add_test, target);
}
