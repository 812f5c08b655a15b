#include "viewer-cli/job/predecessors.h"

#include "viewer-cli/model/samples.h"

enum {
    NO_ANCHOR,
    START_ANCHOR,
    FIRST_KERNEL_ANCHOR,
};

struct predecessor {
    uint32_t anchor;
    float slack_ns;
};

/* The tightest first. A zeroed one is empty. */
struct pair {
    struct predecessor of[2];
};

struct paths {
    struct pair gpu, host;
};

/* A node as an earlier segment's walk left it. */
struct saved_node {
    struct paths paths;
    int64_t end_ns;   /* as recorded */
    int64_t moved_ns; /* from that, in that segment's replay */
};

struct walk {
    struct handover *handover;
    const struct rank_view *view;
    const struct segment *segment;
    const struct model *model;
    const struct replay_times *replay_times; /* NULL for the recording */
    const struct dag *dag;
    struct predecessors *found; /* by the rank's kernel */
    /* Each segment's replay begins at the recorded times. This joins it to those before it. */
    int64_t offset_ns;
    struct saved_node start; /* what a thread's very first call follows */

    struct paths *at_ends;         /* by node */
    ARRAY(struct paths) at_starts; /* of collective kernels */
    struct map start_of;           /* an operation -> its index in those */
    struct pair *of_calls;
    uint32_t node_count, call_count; /* that are done */
    uint32_t last_collective;        /* the rank's latest, or NONE */
};

static bool is_tighter(struct predecessor a, struct predecessor b)
{
    return !b.anchor || a.slack_ns < b.slack_ns ||
           (a.slack_ns <= b.slack_ns && a.anchor > b.anchor);
}

static void offer(struct pair *pair, struct predecessor predecessor)
{
    struct predecessor *place = &pair->of[pair->of[0].anchor != predecessor.anchor];
    if (!predecessor.anchor || !is_tighter(predecessor, *place))
        return;
    *place = predecessor;
    if (place != pair->of && is_tighter(predecessor, pair->of[0])) {
        pair->of[1] = pair->of[0];
        pair->of[0] = predecessor;
    }
}

static void merge(struct pair *pair, const struct pair *other, int64_t slack_ns)
{
    for (size_t i = 0; i < COUNT_OF(other->of); i++)
        offer(pair,
              (struct predecessor){other->of[i].anchor, other->of[i].slack_ns + (float)slack_ns});
}

static struct interval op_times(const struct walk *walk, uint32_t op)
{
    return schedule_interval(walk->replay_times ? &walk->replay_times->schedule : NULL,
                             walk->model->trace, op);
}

static struct interval call_times(const struct walk *walk, uint32_t call)
{
    const struct trace_call *row = &walk->model->trace->calls.items[call];
    return walk->replay_times ? (struct interval){walk->replay_times->entered_ns[call],
                                                  walk->replay_times->returned_ns[call]}
                              : (struct interval){row->start_ns, row->end_ns};
}

static int64_t op_moved_ns(const struct walk *walk, uint32_t op)
{
    return op_times(walk, op).end_ns - walk->model->trace->ops.items[op].end_ns + walk->offset_ns;
}

static int64_t call_moved_ns(const struct walk *walk, uint32_t call)
{
    return call_times(walk, call).end_ns - walk->model->trace->calls.items[call].end_ns +
           walk->offset_ns;
}

static void add_slack(struct paths *paths, int64_t ns)
{
    for (size_t i = 0; i < COUNT_OF(paths->gpu.of); i++) {
        paths->gpu.of[i].slack_ns += (float)ns;
        paths->host.of[i].slack_ns += (float)ns;
    }
}

/* Rows have other indices in each segment, so they are saved under keys that stay the same. */
static uint64_t op_key(const struct trace *trace, uint32_t op)
{
    return (uint64_t)trace->ops.items[op].id;
}

static uint64_t call_key(const struct trace *trace, uint32_t call)
{
    const struct trace_call *row = &trace->calls.items[call];
    const int64_t parts[] = {row->start_ns, row->end_ns, row->info, row->correlation};
    return hash_bytes(parts, sizeof parts);
}

static uint64_t stream_key(const struct trace *trace, uint32_t op)
{
    return pair_key(0, trace_placement_of(trace, op)->stream);
}

