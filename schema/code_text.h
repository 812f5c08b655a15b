/* A part of a cubin, as a record's text: two letters for each byte. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    CODE_PART_BYTES = 16384,
    CODE_TEXT_BYTES = 2 * CODE_PART_BYTES + 1,
};

static inline void code_text_encode(char text[CODE_TEXT_BYTES], const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        *text++ = (char)('@' | bytes[i] >> 4);
        *text++ = (char)('@' | (bytes[i] & 0xf));
    }
    *text = '\0';
}

static inline void code_text_decode(uint8_t *bytes, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)((text[2 * i] & 0xf) << 4 | (text[2 * i + 1] & 0xf));
}
