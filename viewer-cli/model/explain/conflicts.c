#include "viewer-cli/model/explain/conflicts.h"

#include "schema/record.h"
#include "viewer-cli/model/explain/cells.h"

enum {
    /* These bound the cost. An operation that exceeds one counts as opaque. */
    MOST_CELLS = 256,
    MOST_STREAMS_OF_A_BUFFER = 32,
    COMPARED_CONFLICTS = 16,
};

struct use {
    uint32_t op;   /* NONE for none */
    uint32_t next; /* among a cell's readers */
    enum access access;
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
    ARRAY(struct use) readers;
    stream_uses *uses; /* by buffer, where conflicts are in doubt */
    bool *is_opaque;
};

static void add_conflict(struct finder *finder, struct use before, struct use after,
                         uint32_t buffer, enum certainty doubt)
{
    struct model *model = finder->model;
    const struct trace_op *ops = model->trace->ops.items;
    if (!model->first_conflict || before.op == NONE || before.op == after.op ||
        ops[before.op].end_ns > ops[after.op].start_ns + TIE_NS)
        return;
    uint32_t *first = &model->first_conflict[after.op];
    *first = *first == NONE ? (uint32_t)model->conflicts.count : *first;
    for (size_t at = *first; at < model->conflicts.count && at < *first + COMPARED_CONFLICTS; at++)
        if (model->conflicts.items[at].before == before.op &&
            model->conflicts.items[at].doubt <= doubt)
            return;
    array_push(&model->conflicts,
               (struct conflict){before.op, after.op, buffer, NONE, (uint8_t)before.access,
                                 (uint8_t)after.access, (uint8_t)doubt});
}

static void use_cell(struct finder *finder, struct cell_state *cell, struct use use,
                     uint32_t buffer, bool writes)
{
    add_conflict(finder, cell->writer, use, buffer, CERTAIN);
    if (!writes) {
        use.next = cell->first_reader;
        cell->first_reader = (uint32_t)finder->readers.count;
        array_push(&finder->readers, use);
        return;
    }
    for (uint32_t at = cell->first_reader; at < finder->readers.count;
         at = finder->readers.items[at].next)
        add_conflict(finder, finder->readers.items[at], use, buffer, CERTAIN);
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
    uint32_t stream = trace_lane_of(finder->model->trace, use.op)->stream;
    stream_uses *uses = &finder->uses[buffer];
    bool writes = use.access != ACCESS_READ;
    struct stream_use *own = NULL;
    array_each (other, uses) {
        if (other->stream == stream)
            own = other;
        else
            add_conflict(finder, writes ? other->any : other->writer, use, buffer, doubt);
    }
    struct use none = {NONE};
    if (own)
        *own = (struct stream_use){stream, use, writes ? use : own->writer};
    else if (uses->count < MOST_STREAMS_OF_A_BUFFER)
        array_push(uses, (struct stream_use){stream, use, writes ? use : none});
    else
        finder->is_opaque[use.op] = true;
    finder->model->streams[stream].hides_data |= writes;
}

/* Other processes, kernels that use it as a variable, or the pool's own ordering may use it too. */
static bool has_unseen_users(const struct trace *trace, uint32_t op,
                             const struct trace_region *region)
{
    const struct trace_buffer *buffer = &trace->buffers.items[region->buffer];
    uint32_t stream = trace_lane_of(trace, op)->stream;
    return buffer->is_exported || buffer->kind == BUFFER_IMPORTED ||
           (buffer->was_found && region->bytes) ||
           (buffer->stream != NONE && buffer->stream != stream) ||
           (buffer->end_stream != NONE && buffer->end_stream != stream);
}

static void use_region(struct finder *finder, uint32_t op, uint32_t index)
{
    const struct trace *trace = finder->model->trace;
    const struct trace_region *region = &trace->regions.items[index];
    if (region->buffer == NONE)
        return;
    const struct buffer_use *buffer = &finder->cells.buffers[region->buffer];
    struct cell_span span = finder->cells.spans[index];
    struct use use = {op, NONE, region->access};
    bool may_only_read = buffer->looks_like_input && !region->bytes;
    finder->is_opaque[op] |= (buffer->holds_addresses && !region->bytes) ||
                             span.count > MOST_CELLS || has_unseen_users(trace, op, region);
    use_cells(finder, span, use, region->buffer, region->access != ACCESS_READ && !may_only_read);
    if (may_only_read || buffer->hides_bounds)
        use_in_doubt(finder, use, region->buffer,
                     may_only_read ? WRITES_IN_DOUBT : BOUNDS_IN_DOUBT);
}

static void add_op(struct finder *finder, uint32_t op)
{
    const struct trace *trace = finder->model->trace;
    const struct trace_touch_set *set = trace_touches_of(trace, op);
    finder->is_opaque[op] = !set || trace_process_of(trace, op)->dropped_records ||
                            trace_shape_of(trace, op)->function_flags &
                                (FUNCTION_HAS_GLOBALS | FUNCTION_LAUNCHES | FUNCTION_ALLOCATES);
    for (uint32_t i = 0; set && i < set->count; i++)
        use_region(finder, op, trace->touches.items[set->first + i]);
    struct stream_facts *stream = &finder->model->streams[trace_lane_of(trace, op)->stream];
    stream->hides_data |= finder->is_opaque[op];
    stream->shows_chains &=
        set && set->count && !stream->hides_data && !trace_lane_of(trace, op)->in_graph;
}

bool *conflicts_find(struct model *model)
{
    const struct trace *trace = model->trace;
    struct finder finder = {model, cells_cut(trace),
                            .uses = memory_zeroed(trace->buffers.count, sizeof *finder.uses),
                            .is_opaque = memory_zeroed(trace->ops.count, sizeof(bool))};
    finder.states = memory_zeroed(finder.cells.count, sizeof *finder.states);
    for (uint32_t cell = 0; cell < finder.cells.count; cell++)
        finder.states[cell] = (struct cell_state){{NONE}, NONE};
    for (size_t stream = 0; stream < trace->streams.count; stream++)
        model->streams[stream].shows_chains = model->streams[stream].op_count;
    model->first_conflict = trace->regions.count ? indices_of_none(trace->ops.count) : NULL;
    array_each (node, &model->dag.nodes)
        if (node->kind == NODE_OP)
            add_op(&finder, node->item);
    for (size_t buffer = 0; buffer < trace->buffers.count; buffer++)
        array_free(&finder.uses[buffer]);
    free(finder.uses);
    free(finder.states);
    array_free(&finder.readers);
    cells_free(&finder.cells);
    return finder.is_opaque;
}