static uint64_t thread_key(const struct trace *trace, uint32_t call)
{
    return pair_key(1, (uint32_t)trace->threads.items[trace_call_info_of(trace, call)->thread].id);
}

static void save(struct saved_paths *saved, uint64_t key, struct saved_node node)
{
    uint32_t index = map_number(&saved->indices, key);
    if (index == saved->nodes.count || !saved->nodes.items)
        array_push(&saved->nodes, node);
    else
        saved->nodes.items[index] = node;
}

/* Returns NULL if there is none. */
static const struct saved_node *find_saved(const struct saved_paths *saved, uint64_t key)
{
    uint32_t index = map_get(&saved->indices, key);
    return index == NONE ? NULL : &saved->nodes.items[index];
}

/* A path is as long in one replay as in another. So where this replay has the node later than the
 * earlier one had, its predecessors have that much more slack. */
static struct paths restore(const struct saved_node *node, int64_t moved_ns)
{
    struct paths paths = node->paths;
    add_slack(&paths, moved_ns - node->moved_ns);
    return paths;
}

static void add_predecessor(struct predecessors *predecessors, uint16_t back, float slack_ns)
{
    size_t at = 0;
    while (predecessors->back[at] && predecessors->back[at] != back)
        at++;
    if (!predecessors->back[at] || slack_ns < predecessors->slack_ns[at])
        predecessors->slack_ns[at] = slack_ns;
    predecessors->back[at] = back;
}

/* `moved_ns` is how much later than in the recording the kernel started. */
static struct predecessors predecessors_of(const struct walk *walk, const struct paths *paths,
                                           uint32_t kernel, int64_t moved_ns)
{
    const struct predecessor all[MOST_PREDECESSORS] = {paths->gpu.of[0], paths->host.of[0],
                                                       paths->gpu.of[1], paths->host.of[1]};
    struct predecessors predecessors = {0};
    for (const struct predecessor *each = all; each < all + MOST_PREDECESSORS; each++) {
        uint32_t earlier = each->anchor - FIRST_KERNEL_ANCHOR;
        if (each->anchor == START_ANCHOR)
            add_predecessor(&predecessors, FROM_START, each->slack_ns - (float)moved_ns);
        else if (each->anchor && earlier < kernel && kernel - earlier < FROM_START)
            add_predecessor(&predecessors, (uint16_t)(kernel - earlier),
                            each->slack_ns +
                                (float)(walk->handover->kernels_moved_ns[earlier] - moved_ns));
    }
    return predecessors.back[0] ? predecessors : walk->found[kernel];
}

/* When the host would have let the operation start. */
static int64_t host_gate_ns(const struct walk *walk, uint32_t op, uint32_t call)
{
    const struct model *model = walk->model;
    const struct trace_call *row = &model->trace->calls.items[call];
    struct interval times = call_times(walk, call);
    int64_t moved_ns = awaits_before_issuing(model->calls[call].awaits)
                           ? times.end_ns - row->end_ns
                           : times.start_ns - row->start_ns;
    return min64(max64(model->ops[op].issued_ns + moved_ns, times.start_ns), times.end_ns) +
           model->devices[model_device_of(model, op)].launch_ns;
}

/* Takes in one more gate, which may be the last to open so far. */
static void pass_gate(struct paths *paths, int64_t *ready_ns, const struct paths *gate,
                      int64_t opened_ns)
{
    if (opened_ns > *ready_ns)
        add_slack(paths, opened_ns - *ready_ns);
    *ready_ns = max64(*ready_ns, opened_ns);
    merge(&paths->gpu, &gate->gpu, *ready_ns - opened_ns);
    merge(&paths->host, &gate->host, *ready_ns - opened_ns);
}

