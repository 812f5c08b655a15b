#include "viewer-cli/analysis/views/reading_totals.h"

static void add(struct reading_mean *mean, bool is_known, double value)
{
    mean->sum += is_known ? value : 0;
    mean->count += is_known;
}

void reading_totals_add(struct reading_totals *totals, const struct trace_reading *reading)
{
    totals->count++;
    totals->throttled += reading->throttle_reasons != 0;
    totals->throttle_reasons |= reading->throttle_reasons;
    add(&totals->sm_mhz, reading->sm_mhz, reading->sm_mhz);
    add(&totals->memory_mhz, reading->memory_mhz, reading->memory_mhz);
    add(&totals->power_w, reading->power_w, reading->power_w);
    add(&totals->sm_activity, reading->sm_activity >= 0, reading->sm_activity);
    add(&totals->tensor_activity, reading->tensor_activity >= 0, reading->tensor_activity);
    add(&totals->memory_activity, reading->memory_activity >= 0, reading->memory_activity);
}
