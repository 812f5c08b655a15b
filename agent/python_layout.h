/* The CPython in this process, and where its structs keep what the agent reads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PYTHON_ABSENT = -1,
    PYTHON_THREAD_PREVIOUS = 0,
    PYTHON_THREAD_NEXT = 8,
    PYTHON_THREAD_INTERPRETER = 16,
};

/* Offsets in bytes, on 64-bit machines. Those in objects count from the end of the object's header.
 */
struct python_layout {
    long minor;
    bool is_free_threaded;
    int thread_id;
    int thread_c_frame, top_frame; /* the second is in the C frame, where there is one */
    int frame_previous, frame_code, frame_place;
    int code_first_line, code_file, code_name, code_lines;
    int code_bytes; /* where its bytecode begins, if the place is a pointer; else, the place's unit
                     */
    int ascii_text, wide_text;
    int string_kind_bit; /* in its state; the bits for compact and for ASCII follow the kind's three
                          */
    int debug_gc, debug_collecting; /* in _Py_DebugOffsets */
};

struct python {
    const struct python_layout *layout; /* NULL if there is no CPython, or it is not known */
    int header_bytes;                   /* of an object, which end with its type */
    uintptr_t code_type, string_type;
    uintptr_t runtime; /* _PyRuntime, which holds the interpreter lock */
    size_t runtime_bytes;
    uintptr_t module; /* the program or library that holds the interpreter's machine code */
    size_t module_bytes;
    int (*is_initialized)(void);
    uintptr_t (*own_thread)(void);
    uintptr_t first_thread; /* that the interpreter had when it was found */
};

extern struct python python;

/* Returns the version of a CPython whose layout is not known, or else NULL. */
const char *python_find(void);

static inline bool python_has_code_at(uintptr_t address)
{
    return address - python.module < python.module_bytes;
}

/* The calling thread's state, or 0. */
static inline uintptr_t python_own_thread(void)
{
    return python.layout && python.is_initialized() ? python.own_thread() : 0;
}
