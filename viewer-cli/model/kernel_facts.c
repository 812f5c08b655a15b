#include "viewer-cli/model/kernel_facts.h"

/* For each SM; a choice. */
#define FEWEST_STREAMING_THREADS 256.0

bool given_buffers_of(const struct trace *trace, uint32_t op, struct given_buffers *use)
{
    const struct trace_touch_set *set = trace_touches_of(trace, op);
    *use = (struct given_buffers){0};
    for (uint32_t at = 0; set && at < set->count; at++) {
        const struct trace_region *region =
            &trace->regions.items[trace->touches.items[set->first + at]];
        if (region->access == ACCESS_TABLE)
            return false;
        if (region->buffer == NONE)
            continue;
        const struct trace_buffer *buffer = &trace->buffers.items[region->buffer];
        double bytes = (double)buffer->bytes - (double)region->offset;
        *(region->access == ACCESS_READ ? &use->read_bytes : &use->written_bytes) += bytes;
        use->largest_bytes = greater(use->largest_bytes, bytes);
        use->is_loose |= region->offset || buffer->is_sliced || buffer->kind == BUFFER_VIRTUAL;
    }
    return use->read_bytes + use->written_bytes > 0;
}

static bool has_few_threads(const struct trace *trace, const struct trace_op_config *op_config)
{
    return op_config->device == NONE ||
           (double)op_config->blocks * (double)op_config->threads <
               FEWEST_STREAMING_THREADS * trace->devices.items[op_config->device].sms;
}

void kernel_facts_add_buffers(struct kernel_facts *facts, size_t count, const struct trace *trace)
{
    double *launches = memory_zeroed(count, sizeof *launches);
    for (uint32_t op = 0; trace->touch_sets.count && op < trace->ops.count; op++) {
        uint32_t index = trace->ops.items[op].op_config;
        struct given_buffers use;
        if (index >= count || trace_op_config_of(trace, op)->kind != OP_KERNEL ||
            trace_op_config_of(trace, op)->context_sms || !given_buffers_of(trace, op, &use))
            continue;
        struct given_buffers *mean = &facts[index].buffers;
        double weight = 1 / ++launches[index];
        mean->read_bytes += weight * (use.read_bytes - mean->read_bytes);
        mean->written_bytes += weight * (use.written_bytes - mean->written_bytes);
        mean->largest_bytes += weight * (use.largest_bytes - mean->largest_bytes);
        mean->is_loose |= use.is_loose || has_few_threads(trace, trace_op_config_of(trace, op));
    }
    free(launches);
}

/* A library may do a convolution as a matrix product, and the other way round. */
static enum kernel_kind kind_with_work(enum kernel_kind named, enum work_kind work)
{
    switch (work) {
    case WORK_MATMUL:
        return KIND_MATMUL;
    case WORK_CONVOLUTION:
        return KIND_CONVOLUTION;
    case WORK_ATTENTION:
        return KIND_ATTENTION;
    default:
        return named;
    }
}

/* A library need not use the tensor cores where it may. Attention in FP32 uses them, but three
 * times over, which makes it no faster than the plain units. */
static enum number_type type_in_use(const struct trace_op_config *op_config, unsigned traits)
{
    enum number_type type = op_config->work.type;
    bool lacks_tensor_cores =
        traits & TRAIT_PLAIN_FP32 ||
        (op_config->function_flags & (FUNCTION_CODE_IS_KNOWN | FUNCTION_USES_TENSOR_CORES |
                                      FUNCTION_CALLS_OTHERS)) == FUNCTION_CODE_IS_KNOWN;
    if (type == NUMBER_TF32 && lacks_tensor_cores)
        return NUMBER_FP32;
    return type == NUMBER_FP32 && traits & TRAIT_TF32 ? NUMBER_TF32 : type;
}

struct kernel_facts *kernel_facts_find(const struct trace *trace)
{
    struct kernel_facts *all = memory_zeroed(trace->op_configs.count, sizeof *all);
    struct peaks *peaks = memory_zeroed(trace->devices.count, sizeof *peaks);
    for (size_t device = 0; device < trace->devices.count; device++)
        peaks[device] = peaks_of(&trace->devices.items[device]);
    struct name_facts {
        bool is_known;
        enum kernel_kind kind;
        unsigned traits;
    } *names = memory_zeroed(trace->names.count, sizeof *names);

    array_each (op_config, &trace->op_configs) {
        struct kernel_facts *facts = &all[op_config - trace->op_configs.items];
        facts->kind = KIND_OTHER;
        if (op_config->kind != OP_KERNEL || op_config->name == NONE)
            continue;
        struct name_facts *name = &names[op_config->name];
        const char *text = trace->names.items[op_config->name].text;
        if (!name->is_known)
            *name = (struct name_facts){
                .is_known = true, .kind = kernel_kind_of(text), .traits = kernel_traits_of(text)};
        facts->kind = kind_with_work(name->kind, op_config->work.kind);
        facts->traits = name->traits | (op_config->work.kind ? TRAIT_OF_LIBRARY : 0);
        facts->type = type_in_use(op_config, facts->traits);
        /* A green context has a part of the SMs, and an unknown part of the bandwidth. */
        if (op_config->device == NONE || op_config->context_sms)
            continue;
        facts->peak_tflops = peaks[op_config->device].tflops[facts->type];
        facts->peak_gb_per_s = peaks[op_config->device].gb_per_s;
    }
    free(names);
    free(peaks);
    kernel_facts_add_buffers(all, trace->op_configs.count, trace);
    return all;
}
