#include "viewer-cli/model/explain/queue_heads.h"

enum {
    QUEUE_LAUNCHES = 1022 /* in samples/queue-full.cu on an H200 */
};

/* The launches of one stream that may still be in its queue, as a list through `next_launch`. */
struct queue {
    double capacity;
    uint32_t length, oldest, newest;
    uint32_t head; /* the operation that last left it */
};

static double capacity_of(const struct trace *trace, uint32_t op)
{
    const char *scale =
        trace_setting_of(trace, trace_stream_of(trace, op)->process, "CUDA_SCALE_LAUNCH_QUEUES");
    return QUEUE_LAUNCHES * (scale ? greater(1, strtod(scale, NULL)) : 1);
}

/* Where the recording shows a longer queue, that length holds. A graph's launch counts once. */
void queue_heads_find(struct model *model)
{
    const struct trace *trace = model->trace;
    struct queue *queues = memory_zeroed(trace->streams.count, sizeof *queues);
    uint32_t *next_launch = indices_of_none(trace->calls.count);
    model->queue_heads = indices_of_none(trace->calls.count);
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        uint32_t op = model->calls[call].first_op;
        if (op == NONE)
            continue;
        struct queue *queue = &queues[trace_placement_of(trace, op)->stream];
        if (queue->length++)
            next_launch[queue->newest] = call;
        else
            *queue = (struct queue){
                .capacity = capacity_of(trace, op), .length = 1, .oldest = call, .head = NONE};
        queue->newest = call;
        while (queue->length > queue->capacity &&
               trace->ops.items[model->calls[queue->oldest].first_op].end_ns <=
                   trace->calls.items[call].end_ns) {
            queue->head = model->calls[queue->oldest].first_op;
            queue->oldest = next_launch[queue->oldest];
            queue->length--;
        }
        model->queue_heads[call] = queue->head;
    }
    free(next_launch);
    free(queues);
}
