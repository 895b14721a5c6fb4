#include "report/values.h"

#include "base/display.h"
#include "engine/match/glob.h"

json_t *value_text(const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    return text ? json_string(display_utf8(&arena, text, strlen(text))) : json_null();
}

void value_set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0)
        arena_out_of_memory();
}

void value_set_text(json_t *object, const char *key, const char *text)
{
    if (text)
        value_set(object, key, value_text(text));
}

void value_append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) != 0)
        arena_out_of_memory();
}

static json_t *member_at(json_t *object, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(object, key))
        value_set(object, key, make());
    return json_object_get(object, key);
}

json_t *value_object_at(json_t *object, const char *key)
{
    return member_at(object, key, json_object);
}

json_t *value_array_at(json_t *object, const char *key)
{
    return member_at(object, key, json_array);
}

void value_print(FILE *out, json_t *value)
{
    if (!value)
        arena_out_of_memory();
    json_dumpf(value, out, JSON_COMPACT);
    fputc('\n', out);
    json_decref(value);
}

static bool needs_no_quotes(const char *text)
{
    size_t length = 0;

    while (is_letter(text[length]) || (length && text[length] && strchr("0123456789_-./", text[length])))
        length++;
    return length && !text[length] &&
           !text_listed(
               text_of(text),
               "true True TRUE false False FALSE null Null NULL yes Yes YES no No NO on On ON off Off OFF y Y n N");
}

const char *value_yaml(struct arena *arena, const char *text)
{
    if (needs_no_quotes(text))
        return text;
    char *escaped = arena_alloc(arena, strlen(text) + 1, 2), *out = escaped;
    for (; *text; *out++ = *text++)
        if (*text == '"' || *text == '\\')
            *out++ = '\\';
    return arena_printf(arena, "\"%s\"", display_text(arena, escaped)); /* whose escapes are YAML's too */
}

const char *value_exact_glob(struct arena *arena, const char *text)
{
    char *glob = arena_alloc(arena, strlen(text) + 1, 3), *out = glob;

    for (; *text; text++)
        out += sprintf(out, glob_is_special(*text) ? "[%c]" : "%c", *text);
    return glob;
}
