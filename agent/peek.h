/* Reads memory that another thread may free at any moment. A bad address fails, and does not crash.
 */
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

bool peek_through_block(struct peek *peek, uintptr_t address, void *to, size_t size);

/* Without `peek`, the memory must be the calling thread's own, and is simply copied. */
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
