#include "schema/writer_gpu.h"

#include "base/demangle.h"
#include "base/number.h"
#include "base/occupancy.h"
#include "schema/writer_buffers.h"
#include "schema/writer_kernels.h"
#include "schema/writer_touches.h"

static uint32_t name_of(struct writer *writer, const char *symbol)
{
    bool is_new;
    uint32_t id = intern_text(&writer->symbols, symbol, &is_new);
    if (is_new) {
        char *readable = demangle(symbol);
        rows_insert(&writer->rows, TABLE_NAME, cell_int(id), cell_text(readable),
                    cell_text(symbol));
        free(readable);
    }
    return id;
}

static void add_function(struct writer *writer, struct writer_process *process,
                         const struct record_function *function, const char *symbol)
{
    uint32_t name = name_of(writer, symbol);
    uint32_t device = writer_device(writer, process, function->device)->id;
    rows_insert(&writer->rows, TABLE_FUNCTION, cell_int(name), cell_int(device),
                cell_int(function->registers), cell_int(function->local_bytes),
                cell_int(function->flags));
}

static void add_work(struct writer *writer, struct writer_process *process,
                     const struct record_work *work, const char *detail)
{
    struct record_work key = *work;
    key.work = intern_text(&writer->work_details, detail, NULL);
    if (work->work)
        map_put(&process->works, work->work, intern_bytes(&writer->works, &key, sizeof key, NULL));
}

static struct cell cell_size(uint64_t size)
{
    return cell_if(size && size <= INT64_MAX, (int64_t)size);
}

static uint32_t placement_of(struct writer *writer, struct writer_process *process,
                             const struct record_op *op, uint32_t node)
{
    uint32_t key[] = {process->id, op->device, op->context, op->stream,
                      op->channel, op->graph,  node};
    bool is_new;
    uint32_t id = writer_look_up(writer, DICTIONARY_PLACEMENTS, 31 * op->stream + node, key,
                                 sizeof key, &is_new);
    if (is_new) {
        uint32_t device = writer_device(writer, process, op->device)->id;
        rows_insert(&writer->rows, TABLE_PLACEMENT, cell_int(id), cell_int(process->id),
                    cell_int(device), cell_int(op->context), cell_int(op->stream),
                    cell_if(op->channel != CHANNEL_UNKNOWN, op->channel), cell_nonzero(op->graph),
                    cell_if(op->graph, node));
        rows_insert(&writer->rows, TABLE_STREAM_SEEN, cell_int(process->id), cell_int(op->stream),
                    cell_int(op->context));
    }
    return id;
}

static struct occupancy occupancy_of(const struct arch *arch, const struct record_kernel *kernel)
{
    struct block_needs needs = {
        .threads = 1,
        .registers = kernel->registers,
        .shared_bytes = (int64_t)kernel->static_shared_bytes + kernel->dynamic_shared_bytes,
        .carveout_bytes =
            kernel->flags & KERNEL_CARVEOUT_REQUESTED ? kernel->shared_config_bytes : 0,
    };
    for (size_t axis = 0; axis < COUNT_OF(kernel->block); axis++)
        needs.threads *= min64(kernel->block[axis], BLOCK_MAX_THREADS + 1);
    return occupancy_compute(arch, needs);
}

static uint32_t kernel_op_config_of(struct writer *writer, struct writer_process *process,
                                    const struct record_kernel *kernel)
{
    const struct writer_device *device = writer_device(writer, process, kernel->op.device);
    struct record_kernel key = *kernel;
    key.op = (struct record_op){.device = device->id};
    key.node = 0;
    key.name = map_get(&process->kernel_names, kernel->name);
    key.work = kernel->work ? map_get(&process->works, kernel->work) : NONE;
    bool is_new;
    uint32_t id = writer_look_up(writer, DICTIONARY_OP_CONFIGS,
                                 kernel->name + 37 * kernel->grid[0] + 101 * kernel->work, &key,
                                 sizeof key, &is_new);
    if (!is_new)
        return id;

    struct occupancy occupancy = occupancy_of(&device->arch, kernel);
    bool has_shared = !(key.flags & KERNEL_LACKS_SHARED);
    bool has_local = !(key.flags & KERNEL_LACKS_LOCAL);
    bool known = occupancy.is_exact && has_shared;
    struct record_work work = {0};
    if (key.work != NONE)
        memcpy(&work, intern_get(&writer->works, key.work), sizeof work);
    rows_insert(
        &writer->rows, TABLE_OP_CONFIG, cell_int(id),
        cell_text(vocabulary_word(&op_kinds, OP_KERNEL)), cell_text(NULL), cell_text(NULL),
        cell_text(NULL), cell_int(device->id), cell_if(key.name != NONE, key.name),
        cell_nonzero(key.grid[0]), cell_nonzero(key.grid[1]), cell_nonzero(key.grid[2]),
        cell_nonzero(key.block[0]), cell_nonzero(key.block[1]), cell_nonzero(key.block[2]),
        cell_nonzero(key.registers), cell_if(has_shared, key.static_shared_bytes),
        cell_if(has_shared, key.dynamic_shared_bytes), cell_if(has_local, key.local_bytes),
        cell_if(has_local, (int64_t)key.local_total_bytes),
        cell_if(has_local, key.shared_config_bytes),
        cell_int(!!(key.flags & KERNEL_CARVEOUT_REQUESTED)),
        cell_int(!!(key.flags & KERNEL_COOPERATIVE)), cell_if(known, occupancy.blocks_per_sm),
        cell_real(known, occupancy.fraction),
        cell_text(known ? limiter_name(occupancy.limiter) : NULL), cell_nonzero(key.cluster_blocks),
        cell_nonzero(key.most_clusters), cell_nonempty(vocabulary_word(&work_kinds, work.kind)),
        cell_nonempty(vocabulary_word(&number_types, work.type)), cell_size(work.batch),
        cell_size(work.m), cell_size(work.n), cell_size(work.k), cell_size(work.flops),
        cell_size(work.bytes),
        cell_nonempty(key.work == NONE ? NULL : intern_get(&writer->work_details, work.work)));
    return id;
}

