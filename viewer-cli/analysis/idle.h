/* The stretches in which a device ran none of a selection's operations. */
#pragma once

#include "viewer-cli/model/model.h"

struct idle_stretch {
    int64_t start_ns, end_ns;
    int64_t busy_before_ns; /* since the selection's start */
    uint32_t ended_by;      /* an operation */
};

typedef ARRAY(struct idle_stretch) idle_list;

/* `scope` holds operations of one device. The stretches come in order of time. */
idle_list idle_find(const struct model *model, const bool *scope);

/* Adds a stretch's length to `by_cause`, split over what the next operation was waiting for. */
void idle_attribute(const struct model *model, const struct idle_stretch *stretch,
                    int64_t by_cause[CAUSE_COUNT]);
