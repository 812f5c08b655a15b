/* Reads the program's memory. A bad address fails, and does not crash. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    PEEK_BLOCK_BYTES = 2048
};

/* Keeps the block that was read last, so use one for a moment only. Set `block` to 0 at first. */
struct peek {
    uintptr_t block;
    char bytes[PEEK_BLOCK_BYTES];
};

/* Returns how many bytes could be read, from the first on. */
size_t peek_some(uintptr_t address, void *to, size_t size);

/* Reads all of it, or returns false. It makes no system call for the calling thread's own stack,
 * where a call's arguments mostly are. */
bool peek_all(const void *from, void *to, size_t size);

#define peek_into(object, from) peek_all(from, object, sizeof *(object))

/* Reads as much of a text as can be read and fits, and ends it. Returns `to`. */
char *peek_text(const char *from, char *to, size_t room);

/* Whether that lies in the calling thread's stack, above the caller's frame. */
bool peek_is_on_own_stack(const void *address, size_t size);

bool peek_through_block(struct peek *peek, uintptr_t address, void *to, size_t size);

/* As peek_all, for many small things that lie close together. */
bool peek_near(struct peek *peek, uintptr_t address, void *to, size_t size);

/* Without `peek`, the memory is simply copied. That is for the Python frames that the calling
 * thread is running in, which the interpreter reads itself as soon as the call returns. */
static inline bool peek_bytes(struct peek *peek, uintptr_t address, void *to, size_t size)
{
    if (peek)
        return peek_through_block(peek, address, to, size);
    memcpy(to, (const void *)address, size); /* NOLINT(performance-no-int-to-ptr) */
    return true;
}

/* These give 0 for a null object, or where the read fails. */
static inline uintptr_t peek_pointer(struct peek *peek, uintptr_t object, int offset)
{
    uintptr_t value;
    return object && peek_bytes(peek, object + (uintptr_t)offset, &value, sizeof value) ? value : 0;
}

static inline int32_t peek_int(struct peek *peek, uintptr_t object, int offset)
{
    int32_t value;
    return object && peek_bytes(peek, object + (uintptr_t)offset, &value, sizeof value) ? value : 0;
}
