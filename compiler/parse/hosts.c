/* The entries of `network`.
 *
 *     entry:   (name | IPv4 range | "[" IPv6 range "]") [":" port] | IPv6 range
 *     name:    "*" | ["*."] label {"." label} ["."]
 *     range:   address ["/" bits]
 */
#include "parse/grammar.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

static bool is_digits(const char *text)
{
    return *text && text[strspn(text, "0123456789")] == '\0';
}

static const char *normalise_range(struct arena *arena, int family, const char *text)
{
    size_t length = strcspn(text, "/");
    struct in6_addr address;
    char normal[INET6_ADDRSTRLEN];

    if (inet_pton(family, arena_copy(arena, text, length), &address) != 1 ||
        !inet_ntop(family, &address, normal, sizeof normal))
        return NULL;
    if (!text[length])
        return arena_strdup(arena, normal);
    unsigned long bits = strtoul(text + length + 1, NULL, 10);
    if (!is_digits(text + length + 1) || bits > (family == AF_INET ? 32 : 128))
        return NULL;
    return arena_printf(arena, "%s/%lu", normal, bits);
}

static const char *normalise_name(char *name)
{
    size_t length = strlen(name);
    if (length > 1 && name[length - 1] == '.')
        name[length - 1] = '\0';
    if (strcmp(name, "*") == 0)
        return name;

    char *label = name + (strncmp(name, "*.", 2) == 0 ? 2 : 0), *c = label;
    for (; *c; c++) {
        if (*c == '.' && c > label)
            label = c + 1;
        else if (isalnum((unsigned char)*c) || *c == '-' || *c == '_' || (unsigned char)*c >= 0x80)
            *c = (char)tolower((unsigned char)*c);
        else
            return NULL;
    }
    /* A name cannot end in a number, so that would be a mistyped address. */
    return c > label && !is_digits(label) ? name : NULL;
}

static const char *normalise_host(struct arena *arena, char *host)
{
    size_t length = strlen(host);
    if (host[0] == '[' && host[length - 1] == ']')
        return normalise_range(arena, AF_INET6, arena_copy(arena, host + 1, length - 2));
    if (strchr(host, ':'))
        return normalise_range(arena, AF_INET6, host);
    const char *range = normalise_range(arena, AF_INET, host);
    return range ? range : normalise_name(host);
}

const char *host_entry_normalise(struct arena *arena, const char *text, const char **problem)
{
    if (strstr(text, "://")) {
        *problem = "is a URL; name only its host, as in example.com or example.com:8443";
        return NULL;
    }

    char *written = arena_strdup(arena, text), *colon = strrchr(written, ':');
    unsigned long port = 0;
    if (colon && (colon == strchr(written, ':') || colon[-1] == ']')) {
        port = strtoul(colon + 1, NULL, 10);
        if (!is_digits(colon + 1) || port < 1 || port > UINT16_MAX) {
            *problem = "must have a port from 1 to 65535 after its colon";
            return NULL;
        }
        *colon = '\0';
    }

    *problem = "must be a host name, *.domain, an address or a range such as 10.0.0.0/8, with or without :PORT";
    const char *host = normalise_host(arena, written);
    if (!host || !port)
        return host;
    return strchr(host, ':') ? arena_printf(arena, "[%s]:%lu", host, port) : arena_printf(arena, "%s:%lu", host, port);
}
