#include "viewer-cli/model/explain/carriers.h"

/* A choice: an event that is late by less is not worth moving. */
#define LATE_RECORD_NS (20 * MICROSECOND_NS)

enum {
    TRIED_WAITS = 64 /* from either end; bounds the cost */
};

/* What one stream's later work is known to come after, in another. */
struct ordered {
    int64_t through_ns;
    uint32_t carrier;
};

struct finder {
    struct model *model;
    struct ancestry *ancestry;
    ARRAY(uint32_t) host_waits;
    const struct unread *unread;
    int64_t *uses;       /* by call info */
    struct map pairs[2]; /* two streams -> `ordered`; for certain conflicts, and for doubtful */
    ARRAY(struct ordered) ordered;
};

void carriers_mark(struct model *model, uint32_t op, uint32_t call, enum data data,
                   uint32_t conflict)
{
    uint8_t *known = call == NONE ? &model->ops[op].data : &model->calls[call].data;
    bool is_event_wait = call != NONE && model_role(model, call) == ROLE_EVENT_WAIT;
    /* An event that carries data can be moved only if nothing else may need it where it is. */
    bool stays = is_event_wait && ((*known == DATA_SHARED && data_is_doubtful(data)) ||
                                   (data == DATA_SHARED && data_is_doubtful(*known)));
    bool explains = stays
                        ? data == DATA_SHARED
                        : data > *known || (is_event_wait && data == DATA_SHARED && *known == data);
    *known = (uint8_t)(stays ? DATA_KEPT : max64(data, *known));
    if (explains && conflict != NONE)
        map_put(&model->carried, carried_key(op, call), conflict);
}

uint32_t carriers_mark_path(struct model *model, const struct ancestry *ancestry, uint32_t visit,
                            enum data data, uint32_t conflict)
{
    uint32_t carrier = NONE;
    for (; visit != NONE && ancestry->visits[visit].from != NONE;
         visit = ancestry->visits[visit].from) {
        const struct visit *step = &ancestry->visits[visit];
        const struct node *owner = &model->dag.nodes.items[ancestry->visits[step->from].node];
        if (step->cause != CAUSE_EVENT_WAIT && step->cause != CAUSE_DEFAULT_STREAM)
            continue;
        bool is_op = owner->kind == NODE_OP;
        carriers_mark(model, owner->item, is_op ? NONE : owner->item,
                      data == DATA_SHARED && step->cause == CAUSE_EVENT_WAIT ? DATA_KEPT : data,
                      conflict);
        carrier = is_op ? model->trace->ops.items[owner->item].call : owner->item;
    }
    return carrier;
}

static size_t first_wait_from(const struct finder *finder, uint32_t call)
{
    return FIRST_NOT(i, finder->host_waits.count, finder->host_waits.items[i] < call);
}

static bool orders(struct finder *finder, uint32_t call, const struct conflict *conflict)
{
    const struct trace *trace = finder->model->trace;
    uint32_t found;
    return trace->calls.items[call].end_ns <=
               trace->calls.items[trace->ops.items[conflict->after].call].start_ns &&
           ancestry_covers(finder->ancestry, call, conflict->before, &found);
}

/* Of several waits, one is enough. That is one which carries such data anyway; or else the first,
 * if the program makes it more rarely than the last, as it does the wait that ends its set-up. A
 * wait that the user may remove for another reason is taken only if there is no other. */
