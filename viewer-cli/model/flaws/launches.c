#include "viewer-cli/model/flaws/launches.h"

#include "viewer-cli/model/flaws/estimate.h"

/* Choices. */
enum {
    MANY_LAUNCHES = 100, /* of a short kernel, which then add up */
    MOST_WAVES = 4,      /* beyond them, the last one matters little */
};
#define NEARLY_EMPTY 0.25

/* An H200 starts a block on each SM every 80 ns at best. */
#define STARTING_BLOCK_NS 110.0

static struct occupancy occupancy_with(const struct model *model, uint32_t op, int64_t threads)
{
    struct block_needs needs = block_needs_of(trace_op_config_of(model->trace, op));
    needs.shared_bytes = needs.shared_bytes * threads / max64(needs.threads, 1);
    needs.threads = threads;
    return occupancy_compute(&model->trace->devices.items[model_device_of(model, op)].arch, needs);
}

int64_t launch_better_block(const struct model *model, uint32_t op)
{
    static const int64_t choices[] = {256, 128, 64};
    int64_t best = choices[0];
    for (size_t i = 1; i < COUNT_OF(choices); i++)
        if (occupancy_with(model, op, choices[i]).fraction >
            occupancy_with(model, op, best).fraction)
            best = choices[i];
    return best;
}

/* More threads at once make it faster in proportion, unless arithmetic limits it: then only the
 * idle lanes count. A kernel that gets blocks as fast as they can be started gains more. */
static bool find_small_block(struct model *model, uint32_t op)
{
    const struct trace_op_config *op_config = trace_op_config_of(model->trace, op);
    const struct footprint *footprint = model_footprint(model, op);
    if (op_config->threads > WARP_THREADS || footprint->blocks <= footprint->wave_blocks ||
        footprint->is_cooperative)
        return false;
    int64_t threads = launch_better_block(model, op);
    double resident = (double)min64(footprint->blocks * op_config->threads,
                                    (int64_t)occupancy_with(model, op, threads).blocks_per_sm *
                                        threads * footprint->sms);
    double likely = resident / (double)(footprint->wave_blocks * op_config->threads);
    if (likely < 1.25)
        return false;
    double lanes = lesser(likely, (double)WARP_THREADS / (double)op_config->threads);
    double fewer = (double)threads / (double)op_config->threads;
    bool waits_for_blocks = (double)trace_length_of(model->trace, op) * footprint->sms <
                            STARTING_BLOCK_NS * (double)footprint->blocks;
    struct estimate after =
        waits_for_blocks ? estimate_faster(model, op, 2 * fewer, greater(likely, fewer / 2), likely)
                         : estimate_faster(model, op, 1.5 * likely, likely, lanes);
    const struct kernel_facts *facts = model_kernel(model, op);
    double bytes = facts->buffers.read_bytes + facts->buffers.written_bytes;
    double moving_ns = facts->peak_gb_per_s > 0 ? bytes / facts->peak_gb_per_s : 0;
    /* If it passes over its buffers, it cannot outrun the memory. */
    if (!facts->buffers.is_loose && moving_ns < (double)trace_length_of(model->trace, op)) {
        after.ns[OUTLOOK_LIKELY] = greater(after.ns[OUTLOOK_LIKELY], moving_ns);
        after.ns[OUTLOOK_WORST] = greater(after.ns[OUTLOOK_WORST], moving_ns / 0.7);
    }
    flaw_add(model, FLAW_SMALL_BLOCK, op, NONE, after);
    return true;
}

static void add_spread(struct model *model, enum flaw flaw, uint32_t op, int64_t least_gain_ns)
{
    const struct footprint *footprint = model_footprint(model, op);
    double ns = (double)trace_length_of(model->trace, op);
    double spread_ns = greater(SHORTEST_FULL_GRID_NS, ns * (double)footprint->blocks /
                                                          (double)footprint->wave_blocks /
                                                          (double)footprint_waves(footprint));
    if (ns - spread_ns > (double)least_gain_ns)
        flaw_add(model, flaw, op, NONE, estimate_of(spread_ns, spread_ns, spread_ns));
}

void launch_find_flaws(struct model *model, uint32_t op, double shared, int64_t launches)
{
    const struct footprint *footprint = model_footprint(model, op);
    bool is_own = !op_has_trait(model, op, TRAIT_OF_LIBRARY);
    if (!footprint->wave_blocks || !trace_op_config_of(model->trace, op)->threads ||
        trace_op_config_of(model->trace, op)->function_flags & FUNCTION_LAUNCHES ||
        (is_own && find_small_block(model, op)) || 2 * shared > 1)
        return;
    int64_t waves = footprint_waves(footprint);
    if (2 * footprint->blocks < footprint->sms)
        add_spread(model, FLAW_FEW_BLOCKS, op, launches >= MANY_LAUNCHES ? TIE_NS : TOLERANCE_NS);
    else if (is_own && footprint->occupancy.is_exact && waves > 1 && waves <= MOST_WAVES &&
             (double)footprint_last_wave(footprint) <=
                 NEARLY_EMPTY * (double)footprint->wave_blocks)
        add_spread(model, FLAW_LAST_WAVE, op, TIE_NS);
}
