/* The means of a GPU's readings. */
#pragma once

#include "schema/trace.h"

/* Of the readings that have a value. */
struct reading_mean {
    double sum;
    int64_t count;
};

struct reading_totals {
    int64_t count;
    int64_t throttled; /* for any reason */
    uint32_t throttle_reasons;
    struct reading_mean sm_mhz, memory_mhz, power_w, sm_activity, tensor_activity, memory_activity;
};

void reading_totals_add(struct reading_totals *totals, const struct trace_reading *reading);

static inline double reading_mean_value(struct reading_mean mean)
{
    return mean.count ? mean.sum / (double)mean.count : 0;
}
