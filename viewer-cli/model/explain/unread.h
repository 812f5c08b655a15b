/* What lies before and after a window of a trace, as far as it bears on the waits inside. It comes
 * from the spans and the buffers' uses that the writer stored, so no further row is read.
 *
 *     opaque  sync  A  B [ C  wait  D  wait  E ] F  sync  opaque
 *
 * The window holds no device-wide wait, so its stretch runs from the one before it to the one
 * after. Neither opaque kernel is in that stretch, and the waits can be proved needless. */
#pragma once

#include "viewer-cli/model/model.h"

/* One side of the window. All but `sync_ns` are false if the trace has no calls there. */
struct unread_side {
    bool exists;
    int64_t edge_ns; /* its calls start by then, or from then on */
    int64_t sync_ns; /* the nearest device-wide wait is no further off; INT64_MIN or MAX for none */
    /* Between that wait and the window. */
    bool has_opaque_work, uses_host_memory, meets_unrecorded_time;
};

struct unread {
    /* These calls are all there, with all their operations. */
    uint32_t first_call, end_call;
    struct unread_side before, after;
    bool has_summary;  /* an older trace lacks it, and the rest may then hold anything */
    bool lacks_calls;  /* some operation of the run has none */
    bool exposes_data; /* some buffer turned out to have other users, in whichever stream */
};

/* With several contexts, no call waits for them all. */
static inline bool ends_stretch(const struct model *model, uint32_t call)
{
    return model_role(model, call) == ROLE_SYNC_CONTEXT && model->trace->contexts.count <= 1;
}

/* For a trace that was read whole, neither side exists. */
struct unread unread_survey(const struct model *model);

static inline bool unread_exists(const struct unread *unread)
{
    return unread->before.exists || unread->after.exists;
}

/* Whether nothing that the call issues is missing, nor anything around it. */
static inline bool unread_leaves_whole(const struct unread *unread, uint32_t call)
{
    return !unread_exists(unread) || (call >= unread->first_call && call < unread->end_call);
}

/* Whether the operation lacks its call only because that was not read. */
static inline bool unread_has_call_of(const struct unread *unread, const struct trace *trace,
                                      uint32_t op)
{
    return trace->ops.items[op].call == NONE && unread_exists(unread) && unread->has_summary &&
           !unread->lacks_calls;
}

/* Whether work that was not read may be opaque in that placement. */
bool unread_hides_data(const struct unread *unread, const struct trace *trace,
                       const struct trace_placement *placement);
