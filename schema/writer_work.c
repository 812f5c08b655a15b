/* Rows for operations, calls, overheads and ranges. What repeats among them is stored once. */
#include "base/demangle.h"
#include "base/number.h"
#include "base/occupancy.h"
#include "schema/writer_state.h"

#include <string.h>

/* CUPTI's 32-bit ids wrap on a long run. Records arrive nearly in order, so the wide id is the one
 * nearest to the latest. */
static int64_t widen_correlation(struct writer_process *process, uint32_t correlation)
{
    if (!correlation)
        return 0;
    int64_t wide = process->correlation + (int32_t)(correlation - (uint32_t)process->correlation);
    process->correlation = wide > 0 ? wide : correlation;
    return process->correlation;
}

static int64_t duration_of(int64_t start_ns, int64_t end_ns)
{
    return (int64_t)((uint64_t)end_ns - (uint64_t)start_ns);
}

static uint32_t name_of(struct writer *writer, const char *text, bool is_symbol)
{
    /* The prefix keeps a range from sharing the row of a kernel whose symbol it spells. */
    char *key = text_format("%c%s", is_symbol ? 'k' : 'r', text);
    bool is_new;
    uint32_t id = intern_text(&writer->names, key, &is_new);
    free(key);
    if (is_new) {
        char *readable = is_symbol ? demangle(text) : text_copy(text);
        rows_insert(&writer->rows, TABLE_NAME, cell_int(id), cell_text(readable),
                    cell_text(is_symbol ? text : NULL));
        free(readable);
    }
    return id;
}

static void add_function(struct writer *writer, struct writer_process *process,
                         const struct record_function *function, const char *symbol)
{
    uint32_t name = name_of(writer, symbol, true);
    uint32_t device = writer_device(writer, process, function->device)->id;
    rows_insert(&writer->rows, TABLE_FUNCTION, cell_int(name), cell_int(device),
                cell_int(function->registers), cell_int(function->local_bytes),
                cell_int(function->flags));
}

