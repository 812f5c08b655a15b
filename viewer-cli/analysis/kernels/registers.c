#include "viewer-cli/analysis/kernels/registers.h"

#include "base/number.h"

#include <string.h>

enum {
    FLOOR = 16,
    UNIT = 8, /* a warp's registers come in units of 256 */
};

static int32_t arch_of(const struct trace *trace, const struct trace_op_config *op_config)
{
    const struct arch *arch = &trace->devices.items[op_config->device].arch;
    return arch->major * 10 + arch->minor;
}

/* A GPU runs code of its own major version, up to its own minor one. */
static bool runs_on(int32_t compiled_for, int32_t arch)
{
    return !compiled_for || !arch || (compiled_for / 10 == arch / 10 && compiled_for <= arch);
}

/* Prefers code that the GPU can run, then the newest, and then, among static kernels of one name in
 * several files, a count that the launch bears out. */
static int64_t likeness(const struct compiled_kernel *kernel,
                        const struct trace_op_config *op_config, int32_t arch)
{
    int64_t seen = op_config->linked_registers ? op_config->linked_registers : op_config->registers;
    int64_t nearness = kernel->registers <= seen ? kernel->registers : 0;
    return (runs_on(kernel->arch, arch) * INT64_C(1000) + kernel->arch) * 1000 +
           min64(nearness, 999);
}

static const struct compiled_kernel *find_compiled(const struct trace *trace,
                                                   const struct trace_op_config *op_config,
                                                   const build_log *log)
{
    const struct compiled_kernel *best = NULL;
    if (op_config->name == NONE)
        return NULL;
    const struct trace_name *name = &trace->names.items[op_config->name];
    int32_t arch = arch_of(trace, op_config);
    array_each (kernel, log)
        if ((strcmp(kernel->name, name->symbol) == 0 || strcmp(kernel->name, name->text) == 0) &&
            (!best || likeness(kernel, op_config, arch) >= likeness(best, op_config, arch)))
            best = kernel;
    return best;
}

static void explain_linking(struct register_counts *counts, const struct trace_op_config *op_config,
                            int32_t arch)
{
    const struct compiled_kernel *compiled = counts->compiled;
    counts->reasons[REASON_SPILLS] =
        compiled->spill_store_bytes > 0 || compiled->spill_load_bytes > 0;
    if (!runs_on(compiled->arch, arch))
        counts->reasons[REASON_OTHER_ARCH] = true;
    else if (counts->linked > compiled->registers &&
             op_config->function_flags & FUNCTION_CALLS_OTHERS)
        counts->reasons[REASON_CALLEES] = true;
    else if (counts->linked && counts->linked != compiled->registers)
        counts->reasons[REASON_OTHER_BUILD] = true;
}

static void explain_launching(struct register_counts *counts, uint32_t flags)
{
    bool *reasons = counts->reasons;
    reasons[REASON_MALLOC] = flags & FUNCTION_ALLOCATES;
    reasons[REASON_DEVICE_RUNTIME] = flags & FUNCTION_LAUNCHES;
    reasons[REASON_PRINTF] = flags & FUNCTION_PRINTS;
    if (!(flags & (FUNCTION_ALLOCATES | FUNCTION_LAUNCHES | FUNCTION_PRINTS)))
        reasons[counts->launched == FLOOR ? REASON_FLOOR : REASON_UNKNOWN] = true;
}

struct register_counts registers_account(const struct trace *trace,
                                         const struct trace_op_config *op_config,
                                         const build_log *log)
{
    struct register_counts counts = {.compiled = find_compiled(trace, op_config, log),
                                     .linked = op_config->linked_registers,
                                     .launched = op_config->registers,
                                     .allocated = round_up(op_config->registers, UNIT)};
    counts.reasons[REASON_NOT_IN_LOG] = log->count && !counts.compiled;
    counts.reasons[REASON_ROUNDING] = counts.allocated > counts.launched;
    if (counts.compiled)
        explain_linking(&counts, op_config, arch_of(trace, op_config));
    int64_t before = counts.linked;
    if (!before && counts.compiled && !counts.reasons[REASON_OTHER_ARCH])
        before = counts.compiled->registers;
    if (before && counts.launched != before)
        explain_launching(&counts, op_config->function_flags);
    return counts;
}
