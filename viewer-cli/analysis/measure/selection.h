/* Which operations are reported. The model always sees them all. */
#pragma once

#include "base/error.h"
#include "viewer-cli/model/model.h"

struct filter {
    bool has_device, has_process;
    int64_t device;
    int64_t process; /* a pid, or else an id in the trace */
    int64_t from_ns, to_ns;
    const char *range; /* a name or a shell pattern, or NULL */
};

#define FILTER_ALL ((struct filter){.from_ns = INT64_MIN, .to_ns = INT64_MAX})

/* Returns a new array by operation, or NULL if the filter names something that the trace lacks. An
 * operation is in a window if any part of it is, and in a range if it was issued inside. */
bool *selection_from_filter(const struct model *model, const struct filter *filter,
                            struct error *error);

/* Returns a new array: the part of a selection that is on one device. */
bool *selection_on_device(const struct model *model, const bool *selected, uint32_t device);

/* Returns NONE for an empty selection. */
uint32_t selection_first(const struct model *model, const bool *selected);

/* The process that the filter names, or NONE. */
uint32_t selection_process(const struct trace *trace, const struct filter *filter);
