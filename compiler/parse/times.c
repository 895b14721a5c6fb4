#include "parse/times.h"

#include "base/cleanup.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char digits[] = "0123456789";

/* Takes one number and its unit from the front of `*text`. */
static bool take_duration_part(const char **text, double *total_ms)
{
    static const struct {
        const char *name;
        double ms;
    } units[] = {
        {"ns", 1e-6}, {"us", 1e-3}, {"\xc2\xb5s", 1e-3}, {"\xce\xbcs", 1e-3},
        {"ms", 1},    {"s", 1e3},   {"m", 60e3},         {"h", 3600e3},
    };
    char *unit = NULL;
    double number = strtod(*text, &unit);
    if (unit == *text || unit != *text + strspn(*text, "0123456789."))
        return false;

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strncmp(unit, units[i].name, strlen(units[i].name)) == 0) {
            *total_ms += number * units[i].ms;
            *text = unit + strlen(units[i].name);
            return true;
        }
    }
    return false;
}

static bool parse_duration(const char *text, uint64_t *out_ms)
{
    const double longest_ms = 9e12, rounding = 1 - 1e-6;
    double total_ms = 0;

    text += *text == '+';
    if (strcmp(text, "0") != 0) {
        do {
            if (!take_duration_part(&text, &total_ms) || total_ms > longest_ms)
                return false;
        } while (*text);
    }
    *out_ms = (uint64_t)(total_ms + rounding);
    return true;
}

bool read_duration(const struct reader *reader, struct field field, uint64_t *out_ms)
{
    return (field.node->kind == NODE_SCALAR && parse_duration(field.node->text, out_ms)) ||
           read_mismatch(reader, field, "a length of time in ms, s, m or h, such as 30s or 1h30m");
}

/* zone: [ "Z" | ("+" | "-") hours [ [":"] minutes ] ] */
static bool parse_zone(const char *text, int64_t *seconds_east)
{
    text += strspn(text, " ");
    if (!*text || strcmp(text, "Z") == 0 || strcmp(text, "z") == 0)
        return true;
    if (*text != '+' && *text != '-')
        return false;

    struct tm offset = {0};
    const char *rest = strptime(text + 1, "%H", &offset);
    if (rest && *rest)
        rest = strptime(rest + (*rest == ':'), "%M", &offset);
    *seconds_east = (*text == '-' ? -1 : 1) * ((int64_t)offset.tm_hour * 60 + offset.tm_min) * 60;
    return rest && !*rest;
}

/* timestamp: date [ ("T" | " ") time [ "." digits ] zone ] */
static bool parse_timestamp(const char *text, int64_t *out)
{
    struct tm time = {0};
    int64_t seconds_east = 0;

    const char *rest = strspn(text, digits) == strlen("YYYY") ? strptime(text, "%Y-%m-%d", &time) : NULL;
    if (!rest)
        return false;
    if (*rest) {
        rest = strchr("Tt ", *rest) ? strptime(rest + 1, "%H:%M:%S", &time) : NULL;
        if (rest && *rest == '.')
            rest += 1 + strspn(rest + 1, digits);
        if (!rest || !parse_zone(rest, &seconds_east))
            return false;
    }
    int day = time.tm_mday;
    int64_t seconds = timegm(&time);
    if (time.tm_mday != day) /* 30 February has become a day in March */
        return false;
    *out = seconds - seconds_east;
    return true;
}

bool read_timestamp(const struct reader *reader, struct field field, int64_t *out)
{
    return (field.node->kind == NODE_SCALAR && parse_timestamp(field.node->text, out)) ||
           read_mismatch(reader, field, "a date such as 2030-01-31 or 2030-01-31T18:00:00Z");
}
