/* Goes once through the calls and the DAG, and hands each node the collectives that hold it up most
 * tightly. Paths through the host have places of their own: a thread that runs far ahead has much
 * slack, and yet is what limits a job whose collectives no longer wait. */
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

struct walk {
    const struct rank_view *view;
    const struct model *model;
    const struct course *course; /* NULL for the recording */
    const struct dag *dag;
    struct paths *at_ends;    /* by node */
    struct paths *at_kernels; /* at their starts */
    struct pair *of_calls;
    uint32_t node_count, call_count; /* that are done */
    uint32_t last_collective;        /* the rank's latest, or NONE */
};

static const struct pair from_start = {{{START_ANCHOR}}};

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
    return schedule_interval(walk->course ? &walk->course->schedule : NULL, walk->model->trace, op);
}

static struct interval call_times(const struct walk *walk, uint32_t call)
{
    const struct trace_call *row = &walk->model->trace->calls.items[call];
    return walk->course
               ? (struct interval){walk->course->entered_ns[call], walk->course->returned_ns[call]}
               : (struct interval){row->start_ns, row->end_ns};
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
    for (size_t i = 0; opened_ns > *ready_ns && i < COUNT_OF(paths->gpu.of); i++) {
        paths->gpu.of[i].slack_ns += (float)(opened_ns - *ready_ns);
        paths->host.of[i].slack_ns += (float)(opened_ns - *ready_ns);
    }
    *ready_ns = max64(*ready_ns, opened_ns);
    merge(&paths->gpu, &gate->gpu, *ready_ns - opened_ns);
    merge(&paths->host, &gate->host, *ready_ns - opened_ns);
}

static void pass_gates_of_op(struct walk *walk, struct paths *paths, int64_t *ready_ns, uint32_t op)
{
    const struct op_facts *facts = &walk->model->ops[op];
    uint32_t call = walk->model->trace->ops.items[op].call;
    int64_t start_ns = op_times(walk, op).start_ns;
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
        paths->host = from_start;
    uint32_t kernel = walk->view->kernel_of[op];
    if (kernel == NONE)
        return;
    walk->at_kernels[kernel] = *paths;
    *paths = (struct paths){{{{FIRST_KERNEL_ANCHOR + kernel}}}};
    walk->last_collective = op;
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
        uint32_t kernel = started == NONE ? NONE : walk->view->kernel_of[started];
        int64_t opened_ns =
            started == NONE ? dag->done_ns[edge->from] : op_times(walk, started).start_ns;
        pass_gate(&walk->at_ends[index], &ready_ns,
                  kernel == NONE ? &walk->at_ends[edge->from] : &walk->at_kernels[kernel],
                  min64(opened_ns, latest_ns));
    }
    if (node->kind == NODE_OP)
        pass_gates_of_op(walk, &walk->at_ends[index], &ready_ns, node->item);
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
    if (before >= call)
        return from_start;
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

static void pass_call(struct walk *walk, uint32_t call)
{
    const struct model *model = walk->model;
    const struct call_facts *facts = &model->calls[call];
    struct pair *thread = &walk->of_calls[call];
    *thread = on_entering(walk, call);
    bool waits = facts->awaits && walk->dag->call_node[call] != NONE &&
                 !(walk->course && scenario_unblocks(walk->course->scenario, model, call));
    walk->call_count = call + 1;
    if (waits)
        await_node(walk, thread, call_times(walk, call).start_ns, walk->dag->call_node[call]);
    for (uint32_t op = facts->first_op; op != NONE; op = model->ops[op].next_of_call)
        paths_at_end(walk, walk->dag->op_node[op]);
}

/* Returns when the last operation ended. */
static int64_t pass_last_gates(struct walk *walk)
{
    const struct rank_view *view = walk->view;
    int64_t ready_ns = NEVER_NS;
    for (uint32_t op = 0; op < walk->model->trace->ops.count; op++)
        if (view->scope[op])
            pass_gate(&walk->at_kernels[view->ops.count], &ready_ns,
                      paths_at_end(walk, walk->dag->op_node[op]), op_times(walk, op).end_ns);
    return ready_ns;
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

/* `sooner_ns` is how much sooner than in the recording the kernel came. */
static struct predecessors predecessors_of(const struct walk *walk, uint32_t kernel,
                                           int64_t sooner_ns)
{
    const struct paths *paths = &walk->at_kernels[kernel];
    const struct predecessor all[MOST_PREDECESSORS] = {paths->gpu.of[0], paths->host.of[0],
                                                       paths->gpu.of[1], paths->host.of[1]};
    struct predecessors predecessors = {0};
    for (const struct predecessor *predecessor = all; predecessor < all + MOST_PREDECESSORS;
         predecessor++) {
        uint32_t anchor = predecessor->anchor - FIRST_KERNEL_ANCHOR;
        if (predecessor->anchor == START_ANCHOR) {
            add_predecessor(&predecessors, FROM_START, predecessor->slack_ns + (float)sooner_ns);
        } else if (predecessor->anchor && anchor < kernel && kernel - anchor < FROM_START) {
            uint32_t op = walk->view->ops.items[anchor];
            int64_t moved_ns = op_times(walk, op).end_ns - walk->model->trace->ops.items[op].end_ns;
            add_predecessor(&predecessors, (uint16_t)(kernel - anchor),
                            predecessor->slack_ns + (float)(sooner_ns + moved_ns));
        }
    }
    if (!predecessors.back[0])
        add_predecessor(&predecessors, kernel ? 1 : FROM_START, 0);
    return predecessors;
}

void predecessors_find(struct rank *rank, enum variant variant, const struct rank_view *view,
                       const struct course *course)
{
    const struct model *model = view->model;
    const struct dag *dag = course ? &course->dag : &model->dag;
    struct walk walk = {view,
                        model,
                        course,
                        dag,
                        memory_zeroed(dag->nodes.count, sizeof *walk.at_ends),
                        memory_zeroed(rank->kernels.count, sizeof *walk.at_kernels),
                        memory_zeroed(model->trace->calls.count, sizeof *walk.of_calls),
                        .last_collective = NONE};
    for (uint32_t call = 0; call < model->trace->calls.count; call++)
        pass_call(&walk, call);
    int64_t last_ns = pass_last_gates(&walk);
    for (uint32_t kernel = 0; kernel < rank->kernels.count; kernel++) {
        int64_t start_ns =
            kernel < view->ops.count ? op_times(&walk, view->ops.items[kernel]).start_ns : last_ns;
        array_push(&rank->predecessors[variant],
                   predecessors_of(&walk, kernel, rank->kernels.items[kernel].start_ns - start_ns));
    }
    free(walk.at_ends);
    free(walk.at_kernels);
    free(walk.of_calls);
}
