#include "viewer-cli/model/explain/bursts.h"

void bursts_find(struct model *model)
{
    array_each (pause, &model->pauses)
        if (pause->kind == OVERHEAD_RESTING)
            array_push(&model->burst_starts_ns, pause->end_ns);
    array_sort(&model->burst_starts_ns, compare_int64s);
}

void bursts_excuse_first_ops(struct model *model)
{
    const struct trace *trace = model->trace;
    for (uint32_t stream = 0; model->burst_starts_ns.count && stream < trace->streams.count;
         stream++) {
        int64_t last_ns = NEVER_NS;
        for (uint32_t op = model->streams[stream].first_op; op != NONE;
             op = model->ops[op].next_in_stream) {
            if (model_rests_between(model, last_ns, trace->ops.items[op].start_ns))
                model->ops[op].is_evidence = false;
            last_ns = trace->ops.items[op].start_ns;
        }
    }
}
