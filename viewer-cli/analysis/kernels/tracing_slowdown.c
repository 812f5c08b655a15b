#include "viewer-cli/analysis/kernels/tracing_slowdown.h"

/* By bench/stretch.cu on an H200. */
#define TINY_BLOCK_NS (3 * MICROSECOND_NS)
#define SHORT_BLOCK_NS (150 * MICROSECOND_NS)
#define CROWDED 0.5   /* in occupancy */
#define GOOD_PART 0.2 /* of the time; a choice */

enum {
    MANY_WAVES = 16
};

struct tracing_slowdown tracing_slowdown_find(const struct model *model,
                                              const struct op_config_time *totals)
{
    const struct trace *trace = model->trace;
    int64_t all_ns = 0;
    for (size_t op_config = 0; op_config < trace->op_configs.count; op_config++)
        all_ns += totals[op_config].total_ns;

    struct tracing_slowdown found = {.op_config = NONE};
    double longest_ns = GOOD_PART * (double)all_ns;
    for (uint32_t op_config = 0; op_config < trace->op_configs.count; op_config++) {
        const struct footprint *footprint = &model->footprints[op_config];
        int64_t waves = footprint_waves(footprint);
        if (waves < MANY_WAVES || (double)totals[op_config].total_ns <= longest_ns)
            continue;
        int64_t block_ns = totals[op_config].total_ns / totals[op_config].count / waves;
        struct tracing_slowdown tracing_slowdown = {
            .op_config = op_config,
            .block_ns = block_ns,
            .any_work = block_ns < TINY_BLOCK_NS,
            .on_clock = block_ns < SHORT_BLOCK_NS && footprint->occupancy.fraction > CROWDED};
        if (tracing_slowdown.any_work || tracing_slowdown.on_clock) {
            found = tracing_slowdown;
            longest_ns = (double)totals[op_config].total_ns;
        }
    }
    return found;
}
