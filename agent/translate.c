/* CUPTI's structs only grow, so each kind is read through the oldest struct that has what we need,
 * and later fields are gated on the library's version. */
#include "agent/translate.h"

#include "agent/launch_notes.h"
#include "agent/libraries.h"
#include "agent/names.h"
#include "agent/publish.h"
#include "agent/seen.h"
#include "agent/window_calls.h"
#include "agent/works.h"
#include "base/number.h"

#define CUPTI_12_4 22

#define OP_OF(activity)                                                                  \
    ((struct record_op){.start_ns = (int64_t)(activity)->start,                          \
                        .end_ns = (int64_t)(activity)->end,                              \
                        .correlation = (activity)->correlationId,                        \
                        .device = (activity)->deviceId,                                  \
                        .context = (activity)->contextId,                                \
                        .stream = (activity)->streamId,                                  \
                        .channel = (activity)->channelType == CUPTI_CHANNEL_TYPE_INVALID \
                                       ? CHANNEL_UNKNOWN                                 \
                                       : (activity)->channelID,                          \
                        .graph = (activity)->graphId})

#define COPY_OF(activity)                                                      \
    ((struct record_transfer){.op = OP_OF(activity),                           \
                              .bytes = (activity)->bytes,                      \
                              .direction = direction_of((activity)->copyKind), \
                              .source = memory_of((activity)->srcKind),        \
                              .destination = memory_of((activity)->dstKind),   \
                              .node = (uint32_t)(activity)->graphNodeId})

static int64_t latest_end_ns;

int64_t translate_latest_end_ns(void)
{
    return latest_end_ns;
}

static bool has_times(const struct record_op *op)
{
    latest_end_ns = max64(latest_end_ns, op->end_ns);
    return op->start_ns > 0 && op->end_ns >= op->start_ns;
}

static uint16_t direction_of(unsigned kind)
{
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return COPY_TO_DEVICE;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return COPY_TO_HOST;
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
        return COPY_IN_DEVICE;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return COPY_IN_HOST;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return COPY_PEER;
    default:
        return COPY_UNKNOWN;
    }
}

static uint16_t memory_of(unsigned kind)
{
    static const uint16_t kinds[] = {
        [CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE] = MEMORY_PAGEABLE,
        [CUPTI_ACTIVITY_MEMORY_KIND_PINNED] = MEMORY_PINNED,
        [CUPTI_ACTIVITY_MEMORY_KIND_DEVICE] = MEMORY_DEVICE,
        [CUPTI_ACTIVITY_MEMORY_KIND_ARRAY] = MEMORY_ARRAY,
        [CUPTI_ACTIVITY_MEMORY_KIND_MANAGED] = MEMORY_MANAGED,
        [CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC] = MEMORY_DEVICE,
        [CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC] = MEMORY_MANAGED,
    };
    return kind < sizeof kinds / sizeof *kinds ? kinds[kind] : MEMORY_UNKNOWN;
}

static uint32_t kernel_flags_of(const CUpti_ActivityKernel9 *kernel)
{
    bool confined = kernel->isSharedMemoryCarveoutRequested ||
                    kernel->cacheConfig.config.requested != CU_FUNC_CACHE_PREFER_NONE;
    bool cooperative = kernel->launchType == CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_SINGLE_DEVICE ||
                       kernel->launchType == CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_MULTI_DEVICE;
    return (confined ? KERNEL_CARVEOUT_REQUESTED : 0) | (cooperative ? KERNEL_COOPERATIVE : 0);
}

static bool translate_kernel(const CUpti_ActivityKernel9 *kernel)
{
    struct record_op op = OP_OF(kernel);
    if (!window_calls_have(op.correlation))
        return true;
    if (!has_times(&op))
        return false;
    struct record_kernel body = {
        .op = op,
        .name = names_number(kernel->name),
        .grid = {(uint32_t)kernel->gridX, (uint32_t)kernel->gridY, (uint32_t)kernel->gridZ},
        .block = {(uint32_t)kernel->blockX, (uint32_t)kernel->blockY, (uint32_t)kernel->blockZ},
        .registers = kernel->registersPerThread,
        .static_shared_bytes = (uint32_t)kernel->staticSharedMemory,
        .dynamic_shared_bytes = (uint32_t)kernel->dynamicSharedMemory,
        .local_bytes = kernel->localMemoryPerThread,
        .shared_config_bytes = kernel->sharedMemoryExecuted,
        .local_total_bytes = kernel->localMemoryTotal_v2,
        .flags = kernel_flags_of(kernel),
        .node = (uint32_t)kernel->graphNodeId,
        .cluster_blocks = kernel->clusterX * kernel->clusterY * kernel->clusterZ,
        .most_clusters = kernel->maxActiveClusters,
        .work =
            works_number(op.graph ? launch_notes_of_node(op.graph, (uint32_t)kernel->graphNodeId)
                                  : launch_notes_take(op.correlation)),
    };
    publish(&(struct record){.type = RECORD_KERNEL, .as.kernel = body});
    return true;
}

