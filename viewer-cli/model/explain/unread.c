#include "viewer-cli/model/explain/unread.h"

#include "viewer-cli/model/explain/cells.h"

/* A choice: a graph with a node this near to an end of the window may have others beyond it. */
#define GRAPH_MARGIN_NS MILLISECOND_NS

#define KIND_BIT(kind) (1U << (kind))

/* The kinds of span that count for each field of struct unread_side. */
struct kinds {
    unsigned opaque, host_memory;
};

/* The work of the calls before the one that is returned had started by the end of the window. */
static uint32_t end_of_started_calls(const struct model *model)
{
    const struct trace *trace = model->trace;
    if (trace->window.to_ns == INT64_MAX)
        return (uint32_t)trace->calls.count;
    for (uint32_t call = (uint32_t)trace->calls.count; call-- > 0;)
        if (ends_stretch(model, call) && trace_call_info_of(trace, call)->returned &&
            trace->calls.items[call].end_ns + SKEW_NS <= trace->window.to_ns)
            return call;
    return 0;
}

static bool may_lack_ops(const struct model *model, uint32_t call, bool has_started)
{
    const struct trace *trace = model->trace;
    bool is_early = trace->calls.items[call].start_ns - SKEW_NS < trace->window.from_ns;
    uint32_t op = model->calls[call].first_op;
    enum role role = model_role(model, call);
    if (op == NONE)
        return (role == ROLE_LAUNCH || role == ROLE_COPY || role == ROLE_COPY_ASYNC) &&
               trace_call_info_of(trace, call)->result == 0 && (is_early || !has_started);
    for (; op != NONE && trace_placement_of(trace, op)->in_graph; op = model->ops[op].next_of_call)
        if ((is_early && trace->ops.items[op].start_ns - GRAPH_MARGIN_NS < trace->window.from_ns) ||
            (!has_started && trace->ops.items[op].end_ns + GRAPH_MARGIN_NS > trace->window.to_ns))
            return true;
    return false;
}

/* The GPU runs behind the host, so near both ends there are calls whose operations were not read.
 * The longest run of calls without one of those is the part that can be judged. */
static void find_whole_calls(struct unread *unread, const struct model *model)
{
    const struct trace *trace = model->trace;
    uint32_t started = end_of_started_calls(model);
    uint32_t first = 0;
    unread->end_call = 0;
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        if (trace->calls.items[call].start_ns < trace->window.host_from_ns ||
            may_lack_ops(model, call, call < started)) {
            first = call + 1;
        } else if (call + 1 - first > unread->end_call - unread->first_call) {
            unread->first_call = first;
            unread->end_call = call + 1;
        }
    }
    unread->before.edge_ns = unread->first_call
                                 ? trace->calls.items[unread->first_call - 1].start_ns
                                 : trace->window.host_from_ns;
    unread->after.edge_ns = unread->end_call < trace->calls.count
                                ? trace->calls.items[unread->end_call].start_ns
                                : trace->window.to_ns;
}

static bool is_opaque_node(const struct trace *trace, const struct trace_placement *placement,
                           int64_t launched_ns)
{
    if (placement->touch_set == NONE)
        return true;
    const struct trace_touch_set *set = &trace->touch_sets.items[placement->touch_set];
    for (uint32_t at = set->first; at < set->first + set->count; at++) {
        const struct trace_region *region = &trace->regions.items[trace->touches.items[at]];
        if (region->buffer == NONE)
            continue;
        const struct trace_buffer *buffer = &trace->buffers.items[region->buffer];
        if (!buffer_is_private_to(buffer, placement->stream) || buffer->end_ns < launched_ns ||
            (buffer->holds_addresses && !region->bytes))
            return true;
    }
    return set->opacity != OPACITY_NONE;
}

static bool node_uses_host_memory(const struct trace *trace,
                                  const struct trace_placement *placement)
{
    if (placement->touch_set == NONE)
        return true;
    const struct trace_touch_set *set = &trace->touch_sets.items[placement->touch_set];
    for (uint32_t at = set->first; at < set->first + set->count; at++)
        if (region_is_hosts(trace, &trace->regions.items[trace->touches.items[at]]))
            return true;
    return false;
}

/* Spans do not say which graph was launched, so each launch counts as one of them all. */
static struct kinds kinds_of(const struct trace *trace, int64_t last_graph_ns)
{
    struct kinds kinds = {.opaque = KIND_BIT(SPAN_OPAQUE) | KIND_BIT(SPAN_EXPOSED),
                          .host_memory = KIND_BIT(SPAN_HOST_MEMORY)};
    array_each (placement, &trace->placements) {
        if (placement->in_graph && is_opaque_node(trace, placement, last_graph_ns))
            kinds.opaque |= KIND_BIT(SPAN_GRAPH);
        if (placement->in_graph && node_uses_host_memory(trace, placement))
            kinds.host_memory |= KIND_BIT(SPAN_GRAPH);
    }
    return kinds;
}

