#include "viewer-cli/job/requests.h"

#include "viewer-cli/model/collective_kernels.h"

struct asker {
    ARRAY(uint32_t) pending; /* requests */
    bool has_moved_on;       /* it has issued other work since the last of them */
};

struct tier {
    const struct model *model;
    tie_list ties;
    bool *is_tied;         /* by operation */
    struct asker *askers;  /* by thread */
    uint32_t *last_askers; /* by process: a thread, or NONE */
    /* A call that captured a collective's kernel -> its last request, plus one. */
    struct map captures;
    uint32_t *captured_with; /* by request: the one before it in that kernel, plus one */
};

static bool is_collective(const struct model *model, uint32_t op)
{
    return op != NONE && model->is_collective[model->trace->ops.items[op].shape];
}

static uint64_t capture_key(const struct trace *trace, uint32_t op)
{
    return pair_key(trace_stream_of(trace, op)->process, trace_lane_of(trace, op)->captured_by);
}

static int64_t issue_of(const struct trace *trace, uint32_t op)
{
    const struct trace_op *row = &trace->ops.items[op];
    return row->call == NONE ? row->start_ns : trace->calls.items[row->call].start_ns;
}

static void add_tie(struct tier *tier, int64_t issued_ns, uint32_t op, uint32_t request)
{
    array_push(&tier->ties, (struct tie){issued_ns, op, request});
    if (op != NONE)
        tier->is_tied[op] = true;
}

/* A grouped call launches one kernel for each communicator, in the order of their first requests.
 * Keeps the others pending, and returns how many requests it moved behind those. */
static size_t take_first_group(const struct trace *trace, struct asker *asker)
{
    uint32_t *pending = asker->pending.items;
    uint64_t group = trace->collectives.items[pending[0]].group;
    size_t count = asker->pending.count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t request = pending[i];
        if (trace->collectives.items[request].group != group) {
            pending[i] = pending[kept];
            pending[kept++] = request;
        }
    }
    asker->pending.count = kept;
    return count - kept;
}

static void tie_first_group(struct tier *tier, struct asker *asker, uint32_t op)
{
    const struct trace *trace = tier->model->trace;
    /* The kernel's own word on what it ran replaces that of the operator. */
    bool has_own = op != NONE && tier->is_tied[op];
    for (size_t taken = take_first_group(trace, asker); taken-- > 0 && !has_own;) {
        uint32_t request = asker->pending.items[asker->pending.count + taken];
        add_tie(tier, trace->collectives.items[request].start_ns, op, request);
    }
}

static void capture_first_group(struct tier *tier, struct asker *asker, uint64_t key)
{
    for (size_t taken = take_first_group(tier->model->trace, asker); taken-- > 0;) {
        uint32_t request = asker->pending.items[asker->pending.count + taken];
        if (map_get(&tier->captures, key) == NONE)
            continue;
        tier->captured_with[request] = map_get(&tier->captures, key);
        map_put(&tier->captures, key, request + 1);
    }
}

static void tie_pending_to_nothing(struct tier *tier, struct asker *asker)
{
    while (asker->pending.count)
        tie_first_group(tier, asker, NONE);
}

/* Some collectives run as copies, and one of a single rank may run as nothing. */
static void add_request(struct tier *tier, uint32_t index)
{
    const struct trace_collective *request = &tier->model->trace->collectives.items[index];
    if (request->correlation || request->thread == NONE)
        return;
    struct asker *asker = &tier->askers[request->thread];
    if (asker->has_moved_on)
        tie_pending_to_nothing(tier, asker);
    asker->has_moved_on = false;
    array_push(&asker->pending, index);
    tier->last_askers[request->process] = request->thread;
}

static void follow_call(struct tier *tier, uint32_t call)
{
    const struct model *model = tier->model;
    const struct trace *trace = model->trace;
    const struct call_facts *facts = &model->calls[call];
    uint32_t process = trace_process_of_call(trace, call);
    struct asker *asker = &tier->askers[trace_call_info_of(trace, call)->thread];
    bool launches = model->roles[trace->calls.items[call].info] == ROLE_LAUNCH;
    bool launches_collective =
        is_collective(model, facts->first_op) && !trace_lane_of(trace, facts->first_op)->in_graph;
    /* A communicator that does not block launches from a thread of its own. */
    if (launches_collective && !asker->pending.count && tier->last_askers[process] != NONE)
        asker = &tier->askers[tier->last_askers[process]];
    if (!asker->pending.count)
        return;
    if (launches && facts->is_captured)
        capture_first_group(tier, asker, pair_key(process, trace->calls.items[call].correlation));
    else if (launches_collective)
        tie_first_group(tier, asker, facts->first_op);
    else
        asker->has_moved_on |= launches || facts->first_op != NONE;
}

static void tie_the_rest(struct tier *tier)
{
    const struct trace *trace = tier->model->trace;
    for (size_t thread = 0; thread < trace->threads.count; thread++) {
        tie_pending_to_nothing(tier, &tier->askers[thread]);
        array_free(&tier->askers[thread].pending);
    }
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        if (!is_collective(tier->model, op) || tier->is_tied[op])
            continue;
        int64_t issued_ns = issue_of(trace, op);
        for (uint32_t next = map_get(&tier->captures, capture_key(trace, op)); next && next != NONE;
             next = tier->captured_with[next - 1])
            add_tie(tier, issued_ns, op, next - 1);
        if (!tier->is_tied[op])
            add_tie(tier, issued_ns, op, NONE);
    }
}

static int compare_ties(const void *left, const void *right)
{
    const struct tie *a = left;
    const struct tie *b = right;
    if (a->issued_ns != b->issued_ns)
        return compare64(a->issued_ns, b->issued_ns);
    return a->op != b->op ? compare64(a->op, b->op) : compare64(a->request, b->request);
}

tie_list requests_tie(const struct model *model)
{
    const struct trace *trace = model->trace;
    struct tier tier = {model, .is_tied = memory_zeroed(trace->ops.count, sizeof(bool)),
                        memory_zeroed(trace->threads.count, sizeof *tier.askers),
                        indices_of_none(trace->processes.count),
                        .captured_with = memory_zeroed(trace->collectives.count, sizeof(uint32_t))};
    for (uint32_t op = 0; op < trace->ops.count; op++)
        if (is_collective(model, op) && trace_lane_of(trace, op)->captured_by)
            map_put(&tier.captures, capture_key(trace, op), 0);
    const struct trace_collective *requests = trace->collectives.items;
    for (uint32_t index = 0; index < trace->collectives.count; index++) {
        uint32_t op = collective_kernel_of(trace, &requests[index]);
        if (op != NONE)
            add_tie(&tier, issue_of(trace, op), op, index);
    }
    uint32_t call = 0;
    for (uint32_t index = 0; index <= trace->collectives.count; index++) {
        bool is_past = index == trace->collectives.count;
        while (call < trace->calls.count &&
               (is_past || trace->calls.items[call].start_ns < requests[index].start_ns))
            follow_call(&tier, call++);
        if (!is_past)
            add_request(&tier, index);
    }
    tie_the_rest(&tier);
    array_sort(&tier.ties, compare_ties);
    free(tier.is_tied);
    free(tier.askers);
    free(tier.last_askers);
    free(tier.captured_with);
    map_free(&tier.captures);
    return tier.ties;
}
