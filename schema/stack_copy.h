/* A copy of the top of a native stack, as the text of a sample: some registers, and then the words
 * from the stack pointer up. Each has its low 56 bits, in which any address fits, in eight bytes
 * that are never zero. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum stack_copy_entry {
    COPIED_PLACE, /* the program counter */
    COPIED_STACK_POINTER,
    COPIED_FRAME_POINTER, /* 0 if not known */
    COPIED_INTERPRETER,   /* an address in Python's module, at which the stack ends; or 0 */
    COPIED_REGISTERS,
};

enum {
    STACK_COPY_WORDS = 592,
    /* Under Python, copies are rare, and must reach from deep in a library out to its entry point.
     * A record's text and a performance event both end at 64 KiB. */
    STACK_COPY_MOST_WORDS = 8000,
    STACK_COPY_TEXT_BYTES = (COPIED_REGISTERS + STACK_COPY_MOST_WORDS) * sizeof(uint64_t) + 1,
};

struct stack_copy {
    uint64_t registers[COPIED_REGISTERS];
    size_t count;
    uint64_t words[STACK_COPY_MOST_WORDS];
};

static inline const char *stack_copy_encode(const struct stack_copy *copy,
                                            char text[STACK_COPY_TEXT_BYTES])
{
    char *at = text;
    for (size_t i = 0; i < COPIED_REGISTERS + copy->count; i++) {
        uint64_t value =
            i < COPIED_REGISTERS ? copy->registers[i] : copy->words[i - COPIED_REGISTERS];
        for (size_t byte = 0; byte < sizeof value; byte++)
            *at++ = (char)(value >> 7 * byte | 0x80);
    }
    *at = '\0';
    return text;
}

static inline bool stack_copy_decode(struct stack_copy *copy, const char *text)
{
    size_t entries = strlen(text) / sizeof(uint64_t);
    if (entries < COPIED_REGISTERS || entries > COPIED_REGISTERS + STACK_COPY_MOST_WORDS)
        return false;
    copy->count = entries - COPIED_REGISTERS;
    for (size_t i = 0; i < entries; i++) {
        uint64_t value = 0;
        for (size_t byte = 0; byte < sizeof value; byte++)
            value |= (uint64_t)(*text++ & 0x7f) << 7 * byte;
        *(i < COPIED_REGISTERS ? &copy->registers[i] : &copy->words[i - COPIED_REGISTERS]) = value;
    }
    return true;
}