static bool translate_graph(const CUpti_ActivityGraphTrace *graph)
{
    struct record_op op = {.start_ns = (int64_t)graph->start,
                           .end_ns = (int64_t)graph->end,
                           .correlation = graph->correlationId,
                           .device = graph->deviceId,
                           .context = graph->contextId,
                           .stream = graph->streamId,
                           .channel = CHANNEL_UNKNOWN,
                           .graph = graph->graphId};
    if (!window_calls_have(op.correlation))
        return true;
    if (!has_times(&op))
        return false;
    if (seen_first_time(seen_mix(RECORD_HEALTH, HEALTH_WHOLE_GRAPHS)))
        publish_health(HEALTH_WHOLE_GRAPHS, 0, NULL);
    publish(&(struct record){.type = RECORD_KERNEL,
                             .as.kernel = {.op = op, .name = names_number_graph(op.graph)}});
    return true;
}

static bool publish_transfer(enum record_type type, struct record_transfer transfer)
{
    if (!window_calls_have(transfer.op.correlation))
        return true;
    if (!has_times(&transfer.op))
        return false;
    publish(&(struct record){.type = type, .as.transfer = transfer});
    return true;
}

static bool translate_fill(const CUpti_ActivityMemset4 *fill)
{
    return publish_transfer(RECORD_FILL,
                            (struct record_transfer){.op = OP_OF(fill),
                                                     .bytes = fill->bytes,
                                                     .destination = memory_of(fill->memoryKind),
                                                     .node = (uint32_t)fill->graphNodeId});
}

static void translate_stream(const CUpti_ActivityStream *stream)
{
    static const uint32_t kinds[] = {
        [CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT] = STREAM_BLOCKING,
        [CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING] = STREAM_NON_BLOCKING,
        [CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NULL] = STREAM_LEGACY,
    };
    uint32_t flag = stream->flag & CUPTI_ACTIVITY_STREAM_CREATE_MASK;
    struct record_stream body = {.context = stream->contextId,
                                 .stream = stream->streamId,
                                 .priority = (int32_t)stream->priority,
                                 .kind = flag < sizeof kinds / sizeof *kinds ? kinds[flag]
                                                                             : STREAM_UNKNOWN};
    publish(&(struct record){.type = RECORD_STREAM, .as.stream = body});
}

static void translate_context(const CUpti_ActivityContext *context)
{
    struct record_context body = {.context = context->contextId,
                                  .device = context->deviceId,
                                  .legacy_stream = context->nullStreamId,
                                  .is_green = 0};
#if CUPTI_API_VERSION >= CUPTI_12_4
    const CUpti_ActivityContext2 *newer = (const void *)context;
    if (cupti.version >= CUPTI_12_4 && newer->isGreenContext) {
        body.is_green = true;
        body.parent = newer->parentContextId;
        body.sms = newer->numMultiprocessors;
    }
#endif
    publish(&(struct record){.type = RECORD_CONTEXT, .as.context = body});
}

/* By number, since older headers lack most of the names. */
static uint32_t overhead_of(uint32_t kind)
{
    static const uint32_t by_high_half[] = {
        [1] = OVERHEAD_PROFILER_FLUSH,  [2] = OVERHEAD_PROFILER_SETUP,
        [3] = OVERHEAD_PROFILER_SETUP,  [4] = OVERHEAD_MODULE_LOAD,
        [5] = OVERHEAD_FUNCTION_LOAD,   [6] = OVERHEAD_QUEUE_FULL,
        [7] = OVERHEAD_PROFILER_BUFFER, [8] = OVERHEAD_PROFILER_SETUP,
    };
    if (kind == CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER)
        return OVERHEAD_COMPILER;
    kind >>= 16;
    return kind < sizeof by_high_half / sizeof *by_high_half ? by_high_half[kind] : OVERHEAD_OTHER;
}

static void translate_overhead(const CUpti_ActivityOverhead *overhead)
{
    if (!overhead->start || overhead->end < overhead->start)
        return;
    struct record_overhead body = {
        .start_ns = (int64_t)overhead->start,
        .end_ns = (int64_t)overhead->end,
        .kind = overhead_of(overhead->overheadKind),
        .thread = overhead->objectKind == CUPTI_ACTIVITY_OBJECT_THREAD
                      ? overhead->objectId.pt.threadId
                      : 0,
    };
#if CUPTI_API_VERSION >= CUPTI_12_4
    if (cupti.version >= CUPTI_12_4)
        body.correlation = ((const CUpti_ActivityOverhead2 *)overhead)->correlationId;
#endif
    if (window_calls_have(body.correlation))
        publish(&(struct record){.type = RECORD_OVERHEAD, .as.overhead = body});
}

bool translate_activity(const CUpti_Activity *activity)
{
    const void *any = activity;
    switch (activity->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return translate_kernel(any);
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
        return translate_graph(any);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return publish_transfer(RECORD_COPY, COPY_OF((const CUpti_ActivityMemcpy5 *)any));
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return publish_transfer(RECORD_COPY, COPY_OF((const CUpti_ActivityMemcpyPtoP4 *)any));
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return translate_fill(any);
    case CUPTI_ACTIVITY_KIND_STREAM:
        translate_stream(any);
        return true;
    case CUPTI_ACTIVITY_KIND_CONTEXT:
        translate_context(any);
        return true;
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
        translate_overhead(any);
        return true;
    default:
        return true;
    }
}
