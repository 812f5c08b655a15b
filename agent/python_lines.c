#include "agent/python_lines.h"

#include "agent/python_layout.h"

enum {
    BYTES_LENGTH = 0, /* from the end of an object's header */
    BYTES_CONTENT = 16,
    LONGEST_TABLE = 1 << 20,
    NO_LINE = -128,

    /* The kinds of entry, from 3.11 on. Those below the first stay on the line. */
    SAME_LINE = 10,
    WITHOUT_COLUMNS = 13,
    WITHOUT_PLACE = 15,
    STARTS_ENTRY = 0x80,
    GOES_ON = 0x40,
};

struct cursor {
    struct peek *peek;
    uintptr_t at, end;
};

/* Returns -1 at the end. */
static int take_byte(struct cursor *cursor)
{
    uint8_t byte;
    return cursor->at < cursor->end && peek_bytes(cursor->peek, cursor->at++, &byte, 1) ? byte : -1;
}

/* Six bits to a byte, lowest first; the lowest of all is the sign. */
static int64_t take_step(struct cursor *cursor)
{
    int64_t value = 0;
    for (int shift = 0, byte = GOES_ON; byte >= 0 && byte & GOES_ON && shift < 36; shift += 6) {
        byte = take_byte(cursor);
        value |= (int64_t)(byte & (GOES_ON - 1)) << shift;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

static int64_t line_in_entries(struct cursor *cursor, int64_t line, int64_t wanted)
{
    int64_t covered = 0;
    for (int byte; covered <= wanted && (byte = take_byte(cursor)) >= 0;) {
        int kind = byte >> 3 & 15;
        if (!(byte & STARTS_ENTRY))
            continue;
        covered += 2 * (int64_t)((byte & 7) + 1);
        if (kind >= WITHOUT_COLUMNS && kind != WITHOUT_PLACE)
            line += take_step(cursor);
        else if (kind > SAME_LINE && kind < WITHOUT_COLUMNS)
            line += kind - SAME_LINE;
    }
    return line;
}

/* Pairs of a length of bytecode and a step in lines. In 3.9 the step comes after that bytecode, and
 * in 3.10 before it. */
static int64_t line_in_pairs(struct cursor *cursor, int64_t line, int64_t wanted, bool steps_first)
{
    int64_t covered = 0;
    for (int length; covered <= wanted && (length = take_byte(cursor)) >= 0;) {
        int step = (take_byte(cursor) ^ 0x80) - 0x80;
        covered += length;
        line += (steps_first ? step != NO_LINE : covered <= wanted) ? step : 0;
    }
    return line;
}

int64_t python_line_at(struct peek *peek, uintptr_t table, int64_t first_line, int64_t byte)
{
    uintptr_t length = peek_pointer(peek, table, python.header_bytes + BYTES_LENGTH);
    uintptr_t content = table + (uintptr_t)python.header_bytes + BYTES_CONTENT;
    struct cursor cursor = {
        .peek = peek, .at = content, .end = content + (length < LONGEST_TABLE ? length : 0)};
    return python.layout->minor >= 11
               ? line_in_entries(&cursor, first_line, byte)
               : line_in_pairs(&cursor, first_line, byte, python.layout->minor == 10);
}
