/* Of the waits that order a conflict, carriers.c chooses the first after the earlier operation or
 * the last before the later one. Where one of the two was not read, its stream is not known, so
 * each wait that could be chosen is in doubt.
 *
 * A *route* is a line of the program with the stream that it waits for. All waits of one route
 * cover the same earlier work, so only these few are candidates:
 *
 *     [ w  A  w  B  w  A  w  C  w  B  w  A  w ]
 *       1     2           3                 4
 *
 * 1 is the first of its route, and the first to cover what came before the window. 1, 2 and 3 are
 * the last before a first use of a buffer that earlier work used too. 4 is the last before what
 * follows the window. So is the first wait after the last use of a buffer that is used again later.
 *
 * In a loop they all lie in its first and last rounds, which a window reads only as its margins. */
#include "viewer-cli/model/explain/unread_waits.h"

#include "viewer-cli/model/explain/carriers.h"
#include "viewer-cli/model/explain/releases.h"

#include <string.h>

enum {
    MOST_PENDING = 256, /* bounds the cost; beyond it, every wait is in doubt */
    /* A choice: so many of a route's first waits may be needed for the host's memory, and a
     * conflict then takes the next. */
    PASSED_OVER_WAITS = 2,
};

/* Its latest wait, as carriers_mark takes it. */
struct route {
    uint32_t op, call;
    bool is_on_host;
    bool is_listed;
    uint32_t count;      /* of its waits so far */
    uint32_t first_wait; /* the latest that its source has had */
};

/* What an event, or a stream, stands for at some point. */
struct source {
    uint32_t id; /* a stream, or from their count on an event whose record was not read */
    /* A stream without operations hands on what it has waited for. This numbers the latest first
     * wait that it has come after since it had one; or is 0. */
    uint32_t first_wait;
    bool has_had_op;
};

/* An operation that no sure wait of the host has covered yet. */
struct pending {
    uint32_t op;
    bool was_covered; /* by some other wait */
};

struct stream_state {
    uint32_t first_wait; /* as in struct source */
    uint32_t reached_by; /* the latest search that came to it */
    bool has_had_op;
};

struct marker {
    struct model *model;
    struct ancestry *ancestry;
    const struct unread *unread;
    uint32_t call;       /* at hand */
    bool past_may_run;   /* no device-wide wait has covered the work before the window yet */
    bool past_uses_host; /* likewise, for its uses of the host's memory */

    struct map route_numbers;
    ARRAY(struct route) routes;
    ARRAY(uint32_t) listed; /* the routes whose latest wait is not in doubt yet */
    struct map events;      /* -> index in sources */
    ARRAY(struct source) sources;
    struct stream_state *streams;
    uint32_t first_waits;
    ARRAY(uint32_t) blind_waits; /* for streams that have had no operation, so the DAG lacks them */
    uint32_t *marker_nodes;      /* by call, or NONE */

    struct map used;         /* kinds of use, with their streams */
    uint32_t *noted_streams; /* by touch set: the latest whose uses are among those, or NONE */
    bool *is_last_use;       /* by operation: of a region that unread work may use next */
    struct pending pending[MOST_PENDING];
    size_t pending_count;
    bool has_lost_some;

    bool *may_disturb;           /* by call info */
    ARRAY(int64_t) own_frees_ns; /* of buffers that no earlier work used, in order */
};

/* Puts in doubt the waits on the shortest way from a node to each stream that it comes after. */
static void doubt_paths(struct marker *marker, uint32_t node)
{
    struct ancestry *ancestry = marker->ancestry;
    const struct trace *trace = marker->model->trace;
    ancestry_find(ancestry, node, NONE);
    for (uint32_t visit = 0; visit < ancestry->visit_count; visit++) {
        const struct node *at = &marker->model->dag.nodes.items[ancestry->visits[visit].node];
        if (at->kind != NODE_OP)
            continue;
        uint32_t *search = &marker->streams[trace_placement_of(trace, at->item)->stream].reached_by;
        if (*search != ancestry->searches)
            carriers_mark_path(marker->model, ancestry, visit, DATA_UNKNOWN, NONE);
        *search = ancestry->searches;
    }
}

static uint32_t node_of(const struct marker *marker, const struct route *route)
{
    const struct dag *dag = &marker->model->dag;
    if (route->call == NONE)
        return dag->op_node[route->op];
    return route->is_on_host ? dag->call_node[route->call] : marker->marker_nodes[route->call];
}

static void doubt_latest_waits(struct marker *marker)
{
    array_each (index, &marker->listed) {
        struct route *route = &marker->routes.items[*index];
        carriers_mark(marker->model, route->op, route->call, DATA_UNKNOWN, NONE);
        doubt_paths(marker, node_of(marker, route));
        route->is_listed = false;
    }
    marker->listed.count = 0;
    array_each (call, &marker->blind_waits)
        if (*call + MOST_VISITS > marker->call)
            carriers_mark(marker->model, NONE, *call, DATA_UNKNOWN, NONE);
    marker->blind_waits.count = 0;
}