/* Only the ends of a span are known to be such waits. */
static void find_syncs(struct unread *unread, const struct model *model)
{
    const struct trace *trace = model->trace;
    struct unread_side *before = &unread->before;
    struct unread_side *after = &unread->after;
    array_each (span, &trace->spans) {
        if (span->kind != SPAN_DEVICE_SYNC || trace->contexts.count > 1)
            continue;
        const int64_t ends_ns[] = {span->first_ns, span->last_ns};
        for (size_t i = 0; i < COUNT_OF(ends_ns); i++) {
            if (before->exists && ends_ns[i] <= before->edge_ns)
                before->sync_ns = max64(before->sync_ns, ends_ns[i]);
            if (after->exists && ends_ns[i] >= after->edge_ns)
                after->sync_ns = min64(after->sync_ns, ends_ns[i]);
        }
    }
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        if (unread_leaves_whole(unread, call) || !ends_stretch(model, call))
            continue;
        if (call < unread->first_call)
            before->sync_ns = max64(before->sync_ns, trace->calls.items[call].start_ns);
        else
            after->sync_ns = min64(after->sync_ns, trace->calls.items[call].start_ns);
    }
}

static void survey_side(struct unread_side *side, const struct trace *trace, struct kinds kinds)
{
    int64_t from_ns = min64(side->sync_ns, side->edge_ns);
    int64_t to_ns = max64(side->sync_ns, side->edge_ns);
    unsigned found = 0;
    array_each (span, &trace->spans)
        if (side->exists && span->last_ns >= from_ns && span->first_ns <= to_ns)
            found |= KIND_BIT(span->kind);
    side->has_opaque_work = found & kinds.opaque;
    side->uses_host_memory = found & kinds.host_memory;
    side->meets_unrecorded_time = found & KIND_BIT(SPAN_PAUSE);
}

struct unread unread_survey(const struct model *model)
{
    const struct trace *trace = model->trace;
    struct unread unread = {.end_call = (uint32_t)trace->calls.count,
                            .before = {.sync_ns = INT64_MIN},
                            .after = {.sync_ns = INT64_MAX}};
    if (!trace->window.is_set)
        return unread;
    struct trace_span all = {.first_ns = INT64_MAX, .last_ns = INT64_MIN};
    int64_t last_graph_ns = INT64_MIN;
    bool lacks_calls = false;
    array_each (span, &trace->spans) {
        all = span->kind == SPAN_CALLS ? *span : all;
        last_graph_ns = max64(last_graph_ns, span->kind == SPAN_GRAPH ? span->last_ns : INT64_MIN);
        lacks_calls |= span->kind == SPAN_UNISSUED;
        unread.exposes_data |= span->kind == SPAN_EXPOSED;
    }
    /* Rows that were added by hand are in no span. */
    unread.has_summary =
        all.first_ns <= all.last_ns &&
        (!trace->calls.count || array_last(&trace->calls)->start_ns <= all.last_ns);
    if (!unread.has_summary)
        all = (struct trace_span){.first_ns = NEVER_NS, .last_ns = -NEVER_NS};

    find_whole_calls(&unread, model);
    unread.before.exists = unread.first_call || all.first_ns < trace->window.host_from_ns;
    unread.after.exists = unread.end_call < trace->calls.count || all.last_ns > trace->window.to_ns;
    unread.lacks_calls = unread_exists(&unread) && (lacks_calls || !unread.has_summary);
    find_syncs(&unread, model);
    struct kinds kinds = kinds_of(trace, last_graph_ns);
    survey_side(&unread.before, trace, kinds);
    survey_side(&unread.after, trace, kinds);
    int64_t first_ns = trace_problem_of(trace, HEALTH_TRIMMED)
                           ? max64(all.first_ns, trace->first_ns)
                           : all.first_ns;
    unread.before.meets_unrecorded_time |=
        unread.before.exists && unread.before.sync_ns <= first_ns;
    unread.after.meets_unrecorded_time |=
        unread.after.exists && unread.after.sync_ns >= all.last_ns;
    return unread;
}

bool unread_hides_data(const struct unread *unread, const struct trace *trace,
                       const struct trace_placement *placement)
{
    return unread_exists(unread) &&
           (!unread->has_summary || unread->exposes_data || placement->has_opaque_work ||
            (placement->in_graph && is_opaque_node(trace, placement, INT64_MIN)));
}
