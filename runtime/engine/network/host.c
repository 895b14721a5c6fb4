#include "engine/network/host.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/socket.h>

#define LONGEST_LABEL 63U

struct range {
    uint8_t address[16], bits;
    bool ipv6;
};

/* From IANA's registries of special-purpose addresses, less those that no network uses. 198.18.0.0/15 is left out too:
 * VPN clients hand it out for public names. */
static const struct range inner_ranges[] = {
    {{0}, 8, false},
    {{10}, 8, false},
    {{100, 64}, 10, false},
    {{127}, 8, false},
    {{168, 63, 129, 16}, 32, false}, /* Azure's host agent */
    {{169, 254}, 16, false},
    {{172, 16}, 12, false},
    {{192, 0, 0}, 24, false},
    {{192, 168}, 16, false},
    {{224}, 3, false},
    {{0}, 96, true},
    {{0, 0x64, 0xff, 0x9b, 0, 1}, 48, true},
    {{0xfc}, 7, true},
    {{0xfe, 0x80}, 9, true},
    {{0xff}, 8, true},
};

static const struct range mapped = {{[10] = 0xff, 0xff}, 96, true};

/* Routers turn these into the IPv4 address that follows the prefix: NAT64 and 6to4. */
static const struct range translated[] = {{{0, 0x64, 0xff, 0x9b}, 96, true}, {{0x20, 0x02}, 16, true}};

static const struct host localhost = {HOST_ADDRESS, .address = {127, 0, 0, 1}, .bits = 32};

static unsigned bit_at(const uint8_t *address, unsigned index)
{
    return address[index / 8] >> (7 - index % 8) & 1U;
}

static bool starts_with(const struct host *host, const uint8_t *address, unsigned bits, bool ipv6)
{
    return host->kind == HOST_ADDRESS && host->ipv6 == ipv6 && host->bits >= bits &&
           memcmp(host->address, address, bits / 8) == 0 &&
           (bits % 8 == 0 || (host->address[bits / 8] ^ address[bits / 8]) >> (8 - bits % 8) == 0);
}

static bool lies_in(const struct host *host, const struct range *range)
{
    return starts_with(host, range->address, range->bits, range->ipv6);
}

static unsigned width_of(const struct host *host)
{
    return host->ipv6 ? 128 : 32;
}

/* The IPv4 address or range that follows the first `bits`. */
static struct host embedded_after(const struct host *host, unsigned bits)
{
    unsigned left = host->bits - bits;
    struct host inner = {HOST_ADDRESS, .bits = (uint8_t)(left < 32 ? left : 32)};
    memcpy(inner.address, host->address + bits / 8, 4);
    return inner;
}

/* Gives the addresses that lead to one place one form. A connection to the address of all zeros reaches localhost. */
static void settle(struct host *host)
{
    static const uint8_t zeros[16];

    for (unsigned i = host->bits; i < 128; i++)
        host->address[i / 8] &= (uint8_t) ~(0x80U >> i % 8);
    if (lies_in(host, &mapped))
        *host = embedded_after(host, mapped.bits);
    if (host->bits == width_of(host) && memcmp(host->address, zeros, 15) == 0 && host->address[15] <= 1)
        *host = localhost;
}

/* Up to five digits. UINT32_MAX for anything else. */
static uint32_t read_number(struct text digits)
{
    uint32_t number = 0;

    if (digits.length == 0 || digits.length > 5)
        return UINT32_MAX;
    for (size_t i = 0; i < digits.length; i++) {
        if (!is_digit(digits.at[i]))
            return UINT32_MAX;
        number = number * 10 + digit_value(digits.at[i]);
    }
    return number;
}

uint16_t host_read_port(struct text digits)
{
    uint32_t port = read_number(digits);
    return port <= UINT16_MAX ? (uint16_t)port : 0;
}

/* With `any_spelling`, also 0x7f.1, 0177.0.0.1 and 2130706433. */
static bool read_address(struct text text, bool any_spelling, struct host *out)
{
    char string[64] = "";
    struct in_addr ipv4;

    if (text.length == 0 || text.length >= sizeof string)
        return false;
    memcpy(string, text.at, text.length);
    if (strspn(string, "0123456789abcdefx.:") != text.length)
        return false;
    *out = (struct host){HOST_ADDRESS, .ipv6 = text_find(text, ':') != NULL};
    out->bits = (uint8_t)width_of(out);
    if (out->ipv6)
        return inet_pton(AF_INET6, string, out->address) == 1;
    if ((any_spelling ? inet_aton(string, &ipv4) : inet_pton(AF_INET, string, &ipv4)) != 1)
        return false;
    memcpy(out->address, &ipv4, sizeof ipv4);
    return true;
}

static bool is_number(struct text label)
{
    unsigned base = text_starts(label, TEXT("0x")) ? 16 : 10;
    for (size_t i = base == 16 ? 2 : 0; i < label.length; i++)
        if (digit_value(label.at[i]) >= base)
            return false;
    return true;
}

static bool is_name(struct text name)
{
    size_t start = 0;

    if (name.length == 0 || name.length > HOST_NAME_LIMIT)
        return false;
    for (size_t i = 0; i < name.length; i++) {
        char c = name.at[i];
        if (c == '.' && i > start)
            start = i + 1;
        else if (i - start == LONGEST_LABEL || !((c >= 'a' && c <= 'z') || is_digit(c) || c == '-' || c == '_'))
            return false;
    }
    /* What ends in a number is a mistyped address. */
    return !is_number(text_after(name, start));
}