static void pass_gates_of_op(struct walk *walk, struct paths *paths, int64_t *ready_ns, uint32_t op)
{
    const struct trace *trace = walk->model->trace;
    const struct op_facts *facts = &walk->model->ops[op];
    uint32_t call = trace->ops.items[op].call;
    int64_t start_ns = op_times(walk, op).start_ns;
    const struct saved_node *tail =
        walk->model->streams[trace_placement_of(trace, op)->stream].first_op == op
            ? find_saved(&walk->handover->tails, stream_key(trace, op))
            : NULL;
    if (tail) {
        struct paths before = restore(tail, walk->offset_ns);
        pass_gate(paths, ready_ns, &before, min64(tail->end_ns, start_ns));
    }
    if (call < walk->call_count)
        pass_gate(paths, ready_ns, &(struct paths){.host = walk->of_calls[call]},
                  min64(host_gate_ns(walk, op, call), start_ns));
    uint32_t blocker = facts->follows_host || facts->follows_ordering ? NONE : facts->blocker;
    if (blocker != NONE && walk->view->scope[blocker] &&
        walk->dag->op_node[blocker] < walk->dag->op_node[op] &&
        op_times(walk, blocker).end_ns <= start_ns + TIE_NS)
        pass_gate(paths, ready_ns, &walk->at_ends[walk->dag->op_node[blocker]],
                  op_times(walk, blocker).end_ns);
    if (!paths->gpu.of->anchor && !paths->host.of->anchor)
        *paths = restore(&walk->start, walk->offset_ns);
}

/* Takes the paths at the operation's start to those at its end. */
static void run_op(struct walk *walk, struct paths *paths, uint32_t op)
{
    const struct trace *trace = walk->model->trace;
    uint32_t kernel = walk->view->kernel_of[op];
    bool is_earlier = op < walk->segment->first_op;
    if (kernel != NONE) {
        int64_t moved_ns =
            op_times(walk, op).start_ns - trace->ops.items[op].start_ns + walk->offset_ns;
        if (walk->segment->selected[op])
            walk->found[kernel] = predecessors_of(walk, paths, kernel, moved_ns);
        if (!is_earlier)
            walk->handover->kernels_moved_ns[kernel] = op_moved_ns(walk, op);
        map_put(&walk->start_of, op, (uint32_t)walk->at_starts.count);
        array_push(&walk->at_starts, *paths);
        *paths = (struct paths){.gpu.of[0].anchor = FIRST_KERNEL_ANCHOR + kernel};
        walk->last_collective = op;
    }
    const struct saved_node *saved =
        is_earlier ? find_saved(&walk->handover->rows, op_key(trace, op)) : NULL;
    if (saved)
        *paths = restore(saved, op_moved_ns(walk, op));
}

static void pass_node(struct walk *walk, uint32_t index)
{
    const struct dag *dag = walk->dag;
    const struct node *node = &dag->nodes.items[index];
    int64_t latest_ns = node->kind == NODE_OP ? op_times(walk, node->item).start_ns : INT64_MAX;
    int64_t ready_ns = NEVER_NS;
    for (uint32_t at = node->first_edge; at < dag_edges_end(dag, index); at++) {
        const struct edge *edge = &dag->edges.items[at];
        uint32_t started = edge->from_start ? dag->nodes.items[edge->from].item : NONE;
        uint32_t start = started == NONE ? NONE : map_get(&walk->start_of, started);
        int64_t opened_ns =
            started == NONE ? dag->done_ns[edge->from] : op_times(walk, started).start_ns;
        pass_gate(&walk->at_ends[index], &ready_ns,
                  start == NONE ? &walk->at_ends[edge->from] : &walk->at_starts.items[start],
                  min64(opened_ns, latest_ns));
    }
    if (node->kind == NODE_OP) {
        pass_gates_of_op(walk, &walk->at_ends[index], &ready_ns, node->item);
        run_op(walk, &walk->at_ends[index], node->item);
    }
}

static const struct paths *paths_at_end(struct walk *walk, uint32_t node)
{
    while (walk->node_count <= node)
        pass_node(walk, walk->node_count++);
    return &walk->at_ends[node];
}

/* The thread is ready to go on at `ready_ns`, but for a node. */
static void await_node(struct walk *walk, struct pair *thread, int64_t ready_ns, uint32_t node)
{
    const struct paths *awaited = paths_at_end(walk, node);
    struct paths paths = {.host = *thread};
    pass_gate(&paths, &ready_ns, awaited, walk->dag->done_ns[node]);
    *thread = paths.host;
    merge(thread, &paths.gpu, 0);
}

/* A thread can wait for the GPU outside CUDA, as by polling mapped memory. Without samples, the
 * only sign is that a long silence ends together with a collective. */
