/* What "nsys export -t sqlite" writes. */
#include "base/arch.h"
#include "base/number.h"
#include "viewer-cli/import/import.h"
#include "viewer-cli/import/nsys_collectives.h"
#include "viewer-cli/import/nsys_stacks.h"
#include "viewer-cli/import/tables.h"

#include <stdio.h>
#include <string.h>

#define ACTIVITY "CUPTI_ACTIVITY_KIND_"

enum {
    FIRST_MIGRATION_KIND = 11, /* to the device; the next two are to the host and to a peer */
    NVTX_THREAD_NAME = 39,
    NVTX_PUSHED_RANGE = 59,
    NVTX_STARTED_RANGE = 60,
    NVTX_DOMAIN = 75,
    LAUNCH_COOPERATIVE = 2,
};

struct gpu {
    uint32_t id;
    bool is_mapped;
    struct record_device limits;
    const char *name;
};

struct nsys {
    struct tables tables; /* first, so that a `take` finds the rest */
    ARRAY(struct gpu) gpus;
    struct map domains; /* pid and id -> text */
    struct map stacks;  /* by the id of a call's chain */
    uint64_t whole_graphs, unread_rows;
};

static struct nsys *nsys_of(struct tables *tables)
{
    return (struct nsys *)(void *)tables;
}

static void add_start(struct tables *tables)
{
    tables->foreign.unix_offset_ns = tables_integer(tables);
    tables->foreign.has_unix_times = true;
}

/* Its limits come in the order of these two lists. */
#define GPU_COLUMNS                                                                           \
    "id name computeMajor computeMinor smCount asyncEngines maxWarpsPerSm maxBlocksPerSm "    \
    "maxRegistersPerSm maxRegistersPerBlock maxShmemPerSm maxShmemPerBlockOptin totalMemory " \
    "cuDevice"
#define OLD_GPU_COLUMNS                                                                    \
    "deviceId name computeCapabilityMajor computeCapabilityMinor numMultiprocessors "      \
    "numMemcpyEngines maxWarpsPerMultiprocessor maxBlocksPerMultiprocessor "               \
    "maxRegistersPerMultiprocessor maxRegistersPerBlock maxSharedMemoryPerMultiprocessor " \
    "maxSharedMemoryPerBlockOptin globalMemorySize deviceId"

static void add_gpu(struct tables *tables)
{
    struct gpu gpu = {.id = tables_id(tables)};
    gpu.name =
        intern_get(&tables->foreign.texts, foreign_text(&tables->foreign, tables_text(tables)));
    struct record_device *own = &gpu.limits;
    int32_t *const limits[] = {&own->major,
                               &own->minor,
                               &own->sms,
                               &own->copy_engines,
                               &own->sm_threads,
                               &own->sm_blocks,
                               &own->sm_registers,
                               &own->block_registers,
                               &own->sm_shared_bytes,
                               &own->block_shared_bytes};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        *limits[i] = (int32_t)clamp64(tables_integer(tables), 0, INT32_MAX / WARP_THREADS);
    own->sm_threads *= WARP_THREADS;
    own->memory_bytes = (uint64_t)tables_integer(tables);
    own->device = tables_next_is_null(tables) ? gpu.id : tables_id(tables);
    array_push(&nsys_of(tables)->gpus, gpu);
}

/* Each process numbers the GPUs in its own way, and the number here tells them apart. */
static void add_process_gpu(struct tables *tables)
{
    uint32_t id = tables_id(tables);
    uint32_t ordinal = tables_id(tables);
    uint32_t pid = tables_id(tables);
    array_each (gpu, &nsys_of(tables)->gpus) {
        struct record_device device = gpu->limits;
        device.device = ordinal;
        device.uuid[0] = 1;
        memcpy(device.uuid + 1, &id, sizeof id);
        gpu->is_mapped = true;
        if (gpu->id == id)
            foreign_add_device(&tables->foreign, pid, device, gpu->name);
    }
}