static bool read_name(struct text name, struct host *out)
{
    *out = text_is(name, "localhost") ? localhost : (struct host){HOST_NAME, .name = name};
    return is_name(name);
}

bool host_read(struct text text, struct host *out)
{
    if (!read_address(text, true, out))
        return read_name(text, out);
    settle(out);
    return true;
}

/* range: address ["/" bits] */
static bool read_range(struct text text, struct host *out)
{
    struct text bits = text, address = text_cut(&bits, '/');

    if (!read_address(address, false, out))
        return false;
    if (address.length < text.length) {
        if (read_number(bits) > out->bits)
            return false;
        out->bits = (uint8_t)read_number(bits);
    }
    settle(out);
    return true;
}

/* hosts: "*" | "*." name | name | range */
static bool read_hosts(struct text text, struct host *out)
{
    text.length -= text.length > 1 && text.at[text.length - 1] == '.';
    if (text_is(text, "*")) {
        *out = (struct host){.kind = HOST_ANY};
        return true;
    }
    if (text_starts(text, TEXT("*."))) {
        *out = (struct host){HOST_BELOW, .name = text_after(text, 2)};
        return is_name(out->name);
    }
    return read_range(text, out) || read_name(text, out);
}

/* entry: hosts [":" port] | "[" IPv6 range "]" [":" port] | IPv6 range */
bool host_read_entry(struct text entry, struct host *out)
{
    bool bracketed = text_starts(entry, TEXT("["));
    const char *end = text_find(entry, bracketed ? ']' : ':');

    if (!end || (!bracketed && text_find(text_between(end + 1, text_end(entry)), ':')))
        return read_hosts(entry, out);
    struct text hosts = text_between(entry.at + bracketed, end), port = text_between(end + bracketed, text_end(entry));
    if ((bracketed && !text_find(hosts, ':')) || !read_hosts(hosts, out))
        return false;
    out->port = text_starts(port, TEXT(":")) ? host_read_port(text_after(port, 1)) : 0;
    return out->port || port.length == 0;
}

bool host_covers(const struct host *outer, const struct host *inner)
{
    if (outer->port && outer->port != inner->port)
        return false;
    if (outer->kind == HOST_ANY)
        return true;
    if (outer->kind == HOST_ADDRESS)
        return starts_with(inner, outer->address, outer->bits, outer->ipv6);
    if (outer->kind == HOST_NAME || inner->name.length <= outer->name.length)
        return inner->kind == outer->kind && text_equal(inner->name, outer->name);
    struct text tail = text_after(inner->name, inner->name.length - outer->name.length);
    return tail.at[-1] == '.' && text_equal(tail, outer->name);
}

bool host_is_public(const struct host *host)
{
    for (size_t i = 0; i < sizeof translated / sizeof *translated; i++) {
        if (lies_in(host, &translated[i])) {
            struct host inner = embedded_after(host, translated[i].bits);
            return host_is_public(&inner);
        }
    }
    for (size_t i = 0; i < sizeof inner_ranges / sizeof *inner_ranges; i++)
        if (lies_in(host, &inner_ranges[i]))
            return false;
    return true;
}

bool host_special_range(size_t index, struct host *out)
{
    const size_t count = sizeof inner_ranges / sizeof *inner_ranges;

    if (index >= count * (1 + sizeof translated / sizeof *translated))
        return false;
    const struct range *inner = &inner_ranges[index % count];
    const struct range *range = index < count ? inner : &translated[index / count - 1];
    *out = (struct host){HOST_ADDRESS, .bits = range->bits, .ipv6 = range->ipv6};
    memcpy(out->address, range->address, sizeof out->address);
    if (range != inner && !inner->ipv6) {
        memcpy(out->address + range->bits / 8, inner->address, 4);
        out->bits += inner->bits;
    }
    return true;
}

bool host_is_localhost(const struct host *host)
{
    return starts_with(host, localhost.address, localhost.bits, false);
}

struct text host_spell(const struct host *host, char out[HOST_TEXT_SIZE])
{
    char address[INET6_ADDRSTRLEN] = "localhost", bits[sizeof "/255"] = "", port[sizeof ":65535"] = "";
    const char *before = host->kind == HOST_ANY ? "*" : host->kind == HOST_BELOW ? "*." : "";
    struct text middle = host->name.length ? host->name : TEXT("");
    bool bracketed = host->ipv6 && host->port;

    if (host->kind == HOST_ADDRESS) {
        if (!host_is_localhost(host))
            inet_ntop(host->ipv6 ? AF_INET6 : AF_INET, host->address, address, sizeof address);
        if (host->bits < width_of(host))
            snprintf(bits, sizeof bits, "/%u", host->bits);
        middle = text_of(address);
    }
    if (host->port)
        snprintf(port, sizeof port, ":%u", host->port);
    snprintf(out, HOST_TEXT_SIZE, "%s%.*s%s%s%s", bracketed ? "[" : before, (int)middle.length, middle.at, bits,
             bracketed ? "]" : "", port);
    return text_of(out);
}

struct text host_key(const struct host *host, char out[HOST_TEXT_SIZE])
{
    if (host->kind == HOST_ANY)
        return TEXT("");
    if (host->kind != HOST_ADDRESS) {
        out[0] = host->kind == HOST_BELOW ? '.' : '=';
        memcpy(out + 1, host->name.at, host->name.length);
        return (struct text){out, host->name.length + 1};
    }
    out[0] = host->ipv6 ? ':' : '#';
    for (unsigned i = 0; i < host->bits; i++)
        out[i + 1] = (char)('0' + bit_at(host->address, i));
    return (struct text){out, host->bits + 1U};
}