/* If it is the first of its route to cover some work before the window, puts it in doubt and
 * returns a number for that work, as in struct source. Otherwise returns 0. */
static uint32_t add_wait(struct marker *marker, uint32_t info, struct source source,
                         struct route wait)
{
    uint32_t index = map_number(&marker->route_numbers, pair_key(info, source.id));
    if (index == marker->routes.count)
        array_push(&marker->routes, (struct route){0});
    if (!marker->routes.items[index].is_listed)
        array_push(&marker->listed, index);
    wait.is_listed = true;
    wait.count = marker->routes.items[index].count + 1;
    bool may_pass_over = wait.is_on_host && marker->unread->before.uses_host_memory;
    bool is_new = wait.count <= 1U + (may_pass_over ? PASSED_OVER_WAITS : 0);
    bool has_news = source.first_wait > marker->routes.items[index].first_wait;
    wait.first_wait = has_news ? source.first_wait : marker->routes.items[index].first_wait;
    marker->routes.items[index] = wait;
    if (!marker->past_may_run || !(is_new || has_news))
        return 0;
    carriers_mark(marker->model, wait.op, wait.call, DATA_UNKNOWN, NONE);
    return is_new ? ++marker->first_waits : source.first_wait;
}

static void add_stream_wait(struct marker *marker, uint32_t stream, uint32_t info,
                            struct source source, struct route wait)
{
    uint32_t first_wait = add_wait(marker, info, source, wait);
    if (stream != NONE && first_wait > marker->streams[stream].first_wait)
        marker->streams[stream].first_wait = first_wait;
}

static struct source source_of_stream(const struct marker *marker, uint32_t stream)
{
    return (struct source){.id = stream,
                           .first_wait = stream == NONE ? 0 : marker->streams[stream].first_wait,
                           .has_had_op = stream != NONE && marker->streams[stream].has_had_op};
}

static struct source *source_of_event(struct marker *marker, uint32_t call)
{
    const struct trace *trace = marker->model->trace;
    uint32_t index = map_number(&marker->events, trace_event_key(trace, call));
    if (index == marker->sources.count)
        array_push(&marker->sources, (struct source){.id = (uint32_t)trace->streams.count + index});
    return &marker->sources.items[index];
}

static bool has_fences(const struct trace *trace, uint32_t stream)
{
    return stream != NONE && trace->streams.items[stream].kind != STREAM_NON_BLOCKING;
}

static bool passes_fence(const struct dag *dag, uint32_t op)
{
    uint32_t node = dag->op_node[op];
    for (uint32_t at = dag->nodes.items[node].first_edge; at < dag_edges_end(dag, node); at++)
        if (dag->edges.items[at].cause == CAUSE_DEFAULT_STREAM)
            return true;
    return false;
}

/* The same for all uses that have the same conflicts. */
static uint32_t kind_of_use(const struct trace *trace, uint32_t index)
{
    const struct trace_region *region = &trace->regions.items[index];
    if (trace->buffers.items[region->buffer].is_sliced)
        return index;
    return (uint32_t)trace->regions.count + 2 * region->buffer + (region->access != ACCESS_READ);
}

/* Whether the operation is the first of its stream, among those noted in `used`, to make some use
 * of a buffer that is also used on that side of the window. */
static bool shares_with_side(struct marker *marker, uint32_t op, const struct unread_side *side)
{
    const struct trace *trace = marker->model->trace;
    const struct trace_touch_set *set = trace_touches_of(trace, op);
    if (!set || !side->exists)
        return false;
    uint32_t stream = trace_placement_of(trace, op)->stream;
    uint32_t *noted = &marker->noted_streams[set - trace->touch_sets.items];
    if (*noted == stream)
        return false;
    *noted = stream;
    size_t known = marker->used.count;
    for (uint32_t i = 0; i < set->count; i++) {
        uint32_t region = trace->touches.items[set->first + i];
        uint32_t index = trace->regions.items[region].buffer;
        if (index == NONE)
            continue;
        const struct trace_buffer *buffer = &trace->buffers.items[index];
        if (side == &marker->unread->before ? buffer->first_use_ns <= side->edge_ns
                                            : buffer->last_use_ns >= side->edge_ns)
            map_number(&marker->used, pair_key(kind_of_use(trace, region), stream));
    }
    return marker->used.count > known;
}

