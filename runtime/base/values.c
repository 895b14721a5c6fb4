#include "base/values.h"

#include "base/display.h"

#include <stdlib.h>
#include <string.h>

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

const char *value_json_text(struct arena *arena, const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    if (!text)
        arena_out_of_memory();
    const char *copy = arena_strdup(arena, text);
    free(text);
    return copy;
}