static uint32_t transfer_op_config_of(struct writer *writer, enum op_kind kind,
                                      const struct record_transfer *transfer)
{
    uint32_t key[] = {kind, transfer->direction, transfer->source, transfer->destination};
    bool is_new;
    uint32_t id = writer_look_up(writer, DICTIONARY_OP_CONFIGS, transfer->direction, key,
                                 sizeof key, &is_new);
    if (is_new)
        rows_insert(&writer->rows, TABLE_OP_CONFIG, cell_int(id),
                    cell_text(vocabulary_word(&op_kinds, kind)),
                    cell_text(vocabulary_word(&copy_directions, transfer->direction)),
                    cell_text(vocabulary_word(&memory_kinds, transfer->source)),
                    cell_text(vocabulary_word(&memory_kinds, transfer->destination)));
    return id;
}

static void add_op(struct writer *writer, struct writer_process *process, enum op_kind kind,
                   const struct record *record)
{
    bool is_kernel = kind == OP_KERNEL;
    const struct record_op *op = is_kernel ? &record->as.kernel.op : &record->as.transfer.op;
    uint32_t op_config = is_kernel ? kernel_op_config_of(writer, process, &record->as.kernel)
                                   : transfer_op_config_of(writer, kind, &record->as.transfer);
    uint32_t placement = placement_of(
        writer, process, op, is_kernel ? record->as.kernel.node : record->as.transfer.node);
    int64_t start_ns = writer_time(writer, op->start_ns);
    int64_t correlation = writer_correlation(process, op->correlation);
    int64_t duration_ns = writer_duration(op->start_ns, op->end_ns);
    writer_append(
        writer, SERIES_OPS, start_ns, duration_ns, cell_int(start_ns), cell_int(duration_ns),
        cell_int(correlation), cell_int(placement), cell_int(op_config),
        cell_if(!is_kernel && record->as.transfer.bytes, (int64_t)record->as.transfer.bytes));
    writer->totals.ops[kind]++;
    spans_add_op(writer, process,
                 (struct issued_op){.start_ns = start_ns,
                                    .correlation = op->correlation,
                                    .placement = placement,
                                    .stream = op->stream,
                                    .in_graph = op->graph});
}

static void add_migration(struct writer *writer, struct writer_process *process,
                          const struct record_migration *migration)
{
    uint32_t device = writer_device(writer, process, migration->device)->id;
    int64_t start_ns = writer_time(writer, migration->start_ns);
    int64_t duration_ns = writer_duration(migration->start_ns, migration->end_ns);
    writer_append(writer, SERIES_MIGRATIONS, start_ns, duration_ns, cell_int(process->id),
                  cell_int(device),
                  cell_text(vocabulary_word(&copy_directions, migration->direction)),
                  cell_int(migration->was_requested != 0), cell_int(start_ns),
                  cell_int(duration_ns), cell_int((int64_t)migration->bytes));
}

static void add_graph_node(struct writer *writer, struct writer_process *process,
                           const struct record_graph_node *node, const char *touches)
{
    /* The graph may be launched at any time. */
    struct set_use use = {.from_ns = INT64_MIN, .to_ns = INT64_MAX};
    struct cell touch_set = writer_touch_set(writer, process, touches, &use);
    rows_insert(&writer->rows, TABLE_GRAPH_NODE, cell_int(process->id), cell_int(node->graph),
                cell_int(node->node == NODE_UPDATED ? -1 : (int64_t)node->node), touch_set,
                cell_nonzero(writer_site(writer, process, node->stack)),
                cell_nonzero(node->correlation));
}

void writer_add_gpu_work(struct writer *writer, struct writer_process *process,
                         const struct record *record)
{
    const char *text = record->text ? record->text : "";
    const struct record_graph_edge *edge = &record->as.graph_edge;
    switch (record->type) {
    case RECORD_KERNEL_NAME:
        map_put(&process->kernel_names, record->as.name.name, name_of(writer, text));
        break;
    case RECORD_FUNCTION:
        add_function(writer, process, &record->as.function, text);
        writer_note_kernel(writer, process, &record->as.function, text);
        break;
    case RECORD_WORK:
        add_work(writer, process, &record->as.work, text);
        break;
    case RECORD_KERNEL:
        add_op(writer, process, OP_KERNEL, record);
        break;
    case RECORD_COPY:
        add_op(writer, process, OP_COPY, record);
        break;
    case RECORD_FILL:
        add_op(writer, process, OP_FILL, record);
        break;
    case RECORD_MIGRATION:
        add_migration(writer, process, &record->as.migration);
        break;
    case RECORD_BUFFER:
        writer_add_buffer(writer, process, &record->as.buffer);
        break;
    case RECORD_GRAPH_NODE:
        add_graph_node(writer, process, &record->as.graph_node, text);
        break;
    case RECORD_GRAPH_EDGE:
        rows_insert(&writer->rows, TABLE_GRAPH_EDGE, cell_int(process->id), cell_int(edge->graph),
                    cell_int(edge->to), cell_int(edge->from));
        break;
    default:
        break;
    }
}
