#include "viewer-cli/import/foreign_write.h"

#include "base/number.h"
#include "base/progress.h"
#include "viewer-cli/import/foreign_calls.h"
#include "viewer-cli/import/foreign_faults.h"
#include "viewer-cli/import/foreign_losses.h"
#include "viewer-cli/import/foreign_stacks.h"

struct emitter {
    struct foreign *foreign;
    struct writer *writer;
    ARRAY(uint32_t) pids;
    struct map sources; /* pid -> index in pids */
    struct map names;   /* source, kind and text -> the record's number for it */
    uint32_t call_names;
    struct map devices; /* source and ordinal, for those that ran something */
};

static void note_pid(struct emitter *emitter, uint32_t pid)
{
    if (pid && map_number(&emitter->sources, pid) == emitter->pids.count)
        array_push(&emitter->pids, pid);
}

static uint32_t source_of(const struct emitter *emitter, uint32_t pid)
{
    return pid ? map_get(&emitter->sources, pid) : 0;
}

static int64_t earliest_time(const struct foreign *foreign)
{
    int64_t first_ns = INT64_MAX;
    array_each (op, &foreign->ops)
        first_ns = min64(first_ns, op->as.transfer.op.start_ns);
    array_each (call, &foreign->calls)
        first_ns = min64(first_ns, call->start_ns);
    array_each (other, &foreign->records)
        if (other->record.type == RECORD_RANGE)
            first_ns = min64(first_ns, other->record.as.range.start_ns);
    return foreign->starts_at_zero || first_ns == INT64_MAX ? 0 : first_ns;
}

static void write_processes(struct emitter *emitter)
{
    struct foreign *foreign = emitter->foreign;
    array_each (op, &foreign->ops)
        note_pid(emitter, op->pid);
    array_each (call, &foreign->calls)
        note_pid(emitter, call->pid);
    if (!emitter->pids.count)
        array_push(&emitter->pids, 0);
    struct record_process process = foreign->process;
    process.start_ns = earliest_time(foreign);
    if (foreign->has_unix_times)
        process.start_unix_ns =
            (int64_t)((uint64_t)process.start_ns + (uint64_t)foreign->unix_offset_ns);
    for (uint32_t source = 0; source < emitter->pids.count; source++) {
        process.pid = emitter->pids.items[source];
        writer_add(emitter->writer, source,
                   &(struct record){.type = RECORD_PROCESS, .as.process = process, .text = ""});
    }
    array_each (op, &foreign->ops)
        map_put(&emitter->devices, pair_key(source_of(emitter, op->pid), op->as.transfer.op.device),
                0);
}

static void write_other(struct emitter *emitter, uint32_t source, struct foreign_record other)
{
    /* Tools list every GPU of the machine. */
    if (other.record.type == RECORD_DEVICE &&
        map_get(&emitter->devices, pair_key(source, other.record.as.device.device)) == NONE)
        return;
    if (other.record.type == RECORD_SAMPLE)
        foreign_stack_write(emitter->foreign, emitter->writer, source,
                            (uint32_t)other.record.as.sample.stack);
    other.record.text = intern_get(&emitter->foreign->texts, other.text);
    writer_add(emitter->writer, source, &other.record);
}

/* Devices come first, since a context or an operation would otherwise make one up. */
static void write_others(struct emitter *emitter, bool devices)
{
    array_each (other, &emitter->foreign->records) {
        if ((other->record.type == RECORD_DEVICE) != devices)
            continue;
        if (other->pid && source_of(emitter, other->pid) != NONE)
            write_other(emitter, source_of(emitter, other->pid), *other);
        else if (!other->pid || !emitter->pids.items[0])
            for (uint32_t source = 0; source < emitter->pids.count; source++)
                write_other(emitter, source, *other);
    }
}

static uint32_t name_number(struct emitter *emitter, uint32_t source, enum record_type type,
                            uint32_t text)
{
    uint64_t key = pair_key(2 * source + (type == RECORD_CALL_NAME), text);
    uint32_t number = map_get(&emitter->names, key);
    if (number != NONE)
        return number;
    number = type == RECORD_CALL_NAME ? (uint32_t)min64(++emitter->call_names, UINT16_MAX) : text;
    map_put(&emitter->names, key, number);
    if (type != RECORD_CALL_NAME || number < UINT16_MAX)
        writer_add(emitter->writer, source,
                   &(struct record){.type = type,
                                    .as.name = {.name = number},
                                    .text = intern_get(&emitter->foreign->texts, text)});
    return number;
}

