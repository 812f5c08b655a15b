#include "viewer-cli/model/flaws/clocks.h"

#include "viewer-cli/model/flaws/estimate.h"

/* Large BF16 products hold a healthy H200 at 1,515 of its 1,980 MHz. */
#define LOADED_SHARE 0.77
/* Choices: the tensor cores' activity that counts as such a load; the share of the due clock that
 * is well under it; and that of its power limit under which a GPU is not at its cap. */
#define TENSOR_LOAD 0.3
#define WELL_UNDER 0.85
#define UNDER_CAP 0.8

enum {
    LOOK_BACK_READINGS = 64 /* of several devices */
};

const struct trace_reading *clocks_reading_of(const struct model *model, uint32_t op)
{
    const struct trace *trace = model->trace;
    const struct trace_reading *all = trace->readings.items;
    int64_t at_ns = trace->ops.items[op].start_ns + trace_length_of(trace, op) / 2;
    size_t end = FIRST_NOT(i, trace->readings.count, all[i].start_ns <= at_ns);
    for (size_t at = end; at-- > 0 && end - at <= LOOK_BACK_READINGS;)
        if (all[at].device == model_device_of(model, op))
            return all[at].end_ns >= at_ns ? &all[at] : NULL;
    return NULL;
}

double clocks_due_mhz(const struct trace *trace, const struct trace_reading *reading)
{
    bool is_light = reading->tensor_activity >= 0 && reading->tensor_activity < TENSOR_LOAD;
    return trace->devices.items[reading->device].max_sm_mhz * (is_light ? 1 : LOADED_SHARE);
}

/* A GPU that draws all the power that it was made for gets the clocks that it should, however low
 * those are: a T4's halve under load. */
static bool is_held_down(const struct trace *trace, const struct trace_reading *reading)
{
    const struct trace_device *device = &trace->devices.items[reading->device];
    bool is_capped = reading->throttle_reasons & THROTTLE_POWER &&
                     (device->power_limit_w < device->default_power_limit_w ||
                      (reading->power_w && reading->power_w < UNDER_CAP * device->power_limit_w &&
                       2 * reading->sm_mhz < device->max_sm_mhz));
    return (is_capped || reading->throttle_reasons & (THROTTLE_HEAT | THROTTLE_BRAKE)) &&
           reading->sm_mhz && reading->sm_mhz < WELL_UNDER * clocks_due_mhz(trace, reading);
}

/* A kernel that waits for memory gains little from the SMs' clock. */
void clocks_find_flaws(struct model *model)
{
    const struct trace *trace = model->trace;
    bool any = false;
    array_each (reading, &trace->readings)
        any |= is_held_down(trace, reading);
    for (uint32_t op = 0; any && op < trace->ops.count; op++) {
        const struct trace_reading *reading =
            model_computes(model, op) ? clocks_reading_of(model, op) : NULL;
        if (!reading || !is_held_down(trace, reading))
            continue;
        double ratio = clocks_due_mhz(trace, reading) / reading->sm_mhz;
        double felt = kind_multiplies(model_kernel(model, op)->kind) ? 0.9 : 0.5;
        flaw_add(model, FLAW_THROTTLED, op, NONE,
                 estimate_faster(model, op, 1.1 * ratio, 1 + felt * (ratio - 1),
                                 1 + felt / 3 * (ratio - 1)));
    }
}
