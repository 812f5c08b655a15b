#include "viewer-cli/model/collective_kernels.h"

#include "base/demangle.h"

#include <fnmatch.h>
#include <string.h>

/* By a part of the name, which is quick to look for, and then by the whole. */
static const struct {
    const char *part, *pattern;
} libraries[] = {
    {"ccl", "?(void )@(nccl|rccl|msccl)*"},
    {"cross_device_reduce", "*"},                                        /* vLLM and SGLang */
    {"quickreduce::", "*"},                                              /* those on AMD's GPUs */
    {"node", "*@(inter|intra)node?(_ll)::@(dispatch|combine|*notify)*"}, /* DeepEP */
    {"_shot_all_reduce", "*"},                                           /* PyTorch */
    {"multimem_all_", "*"},
    {"ShotAllReduce", "*"}, /* TensorRT-LLM */
    {"allreduce_fusion_kernel", "*"},
    {"userbuffers_", "*"}, /* Transformer Engine */
};

static bool has_collective_name(const char *signature)
{
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        const char *part = strstr(signature, libraries[i].part);
        if (part && part < signature + signature_name_length(signature) &&
            fnmatch(libraries[i].pattern, signature, FNM_EXTMATCH) == 0)
            return true;
    }
    return false;
}

uint32_t collective_kernel_of(const struct trace *trace, const struct trace_collective *request)
{
    for (uint32_t op = request->correlation ? trace_first_op_from(trace, request->start_ns) : NONE;
         op < trace->ops.count && trace->ops.items[op].start_ns == request->start_ns; op++)
        if (trace->ops.items[op].correlation == request->correlation &&
            trace_stream_of(trace, op)->process == request->process &&
            trace_op_config_of(trace, op)->kind == OP_KERNEL)
            return op;
    return NONE;
}

bool *collective_kernels_find(const struct trace *trace)
{
    bool *by_name = memory_zeroed(trace->names.count, sizeof *by_name);
    for (size_t name = 0; name < trace->names.count; name++)
        by_name[name] = has_collective_name(trace->names.items[name].text);
    array_each (request, &trace->collectives) {
        uint32_t op = collective_kernel_of(trace, request);
        if (op != NONE && trace_op_config_of(trace, op)->name != NONE)
            by_name[trace_op_config_of(trace, op)->name] = true;
    }
    bool *by_op_config = memory_zeroed(trace->op_configs.count, sizeof *by_op_config);
    array_each (op_config, &trace->op_configs)
        by_op_config[op_config - trace->op_configs.items] =
            op_config->kind == OP_KERNEL && op_config->name != NONE && by_name[op_config->name];
    free(by_name);
    return by_op_config;
}
