#include "viewer-cli/analysis/kernels/stretch.h"

/* By bench/stretch.cu on an H200. */
#define TINY_BLOCK_NS (3 * MICROSECOND_NS)
#define SHORT_BLOCK_NS (150 * MICROSECOND_NS)
#define CROWDED 0.5   /* in occupancy */
#define GOOD_PART 0.2 /* of the time; a choice */

enum {
    MANY_WAVES = 16
};

struct stretch stretch_find(const struct model *model, const struct shape_time *totals)
{
    const struct trace *trace = model->trace;
    int64_t all_ns = 0;
    for (size_t shape = 0; shape < trace->shapes.count; shape++)
        all_ns += totals[shape].total_ns;

    struct stretch found = {NONE};
    double longest_ns = GOOD_PART * (double)all_ns;
    for (uint32_t shape = 0; shape < trace->shapes.count; shape++) {
        const struct footprint *footprint = &model->footprints[shape];
        int64_t waves = footprint_waves(footprint);
        if (waves < MANY_WAVES || (double)totals[shape].total_ns <= longest_ns)
            continue;
        int64_t block_ns = totals[shape].total_ns / totals[shape].count / waves;
        struct stretch stretch = {shape, block_ns, block_ns < TINY_BLOCK_NS,
                                  block_ns < SHORT_BLOCK_NS &&
                                      footprint->occupancy.fraction > CROWDED};
        if (stretch.any_work || stretch.on_clock) {
            found = stretch;
            longest_ns = (double)totals[shape].total_ns;
        }
    }
    return found;
}
