#include "engine/url.h"

#include "engine/match/glob.h"

/* What lies between the scheme and the path. */
static struct text authority_of(struct text url)
{
    size_t start = 0, end;

    url = text_trimmed(url);
    while (start < url.length && (is_letter(url.at[start]) || is_digit(url.at[start]) || strchr("+-.", url.at[start])))
        start++;
    struct text scheme = {url.at, start};
    bool has_scheme = start + 1 < url.length && url.at[start] == ':' &&
                      (is_slash(url.at[start + 1]) || text_listed(scheme, "http https HTTP HTTPS"));
    for (start = has_scheme ? start + 1 : 0; start < url.length && is_slash(url.at[start]);)
        start++;
    for (end = start; end < url.length && !is_slash(url.at[end]) && url.at[end] != '?' && url.at[end] != '#';)
        end++;
    return (struct text){url.at + start, end - start};
}

struct text url_host(polrt_scratch *scratch, struct text url)
{
    struct text rest = authority_of(url);
    struct builder host = {.text = TEXT("")};

    while (text_find(rest, '@'))
        text_cut(&rest, '@');
    bool bracketed = text_starts(rest, TEXT("["));
    rest = text_after(rest, bracketed);
    rest = text_cut(&rest, bracketed ? ']' : ':');
    for (size_t i = 0; i < rest.length; i++) {
        char c = rest.at[i];
        if (c == '%' && i + 2 < rest.length && digit_value(rest.at[i + 1]) < 16 && digit_value(rest.at[i + 2]) < 16) {
            c = (char)(digit_value(rest.at[i + 1]) * 16 + digit_value(rest.at[i + 2]));
            i += 2;
        }
        if ((uint8_t)c > ' ')
            builder_add_byte(scratch, &host, to_lower(c));
    }
    host.text.length -= host.text.length && host.text.at[host.text.length - 1] == '.';
    return host.text;
}