/* Whether the call may take away memory, or anything else, that work before the window used. */
static bool releases_past(const struct marker *marker, uint32_t call)
{
    const struct trace_call *row = &marker->model->trace->calls.items[call];
    if (model_role(marker->model, call) != ROLE_FREE)
        return marker->may_disturb[row->info];
    const int64_t *frees_ns = marker->own_frees_ns.items;
    size_t at = FIRST_NOT(i, marker->own_frees_ns.count, frees_ns[i] < row->start_ns);
    /* The agent notes a buffer's end after the call has returned. */
    uint32_t next = marker->model->calls[call].next;
    return at == marker->own_frees_ns.count || next == NONE ||
           frees_ns[at] > marker->model->trace->calls.items[next].start_ns;
}

static void start_noting_uses(struct marker *marker)
{
    map_free(&marker->used);
    free(marker->noted_streams);
    marker->noted_streams = indices_of_none(marker->model->trace->touch_sets.count);
}

static void find_last_uses(struct marker *marker)
{
    const struct trace *trace = marker->model->trace;
    start_noting_uses(marker);
    for (uint32_t op = (uint32_t)trace->ops.count; op-- > 0;)
        marker->is_last_use[op] = unread_leaves_whole(marker->unread, trace->ops.items[op].call) &&
                                  shares_with_side(marker, op, &marker->unread->after);
}

static void add_op(struct marker *marker, uint32_t op)
{
    const struct trace *trace = marker->model->trace;
    uint32_t stream = trace_placement_of(trace, op)->stream;
    struct stream_state *state = &marker->streams[stream];
    /* A stream's first operation may have passed a fence behind work that was not read. */
    if (has_fences(trace, stream) && (passes_fence(&marker->model->dag, op) || !state->has_had_op))
        add_stream_wait(marker, stream, NONE, (struct source){.id = stream},
                        (struct route){.op = op, .call = NONE});
    if (shares_with_side(marker, op, &marker->unread->before))
        doubt_latest_waits(marker);
    if (state->first_wait || marker->is_last_use[op]) {
        marker->has_lost_some |= marker->pending_count == MOST_PENDING;
        if (marker->pending_count < MOST_PENDING)
            marker->pending[marker->pending_count++] = (struct pending){.op = op};
    }
    state->first_wait = 0;
    state->has_had_op = true;
}

/* Returns whether the wait may be the first to cover a pending operation. */
static bool cover_pending(struct marker *marker, uint32_t call, bool settles)
{
    bool is_first = marker->has_lost_some;
    size_t left = 0;
    for (size_t i = 0; i < marker->pending_count; i++) {
        struct pending pending = marker->pending[i];
        uint32_t found;
        bool covers = ancestry_covers(marker->ancestry, call, pending.op, &found);
        is_first |= covers;
        if (settles || !pending.was_covered)
            carriers_mark_path(marker->model, marker->ancestry, found, DATA_UNKNOWN, NONE);
        pending.was_covered |= covers;
        if (!covers || !settles)
            marker->pending[left++] = pending;
    }
    marker->pending_count = left;
    return is_first;
}

/* A device-wide wait is a later choice than every wait of the host before it. */
static void pass_device_sync(struct marker *marker, uint32_t call)
{
    size_t left = 0;
    array_each (index, &marker->listed) {
        struct route *route = &marker->routes.items[*index];
        route->is_listed = !route->is_on_host || route->call == call;
        if (route->is_listed)
            marker->listed.items[left++] = *index;
    }
    marker->listed.count = left;
    marker->past_may_run = marker->has_lost_some = false;
}

static void add_host_wait(struct marker *marker, uint32_t call)
{
    struct model *model = marker->model;
    const struct trace *trace = model->trace;
    const struct trace_call_info *info = trace_call_info_of(trace, call);
    uint32_t op = model->calls[call].first_op;
    struct source source =
        info->takes_event
            ? *source_of_event(marker, call)
            : source_of_stream(marker,
                               op == NONE ? info->stream : trace_placement_of(trace, op)->stream);
    /* A conflict passes over the waits that are in doubt, so those make a route of their own. */
    bool is_sure = !data_is_doubtful(model->calls[call].data);
    uint32_t line =
        trace->calls.items[call].info + (is_sure ? 0 : (uint32_t)trace->call_infos.count);
    if (add_wait(marker, line, source,
                 (struct route){.op = NONE, .call = call, .is_on_host = true}))
        doubt_latest_waits(marker);
    bool awaits_all = ancestry_is_deliberate_wait(model, call) &&
                      model->calls[call].awaits == AWAITS_CONTEXT && trace->contexts.count == 1;
    is_sure &= !(awaits_all && marker->past_uses_host);
    /* As in host_data.c, the other waits leave the work to the next one too. */
    bool settles = ancestry_is_deliberate_wait(model, call) && model->calls[call].awaits;
    if (cover_pending(marker, call, settles && is_sure) || (!settles && marker->past_uses_host))
        carriers_mark(model, NONE, call, DATA_UNKNOWN, NONE);
    marker->past_uses_host &= !awaits_all;
    if (awaits_all && is_sure)
        pass_device_sync(marker, call);
}

