/* The writer's life cycle, and the records that describe processes and devices. */
#include "schema/writer.h"

#include "base/number.h"
#include "schema/writer_buffers.h"
#include "schema/writer_gpu.h"
#include "schema/writer_host.h"
#include "schema/writer_memory.h"
#include "schema/writer_readings.h"
#include "schema/writer_spans.h"
#include "schema/writer_stalls.h"

#include <stdio.h>
#include <string.h>

struct writer *writer_create(sqlite3 *database, const char *host)
{
    struct writer *writer = memory_zeroed(1, sizeof *writer);
    rows_start(&writer->rows, database);
    for (enum series series = 0; series < SERIES_COUNT; series++)
        series_start(&writer->series[series], &writer->rows, series);
    char *sql = memory_require(sqlite3_mprintf(
        "INSERT INTO trace VALUES (NULL, %Q, 'ktrace " KTRACE_VERSION "', 0, NULL, NULL)", host));
    rows_execute(&writer->rows, sql);
    sqlite3_free(sql);
    return writer;
}

static struct writer_process *process_of(struct writer *writer, uint32_t source)
{
    uint32_t index = map_number(&writer->sources, source);
    if (index == writer->processes.count) {
        array_push(&writer->processes, (struct writer_process){.id = index + 1});
        rows_insert(&writer->rows, TABLE_PROCESS, cell_int(index + 1));
        writer->totals.processes++;
    }
    return &writer->processes.items[index];
}

static void add_process(struct writer *writer, uint32_t id, const struct record *record)
{
    const struct record_process *process = &record->as.process;
    writer->processes.items[id - 1].pid = process->pid;
    if (!writer->has_origin)
        rows_insert(&writer->rows, TABLE_TRACE_START, cell_nonzero(process->start_unix_ns));
    int64_t start_ns = writer_time(writer, process->start_ns);
    rows_insert(&writer->rows, TABLE_PROCESS, cell_int(id), cell_int(process->pid),
                cell_nonzero(process->parent_pid), cell_text(record->text), cell_int(start_ns),
                cell_nonzero(process->cupti_version), cell_nonzero(process->driver_version),
                cell_if(process->has_rank, process->rank), cell_nonzero(process->cores));
}

static void add_setting(struct writer *writer, uint32_t process, const char *assignment)
{
    char *name = text_copy(assignment);
    char *value = name + strcspn(name, "=");
    if (*value)
        *value++ = '\0';
    rows_insert(&writer->rows, TABLE_SETTING, cell_int(process), cell_text(name), cell_text(value));
    free(name);
}

void writer_note(struct writer *writer, enum health_kind kind, uint64_t count, const char *detail)
{
    writer_problem(writer, NULL, &(struct record_health){.count = count, .kind = kind}, detail);
}

static void add_device(struct writer *writer, struct writer_process *process,
                       const struct record *record)
{
    const struct record_device *gpu = &record->as.device;
    struct writer_device *device = writer_identify_device(writer, process, gpu->device, gpu->uuid);
    memcpy(device->uuid, gpu->uuid, sizeof device->uuid);
    device->arch = (struct arch){.major = gpu->major,
                                 .minor = gpu->minor,
                                 .max_threads = gpu->sm_threads,
                                 .max_blocks = gpu->sm_blocks,
                                 .registers = gpu->sm_registers,
                                 .block_registers = gpu->block_registers,
                                 .shared_bytes = gpu->sm_shared_bytes,
                                 .block_shared_bytes = gpu->block_shared_bytes,
                                 .reserved_shared_bytes = gpu->reserved_shared_bytes};
    char uuid[2 * sizeof gpu->uuid + 1];
    for (size_t i = 0; i < sizeof gpu->uuid; i++)
        snprintf(uuid + 2 * i, 3, "%02x", gpu->uuid[i]);
    rows_insert(&writer->rows, TABLE_DEVICE, cell_int(device->id), cell_text(record->text),
                cell_text(uuid), cell_nonzero(gpu->major), cell_if(gpu->major, gpu->minor),
                cell_nonzero(gpu->sms), cell_nonzero(gpu->sm_threads), cell_nonzero(gpu->sm_blocks),
                cell_nonzero(gpu->sm_registers), cell_nonzero(gpu->sm_shared_bytes),
                cell_nonzero(gpu->block_registers), cell_nonzero(gpu->block_shared_bytes),
                cell_if(gpu->major, gpu->reserved_shared_bytes),
                cell_nonzero((int64_t)gpu->memory_bytes), cell_nonzero(gpu->copy_engines),
                cell_int(!!(gpu->flags & DEVICE_WATCHDOG)), cell_int(!!(gpu->flags & DEVICE_MPS)),
                cell_int(!!(gpu->flags & DEVICE_MIG)), cell_nonzero(gpu->memory_gb_per_s),
                cell_nonzero(gpu->pcie_generation), cell_nonzero(gpu->pcie_lanes));
    writer_store_device_limits(writer, device);
}