static void add_context(struct tables *tables)
{
    uint32_t pid = tables_id(tables);
    struct record_context context = {.context = tables_id(tables)};
    context.device = tables_id(tables);
    context.is_green = tables_id(tables) != 0;
    context.parent = tables_id(tables);
    context.sms = tables_id(tables);
    if (context.is_green)
        foreign_add(&tables->foreign, pid,
                    (struct record){.type = RECORD_CONTEXT, .as.context = context});
}

/* The row's own context is then the green one's parent. */
static void take_green_context(struct tables *tables, uint32_t *context)
{
    uint32_t green = tables_known_id(tables);
    *context = green ? green : *context;
}

static void add_stream(struct tables *tables)
{
    uint32_t pid = tables_id(tables);
    struct record_stream stream = {.context = tables_id(tables)};
    stream.stream = tables_id(tables);
    stream.priority = (int32_t)tables_id(tables);
    stream.kind = tables_id(tables);
    foreign_add(&tables->foreign, pid, (struct record){.type = RECORD_STREAM, .as.stream = stream});
}

static void add_kernel(struct tables *tables)
{
    struct record_kernel kernel = tables_kernel(tables);
    take_green_context(tables, &kernel.op.context);
    kernel.cluster_blocks = 1;
    for (int axis = 0; axis < 3; axis++)
        kernel.cluster_blocks *= tables_id(tables);
    kernel.most_clusters = tables_id(tables);
    uint32_t pid = nsys_take_pid(tables, NULL);
    kernel.flags |= tables_integer(tables) >= LAUNCH_COOPERATIVE ? KERNEL_COOPERATIVE : 0;
    const char *symbol = tables_string(tables);
    const char *name = tables_string(tables);
    kernel.name = foreign_text(&tables->foreign, *symbol ? symbol : name);
    array_push(&tables->foreign.ops,
               (struct foreign_op){.pid = pid, .type = RECORD_KERNEL, .as.kernel = kernel});
}

/* nsys numbers the kinds of memory from 0, where CUPTI does from 1. */
static uint16_t take_memory(struct tables *tables)
{
    bool is_null = tables_next_is_null(tables);
    uint32_t kind = tables_id(tables) + 1;
    return is_null ? MEMORY_UNKNOWN : foreign_memory_kind(kind);
}

static struct foreign_op take_transfer(struct tables *tables, enum record_type type)
{
    struct foreign_op op = {.type = type};
    op.as.transfer.op = tables_op(tables, &op.as.transfer.node);
    take_green_context(tables, &op.as.transfer.op.context);
    op.pid = nsys_take_pid(tables, NULL);
    op.as.transfer.bytes = (uint64_t)tables_integer(tables);
    op.as.transfer.destination = take_memory(tables);
    return op;
}

static void add_copy(struct tables *tables)
{
    struct foreign_op op = take_transfer(tables, RECORD_COPY);
    op.as.transfer.source = take_memory(tables);
    int64_t kind = tables_integer(tables);
    op.as.transfer.direction = foreign_copy_direction(kind);
    const struct record_transfer *copy = &op.as.transfer;
    /* These belong to no stream, and would pass for overlap with the kernel that faulted. */
    if (kind >= FIRST_MIGRATION_KIND)
        foreign_add_migration(
            &tables->foreign, op.pid,
            (struct record_migration){.start_ns = copy->op.start_ns,
                                      .end_ns = copy->op.end_ns,
                                      .bytes = copy->bytes,
                                      .device = copy->op.device,
                                      .direction = kind == FIRST_MIGRATION_KIND ? COPY_TO_DEVICE
                                                   : kind == FIRST_MIGRATION_KIND + 1 ? COPY_TO_HOST
                                                                                      : COPY_PEER},
            tables_integer(tables));
    else
        array_push(&tables->foreign.ops, op);
}

static void add_fill(struct tables *tables)
{
    struct foreign_op op = take_transfer(tables, RECORD_FILL);
    array_push(&tables->foreign.ops, op);
}

