/* Where a device's time went: a few lines that add up to its steady state. */
#pragma once

#include "viewer-cli/analysis/findings/device_overlap.h"
#include "viewer-cli/render/output/words.h"

struct time_row {
    int64_t ns;
    struct words label;
    unsigned kind; /* below TIME_KIND_COUNT */
    uint32_t
        op_config; /* of the one kernel that a row of KIND_OTHER is for; or NONE for the rest */
    const struct rates *rates; /* or NULL */
};

typedef ARRAY(struct time_row) time_row_list;

/* The lines of the text, in its order. Their rates are the device's. */
time_row_list time_rows_of(const struct trace *trace, const struct device_overlap *device);

/* "of the whole span". */
struct words words_time_span(const struct device_overlap *device);

void render_time_split_text(const struct trace *trace, const struct device_overlap *device);
void render_time_split_json(const struct trace *trace, const struct device_overlap *device);
