/* Stepping through text that may not be valid UTF-8. libc's decoder depends on the locale, and a verdict must not. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include <stddef.h>
#include <stdint.h>

#define UTF8_INVALID UINT32_MAX

/* The first character of `length` > 0 bytes, and its size. A byte that starts no character is UTF8_INVALID, size 1. */
static inline uint32_t utf8_decode(const char *bytes, size_t length, size_t *size)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *s = (const unsigned char *)bytes;

    *size = 1;
    if (s[0] < 0x80)
        return s[0];
    size_t count = s[0] >= 0xf0 ? 4 : s[0] >= 0xe0 ? 3 : 2;
    if (s[0] < 0xc2 || s[0] > 0xf4 || count > length)
        return UTF8_INVALID;
    uint32_t c = s[0] & (0x7fU >> count);
    for (size_t i = 1; i < count; i++) {
        if ((s[i] & 0xc0) != 0x80)
            return UTF8_INVALID;
        c = c << 6 | (s[i] & 0x3fU);
    }
    if (c < least[count] || c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff))
        return UTF8_INVALID;
    *size = count;
    return c;
}

/* Writes up to four bytes, and returns where they end. */
static inline char *utf8_encode(char *out, uint32_t c)
{
    unsigned more = c < 0x80 ? 0 : c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;

    *out++ = (char)(more ? 0xff80U >> more | c >> 6 * more : c);
    while (more--)
        *out++ = (char)(0x80 | (c >> 6 * more & 0x3f));
    return out;
}

#endif
