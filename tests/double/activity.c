/* Records back into CUPTI's structs. */
#include "tests/double/double.h"

#include <assert.h>

#include <cupti.h>

static_assert(sizeof(CUpti_ActivityKernel9) <= ACTIVITY_BYTES, "the largest struct must fit");

#define FIELDS_OF(op)                                                                      \
    .start = (uint64_t)(op).start_ns, .end = (uint64_t)(op).end_ns,                        \
    .correlationId = (op).correlation, .deviceId = (op).device, .contextId = (op).context, \
    .streamId = (op).stream, .graphId = (op).graph, .channelID = (op).channel,             \
    .channelType =                                                                         \
        (op).channel == CHANNEL_UNKNOWN ? CUPTI_CHANNEL_TYPE_INVALID : CUPTI_CHANNEL_TYPE_COMPUTE

static const uint8_t memory_kinds[MEMORY_KIND_COUNT] = {
    [MEMORY_PAGEABLE] = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
    [MEMORY_PINNED] = CUPTI_ACTIVITY_MEMORY_KIND_PINNED,
    [MEMORY_DEVICE] = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
    [MEMORY_ARRAY] = CUPTI_ACTIVITY_MEMORY_KIND_ARRAY,
    [MEMORY_MANAGED] = CUPTI_ACTIVITY_MEMORY_KIND_MANAGED,
};

static CUpti_ActivityKernel9 kernel_of(const struct record_kernel *kernel, const char *name)
{
    return (CUpti_ActivityKernel9){
        .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        FIELDS_OF(kernel->op),
        .name = name,
        .graphNodeId = kernel->node,
        .clusterX = kernel->cluster_blocks,
        .clusterY = 1,
        .clusterZ = 1,
        .maxActiveClusters = kernel->most_clusters,
        .launchType = (kernel->flags & KERNEL_COOPERATIVE) != 0,
        .gridX = (int32_t)kernel->grid[0],
        .gridY = (int32_t)kernel->grid[1],
        .gridZ = (int32_t)kernel->grid[2],
        .blockX = (int32_t)kernel->block[0],
        .blockY = (int32_t)kernel->block[1],
        .blockZ = (int32_t)kernel->block[2],
        .registersPerThread = (uint16_t)kernel->registers,
        .staticSharedMemory = (int32_t)kernel->static_shared_bytes,
        .dynamicSharedMemory = (int32_t)kernel->dynamic_shared_bytes,
        .localMemoryPerThread = kernel->local_bytes,
        .sharedMemoryExecuted = kernel->shared_config_bytes,
        .localMemoryTotal_v2 = kernel->local_total_bytes,
        .isSharedMemoryCarveoutRequested = (kernel->flags & KERNEL_CARVEOUT_REQUESTED) != 0,
    };
}

static CUpti_ActivityGraphTrace graph_of(const struct record_op *op)
{
    return (CUpti_ActivityGraphTrace){.kind = CUPTI_ACTIVITY_KIND_GRAPH_TRACE,
                                      .correlationId = op->correlation,
                                      .start = (uint64_t)op->start_ns,
                                      .end = (uint64_t)op->end_ns,
                                      .deviceId = op->device,
                                      .graphId = op->graph,
                                      .contextId = op->context,
                                      .streamId = op->stream};
}

static CUpti_ActivityMemcpy5 copy_of(const struct record_transfer *copy)
{
    static const uint8_t directions[COPY_DIRECTION_COUNT] = {
        [COPY_TO_DEVICE] = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
        [COPY_TO_HOST] = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
        [COPY_IN_DEVICE] = CUPTI_ACTIVITY_MEMCPY_KIND_DTOD,
        [COPY_IN_HOST] = CUPTI_ACTIVITY_MEMCPY_KIND_HTOH,
    };
    return (CUpti_ActivityMemcpy5){
        .kind = CUPTI_ACTIVITY_KIND_MEMCPY,
        FIELDS_OF(copy->op),
        .bytes = copy->bytes,
        .graphNodeId = copy->node,
        .copyKind = directions[copy->direction],
        .srcKind = memory_kinds[copy->source],
        .dstKind = memory_kinds[copy->destination],
    };
}