static uint32_t host_carrier(struct finder *finder, const struct conflict *conflict, enum data data,
                             bool *gave_up)
{
    const struct trace *trace = finder->model->trace;
    uint32_t from = trace->ops.items[conflict->before].call;
    uint32_t to = trace->ops.items[conflict->after].call;
    if (from == NONE || to == NONE || from >= to)
        return NONE;
    size_t begin = first_wait_from(finder, from);
    size_t end = first_wait_from(finder, to);
    uint32_t first = NONE;
    uint32_t last = NONE;
    uint32_t unsure = NONE;
    for (size_t at = end; at-- > begin && at < finder->host_waits.count;) {
        if (end - at > TRIED_WAITS && at > begin + TRIED_WAITS) {
            at = begin + TRIED_WAITS;
            *gave_up = true;
        }
        uint32_t call = finder->host_waits.items[at];
        enum data known = finder->model->calls[call].data;
        bool is_sure = ancestry_is_deliberate_wait(finder->model, call) &&
                       (!data_is_doubtful(known) || data_is_doubtful(data));
        if (!is_sure && unsure != NONE)
            continue;
        bool covers = orders(finder, call, conflict);
        *gave_up |= finder->ancestry->gave_up;
        if (!covers)
            continue;
        if (is_sure && known >= data)
            return call;
        unsure = is_sure ? unsure : call;
        first = is_sure ? call : first;
        last = is_sure && last == NONE ? call : last;
    }
    if (last == NONE)
        return unsure;
    return finder->uses[trace->calls.items[first].info] <
                   finder->uses[trace->calls.items[last].info]
               ? first
               : last;
}

/* Whether the run first had an operation like the one no later than one like the other. Sets and
 * placements are numbered as they first come, so any part of a trace can tell. Both must have sets.
 */
static bool first_came_by(const struct trace *trace, uint32_t op, uint32_t other)
{
    int order = compare64(trace_touches_of(trace, op)->id, trace_touches_of(trace, other)->id);
    return order ? order < 0 : trace->ops.items[op].placement <= trace->ops.items[other].placement;
}

/* A device-wide wait between one round of a loop and the next could only go if the rounds ran into
 * each other, which is another program. */
static bool closes_round(const struct finder *finder, uint32_t call,
                         const struct conflict *conflict)
{
    const struct trace *trace = finder->model->trace;
    return model_role(finder->model, call) == ROLE_SYNC_CONTEXT &&
           first_came_by(trace, conflict->after, conflict->before);
}

/* Whether one event wait alone leads from the conflict's later operation to the stream of the
 * earlier one, and waits there for much more than that operation. Returns its call, or NONE. */
static uint32_t late_event_wait(const struct finder *finder, uint32_t found,
                                const struct conflict *conflict)
{
    const struct model *model = finder->model;
    const struct visit *visits = finder->ancestry->visits;
    const struct node *nodes = model->dag.nodes.items;
    const struct trace_op *ops = model->trace->ops.items;
    uint32_t call = NONE;
    if (conflict->doubt ||
        ops[nodes[visits[found].node].item].end_ns - ops[conflict->before].end_ns < LATE_RECORD_NS)
        return NONE;
    for (uint32_t at = found; visits[at].from != NONE; at = visits[at].from) {
        const struct node *owner = &nodes[visits[visits[at].from].node];
        if (visits[at].cause == CAUSE_STREAM_ORDER)
            continue;
        if (call != NONE || owner->kind != NODE_MARKER ||
            model_role(model, owner->item) != ROLE_EVENT_WAIT ||
            visits[at].cause != CAUSE_EVENT_WAIT)
            return NONE;
        call = owner->item;
    }
    return call;
}

