/* The databases of nvprof and the Visual Profiler. Each holds one process. */
#include "viewer-cli/import/call_ids.h"
#include "viewer-cli/import/import.h"
#include "viewer-cli/import/tables.h"

#include <stdio.h>
#include <string.h>

#define ACTIVITY "CUPTI_ACTIVITY_KIND_"

enum {
    MARKER_START = 2,
    MARKER_END = 4,
    /* The counters of unified memory that are transfers. */
    MOVED_TO_DEVICE = 1,
    MOVED_TO_HOST = 2,
    MOVED_TO_PEER = 8,
};

struct nvprof {
    struct tables tables; /* first, so that a `take` finds the rest */
    struct map markers;   /* id -> its range among the records */
};

static void add_device(struct tables *tables)
{
    struct record_device device = {.device = tables_id(tables)};
    int32_t *const limits[] = {
        &device.major,           &device.minor,          &device.sms,
        &device.copy_engines,    &device.sm_blocks,      &device.sm_registers,
        &device.sm_shared_bytes, &device.block_registers};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        *limits[i] = (int32_t)tables_id(tables);
    device.memory_bytes = (uint64_t)tables_integer(tables);
    foreign_add_device(&tables->foreign, 0, device, tables_string(tables));
}

static void add_context(struct tables *tables)
{
    struct record_context context = {.context = tables_id(tables)};
    context.device = tables_id(tables);
    context.legacy_stream = tables_id(tables);
    foreign_add(&tables->foreign, 0,
                (struct record){.type = RECORD_CONTEXT, .as.context = context});
}

static void add_stream(struct tables *tables)
{
    struct record_stream stream = {.context = tables_id(tables)};
    stream.stream = tables_id(tables);
    stream.priority = (int32_t)tables_id(tables);
    stream.kind = tables_id(tables) & UINT16_MAX;
    foreign_add(&tables->foreign, 0, (struct record){.type = RECORD_STREAM, .as.stream = stream});
}

static void add_kernel(struct tables *tables)
{
    struct record_kernel kernel = tables_kernel(tables);
    kernel.flags |= tables_integer(tables) ? KERNEL_COOPERATIVE : 0;
    kernel.name = foreign_text(&tables->foreign, tables_string(tables));
    array_push(&tables->foreign.ops,
               (struct foreign_op){.pid = 0, .type = RECORD_KERNEL, .as.kernel = kernel});
}

static void add_transfer(struct tables *tables, enum record_type type)
{
    struct record_transfer transfer = {0};
    transfer.op = tables_op(tables, &transfer.node);
    transfer.bytes = (uint64_t)tables_integer(tables);
    transfer.destination = foreign_memory_kind(tables_integer(tables));
    if (type == RECORD_COPY) {
        transfer.source = foreign_memory_kind(tables_integer(tables));
        transfer.direction = foreign_copy_direction(tables_integer(tables));
    }
    array_push(&tables->foreign.ops,
               (struct foreign_op){.pid = 0, .type = type, .as.transfer = transfer});
}

static void add_copy(struct tables *tables)
{
    add_transfer(tables, RECORD_COPY);
}

static void add_fill(struct tables *tables)
{
    add_transfer(tables, RECORD_FILL);
}

static void add_migration(struct tables *tables)
{
    int64_t kind = tables_integer(tables);
    struct record_migration migration = {.start_ns = tables_integer(tables)};
    migration.end_ns = tables_integer(tables);
    migration.bytes = (uint64_t)tables_integer(tables);
    uint32_t source = tables_id(tables);
    uint32_t destination = tables_id(tables);
    migration.device = kind == MOVED_TO_HOST ? source : destination;
    migration.direction = kind == MOVED_TO_PEER ? COPY_PEER : foreign_copy_direction(kind);
    if (kind == MOVED_TO_DEVICE || kind == MOVED_TO_HOST || kind == MOVED_TO_PEER)
        foreign_add_migration(&tables->foreign, 0, migration, tables_integer(tables));
}

static void add_call(struct tables *tables, bool of_driver)
{
    struct foreign_call call = {.start_ns = tables_integer(tables)};
    call.end_ns = tables_integer(tables);
    uint32_t *const ids[] = {&call.pid, &call.thread, &call.correlation, &call.result, &call.name};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        *ids[i] = tables_id(tables);
    const char *name = call_ids_name(of_driver, call.name);
    char numbered[32];
    snprintf(numbered, sizeof numbered, "%s call %u", of_driver ? "driver" : "cuda runtime",
             call.name);
    call.name = foreign_text(&tables->foreign, name ? name : numbered);
    array_push(&tables->foreign.calls, call);
}