static bool keeps_pace(const struct walk *walk, uint32_t call)
{
    const struct trace *trace = walk->model->trace;
    if (walk->model->calls[call].outside_cause != CAUSE_HOST_BUSY ||
        walk->last_collective == NONE ||
        llabs(trace->calls.items[call].start_ns - trace->ops.items[walk->last_collective].end_ns) >
            WAKE_UP_NS)
        return false;
    struct sample_run samples = samples_before(walk->model, call);
    return samples.first == samples.end;
}

static struct pair on_entering(struct walk *walk, uint32_t call)
{
    const struct model *model = walk->model;
    uint32_t before = model_call_before(model, call);
    if (before >= call) {
        const struct saved_node *tail =
            find_saved(&walk->handover->tails, thread_key(model->trace, call));
        return restore(tail ? tail : &walk->start, walk->offset_ns).host;
    }
    if (keeps_pace(walk, call))
        return walk->at_ends[walk->dag->op_node[walk->last_collective]].gpu;
    struct pair thread = walk->of_calls[before];
    const struct sleep *sleep = model_sleep_before(model, call);
    if (sleep && sleep->blocker != NONE &&
        op_times(walk, sleep->blocker).end_ns <= call_times(walk, call).start_ns)
        await_node(walk, &thread,
                   call_times(walk, before).end_ns + sleep->start_ns -
                       model->trace->calls.items[before].end_ns,
                   walk->dag->op_node[sleep->blocker]);
    return thread;
}

/* Whether an earlier segment knew more of the call than this one does. It did not if it lacked the
 * operation after the call, because a scenario changes a call only for the sake of that. */
static bool is_settled(const struct walk *walk, uint32_t call)
{
    const struct call_facts *facts = &walk->model->calls[call];
    return walk->model->trace->calls.items[call].end_ns < walk->segment->from_ns &&
           (facts->previous == NONE || facts->next_op < walk->segment->first_op);
}

static void pass_call(struct walk *walk, uint32_t call)
{
    const struct model *model = walk->model;
    const struct call_facts *facts = &model->calls[call];
    struct pair *thread = &walk->of_calls[call];
    *thread = on_entering(walk, call);
    bool waits =
        facts->awaits && walk->dag->call_node[call] != NONE &&
        !(walk->replay_times && scenario_unblocks(walk->replay_times->scenario, model, call));
    walk->call_count = call + 1;
    if (waits)
        await_node(walk, thread, call_times(walk, call).start_ns, walk->dag->call_node[call]);
    const struct saved_node *saved =
        is_settled(walk, call) ? find_saved(&walk->handover->rows, call_key(model->trace, call))
                               : NULL;
    if (saved)
        *thread = restore(saved, call_moved_ns(walk, call)).host;
    for (uint32_t op = facts->first_op; op != NONE; op = model->ops[op].next_of_call)
        paths_at_end(walk, walk->dag->op_node[op]);
}

/* The rank's last kernel stands for the end of its work so far. */
static void pass_last_gates(struct walk *walk, const struct rank *rank)
{
    struct paths paths = {0};
    int64_t ready_ns = NEVER_NS;
    for (uint32_t op = 0; op < walk->segment->end_op; op++)
        if (walk->view->scope[op])
            pass_gate(&paths, &ready_ns, paths_at_end(walk, walk->dag->op_node[op]),
                      op_times(walk, op).end_ns);
    uint32_t last = rank_kernel_count(rank);
    walk->found[last] = predecessors_of(
        walk, &paths, last, ready_ns - rank->kernels.items[last].start_ns + walk->offset_ns);
}

/* The rank's last operation before `end`, or NONE. */
static uint32_t last_op_before(const struct walk *walk, uint32_t end)
{
    while (end-- > 0)
        if (rank_owns(walk->view->owner, trace_stream_of(walk->model->trace, end)))
            return end;
    return NONE;
}

/* Returns the offset that joins this replay to the one before, at the rank's last operation before
 * `first_op`. The first replay is joined to the recording, so nothing before the selection moves
 * it. The host may be further ahead of the GPU here than it was there. They are then joined at that
 * operation's call, because old paths with a negative slack would crowd out all new ones. */
static int64_t join_replays(const struct walk *walk, uint32_t first_op)
{
    const struct trace *trace = walk->model->trace;
    uint32_t op = last_op_before(walk, first_op);
    if (op == NONE)
        return walk->handover->moved_ns;
    int64_t offset_ns = walk->handover->moved_ns - op_moved_ns(walk, op);
    uint32_t call = trace->ops.items[op].call;
    const struct saved_node *saved =
        call == NONE ? NULL : find_saved(&walk->handover->rows, call_key(trace, call));
    return saved ? max64(offset_ns, saved->moved_ns - call_moved_ns(walk, call)) : offset_ns;
}

