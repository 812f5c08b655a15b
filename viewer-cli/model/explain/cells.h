/* Cuts each buffer into cells, one for each offset that some operation names. Two regions overlap
 * for certain if they cover a common cell. */
#pragma once

#include "schema/trace.h"

struct cell_span {
    uint32_t first, count; /* none for pageable memory */
};

struct buffer_use {
    bool hides_bounds; /* kernels name addresses inside it, and their extents are not known */
    bool looks_like_input;
};

struct cells {
    uint32_t count;
    struct cell_span *spans;    /* by region */
    struct buffer_use *buffers; /* by buffer */
};

/* Whether the buffer's bytes have this one address, and no users but the operations that name it.
 * Memory that the program maps or registers itself may be mapped twice. A pool gives the same bytes
 * to other buffers, in the order of the stream that had them. */
static inline bool buffer_is_private_to(const struct trace_buffer *buffer, uint32_t stream)
{
    return buffer_kind_is_private(buffer->kind) && !buffer->was_found && !buffer->is_exported &&
           !buffer->is_registered && (buffer->stream == NONE || buffer->stream == stream) &&
           (buffer->end_stream == NONE || buffer->end_stream == stream);
}

static inline bool region_is_hosts(const struct trace *trace, const struct trace_region *region)
{
    return region->buffer == NONE || trace->buffers.items[region->buffer].kind == BUFFER_PINNED ||
           trace->buffers.items[region->buffer].kind == BUFFER_MANAGED;
}

struct cells cells_cut(const struct trace *trace);
void cells_free(struct cells *cells);