static void add_runtime_call(struct tables *tables)
{
    add_call(tables, false);
}

static void add_driver_call(struct tables *tables)
{
    add_call(tables, true);
}

static void add_target(struct tables *tables)
{
    struct foreign_target target = {.pid = 0, .correlation = tables_id(tables)};
    target.context = tables_known_id(tables);
    target.stream = tables_known_id(tables);
    target.event = tables_known_id(tables);
    array_push(&tables->foreign.targets, target);
}

/* A range is two rows. The object is a pid and then a thread. */
static void add_marker(struct tables *tables)
{
    struct map *markers = &((struct nvprof *)(void *)tables)->markers;
    uint32_t object[2] = {0};
    const void *blob = sqlite3_column_blob(tables->row, 0);
    if (blob && sqlite3_column_bytes(tables->row, 0) >= (int)sizeof object)
        memcpy(object, blob, sizeof object);
    tables->column++;
    int64_t flags = tables_integer(tables);
    int64_t at_ns = tables_integer(tables);
    uint32_t id = tables_id(tables);
    if (flags & MARKER_START) {
        map_put(markers, id, (uint32_t)tables->foreign.records.count);
        foreign_add(
            &tables->foreign, 0,
            (struct record){.type = RECORD_RANGE,
                            .as.range = {.start_ns = at_ns, .end_ns = at_ns, .thread = object[1]},
                            .text = tables_string(tables)});
    } else if (flags & MARKER_END && map_get(markers, id) != NONE) {
        tables->foreign.records.items[map_get(markers, id)].record.as.range.end_ns = at_ns;
    }
}

static bool read_database(sqlite3 *database, struct writer *writer, struct error *error)
{
    struct nvprof nvprof = {.tables = {.database = database,
                                       .error = error,
                                       .foreign = {.has_unix_times = true, .has_results = true}}};
    struct tables *tables = &nvprof.tables;
    tables_each(tables, "StringTable", "_id_ value", tables_add_string);
    tables_each(tables, ACTIVITY "DEVICE",
                "id computeCapabilityMajor computeCapabilityMinor numMultiprocessors "
                "numMemcpyEngines maxBlocksPerMultiprocessor "
                "maxRegistersPerMultiprocessor maxSharedMemoryPerMultiprocessor "
                "maxRegistersPerBlock globalMemorySize name",
                add_device);
    tables_each(tables, ACTIVITY "CONTEXT", "contextId deviceId nullStreamId", add_context);
    tables_each(tables, ACTIVITY "STREAM", "contextId streamId priority flag", add_stream);
    tables_each(tables, ACTIVITY "CONCURRENT_KERNEL", TABLES_KERNEL " launchType name", add_kernel);
    tables_each(tables, ACTIVITY "KERNEL", TABLES_KERNEL " launchType name", add_kernel);
    tables_each(tables, ACTIVITY "MEMCPY", TABLES_OP " bytes dstKind srcKind copyKind", add_copy);
    tables_each(tables, ACTIVITY "MEMCPY2", TABLES_OP " bytes dstKind srcKind copyKind", add_copy);
    tables_each(tables, ACTIVITY "MEMSET", TABLES_OP " bytes memoryKind", add_fill);
    tables_each(tables, ACTIVITY "UNIFIED_MEMORY_COUNTER",
                "counterKind start end value srcId dstId flags", add_migration);
    tables_each(tables, ACTIVITY "RUNTIME",
                "start end processId threadId correlationId returnValue cbid", add_runtime_call);
    tables_each(tables, ACTIVITY "DRIVER",
                "start end processId threadId correlationId returnValue cbid", add_driver_call);
    tables_each(tables, ACTIVITY "SYNCHRONIZATION", "correlationId contextId streamId cudaEventId",
                add_target);
    tables_each(tables, ACTIVITY "CUDA_EVENT", "correlationId contextId streamId eventId",
                add_target);
    tables_each(tables, ACTIVITY "MARKER", "objectId flags timestamp id name", add_marker);
    map_free(&nvprof.markers);
    return tables_finish(tables, writer, "call sites and channels");
}

const struct importer nvprof_importer = {
    .name = "nvprof", .table = "StringTable", .read_database = read_database};