static uint32_t lane_of(struct writer *writer, struct writer_process *process,
                        const struct record_op *op)
{
    uint32_t key[] = {process->id, op->device, op->context, op->stream, op->channel, op->graph};
    bool is_new;
    uint32_t id = intern_bytes(&writer->lanes, key, sizeof key, &is_new);
    if (is_new) {
        uint32_t device = writer_device(writer, process, op->device)->id;
        rows_insert(&writer->rows, TABLE_LANE, cell_int(id), cell_int(process->id),
                    cell_int(device), cell_int(op->context), cell_int(op->stream),
                    cell_if(op->channel != CHANNEL_UNKNOWN, op->channel), cell_nonzero(op->graph));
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

static uint32_t kernel_shape_of(struct writer *writer, struct writer_process *process,
                                const struct record_kernel *kernel)
{
    const struct writer_device *device = writer_device(writer, process, kernel->op.device);
    struct record_kernel key = *kernel;
    key.op = (struct record_op){.device = device->id};
    key.name = map_get(&process->kernel_names, kernel->name);
    bool is_new;
    uint32_t id = intern_bytes(&writer->shapes, &key, sizeof key, &is_new);
    if (!is_new)
        return id;

    struct occupancy occupancy = occupancy_of(&device->arch, kernel);
    bool known = occupancy.blocks_per_sm > 0;
    rows_insert(&writer->rows, TABLE_SHAPE, cell_int(id),
                cell_text(vocabulary_word(&op_kinds, OP_KERNEL)), cell_text(NULL), cell_text(NULL),
                cell_text(NULL), cell_int(device->id), cell_if(key.name != NONE, key.name),
                cell_int(key.grid[0]), cell_int(key.grid[1]), cell_int(key.grid[2]),
                cell_int(key.block[0]), cell_int(key.block[1]), cell_int(key.block[2]),
                cell_int(key.registers), cell_int(key.static_shared_bytes),
                cell_int(key.dynamic_shared_bytes), cell_int(key.local_bytes),
                cell_int((int64_t)key.local_total_bytes), cell_int(key.shared_config_bytes),
                cell_int(!!(key.flags & KERNEL_CARVEOUT_REQUESTED)),
                cell_int(!!(key.flags & KERNEL_COOPERATIVE)),
                cell_if(known, occupancy.blocks_per_sm), cell_real(known, occupancy.fraction),
                cell_text(known ? limiter_name(occupancy.limiter) : NULL));
    return id;
}

static uint32_t transfer_shape_of(struct writer *writer, enum op_kind kind,
                                  const struct record_transfer *transfer)
{
    uint32_t key[] = {kind, transfer->direction, transfer->source, transfer->destination};
    bool is_new;
    uint32_t id = intern_bytes(&writer->shapes, key, sizeof key, &is_new);
    if (is_new)
        rows_insert(&writer->rows, TABLE_SHAPE, cell_int(id),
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
    uint32_t shape = is_kernel ? kernel_shape_of(writer, process, &record->as.kernel)
                               : transfer_shape_of(writer, kind, &record->as.transfer);
    uint32_t lane = lane_of(writer, process, op);
    int64_t start_ns = writer_time(writer, op->start_ns);
    int64_t correlation = widen_correlation(process, op->correlation);
    rows_insert(&writer->rows, TABLE_OP, cell_int(start_ns),
                cell_int(duration_of(op->start_ns, op->end_ns)), cell_int(correlation),
                cell_int(lane), cell_int(shape),
                cell_if(!is_kernel, (int64_t)record->as.transfer.bytes));
    writer->totals.ops[kind]++;
}

static uint32_t form_of(struct writer *writer, const struct writer_process *process,
                        const struct record_call *call, bool returned)
{
    uint32_t name = map_get(&process->call_names, call->name);
    uint32_t key[] = {process->id,  call->thread, name,        call->context,
                      call->stream, call->result, call->flags, !call->event + 2U * returned};
    bool is_new;
    uint32_t id = intern_bytes(&writer->forms, key, sizeof key, &is_new);
    if (is_new)
        rows_insert(&writer->rows, TABLE_FORM, cell_int(id), cell_int(process->id),
                    cell_int(call->thread),
                    cell_text(name == NONE ? "unknown" : intern_get(&writer->call_names, name)),
                    cell_nonzero(call->context), cell_nonzero(call->stream),
                    cell_if(returned, call->result), cell_int(!!(call->flags & CALL_POLLED)),
                    cell_int(call->event != 0));
    return id;
}

static void add_call(struct writer *writer, struct writer_process *process,
                     const struct record_call *call, bool returned)
{
    int64_t argument = (int64_t)call->bytes;
    if (call->event)
        argument = (int64_t)map_number(&process->events, call->event) + 1;
    uint32_t form = form_of(writer, process, call, returned);
    int64_t start_ns = writer_time(writer, call->start_ns);
    int64_t correlation = widen_correlation(process, call->correlation);
    rows_insert(&writer->rows, TABLE_CALL, cell_int(start_ns),
                cell_if(returned, duration_of(call->start_ns, call->end_ns)), cell_int(correlation),
                cell_int(form), cell_nonzero(argument));
    writer->totals.calls++;
}

static struct record_call *open_call_of(struct writer_process *process, uint32_t thread)
{
    uint32_t index = map_number(&process->threads, thread);
    if (index == process->open_calls.count)
        array_push(&process->open_calls, (struct record_call){0});
    return &process->open_calls.items[index];
}

void writer_abandon_calls(struct writer *writer, struct writer_process *process)
{
    array_each (call, &process->open_calls)
        if (call->start_ns)
            add_call(writer, process, call, false);
    array_free(&process->open_calls);
    map_free(&process->threads);
}

static void add_overhead(struct writer *writer, struct writer_process *process,
                         const struct record_overhead *overhead)
{
    int64_t start_ns = writer_time(writer, overhead->start_ns);
    int64_t correlation = widen_correlation(process, overhead->correlation);
    rows_insert(
        &writer->rows, TABLE_OVERHEAD, cell_int(process->id), cell_nonzero(overhead->thread),
        cell_text(vocabulary_word(&overhead_kinds, overhead->kind)), cell_int(start_ns),
        cell_int(duration_of(overhead->start_ns, overhead->end_ns)), cell_nonzero(correlation));
}

static void add_range(struct writer *writer, uint32_t process, const struct record_range *range,
                      const char *text)
{
    uint32_t name = name_of(writer, text, false);
    int64_t start_ns = writer_time(writer, range->start_ns);
    rows_insert(&writer->rows, TABLE_ANNOTATION, cell_int(process), cell_int(range->thread),
                cell_nonzero(range->end_thread), cell_int(name), cell_int(start_ns),
                cell_int(duration_of(range->start_ns, range->end_ns)));
}

void writer_add_work(struct writer *writer, struct writer_process *process,
                     const struct record *record)
{
    const char *text = record->text ? record->text : "";
    switch (record->type) {
    case RECORD_KERNEL_NAME:
        map_put(&process->kernel_names, record->as.name.name, name_of(writer, text, true));
        break;
    case RECORD_CALL_NAME:
        map_put(&process->call_names, record->as.name.name,
                intern_text(&writer->call_names, text, NULL));
        break;
    case RECORD_FUNCTION:
        add_function(writer, process, &record->as.function, text);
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
    case RECORD_CALL_ENTRY:
        *open_call_of(process, record->as.call.thread) = record->as.call;
        break;
    case RECORD_CALL:
        open_call_of(process, record->as.call.thread)->start_ns = 0;
        add_call(writer, process, &record->as.call, true);
        break;
    case RECORD_OVERHEAD:
        add_overhead(writer, process, &record->as.overhead);
        break;
    case RECORD_RANGE:
        add_range(writer, process->id, &record->as.range, text);
        break;
    default:
        break;
    }
}
