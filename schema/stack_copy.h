/* A copy of the top of a native stack, as the text of a sample. It has the entries of touch_text.h:
 * three registers, and then the words from the stack pointer up. Any address fits in an entry. */
#pragma once

#include "schema/touch_text.h"

enum stack_copy_entry {
    COPIED_PLACE, /* the program counter */
    COPIED_STACK_POINTER,
    COPIED_FRAME_POINTER, /* 0 if not known */
    COPIED_REGISTERS,
};

enum {
    STACK_COPY_TAG = 1,
    STACK_COPY_WORDS = TOUCH_MOST_ENTRIES - 8,
};

struct stack_copy {
    uint64_t registers[COPIED_REGISTERS];
    size_t count;
    uint64_t words[STACK_COPY_WORDS];
};

static inline const char *stack_copy_encode(const struct stack_copy *copy, struct touch_text *text)
{
    touch_text_start(text);
    for (size_t i = 0; i < COPIED_REGISTERS + copy->count; i++)
        touch_text_add(text, STACK_COPY_TAG,
                       i < COPIED_REGISTERS ? copy->registers[i]
                                            : copy->words[i - COPIED_REGISTERS]);
    return touch_text_finish(text);
}

static inline bool stack_copy_decode(struct stack_copy *copy, const char *text)
{
    size_t entries = strlen(text) / TOUCH_ENTRY_BYTES;
    if (entries < COPIED_REGISTERS || entries > COPIED_REGISTERS + STACK_COPY_WORDS)
        return false;
    copy->count = entries - COPIED_REGISTERS;
    for (size_t i = 0; i < entries; i++)
        *(i < COPIED_REGISTERS ? &copy->registers[i] : &copy->words[i - COPIED_REGISTERS]) =
            touch_text_value(text + i * TOUCH_ENTRY_BYTES);
    return true;
}
