#include "viewer-cli/model/explain/conflicts.h"

#include "viewer-cli/model/explain/cells.h"

enum {
    /* These bound the cost. An operation that exceeds one counts as opaque. */
    MOST_CELLS = 256,
    MOST_STREAMS_OF_A_BUFFER = 32,
    COMPARED_CONFLICTS = 16,
};

struct use {
    uint32_t op; /* NONE for none */
    enum access access;
};

struct reader {
    struct use use;
    uint32_t next; /* of its cell */
};

struct cell_state {
    struct use writer;
    uint32_t first_reader; /* since then */
};

/* The latest uses of a buffer by one stream. */
struct stream_use {
    uint32_t stream;
    struct use any, writer;
};

typedef ARRAY(struct stream_use) stream_uses;

struct finder {
    struct model *model;
    struct cells cells;
    struct cell_state *states; /* by cell */
    ARRAY(struct reader) readers;
    stream_uses *uses; /* by buffer, where conflicts are in doubt */
};

static void add_conflict(struct finder *finder, struct use before, struct use after,
                         uint32_t buffer, enum certainty doubt)
{
    struct model *model = finder->model;
    if (!model->first_conflict || before.op == NONE || before.op == after.op)
        return;
    uint32_t *first = &model->first_conflict[after.op];
    *first = *first == NONE ? (uint32_t)model->conflicts.count : *first;
    for (size_t at = *first; at < model->conflicts.count && at < *first + COMPARED_CONFLICTS; at++)
        if (model->conflicts.items[at].before == before.op &&
            model->conflicts.items[at].doubt <= doubt)
            return;
    array_push(&model->conflicts, (struct conflict){.before = before.op,
                                                    .after = after.op,
                                                    .buffer = buffer,
                                                    .carrier = NONE,
                                                    .before_access = (uint8_t)before.access,
                                                    .after_access = (uint8_t)after.access,
                                                    .doubt = (uint8_t)doubt});
}

static void use_cell(struct finder *finder, struct cell_state *cell, struct use use,
                     uint32_t buffer, bool writes)
{
    add_conflict(finder, cell->writer, use, buffer, CERTAIN);
    if (!writes) {
        array_push(&finder->readers, (struct reader){.use = use, .next = cell->first_reader});
        cell->first_reader = (uint32_t)finder->readers.count - 1;
        return;
    }
    for (uint32_t at = cell->first_reader; at < finder->readers.count;
         at = finder->readers.items[at].next)
        add_conflict(finder, finder->readers.items[at].use, use, buffer, CERTAIN);
    *cell = (struct cell_state){use, NONE};
}

/* Neighbours mostly have the same past, and so the same future. */
static void use_cells(struct finder *finder, struct cell_span span, struct use use, uint32_t buffer,
                      bool writes)
{
    struct cell_state *cells = finder->states + span.first;
    struct cell_state before = {0};
    for (uint32_t i = 0; i < span.count && i < MOST_CELLS; i++) {
        if (i && cells[i].writer.op == before.writer.op &&
            cells[i].writer.access == before.writer.access &&
            cells[i].first_reader == before.first_reader) {
            cells[i] = cells[i - 1];
            continue;
        }
        before = cells[i];
        use_cell(finder, &cells[i], use, buffer, writes);
    }
}

static void use_in_doubt(struct finder *finder, struct use use, uint32_t buffer,
                         enum certainty doubt)
{
    uint32_t stream = trace_placement_of(finder->model->trace, use.op)->stream;
    stream_uses *uses = &finder->uses[buffer];
    bool writes = use.access != ACCESS_READ;
    struct stream_use *own = NULL;
    array_each (other, uses) {
        if (other->stream == stream)
            own = other;
        else
            add_conflict(finder, writes ? other->any : other->writer, use, buffer, doubt);
    }
    struct use none = {.op = NONE};
    if (own)
        *own =
            (struct stream_use){.stream = stream, .any = use, .writer = writes ? use : own->writer};
    else if (uses->count < MOST_STREAMS_OF_A_BUFFER)
        array_push(
            uses, (struct stream_use){.stream = stream, .any = use, .writer = writes ? use : none});
    else
        model_add_opacity(finder->model, use.op, OPACITY_UNNAMED);
    finder->model->streams[stream].hides_data |= writes;
}

/* A graph keeps its addresses after their buffer has gone. */
static bool is_private(const struct trace *trace, uint32_t op, const struct trace_buffer *buffer)
{
    const struct trace_placement *placement = trace_placement_of(trace, op);
    return buffer_is_private_to(buffer, placement->stream) &&
           !(placement->in_graph && trace->ops.items[op].start_ns > buffer->end_ns);
}

static void use_region(struct finder *finder, uint32_t op, uint32_t index)
{
    const struct trace *trace = finder->model->trace;
    const struct trace_region *region = &trace->regions.items[index];
    if (region->buffer == NONE)
        return;
    const struct buffer_use *buffer = &finder->cells.buffers[region->buffer];
    struct cell_span span = finder->cells.spans[index];
    struct use use = {.op = op, .access = region->access};
    bool may_only_read = buffer->looks_like_input && !region->bytes;
    if (trace->buffers.items[region->buffer].holds_addresses && !region->bytes)
        model_add_opacity(finder->model, op, OPACITY_LOADS);
    if (!is_private(trace, op, &trace->buffers.items[region->buffer]))
        model_add_opacity(finder->model, op, OPACITY_SHARED);
    if (span.count > MOST_CELLS)
        model_add_opacity(finder->model, op, OPACITY_UNNAMED);
    use_cells(finder, span, use, region->buffer, region->access != ACCESS_READ && !may_only_read);
    if (may_only_read || buffer->hides_bounds)
        use_in_doubt(finder, use, region->buffer,
                     may_only_read ? WRITES_IN_DOUBT : BOUNDS_IN_DOUBT);
}

static void add_op(struct finder *finder, uint32_t op)
{
    const struct trace *trace = finder->model->trace;
    const struct trace_touch_set *set = trace_touches_of(trace, op);
    finder->model->ops[op].opacity =
        (uint8_t)(set && !trace_process_of(trace, op)->dropped_records ? set->opacity
                                                                       : OPACITY_UNNAMED);
    for (uint32_t i = 0; set && i < set->count; i++)
        use_region(finder, op, trace->touches.items[set->first + i]);
}

void conflicts_find(struct model *model, const struct unread *unread)
{
    const struct trace *trace = model->trace;
    struct finder finder = {.model = model,
                            .cells = cells_cut(trace),
                            .uses = memory_zeroed(trace->buffers.count, sizeof *finder.uses)};
    finder.states = memory_zeroed(finder.cells.count, sizeof *finder.states);
    for (uint32_t cell = 0; cell < finder.cells.count; cell++)
        finder.states[cell] = (struct cell_state){{.op = NONE}, NONE};
    model->first_conflict = trace->regions.count ? indices_of_none(trace->ops.count) : NULL;
    array_each (node, &model->dag.nodes)
        if (node->kind == NODE_OP && !unread_has_call_of(unread, trace, node->item))
            add_op(&finder, node->item);
    for (size_t buffer = 0; buffer < trace->buffers.count; buffer++)
        array_free(&finder.uses[buffer]);
    free(finder.uses);
    free(finder.states);
    array_free(&finder.readers);
    cells_free(&finder.cells);
}