/* Returns false if nothing orders the two. */
static bool search(struct finder *finder, uint32_t index, struct ordered *ordered, bool *gave_up)
{
    struct model *model = finder->model;
    const struct conflict *conflict = &model->conflicts.items[index];
    enum data data = conflict->doubt ? DATA_UNKNOWN : DATA_SHARED;
    uint32_t found =
        ancestry_find(finder->ancestry, model->dag.op_node[conflict->after], conflict->before);
    *gave_up = finder->ancestry->gave_up;
    uint32_t call = found == NONE ? host_carrier(finder, conflict, data, gave_up) : NONE;
    if (found == NONE && call == NONE)
        return false;
    ordered->through_ns = model->trace->ops.items[conflict->before].end_ns;
    ordered->carrier = found == NONE ? NONE : late_event_wait(finder, found, conflict);
    if (ordered->carrier != NONE) {
        carriers_mark(model, NONE, ordered->carrier, DATA_SHARED, index);
        return true;
    }
    if (call != NONE) {
        ancestry_covers(finder->ancestry, call, conflict->before, &found);
        carriers_mark(model, NONE, call,
                      !conflict->doubt && closes_round(finder, call, conflict) ? DATA_KEPT : data,
                      index);
    }
    uint32_t on_path = carriers_mark_path(model, finder->ancestry, found, data, index);
    ordered->carrier = call == NONE ? on_path : call;
    /* A wait that a fix may replace must still meet each later conflict. */
    if (found != NONE && ordered->carrier != NONE &&
        model->calls[ordered->carrier].data != DATA_SHARED)
        ordered->through_ns =
            model->trace->ops
                .items[model->dag.nodes.items[finder->ancestry->visits[found].node].item]
                .end_ns;
    return true;
}

static bool is_known(const struct finder *finder, struct conflict *conflict, uint64_t pair)
{
    for (int doubtful = 0; doubtful <= (conflict->doubt != CERTAIN); doubtful++) {
        uint32_t at = map_get(&finder->pairs[doubtful], pair);
        if (at < finder->ordered.count &&
            finder->ordered.items[at].through_ns >=
                finder->model->trace->ops.items[conflict->before].end_ns) {
            conflict->carrier = finder->ordered.items[at].carrier;
            return true;
        }
    }
    return false;
}

/* A conflict that nothing orders is no data edge: the program lets the two run together. So they
 * use the buffer otherwise than their arguments show, and the later one has hidden the earlier from
 * all that follow. */
static void carry(struct finder *finder, uint32_t index)
{
    struct conflict *conflict = &finder->model->conflicts.items[index];
    const struct trace *trace = finder->model->trace;
    uint32_t from = trace_placement_of(trace, conflict->before)->stream;
    uint32_t to = trace_placement_of(trace, conflict->after)->stream;
    if (from == to || is_known(finder, conflict, pair_key(from, to)))
        return;
    struct ordered ordered;
    bool gave_up;
    if (search(finder, index, &ordered, &gave_up)) {
        conflict->carrier = ordered.carrier;
        map_put(&finder->pairs[conflict->doubt != CERTAIN], pair_key(from, to),
                (uint32_t)finder->ordered.count);
        array_push(&finder->ordered, ordered);
    } else if ((gave_up || !conflict->doubt) &&
               unread_leaves_whole(finder->unread, trace->ops.items[conflict->before].call) &&
               unread_leaves_whole(finder->unread, trace->ops.items[conflict->after].call)) {
        enum opacity opacity = gave_up ? OPACITY_UNNAMED : OPACITY_UNORDERED;
        model_add_opacity(finder->model, conflict->before, opacity);
        model_add_opacity(finder->model, conflict->after, opacity);
        conflict->doubt = gave_up ? conflict->doubt : WRITES_IN_DOUBT;
    }
}

void carriers_find(struct model *model, struct ancestry *ancestry, const struct unread *unread)
{
    const struct trace *trace = model->trace;
    if (!model->conflicts.count)
        return;
    struct finder finder = {.model = model,
                            .ancestry = ancestry,
                            .unread = unread,
                            .uses = memory_zeroed(trace->call_infos.count, sizeof *finder.uses)};
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        finder.uses[trace->calls.items[call].info]++;
        if (ancestry_is_host_wait(model, call))
            array_push(&finder.host_waits, call);
    }
    for (size_t info = 0; trace->window.is_set && info < trace->call_infos.count; info++)
        finder.uses[info] = max64(finder.uses[info], trace->call_infos.items[info].count);
    for (uint32_t index = 0; index < model->conflicts.count; index++)
        carry(&finder, index);
    array_free(&finder.host_waits);
    array_free(&finder.ordered);
    map_free(&finder.pairs[0]);
    map_free(&finder.pairs[1]);
    free(finder.uses);
}