static void write_op(struct emitter *emitter, const struct foreign_op *op)
{
    uint32_t source = source_of(emitter, op->pid);
    struct record record = {.type = op->type};
    if (op->type == RECORD_KERNEL) {
        record.as.kernel = op->as.kernel;
        record.as.kernel.name =
            name_number(emitter, source, RECORD_KERNEL_NAME, op->as.kernel.name);
    } else {
        record.as.transfer = op->as.transfer;
    }
    writer_add(emitter->writer, source, &record);
}

static void write_call(void *context, const struct foreign_call *call, struct foreign_target target)
{
    struct emitter *emitter = context;
    uint32_t source = source_of(emitter, call->pid);
    struct record_call body = {
        .start_ns = call->start_ns,
        .end_ns = call->end_ns,
        .event = target.event,
        .bytes = 0,
        .correlation = call->correlation,
        .thread = call->thread,
        .context = target.context,
        .stream = target.stream,
        .result = call->result,
        .name = (uint16_t)name_number(emitter, source, RECORD_CALL_NAME, call->name),
        .flags =
            (call->is_polled ? CALL_POLLED : 0) | (target.has_priority ? CALL_HAS_PRIORITY : 0),
        .stack = call->stack,
        .priority = target.priority};
    foreign_stack_write(emitter->foreign, emitter->writer, source, call->stack);
    writer_add(emitter->writer, source, &(struct record){.type = RECORD_CALL, .as.call = body});
}

static int compare_ops(const void *left, const void *right)
{
    const struct record_op *a = &((const struct foreign_op *)left)->as.transfer.op;
    const struct record_op *b = &((const struct foreign_op *)right)->as.transfer.op;
    int order = compare64(a->start_ns, b->start_ns);
    return order ? order : compare64(a->correlation, b->correlation);
}

/* From here on, the unnamed process has its name. */
static void name_process(struct foreign *foreign)
{
    uint32_t pid = 0;
    array_each (op, &foreign->ops)
        pid = pid ? pid : op->pid;
    array_each (call, &foreign->calls)
        pid = pid ? pid : call->pid;
    array_each (op, &foreign->ops)
        op->pid = op->pid ? op->pid : pid;
    array_each (call, &foreign->calls)
        call->pid = call->pid ? call->pid : pid;
    array_each (target, &foreign->targets)
        target->pid = target->pid ? target->pid : pid;
    array_each (scope, &foreign->stacks.scopes)
        scope->pid = scope->pid ? scope->pid : pid;
}

void foreign_write(struct foreign *foreign, struct writer *writer)
{
    struct emitter emitter = {.foreign = foreign, .writer = writer};
    array_sort(&foreign->ops, compare_ops);
    name_process(foreign);
    foreign_drop_strays(foreign, writer);
    foreign_part_devices(foreign);
    foreign_describe_unlisted(foreign);
    write_processes(&emitter);
    if (foreign_calls_look_sampled(foreign))
        writer_note(writer, HEALTH_SAMPLED, 0, "");
    foreign_calls_tidy(foreign);
    foreign_note_lost_work(foreign, writer);
    foreign_cut_overlong(foreign, writer);
    foreign_stacks_apply(foreign);
    write_others(&emitter, true);
    write_others(&emitter, false);
    for (size_t i = 0; i < foreign->ops.count; i++) {
        if (i % 4096 == 0)
            progress_show("importing", (int64_t)i, (int64_t)foreign->ops.count);
        write_op(&emitter, &foreign->ops.items[i]);
    }
    foreign_calls_visit(foreign, write_call, &emitter);
    array_free(&emitter.pids);
    map_free(&emitter.sources);
    map_free(&emitter.names);
    map_free(&emitter.devices);
}

void foreign_note_lacks(const struct foreign *foreign, struct writer *writer, const char *what)
{
    char *text = text_format("it lacks %s, which a ktrace recording would add", what);
    if (foreign->ops.count)
        writer_note(writer, HEALTH_IMPORTED, 0, text);
    free(text);
}
