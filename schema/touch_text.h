/* The addresses that an operation names, as the text of a record. It is a series of entries, each a
 * tag and 56 bits in eight bytes that are never zero. No text means that they are not known. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum touch_tag {
    TOUCH_KERNEL = 1,     /* the key of its RECORD_FUNCTION; TOUCH_PARAMETERS follows */
    TOUCH_PARAMETERS = 2, /* how many it has */
    TOUCH_BYTES = 3,      /* the length of the ranges that follow */
    TOUCH_SOURCE = 4,
    TOUCH_DESTINATION = 5,
    TOUCH_STORED = 6,      /* a word of what is uploaded to the next destination */
    TOUCH_HIDDEN_WORK = 7, /* its graph has nodes whose work has no touches */
    TOUCH_ARGUMENT = 16,   /* and up, by the number of the parameter that holds the address */
};

/* What an argument has in place of a word that must not be stored. */
enum {
    TOUCH_OTHER_WORD = 0, /* is not zero, and does not look like an address */
    TOUCH_STRAY_WORD = 1, /* looks like an address, and is in no known buffer */
};

enum {
    TOUCH_ENTRY_BYTES = 9,
    TOUCH_MOST_ENTRIES = 600, /* the 4 KiB of parameters that most launches are limited to */
    TOUCH_MOST_PARAMETERS = 128,
};

#define TOUCH_VALUE_MASK ((UINT64_C(1) << 56) - 1)

struct touch_text {
    size_t count;
    bool is_incomplete;
    char bytes[TOUCH_MOST_ENTRIES * TOUCH_ENTRY_BYTES + 1];
};

static inline void touch_text_start(struct touch_text *text)
{
    text->count = 0;
    text->is_incomplete = false;
}

static inline void touch_text_add(struct touch_text *text, unsigned tag, uint64_t value)
{
    text->is_incomplete |= text->count == TOUCH_MOST_ENTRIES;
    if (text->is_incomplete)
        return;
    char *entry = text->bytes + TOUCH_ENTRY_BYTES * text->count++;
    entry[0] = (char)tag;
    /* Seven bits go to each byte, lowest first. */
    value = (value & 0xfffffff) | (value << 4 & UINT64_C(0x0fffffff00000000));
    value = (value & UINT64_C(0x00003fff00003fff)) | (value << 2 & UINT64_C(0x3fff00003fff0000));
    value = (value & UINT64_C(0x007f007f007f007f)) | (value << 1 & UINT64_C(0x7f007f007f007f00));
    value |= UINT64_C(0x8080808080808080);
    memcpy(entry + 1, &value, sizeof value);
}

/* Returns NULL unless it names all that the operation does. */
static inline const char *touch_text_finish(struct touch_text *text)
{
    text->bytes[TOUCH_ENTRY_BYTES * text->count] = '\0';
    return text->is_incomplete || !text->count ? NULL : text->bytes;
}

static inline bool touch_text_is_valid(const char *text)
{
    size_t length = strlen(text);
    return length && length % TOUCH_ENTRY_BYTES == 0 &&
           length <= (size_t)TOUCH_MOST_ENTRIES * TOUCH_ENTRY_BYTES;
}

/* `entry` must have TOUCH_ENTRY_BYTES. */
static inline uint64_t touch_text_value(const char *entry)
{
    uint64_t value = 0;
    for (int i = TOUCH_ENTRY_BYTES; --i > 0;)
        value = value << 7 | ((uint8_t)entry[i] & 0x7f);
    return value;
}