static void add_context(struct writer *writer, struct writer_process *process,
                        const struct record_context *context)
{
    uint32_t device = writer_device(writer, process, context->device)->id;
    if (context->is_green)
        map_put(&process->green_contexts, context->context, 0);
    rows_insert(&writer->rows, TABLE_CONTEXT, cell_int(process->id), cell_int(context->context),
                cell_int(device), cell_nonzero(context->legacy_stream), cell_int(context->is_green),
                cell_nonzero(context->parent), cell_nonzero(context->sms));
}

static void add_stream(struct writer *writer, uint32_t process, const struct record_stream *stream)
{
    rows_insert(&writer->rows, TABLE_STREAM, cell_int(process), cell_int(stream->stream),
                cell_int(stream->context), cell_text(vocabulary_word(&stream_kinds, stream->kind)),
                cell_int(stream->priority));
}

static void release_process(struct writer *writer, struct writer_process *process)
{
    writer_abandon_calls(writer, process);
    writer_store_buffer_uses(writer, process);
    spans_end_process(writer, process);
    map_free(&process->devices);
    map_free(&process->kernel_names);
    map_free(&process->source_lines);
    map_free(&process->works);
    map_free(&process->call_names);
    map_free(&process->events);
    map_free(&process->functions);
    array_free(&process->kernels);
    array_free(&process->guesses);
    live_buffers_free(&process->buffers);
    writer_forget_backings(process);
    map_free(&process->green_contexts);
}

static void end_process(struct writer *writer, struct writer_process *process, int64_t clock_ns)
{
    int64_t end_ns = writer_time(writer, clock_ns);
    rows_insert(&writer->rows, TABLE_PROCESS_END, cell_int(process->id), cell_int(end_ns));
    release_process(writer, process);
}

/* Without a process, only a failure is kept. */
static void add_ending(struct writer *writer, const struct writer_process *process,
                       const struct record_ending *ending, const char *exception)
{
    struct cell status = cell_if(ending->has_status && !ending->signal, ending->status);
    bool has_failed = ending->status || ending->signal;
    writer->totals.has_failed |= has_failed;
    if (process)
        rows_insert(&writer->rows, TABLE_PROCESS_ENDING, cell_int(process->id), status,
                    cell_nonzero(ending->signal), cell_nonempty(exception));
    else if (has_failed)
        rows_insert(&writer->rows, TABLE_TRACE_ENDING, status, cell_nonzero(ending->signal));
}

/* Returns the latest one with that pid, or NULL. */
static const struct writer_process *process_with_pid(const struct writer *writer, uint32_t pid)
{
    for (size_t index = writer->processes.count; index-- > 0;)
        if (writer->processes.items[index].pid == pid)
            return &writer->processes.items[index];
    return NULL;
}