static void add_whole_graph(struct tables *tables)
{
    struct record_kernel kernel = {.flags = KERNEL_LACKS_SHARED | KERNEL_LACKS_LOCAL};
    kernel.op = tables_op(tables, &kernel.node);
    take_green_context(tables, &kernel.op.context);
    char name[32];
    snprintf(name, sizeof name, "graph_%u", kernel.op.graph);
    kernel.name = foreign_text(&tables->foreign, name);
    array_push(&tables->foreign.ops, (struct foreign_op){.pid = nsys_take_pid(tables, NULL),
                                                         .type = RECORD_KERNEL,
                                                         .as.kernel = kernel});
    nsys_of(tables)->whole_graphs++;
}

static void add_call(struct tables *tables)
{
    struct foreign_call call = {.start_ns = tables_integer(tables)};
    call.end_ns = tables_integer(tables);
    call.pid = nsys_take_pid(tables, &call.thread);
    call.correlation = tables_id(tables);
    call.result = tables_id(tables);
    /* The runtime's names end in the version that brought them. */
    const char *name = tables_string(tables);
    const char *version = strstr(name, "_v");
    char bare[128];
    snprintf(bare, sizeof bare, "%.*s",
             (int)(version && strlen(version) > strlen("_v100") ? (size_t)(version - name)
                                                                : strlen(name)),
             name);
    call.name = foreign_text(&tables->foreign, bare);
    call.stack = nsys_take_stack(tables, &nsys_of(tables)->stacks);
    array_push(&tables->foreign.calls, call);
}

#define TARGET_COLUMNS "globalPid correlationId contextId greenContextId streamId eventId"

static void add_target(struct tables *tables)
{
    struct foreign_target target = {.pid = nsys_take_pid(tables, NULL)};
    target.correlation = tables_id(tables);
    target.context = tables_known_id(tables);
    take_green_context(tables, &target.context);
    target.stream = tables_known_id(tables);
    target.event = tables_known_id(tables);
    array_push(&tables->foreign.targets, target);
}

static void add_overhead(struct tables *tables)
{
    struct record_overhead overhead = {.start_ns = tables_integer(tables)};
    overhead.end_ns = tables_integer(tables);
    uint32_t pid = nsys_take_pid(tables, &overhead.thread);
    overhead.kind = foreign_overhead_kind(tables_string(tables));
    if (pid && overhead.thread)
        foreign_add(&tables->foreign, pid,
                    (struct record){.type = RECORD_OVERHEAD, .as.overhead = overhead});
}

static void add_nvtx(struct tables *tables)
{
    struct record_range range = {.start_ns = tables_integer(tables)};
    bool has_end = !tables_next_is_null(tables);
    range.end_ns = tables_integer(tables);
    uint32_t pid = nsys_take_pid(tables, &range.thread);
    int64_t type = tables_integer(tables);
    uint64_t domain_key = pair_key(pid, tables_id(tables));
    const char *text = tables_text(tables);
    const char *registered = tables_string(tables);
    const char *payload = tables_text(tables);
    text = *text ? text : registered;
    if (type == NVTX_DOMAIN)
        map_put(&nsys_of(tables)->domains, domain_key, foreign_text(&tables->foreign, text));
    if (type == NVTX_THREAD_NAME && range.thread)
        foreign_add(&tables->foreign, pid,
                    (struct record){
                        .type = RECORD_LABEL, .as.label = {.thread = range.thread}, .text = text});
    if (!has_end || (type != NVTX_PUSHED_RANGE && type != NVTX_STARTED_RANGE))
        return;
    uint32_t number = map_get(&nsys_of(tables)->domains, domain_key);
    const char *domain = number == NONE ? "" : intern_get(&tables->foreign.texts, number);
    if (strcmp(domain, "NCCL") == 0 && *payload)
        nsys_add_payload(&tables->foreign, pid, &range, text, payload);
    char *both = text_format("%s%s", domain, text);
    range.domain_length = (uint32_t)strlen(domain);
    range.end_thread = type == NVTX_STARTED_RANGE ? range.thread : 0;
    foreign_add(&tables->foreign, pid,
                (struct record){.type = RECORD_RANGE, .as.range = range, .text = both});
    free(both);
}