static CUpti_ActivityMemcpyPtoP4 peer_copy_of(const struct record_transfer *copy)
{
    return (CUpti_ActivityMemcpyPtoP4){
        .kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
        FIELDS_OF(copy->op),
        .bytes = copy->bytes,
        .graphNodeId = copy->node,
        .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
        .srcKind = memory_kinds[copy->source],
        .dstKind = memory_kinds[copy->destination],
    };
}

static CUpti_ActivityStream stream_of(const struct record_stream *stream)
{
    static const CUpti_ActivityStreamFlag flags[] = {
        [STREAM_BLOCKING] = CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT,
        [STREAM_NON_BLOCKING] = CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING,
        [STREAM_LEGACY] = CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NULL,
    };
    return (CUpti_ActivityStream){.kind = CUPTI_ACTIVITY_KIND_STREAM,
                                  .contextId = stream->context,
                                  .streamId = stream->stream,
                                  .priority = (uint32_t)stream->priority,
                                  .flag = flags[stream->kind]};
}

static CUpti_ActivityOverhead3 overhead_of(const struct record_overhead *overhead)
{
    static const CUpti_ActivityOverheadKind kinds[OVERHEAD_KIND_COUNT] = {
        [OVERHEAD_COMPILER] = CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER,
        [OVERHEAD_MODULE_LOAD] = CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING,
        [OVERHEAD_FUNCTION_LOAD] = CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING,
        [OVERHEAD_QUEUE_FULL] = CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL,
        [OVERHEAD_PROFILER_FLUSH] = CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH,
        [OVERHEAD_PROFILER_BUFFER] = 7 << 16, /* not in every CUDA 12 header */
        [OVERHEAD_PROFILER_SETUP] = CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE,
    };
    return (CUpti_ActivityOverhead3){
        .kind = CUPTI_ACTIVITY_KIND_OVERHEAD,
        .overheadKind = kinds[overhead->kind],
        .objectKind = CUPTI_ACTIVITY_OBJECT_THREAD,
        .objectId.pt.threadId = overhead->thread,
        .start = (uint64_t)overhead->start_ns,
        .end = (uint64_t)overhead->end_ns,
        .correlationId = overhead->correlation,
    };
}

bool activity_from_record(void *activity, const struct record *record, const char *name)
{
    const struct record_transfer *fill = &record->as.transfer;
    const struct record_context *context = &record->as.context;
    switch (record->type) {
    case RECORD_KERNEL:
        if (!record->as.kernel.grid[0]) {
            *(CUpti_ActivityGraphTrace *)activity = graph_of(&record->as.kernel.op);
            return true;
        }
        *(CUpti_ActivityKernel9 *)activity = kernel_of(&record->as.kernel, name);
        return true;
    case RECORD_COPY:
        if (record->as.transfer.direction == COPY_PEER)
            *(CUpti_ActivityMemcpyPtoP4 *)activity = peer_copy_of(&record->as.transfer);
        else
            *(CUpti_ActivityMemcpy5 *)activity = copy_of(&record->as.transfer);
        return true;
    case RECORD_FILL:
        *(CUpti_ActivityMemset4 *)activity =
            (CUpti_ActivityMemset4){.kind = CUPTI_ACTIVITY_KIND_MEMSET,
                                    FIELDS_OF(fill->op),
                                    .bytes = fill->bytes,
                                    .graphNodeId = fill->node,
                                    .memoryKind = memory_kinds[fill->destination]};
        return true;
    case RECORD_STREAM:
        *(CUpti_ActivityStream *)activity = stream_of(&record->as.stream);
        return true;
    case RECORD_CONTEXT:
        *(CUpti_ActivityContext *)activity =
            (CUpti_ActivityContext){.kind = CUPTI_ACTIVITY_KIND_CONTEXT,
                                    .contextId = context->context,
                                    .deviceId = context->device,
                                    .nullStreamId = (uint16_t)context->legacy_stream};
        return true;
    case RECORD_OVERHEAD:
        *(CUpti_ActivityOverhead3 *)activity = overhead_of(&record->as.overhead);
        return true;
    default:
        return false;
    }
}