static void add_to_process(struct writer *writer, struct writer_process *process,
                           const struct record *record, const char *text)
{
    switch (record->type) {
    case RECORD_ENDING:
        add_ending(writer, process, &record->as.ending, text);
        break;
    case RECORD_PROCESS:
        add_process(writer, process->id, record);
        break;
    case RECORD_END:
        end_process(writer, process, record->as.end.end_ns);
        break;
    case RECORD_HEALTH:
        writer_problem(writer, process, &record->as.health, text);
        break;
    case RECORD_SETTING:
        add_setting(writer, process->id, text);
        break;
    case RECORD_DEVICE:
        add_device(writer, process, record);
        break;
    case RECORD_CONTEXT:
        add_context(writer, process, &record->as.context);
        break;
    case RECORD_STREAM:
        add_stream(writer, process->id, &record->as.stream);
        break;
    case RECORD_SOURCE_LINE:
        writer_add_source_line(writer, process, &record->as.source_line, text);
        break;
    case RECORD_STALL:
        writer_add_stall(writer, process, &record->as.stall);
        break;
    case RECORD_BACKING:
        writer_add_backing(writer, process, &record->as.backing);
        break;
    case RECORD_REFUSAL:
        writer_add_refusal(writer, process, &record->as.refusal);
        break;
    case RECORD_RESERVE:
        writer_add_reserve(writer, process, &record->as.reserve);
        break;
    case RECORD_LABEL:
        rows_insert(
            &writer->rows, TABLE_LABEL, cell_int(process->id), cell_int(!record->as.label.thread),
            cell_int(record->as.label.thread ? record->as.label.thread : record->as.label.stream),
            cell_text(text));
        break;
    default:
        writer_add_gpu_work(writer, process, record);
        writer_add_host_work(writer, process, record);
    }
}

void writer_add(struct writer *writer, uint32_t source, const struct record *record)
{
    const char *text = record->text ? record->text : "";
    const struct record_ending *ending = &record->as.ending;
    if (record->type == RECORD_ENDING && ending->command_pid)
        add_ending(writer, process_with_pid(writer, ending->command_pid), ending, text);
    else if (record->type == RECORD_READING)
        writer_add_reading(writer, &record->as.reading);
    else if (record->type == RECORD_MEMORY_READING)
        writer_add_memory_reading(writer, &record->as.memory_reading);
    else if (record->type == RECORD_DEVICE_LIMITS)
        writer_add_device_limits(writer, &record->as.device_limits);
    else
        add_to_process(writer, process_of(writer, source), record, text);
}

static bool report(const struct writer *writer, struct error *error)
{
    if (writer->rows.failed)
        *error = writer->rows.failure;
    return !writer->rows.failed;
}

static void flush(struct writer *writer)
{
    for (enum series series = 0; series < SERIES_COUNT; series++)
        series_flush(&writer->series[series]);
    array_each (process, &writer->processes)
        writer_store_buffer_uses(writer, process);
    spans_flush(writer);
}

bool writer_commit(struct writer *writer, struct error *error)
{
    flush(writer);
    rows_execute(&writer->rows, "COMMIT; BEGIN");
    return report(writer, error);
}

const struct writer_totals *writer_totals(const struct writer *writer)
{
    return &writer->totals;
}

bool writer_close(struct writer *writer, struct error *error)
{
    array_each (process, &writer->processes)
        release_process(writer, process);
    flush(writer);
    rows_execute(&writer->rows, "UPDATE trace SET closed = 1; COMMIT");
    bool ok = report(writer, error);
    for (enum series series = 0; series < SERIES_COUNT; series++)
        series_finish(&writer->series[series]);
    rows_finish(&writer->rows);
    map_free(&writer->sources);
    array_free(&writer->processes);
    array_free(&writer->devices);
    intern_free(&writer->symbols);
    intern_free(&writer->call_names);
    intern_free(&writer->stacks);
    intern_free(&writer->source_lines);
    intern_free(&writer->works);
    intern_free(&writer->work_details);
    map_free(&writer->frames);
    intern_free(&writer->signatures);
    for (enum dictionary_kind kind = 0; kind < DICTIONARY_COUNT; kind++)
        intern_free(&writer->dictionaries[kind].known);
    array_free(&writer->spans.name_traits);
    array_free(&writer->marks);
    map_free(&writer->shelf.sites);
    map_free(&writer->shelf.frames);
    free(writer);
    return ok;
}