static void count_unread(struct tables *tables)
{
    nsys_of(tables)->unread_rows++;
}

static void note_unread(struct nsys *nsys, struct writer *writer)
{
    static const char *const others[] = {"OPENGL_WORKLOAD", "VULKAN_WORKLOAD", "DX12_WORKLOAD",
                                         ACTIVITY "MEM_DECOMPRESS"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        nsys->unread_rows = 0;
        tables_each(&nsys->tables, others[i], "start", count_unread);
        if (nsys->unread_rows)
            writer_note(writer, HEALTH_UNREAD, nsys->unread_rows, others[i]);
    }
}

static bool read_export(sqlite3 *database, struct writer *writer, struct error *error)
{
    struct nsys nsys = {.tables = {.database = database,
                                   .error = error,
                                   .foreign = {.has_results = true, .starts_at_zero = true}}};
    struct tables *tables = &nsys.tables;
    tables_each(tables, "StringIds", "id value", tables_add_string);
    tables_each(tables, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs", add_start);
    tables_each(tables, "TARGET_INFO_CUDA_GPU", OLD_GPU_COLUMNS, add_gpu);
    if (!nsys.gpus.count)
        tables_each(tables, "TARGET_INFO_GPU", GPU_COLUMNS, add_gpu);
    tables_each(tables, "TARGET_INFO_CUDA_DEVICE", "gpuId cudaId pid", add_process_gpu);
    array_each (gpu, &nsys.gpus)
        if (!gpu->is_mapped)
            foreign_add_device(&tables->foreign, 0, gpu->limits, gpu->name);
    tables_each(tables, "TARGET_INFO_CUDA_CONTEXT_INFO",
                "processId contextId deviceId isGreenContext parentContextId numMultiprocessors",
                add_context);
    tables_each(tables, "TARGET_INFO_CUDA_STREAM", "processId contextId streamId priority flag",
                add_stream);
    tables_each(tables, ACTIVITY "KERNEL",
                TABLES_KERNEL " greenContextId clusterX clusterY clusterZ maxActiveClusters "
                              "globalPid launchType mangledName demangledName",
                add_kernel);
    tables_each(tables, ACTIVITY "MEMCPY",
                TABLES_OP " greenContextId globalPid bytes dstKind srcKind copyKind migrationCause",
                add_copy);
    tables_each(tables, ACTIVITY "MEMSET", TABLES_OP " greenContextId globalPid bytes memKind",
                add_fill);
    tables_each(tables, ACTIVITY "GRAPH_TRACE", TABLES_OP " greenContextId globalPid",
                add_whole_graph);
    nsys_stacks_read(tables, &nsys.stacks);
    tables_each(tables, ACTIVITY "RUNTIME",
                "start end globalTid correlationId returnValue nameId callchainId", add_call);
    tables_each(tables, ACTIVITY "SYNCHRONIZATION", TARGET_COLUMNS, add_target);
    tables_each(tables, ACTIVITY "CUDA_EVENT", TARGET_COLUMNS, add_target);
    tables_each(tables, ACTIVITY "OVERHEAD", "start end globalTid nameId", add_overhead);
    tables_each(tables, "PROFILER_OVERHEAD", "start end globalTid nameId", add_overhead);
    tables_each(tables, "NVTX_EVENTS",
                "start end globalTid eventType domainId text textId jsonText", add_nvtx);
    note_unread(&nsys, writer);
    bool ok = tables_finish(tables, writer,
                            nsys.stacks.count ? "source lines, channels and graphs' edges"
                                              : "call sites, channels and graphs' edges");
    if (nsys.whole_graphs)
        writer_note(writer, HEALTH_LEFT_OUT, nsys.whole_graphs,
                    "the nodes of graphs, each of which shows as one kernel; record with "
                    "--cuda-graph-trace=node");
    array_free(&nsys.gpus);
    map_free(&nsys.domains);
    map_free(&nsys.stacks);
    return ok;
}

const struct importer nsys_importer = {
    .name = "Nsight Systems", .table = "StringIds", .read_database = read_export};