static void add_call(struct marker *marker, uint32_t call)
{
    const struct model *model = marker->model;
    const struct trace *trace = model->trace;
    uint32_t info = trace->calls.items[call].info;
    uint32_t stream = trace->call_infos.items[info].stream;
    enum role role = model_role(model, call);
    struct route wait = {.op = NONE, .call = call};
    if (marker->unread->before.exists && releases_past(marker, call))
        doubt_latest_waits(marker);
    if (role == ROLE_EVENT_WAIT || role == ROLE_CONTEXT_WAIT) {
        struct source source = *source_of_event(marker, call);
        add_stream_wait(marker, stream, info, source, wait);
        if (marker->unread->before.exists && !source.has_had_op)
            array_push(&marker->blind_waits, call);
    } else if ((role == ROLE_EVENT_RECORD || role == ROLE_LAUNCH) && has_fences(trace, stream)) {
        add_stream_wait(marker, stream, info, (struct source){.id = stream}, wait);
    }
    if (role == ROLE_EVENT_RECORD && stream != NONE)
        *source_of_event(marker, call) = source_of_stream(marker, stream);
    for (uint32_t op = model->calls[call].first_op; op != NONE; op = model->ops[op].next_of_call)
        add_op(marker, op);
    if (ancestry_is_host_wait(model, call))
        add_host_wait(marker, call);
}

static void mark_deliberate_waits(struct model *model, size_t first, size_t end, enum data data)
{
    for (uint32_t call = (uint32_t)first; call < end; call++)
        if (ancestry_is_deliberate_wait(model, call))
            carriers_mark(model, NONE, call, data, NONE);
}

/* Any wait between an event's record and the reading of its time may make that time ready. Only the
 * timers that run for many calls have spans. */
static void mark_timers(struct model *model, const struct unread *unread)
{
    const struct trace *trace = model->trace;
    const struct trace_call *calls = trace->calls.items;
    size_t count = trace->calls.count;
    array_each (span, &trace->spans)
        if (span->kind == SPAN_TIMER)
            mark_deliberate_waits(model, FIRST_NOT(i, count, calls[i].start_ns < span->first_ns),
                                  FIRST_NOT(i, count, calls[i].start_ns < span->last_ns),
                                  DATA_READ_BACK);
    bool has_timers = false;
    array_each (info, &trace->call_infos)
        has_timers |= api_reads_timer(info->name);
    size_t margin = count < SPAN_GAP_CALLS ? count : SPAN_GAP_CALLS;
    if (has_timers && unread->before.exists)
        mark_deliberate_waits(model, 0, margin, DATA_UNKNOWN);
    if (has_timers && unread->after.exists)
        mark_deliberate_waits(model, count - margin, count, DATA_UNKNOWN);
}

void unread_waits_mark(struct model *model, struct ancestry *ancestry, const struct unread *unread)
{
    const struct trace *trace = model->trace;
    if (!unread_exists(unread))
        return;
    mark_timers(model, unread);
    if (unread->lacks_calls) /* every wait is then in doubt */
        return;
    struct marker marker = {.model = model,
                            .ancestry = ancestry,
                            .unread = unread,
                            .past_may_run = unread->before.exists,
                            .past_uses_host = unread->before.uses_host_memory,
                            .streams = memory_zeroed(trace->streams.count, sizeof *marker.streams),
                            .marker_nodes = indices_of_none(trace->calls.count),
                            .may_disturb = releases_disturbing_calls(model),
                            .is_last_use = memory_zeroed(trace->ops.count, sizeof(bool))};
    array_each (node, &model->dag.nodes)
        if (node->kind == NODE_MARKER)
            marker.marker_nodes[node->item] = (uint32_t)(node - model->dag.nodes.items);
    array_each (buffer, &trace->buffers)
        if (buffer->end_ns != INT64_MAX && buffer->first_use_ns > unread->before.edge_ns)
            array_push(&marker.own_frees_ns, buffer->end_ns);
    array_sort(&marker.own_frees_ns, compare_int64s);
    find_last_uses(&marker);
    start_noting_uses(&marker);
    for (marker.call = unread->first_call; marker.call < unread->end_call; marker.call++)
        add_call(&marker, marker.call);
    if (unread->after.exists)
        doubt_latest_waits(&marker);
    map_free(&marker.route_numbers);
    array_free(&marker.routes);
    array_free(&marker.listed);
    map_free(&marker.events);
    array_free(&marker.sources);
    free(marker.streams);
    array_free(&marker.blind_waits);
    free(marker.marker_nodes);
    map_free(&marker.used);
    free(marker.noted_streams);
    free(marker.is_last_use);
    free(marker.may_disturb);
    array_free(&marker.own_frees_ns);
}