static void saved_paths_free(struct saved_paths *saved)
{
    map_free(&saved->indices);
    array_free(&saved->nodes);
}

/* A call that is under way at the cut is left to the next walk, which sees what it waits for. */
static void hand_over(struct walk *walk)
{
    const struct model *model = walk->model;
    const struct trace *trace = model->trace;
    const struct segment *segment = walk->segment;
    struct saved_paths rows = {0};
    for (uint32_t op = 0; op < segment->end_op; op++) {
        if (trace_stream_of(trace, op)->process != walk->view->owner.process)
            continue;
        struct saved_node node = {.paths = *paths_at_end(walk, walk->dag->op_node[op]),
                                  .end_ns = trace->ops.items[op].end_ns,
                                  .moved_ns = op_moved_ns(walk, op)};
        if (node.end_ns >= walk->view->needed_from_ns)
            save(&rows, op_key(trace, op), node);
        if (model->ops[op].next_in_stream >= segment->end_op)
            save(&walk->handover->tails, stream_key(trace, op), node);
    }
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        struct saved_node node = {.paths.host = walk->of_calls[call],
                                  .end_ns = trace->calls.items[call].end_ns,
                                  .moved_ns = call_moved_ns(walk, call)};
        if (trace_process_of_call(trace, call) != walk->view->owner.process ||
            node.end_ns >= segment->to_ns)
            continue;
        if (node.end_ns >= walk->view->needed_from_ns)
            save(&rows, call_key(trace, call), node);
        uint32_t next = model->calls[call].next;
        if (next == NONE || trace->calls.items[next].end_ns >= segment->to_ns)
            save(&walk->handover->tails, thread_key(trace, call), node);
    }
    saved_paths_free(&walk->handover->rows);
    walk->handover->rows = rows;
    uint32_t last = last_op_before(walk, segment->end_op);
    if (last != NONE)
        walk->handover->moved_ns = op_moved_ns(walk, last);
}

void predecessors_start(struct rank *rank, enum variant variant)
{
    for (size_t kernel = rank->predecessors[variant].count; kernel < rank->kernels.count; kernel++)
        array_push(&rank->predecessors[variant],
                   (struct predecessors){.back = {kernel ? 1 : FROM_START}});
}

void predecessors_add(struct handover *handover, struct rank *rank, enum variant variant,
                      const struct rank_view *view, const struct replay_times *replay_times)
{
    const struct segment *segment = view->segment;
    const struct model *model = segment->model;
    const struct dag *dag = replay_times ? &replay_times->dag : &model->dag;
    bool is_first = !handover->kernels_moved_ns;
    if (is_first)
        handover->kernels_moved_ns = memory_zeroed(rank->kernels.count, sizeof(int64_t));
    predecessors_start(rank, variant);
    struct walk walk = {.handover = handover,
                        .view = view,
                        .segment = segment,
                        .model = model,
                        .replay_times = replay_times,
                        .dag = dag,
                        .found = rank->predecessors[variant].items,
                        .start.paths.host.of[0].anchor = START_ANCHOR,
                        .at_ends = memory_zeroed(dag->nodes.count, sizeof *walk.at_ends),
                        .of_calls = memory_zeroed(model->trace->calls.count, sizeof *walk.of_calls),
                        .last_collective = NONE};
    walk.offset_ns = join_replays(&walk, is_first ? view->first_op : segment->first_op);
    walk.start.moved_ns = is_first ? walk.offset_ns : 0;

    for (uint32_t call = 0; call < model->trace->calls.count; call++)
        pass_call(&walk, call);
    if (view->first_op != NONE)
        pass_last_gates(&walk, rank);
    if (segment->to_ns != INT64_MAX)
        hand_over(&walk);
    free(walk.at_ends);
    array_free(&walk.at_starts);
    map_free(&walk.start_of);
    free(walk.of_calls);
}

void handover_free(struct handover *handover)
{
    saved_paths_free(&handover->rows);
    saved_paths_free(&handover->tails);
    free(handover->kernels_moved_ns);
}
