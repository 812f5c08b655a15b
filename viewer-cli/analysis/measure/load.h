/* All that is measured of a device's time, operation by operation. */
#pragma once

#include "viewer-cli/analysis/measure/collectives.h"
#include "viewer-cli/analysis/measure/copies.h"
#include "viewer-cli/analysis/measure/usage.h"

struct load {
    struct usage usage;
    struct copy_load copies;
    struct communication communication;
};

struct load_meter {
    struct usage_meter usage;
    struct copy_meter copies;
    struct communication_meter collectives;
};

struct load_meter load_meter_start(const struct trace *trace);
void load_meter_add(struct load_meter *meter, const struct model *model, uint32_t op);
struct load load_meter_finish(struct load_meter *meter);

/* Adds `sign` times the amounts of `part`. The first and last times, and the streams, stay. */
void load_add(struct load *load, const struct load *part, int sign);
