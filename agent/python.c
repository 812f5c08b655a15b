#include "agent/python.h"

#include "agent/libraries.h"
#include "agent/seen.h"
#include "agent/utf8.h"

#include <dlfcn.h>
#include <stdlib.h>

enum {
    OBJECT_TYPE = 8,
    STRING_LENGTH = 16,
    STRING_STATE = 32,
    STRING_IS_COMPACT = 0x20,
    STRING_IS_ASCII = 0x40,
    POINTER_TAGS = 3,
    LONGEST_TEXT = 400,
    ABSENT = -1,
};

/* Offsets in bytes, on 64-bit machines. */
struct layout {
    long minor;
    int thread_c_frame, top_frame; /* the second is in the C frame, where there is one */
    int frame_previous, frame_code, frame_place;
    int code_file, code_name;
    int code_bytes; /* where its bytecode begins, if the place is a pointer; else, the place's unit
                     */
    int ascii_text, wide_text;
};

/* clang-format off */
static const struct layout layouts[] = {
    {9,  ABSENT, 24, 24, 32, 104, 104, 112, 1,   48, 72},
    {10, ABSENT, 24, 24, 32, 96,  104, 112, 2,   48, 72},
    {11, 56,     8,  48, 32, 56,  112, 120, 184, 48, 72},
    {12, 56,     0,  8,  0,  56,  112, 120, 192, 40, 56},
    {13, ABSENT, 72, 8,  0,  56,  112, 120, 200, 40, 56},
    {14, ABSENT, 72, 8,  0,  56,  112, 120, 208, 40, 56},
};
/* clang-format on */

static struct {
    const struct layout *layout;
    int (*is_initialized)(void);
    const char *(*own_thread)(void);
    int (*line_of)(const char *code, int byte);
    const char *code_type, *string_type;
} python;

void python_find(void)
{
    const char *(*get_version)(void);
    python.code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
    python.string_type = dlsym(RTLD_DEFAULT, "PyUnicode_Type");
    /* Builds without the lock, and those that trace references, lay objects out differently. */
    bool is_usual =
        sizeof(void *) == 8 && python.code_type && python.string_type &&
        !dlsym(RTLD_DEFAULT, "_Py_DecRefShared") && !dlsym(RTLD_DEFAULT, "_Py_RefTotal") &&
        !dlsym(RTLD_DEFAULT, "_Py_NegativeRefcount") &&
        libraries_resolve(RTLD_DEFAULT, "Py_GetVersion", &get_version) &&
        libraries_resolve(RTLD_DEFAULT, "Py_IsInitialized", &python.is_initialized) &&
        libraries_resolve(RTLD_DEFAULT, "PyGILState_GetThisThreadState", &python.own_thread) &&
        libraries_resolve(RTLD_DEFAULT, "PyCode_Addr2Line", &python.line_of);
    dlerror();
    const char *version = is_usual ? get_version() : "";
    for (size_t i = 0; strncmp(version, "3.", 2) == 0 && i < sizeof layouts / sizeof *layouts; i++)
        if (layouts[i].minor == strtol(version + 2, NULL, 10))
            python.layout = &layouts[i];
}

static const char *pointer_at(const char *object, int offset)
{
    const char *pointer = NULL;
    if (object)
        memcpy(&pointer, object + offset, sizeof pointer);
    return pointer;
}

static int32_t place_in(const char *frame, const char *code)
{
    const struct layout *layout = python.layout;
    int32_t index;
    if (layout->minor >= 11)
        return (int32_t)(pointer_at(frame, layout->frame_place) - (code + layout->code_bytes));
    memcpy(&index, frame + layout->frame_place, sizeof index);
    return index * layout->code_bytes;
}

size_t python_frames(struct python_frame *frames, size_t room, uint64_t *key)
{
    const struct layout *layout = python.layout;
    const char *frame_owner = layout && python.is_initialized() ? python.own_thread() : NULL;
    if (!frame_owner)
        return 0;
    if (layout->thread_c_frame != ABSENT)
        frame_owner = pointer_at(frame_owner, layout->thread_c_frame);
    size_t count = 0;
    for (const char *frame = pointer_at(frame_owner, layout->top_frame); frame && count < room;
         frame = pointer_at(frame, layout->frame_previous)) {
        const char *code = pointer_at(frame, layout->frame_code);
        code -= (uintptr_t)code & POINTER_TAGS;
        if (pointer_at(code, OBJECT_TYPE) != python.code_type)
            continue;
        frames[count] = (struct python_frame){code, place_in(frame, code)};
        /* With the name, in case a code object's memory is reused. */
        *key = seen_mix(seen_mix(*key, (uintptr_t)code),
                        (uintptr_t)pointer_at(code, layout->code_name) +
                            (uint32_t)frames[count++].byte);
    }
    return count;
}

static void print_string(FILE *text, const char *string)
{
    int64_t length;
    uint32_t state;
    if (pointer_at(string, OBJECT_TYPE) != python.string_type)
        return;
    memcpy(&length, string + STRING_LENGTH, sizeof length);
    memcpy(&state, string + STRING_STATE, sizeof state);
    size_t width = state >> 2 & 7;
    const char *letter =
        string + (state & STRING_IS_ASCII ? python.layout->ascii_text : python.layout->wide_text);
    for (int64_t i = 0; state & STRING_IS_COMPACT && width <= 4 && i < length && i < LONGEST_TEXT;
         i++, letter += width) {
        uint32_t code = 0;
        char bytes[UTF8_LONGEST];
        memcpy(&code, letter, width);
        fwrite(bytes, 1, utf8_encode(code < ' ' ? '?' : code, bytes), text);
    }
}

void python_print(FILE *text, struct python_frame frame)
{
    fprintf(text, "P\t%d\t", python.line_of(frame.code, frame.byte));
    print_string(text, pointer_at(frame.code, python.layout->code_name));
    fputc('\t', text);
    print_string(text, pointer_at(frame.code, python.layout->code_file));
    fputc('\n', text);
}
