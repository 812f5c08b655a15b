/* One rank's part of a trace, while its summary is made. */
#pragma once

#include "viewer-cli/job/summary.h"

struct rank_view {
    const struct model *model;
    uint32_t process;
    uint32_t device;     /* NONE for all of that process's */
    bool *scope;         /* by operation: the selected ones of the rank */
    uint32_t *kernel_of; /* by operation, or NONE */
    ARRAY(uint32_t) ops; /* by kernel, without the last */
};

static inline bool rank_view_has(const struct rank_view *view, uint32_t op)
{
    const struct trace_stream *stream = trace_stream_of(view->model->trace, op);
    return stream->process == view->process &&
           (view->device == NONE || stream->device == view->device);
}
