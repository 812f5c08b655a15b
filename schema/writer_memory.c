#include "schema/writer_memory.h"

/* Removes the handles or the mappings in a range, and ends the backings that they alone held. */
static void let_go(struct writer *writer, struct live_backings *backings,
                   struct live_buffers *holders, struct live_buffer range, int64_t at_ns)
{
    struct live_buffer *holder;
    while ((holder = live_buffers_find(holders, range.address, range.end - 1))) {
        struct live_backing *backing = &backings->slots.items[holder->id];
        if (!--backing->holders) {
            rows_insert(&writer->rows, TABLE_BACKING_END, cell_int(backing->id), cell_int(at_ns));
            backing->id = backings->free_slot;
            backings->free_slot = holder->id + 1;
        }
        live_buffers_remove(holders, holder);
    }
}

static uint32_t take_slot(struct live_backings *backings)
{
    if (!backings->free_slot) {
        array_push(&backings->slots, (struct live_backing){0});
        return (uint32_t)backings->slots.count - 1;
    }
    uint32_t slot = backings->free_slot - 1;
    backings->free_slot = backings->slots.items[slot].id;
    return slot;
}

static void create(struct writer *writer, struct writer_process *process,
                   const struct record_backing *backing, struct live_buffer handle)
{
    struct live_backings *backings = &process->backings;
    handle.id = take_slot(backings);
    backings->slots.items[handle.id] =
        (struct live_backing){.id = ++writer->last_backing, .holders = 1};
    live_buffers_add(&backings->handles, handle);
    rows_insert(&writer->rows, TABLE_BACKING, cell_int(writer->last_backing), cell_int(process->id),
                writer_device_cell(writer, process, backing->device),
                cell_text(vocabulary_word(&buffer_kinds, backing->kind)),
                cell_int((int64_t)backing->bytes), cell_int(writer_time(writer, backing->at_ns)),
                cell_nonzero(writer_site(writer, process, backing->stack)));
}

void writer_add_backing(struct writer *writer, struct writer_process *process,
                        const struct record_backing *backing)
{
    struct live_backings *backings = &process->backings;
    int64_t at_ns = writer_time(writer, backing->at_ns);
    bool is_of_range = backing->event == BACKING_MAPPED || backing->event == BACKING_UNMAPPED;
    struct live_buffers *holders = is_of_range ? &backings->mappings : &backings->handles;
    struct live_buffer holder = {.address = is_of_range ? backing->address : backing->handle};
    holder.end = holder.address + (is_of_range ? backing->bytes : 1);
    if (holder.end <= holder.address || backing->event > BACKING_UNMAPPED)
        return;
    let_go(writer, backings, holders, holder, at_ns);
    if (backing->event == BACKING_CREATED)
        create(writer, process, backing, holder);
    /* Another process's memory has a handle that was not created here. */
    const struct live_buffer *handle =
        backing->event == BACKING_MAPPED
            ? live_buffers_find(&backings->handles, backing->handle, backing->handle)
            : NULL;
    if (handle) {
        holder.id = handle->id;
        backings->slots.items[handle->id].holders++;
        live_buffers_add(holders, holder);
    }
}

void writer_forget_backings(struct writer_process *process)
{
    live_buffers_free(&process->backings.handles);
    live_buffers_free(&process->backings.mappings);
    array_free(&process->backings.slots);
    process->backings.free_slot = 0;
}

void writer_add_refusal(struct writer *writer, struct writer_process *process,
                        const struct record_refusal *refusal)
{
    enum {
        FIRST_FIGURE = 5
    };
    struct cell cells[FIRST_FIGURE + REFUSAL_FIGURE_COUNT] = {
        cell_int(process->id), writer_device_cell(writer, process, refusal->device),
        cell_int(writer_time(writer, refusal->at_ns)),
        cell_nonzero(writer_site(writer, process, refusal->stack)),
        cell_int(refusal->is_uncaught != 0)};
    for (enum refusal_figure figure = 0; figure < REFUSAL_FIGURE_COUNT; figure++)
        cells[FIRST_FIGURE + figure] = cell_unless_negative(refusal->bytes[figure]);
    rows_insert_cells(&writer->rows, TABLE_REFUSAL, cells, COUNT_OF(cells));
}

void writer_add_reserve(struct writer *writer, struct writer_process *process,
                        const struct record_reserve *reserve)
{
    enum {
        FIRST_FIGURE = 3
    };
    if (!reserve->device)
        return;
    struct cell cells[FIRST_FIGURE + RESERVE_KIND_COUNT] = {
        cell_int(process->id), writer_device_cell(writer, process, reserve->device),
        cell_int(writer_time(writer, reserve->at_ns))};
    for (enum reserve_kind kind = 0; kind < RESERVE_KIND_COUNT; kind++)
        cells[FIRST_FIGURE + kind] = cell_unless_negative(reserve->bytes[kind]);
    rows_insert_cells(&writer->rows, TABLE_RESERVE, cells, COUNT_OF(cells));
}
