#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    UTF8_LONGEST = 4
};

/* Returns the number of bytes written. */
static inline size_t utf8_encode(uint32_t code, char *bytes)
{
    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    size_t used = 0;
    bytes[used++] = (char)(trailing ? 0xff80U >> trailing | code >> 6 * trailing : code);
    while (trailing--)
        bytes[used++] = (char)(0x80 | (code >> 6 * trailing & 0x3f));
    return used;
}
