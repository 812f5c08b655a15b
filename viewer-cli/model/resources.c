#include "viewer-cli/model/resources.h"

static void find_primaries(struct model *model, const uint32_t *device_of)
{
    const struct trace *trace = model->trace;
    struct map first = {0}; /* process and device -> the first context that is not green */
    for (uint32_t context = (uint32_t)trace->contexts.count; context-- > 0;)
        if (!trace->contexts.items[context].is_green)
            map_put(&first, pair_key(trace->contexts.items[context].process, device_of[context]),
                    context);
    for (uint32_t context = 0; context < trace->contexts.count; context++) {
        const struct trace_context *row = &trace->contexts.items[context];
        uint32_t parent = row->parent;
        if (row->is_green && (parent == NONE || trace->contexts.items[parent].is_green))
            parent = map_get(&first, pair_key(row->process, device_of[context]));
        model->contexts[context].primary = parent == NONE ? context : parent;
    }
    map_free(&first);
}

void resources_assign_pools(struct model *model)
{
    const struct trace *trace = model->trace;
    uint32_t *device_of = indices_of_none(trace->contexts.count);
    array_each (stream, &trace->streams)
        if (stream->device != NONE)
            device_of[stream->context] = stream->device;
    find_primaries(model, device_of);
    bool *fills_gpu = memory_zeroed(trace->contexts.count, sizeof *fills_gpu);
    for (uint32_t op = 0; op < trace->ops.count; op++)
        fills_gpu[trace_stream_of(trace, op)->context] |=
            footprint_fills_gpu(model_footprint(model, op));

    uint32_t *first_on_device = indices_of_none(trace->devices.count);
    for (uint32_t context = 0; context < trace->contexts.count; context++) {
        struct context_facts *facts = &model->contexts[context];
        int32_t own_sms = trace->contexts.items[context].sms;
        facts->sm_pool = facts->primary;
        if (device_of[context] == NONE)
            continue;
        facts->pool_limits = trace->devices.items[device_of[context]];
        uint32_t *first = &first_on_device[device_of[context]];
        *first = *first == NONE ? context : *first;
        if (facts->pool_limits.is_mps) {
            facts->sm_pool = *first;
        } else if (own_sms && !fills_gpu[facts->primary]) {
            facts->sm_pool = context;
            facts->pool_limits.sms = (int32_t)min64(own_sms, facts->pool_limits.sms);
        }
    }
    free(first_on_device);
    free(fills_gpu);
    free(device_of);
}

bool resources_take_turns(const struct model *model, uint32_t op, uint32_t other)
{
    const struct context_facts *a = resources_context_of(model, op);
    const struct context_facts *b = resources_context_of(model, other);
    return a->sm_pool != b->sm_pool && a->primary != b->primary;
}
