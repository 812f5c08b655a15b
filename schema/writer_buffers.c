#include "schema/writer_buffers.h"

#include "schema/touch_text.h"
#include "schema/writer_spans.h"

/* Linux puts a program's heap, stacks and mappings from here on. */
#define HOST_ADDRESSES (UINT64_C(1) << 46)
/* A choice: as far as a 32-bit index moves a pointer to bytes. */
#define NEAR_BYTES (UINT64_C(1) << 32)

struct live_buffer *writer_buffer_at(const struct writer_process *process, uint64_t address)
{
    return live_buffers_find(&process->buffers, address, address);
}

struct live_buffer *writer_buffer_for(const struct writer_process *process, uint64_t pointer)
{
    struct live_buffer *buffer = writer_buffer_at(process, pointer);
    return buffer ? buffer : writer_buffer_at(process, pointer - 1);
}

bool writer_may_be_address(const struct writer_process *process, uint64_t word)
{
    if (word <= TOUCH_STRAY_WORD)
        return word == TOUCH_STRAY_WORD;
    return word >= HOST_ADDRESSES ||
           live_buffers_find(&process->buffers, word > NEAR_BYTES ? word - NEAR_BYTES : 0,
                             word + NEAR_BYTES);
}

static void store_use(struct writer *writer, struct live_buffer *buffer)
{
    if (buffer->has_unstored_use)
        rows_insert(&writer->rows, TABLE_BUFFER_USE, cell_int(buffer->id),
                    cell_int(buffer->first_use_ns), cell_int(buffer->last_use_ns),
                    cell_nonzero(buffer->is_output), cell_nonzero(buffer->has_inner_pointer),
                    cell_nonzero(buffer->is_sliced));
    buffer->has_unstored_use = false;
}

void writer_store_buffer_uses(struct writer *writer, struct writer_process *process)
{
    array_each (listed, &process->buffers.all)
        store_use(writer, *listed);
}

void writer_doubt_buffer_uses(struct writer *writer, const struct live_buffer *buffer)
{
    if (buffer->was_used && !buffer->is_exposed)
        spans_add(writer, SPAN_EXPOSED, buffer->first_use_ns, buffer->last_use_ns);
}

/* What is allocated under a green context belongs to its parent. */
static void end_context(struct writer *writer, struct writer_process *process,
                        const struct record_buffer *ending)
{
    if (!ending->context || map_get(&process->green_contexts, ending->context) != NONE)
        return;
    for (size_t at = process->buffers.all.count; at-- > 0;) {
        struct live_buffer *live = process->buffers.all.items[at];
        if (live->context != ending->context)
            continue;
        rows_insert(&writer->rows, TABLE_BUFFER_LOSS, cell_int(live->id),
                    cell_int(writer_time(writer, ending->at_ns)));
        store_use(writer, live);
        live_buffers_remove(&process->buffers, live);
    }
}

/* Ends the buffers in a range, whose frees may not have been seen. */
static void end_buffers(struct writer *writer, struct writer_process *process,
                        const struct record_buffer *buffer, uint64_t end)
{
    int64_t at_ns = writer_time(writer, buffer->at_ns);
    uint32_t stream = buffer->event == BUFFER_FREED ? buffer->stream : 0;
    struct live_buffer *live;
    while ((live = live_buffers_find(&process->buffers, buffer->address, end - 1))) {
        rows_insert(&writer->rows, TABLE_BUFFER_END, cell_int(live->id), cell_int(at_ns),
                    cell_nonzero(stream));
        store_use(writer, live);
        if (stream && stream != live->stream)
            writer_doubt_buffer_uses(writer, live);
        live_buffers_remove(&process->buffers, live);
    }
}

static void begin_buffer(struct writer *writer, struct writer_process *process,
                         const struct record_buffer *buffer)
{
    struct live_buffer added = {.address = buffer->address,
                                .end = buffer->address + buffer->bytes,
                                .id = ++writer->last_buffer,
                                .kind = buffer->kind,
                                .is_exposed = !buffer_kind_is_private(buffer->kind) ||
                                              buffer->event != BUFFER_ALLOCATED ||
                                              buffer->is_registered,
                                .stream = buffer->stream};
    if (buffer->kind != BUFFER_POOL && buffer->kind != BUFFER_VIRTUAL)
        added.context = buffer->context;
    end_buffers(writer, process, buffer, added.end);
    live_buffers_add(&process->buffers, added);
    int64_t at_ns = writer_time(writer, buffer->at_ns);
    uint32_t site = writer_site(writer, process, buffer->stack);
    rows_insert(&writer->rows, TABLE_BUFFER, cell_int(added.id), cell_int(process->id),
                cell_text(vocabulary_word(&buffer_kinds, buffer->kind)),
                cell_int((int64_t)buffer->address), cell_int((int64_t)buffer->bytes),
                cell_if(buffer->event == BUFFER_ALLOCATED, at_ns), cell_nonzero(site),
                cell_nonzero(buffer->stream), cell_nonzero(buffer->is_registered),
                writer_device_cell(writer, process, buffer->device));
}

static bool is_free(const struct writer_process *process, const struct record_buffer *buffer)
{
    return !live_buffers_find(&process->buffers, buffer->address,
                              buffer->address + buffer->bytes - 1);
}

void writer_add_buffer(struct writer *writer, struct writer_process *process,
                       const struct record_buffer *buffer)
{
    struct live_buffer *known = writer_buffer_at(process, buffer->address);
    bool has_range = buffer->address + buffer->bytes > buffer->address;
    if (buffer->event == BUFFER_CONTEXT_ENDED) {
        end_context(writer, process, buffer);
    } else if (buffer->event == BUFFER_FREED && known) {
        end_buffers(writer, process, buffer, known->end);
    } else if (buffer->event == BUFFER_EXPORTED && known) {
        rows_insert(&writer->rows, TABLE_BUFFER_EXPORT, cell_int(known->id));
        writer_doubt_buffer_uses(writer, known);
        known->is_exposed = true;
    } else if (has_range && (buffer->event == BUFFER_ALLOCATED ||
                             (buffer->event == BUFFER_FOUND && is_free(process, buffer)))) {
        begin_buffer(writer, process, buffer);
    }
}
