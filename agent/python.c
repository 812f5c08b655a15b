#include "agent/python.h"

#include "agent/python_layout.h"
#include "agent/python_lines.h"
#include "agent/seen.h"
#include "agent/utf8.h"

enum {
    /* From the end of an object's header. */
    OBJECT_TYPE = -8,
    STRING_LENGTH = 0,
    STRING_STATE = 16,
    BYTECODE_COPIES = -8, /* from the bytecode, in free-threaded builds from 3.14 on */

    QUALIFIED_NAME = 8, /* from a code object's name, from 3.11 on */

    POINTER_TAGS = 3,
    LONGEST_TEXT = 400,
    MOST_BYTECODE = 1 << 20,
    MOST_COPIES = 256,
};

static uintptr_t field_of(struct peek *peek, uintptr_t object, int offset)
{
    return peek_pointer(peek, object, python.header_bytes + offset);
}

size_t python_frames(struct peek *peek, uintptr_t thread, struct python_frame *frames, size_t room)
{
    const struct python_layout *layout = python.layout;
    if (!thread)
        return 0;
    uintptr_t owner = layout->thread_c_frame == PYTHON_ABSENT
                          ? thread
                          : peek_pointer(peek, thread, layout->thread_c_frame);
    size_t count = 0;
    for (uintptr_t frame = peek_pointer(peek, owner, layout->top_frame); frame && count < room;
         frame = peek_pointer(peek, frame, layout->frame_previous))
        frames[count++] = (struct python_frame){
            peek_pointer(peek, frame, layout->frame_code) & ~(uintptr_t)POINTER_TAGS,
            layout->minor >= 11 ? peek_pointer(peek, frame, layout->frame_place)
                                : (uint32_t)peek_int(peek, frame, layout->frame_place)};
    /* The interpreter may keep a frame without code at the bottom of each thread's stack. */
    while (count && field_of(peek, frames[count - 1].code, OBJECT_TYPE) != python.code_type)
        count--;
    return count;
}

/* Another thread's code objects lie far apart, and are too dear to read at each sample. */
uint64_t python_frame_key(struct peek *peek, struct python_frame frame)
{
    bool has_name = !peek && field_of(NULL, frame.code, OBJECT_TYPE) == python.code_type;
    return seen_mix(
        frame.code,
        frame.place + (has_name ? field_of(NULL, frame.code, python.layout->code_name) << 16 : 0));
}

/* Each thread of a free-threaded build may run a copy of the bytecode. */
static int64_t byte_of(struct peek *peek, struct python_frame frame)
{
    const struct python_layout *layout = python.layout;
    if (layout->minor < 11)
        return (int64_t)(int32_t)frame.place * layout->code_bytes;
    uintptr_t byte =
        frame.place - (frame.code + (uintptr_t)(python.header_bytes + layout->code_bytes));
    uintptr_t copies = layout->is_free_threaded && layout->minor >= 14
                           ? field_of(peek, frame.code, layout->code_bytes + BYTECODE_COPIES)
                           : 0;
    uintptr_t count = peek_pointer(peek, copies, 0);
    for (uintptr_t i = 1; i < count && i < MOST_COPIES; i++) {
        uintptr_t in_copy =
            frame.place - peek_pointer(peek, copies, (int)((i + 1) * sizeof copies));
        byte = in_copy < byte ? in_copy : byte;
    }
    return byte < MOST_BYTECODE ? (int64_t)byte : 0;
}

/* `text` holds LONGEST_TEXT bytes. */
static void read_string(struct peek *peek, uintptr_t string, char *text)
{
    const struct python_layout *layout = python.layout;
    bool is_string = field_of(peek, string, OBJECT_TYPE) == python.string_type;
    uint32_t state =
        is_string ? (uint32_t)field_of(peek, string, STRING_STATE) >> layout->string_kind_bit : 0;
    size_t width = state & 7;
    bool is_compact = state & 8;
    size_t length = is_compact && width <= 4 ? field_of(peek, string, STRING_LENGTH) : 0;
    uintptr_t letter = string + (uintptr_t)(python.header_bytes +
                                            (state & 16 ? layout->ascii_text : layout->wide_text));
    size_t used = 0;
    for (uint32_t code = 0;
         length-- && used + UTF8_LONGEST < LONGEST_TEXT && peek_bytes(peek, letter, &code, width);
         letter += width)
        used += utf8_encode(code < ' ' ? '?' : code, text + used);
    text[used] = '\0';
}

/* The interpreter's own frames, such as the one under a constructor, have no line. */
void python_print(struct peek *peek, FILE *text, struct python_frame frame)
{
    const struct python_layout *layout = python.layout;
    char name[LONGEST_TEXT];
    char qualified[LONGEST_TEXT] = "";
    char file[LONGEST_TEXT];
    if (field_of(peek, frame.code, OBJECT_TYPE) != python.code_type)
        return;
    int64_t byte = byte_of(peek, frame);
    int32_t first = peek_int(peek, frame.code, python.header_bytes + layout->code_first_line);
    int64_t line =
        python_line_at(peek, field_of(peek, frame.code, layout->code_lines), first, byte);
    read_string(peek, field_of(peek, frame.code, layout->code_name), name);
    read_string(peek, field_of(peek, frame.code, layout->code_file), file);
    if (layout->minor >= 11)
        read_string(peek, field_of(peek, frame.code, layout->code_name + QUALIFIED_NAME),
                    qualified);
    if (line > 0 && *file && strcmp(file, "<shim>") != 0)
        fprintf(text, "P\t%d\t%s\t%s\t%s", (int)line, name, qualified, file);
}

bool python_is_named(struct peek *peek, struct python_frame frame, const char *part)
{
    char name[LONGEST_TEXT];
    read_string(peek, field_of(peek, frame.code, python.layout->code_name), name);
    return strstr(name, part);
}
