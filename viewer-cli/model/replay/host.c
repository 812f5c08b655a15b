#include "viewer-cli/model/replay/host.h"

#include "viewer-cli/model/blame.h"
#include "viewer-cli/model/replay/nodes.h"

#define UNKNOWN_NS INT64_MIN

/* Measured beside an H200, on the tuning sizes of bench/accuracy.py: after a pageable copy of 2
 * MiB, this share of launching was extra, which came to 40 us for cuBLAS. The other two are
 * choices. */
#define COLD_SHARE 0.57
#define MOST_COLD_NS 60000
#define EVICTING_BYTES (1 << 20)

struct thread {
    uint32_t call; /* the one that it is at; NONE once it has ended */
    uint32_t parked_on;
    int64_t entered_ns; /* when it entered that call, or UNKNOWN_NS */
    bool is_forced;
    int64_t lead_ns; /* by how much its last delivery came sooner than recorded */
};

struct replay_host {
    struct thread *threads;
    uint32_t first_unfinished;
};

void replay_host_create(struct replay *replay)
{
    const struct trace *trace = replay->model->trace;
    struct replay_host *host = replay->host = memory_zeroed(1, sizeof *host);
    host->threads = memory_zeroed(trace->threads.count, sizeof *host->threads);
    replay->returned_ns = memory_resize(NULL, trace->calls.count, sizeof *replay->returned_ns);
    for (size_t thread = 0; thread < trace->threads.count; thread++)
        host->threads[thread] =
            (struct thread){.call = NONE, .parked_on = NONE, .entered_ns = UNKNOWN_NS};
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        replay->returned_ns[call] = UNKNOWN_NS;
        if (replay->model->calls[call].previous != NONE)
            continue;
        uint32_t thread = trace_call_info_of(trace, call)->thread;
        host->threads[thread].call = call;
        array_push(&replay->runnable, (uint32_t)replay->dag.nodes.count + thread);
    }
}

void replay_host_free(struct replay *replay)
{
    free(replay->host->threads);
    free(replay->host);
}

/* One graph launch replaces ordinary launching, but not the launches that a hold made late: those
 * stay with that hold's own fix. */
static bool launching_is_free(const struct replay *replay, uint32_t call, int64_t end_ns)
{
    const struct model *model = replay->model;
    if (!scenario_shortens(replay->scenario, model, CAUSE_LAUNCH_BOUND, call, end_ns))
        return false;
    uint32_t op = model->calls[call].next_op;
    if (op == NONE)
        return true;
    uint32_t blocking = blame_blocking_call(model, op);
    return blocking == NONE || scenario_unblocks(replay->scenario, model, blocking);
}

static int64_t drifted(const struct replay *replay, enum cause cause, int64_t length_ns)
{
    return length_ns +
           (cause ? 0 : (int64_t)(replay->scenario->launching_drift * (double)length_ns));
}

/* A thread that stages a large pageable copy empties its own caches, so the next launch is slow.
 * Returns how much of this time before the call, or in it, goes when the copy is pinned. */
static int64_t cold_ns(const struct replay *replay, uint32_t call, enum cause cause,
                       int64_t length_ns)
{
    const struct model *model = replay->model;
    uint32_t previous = model->calls[call].previous;
    uint32_t copy = previous == NONE || cause ? NONE : model->calls[previous].first_op;
    return copy != NONE && model->trace->ops.items[copy].bytes >= EVICTING_BYTES &&
                   scenario_pins(replay->scenario, model, copy)
               ? min64((int64_t)(COLD_SHARE * (double)length_ns), MOST_COLD_NS)
               : 0;
}

/* Without its sleep, if it has one. */
static int64_t time_outside(const struct replay *replay, uint32_t call)
{
    const struct model *model = replay->model;
    const struct sleep *sleep = model_sleep_before(model, call);
    enum cause cause = model->calls[call].outside_cause;
    int64_t end_ns = model->trace->calls.items[call].start_ns;
    bool is_cut = cause ? scenario_shortens(replay->scenario, model, cause, call, end_ns)
                        : launching_is_free(replay, call, end_ns);
    if (is_cut && !model->calls[call].follows_pause)
        return 0;
    const int64_t *cuts_ns = replay->scenario->outside_cuts_ns;
    int64_t length_ns =
        max64(0, model_time_outside(model, call) - (sleep ? sleep->end_ns - sleep->start_ns : 0) -
                     (cuts_ns ? cuts_ns[call] : 0));
    return drifted(replay, cause, length_ns - cold_ns(replay, call, cause, length_ns));
}

/* Returns NULL if there is none, or if the scenario removes it. */
static const struct sleep *sleep_before(const struct replay *replay, uint32_t call)
{
    const struct sleep *sleep = model_sleep_before(replay->model, call);
    bool is_removed =
        sleep && sleep->cause == CAUSE_HOST_SYNC &&
        scenario_covers(replay->scenario, sleep->cause, replay->model->calls[call].next_op, call) &&
        sleep->end_ns > replay->model->trace->ops.items[replay->scenario->first_op].start_ns &&
        !(replay->scenario->keep_uncertain_waits & CAUSE_BIT(sleep->cause));
    return is_removed ? NULL : sleep;
}

/* When a thread that set out for the call at `left_ns` enters it. The sleep's blocker must have
 * ended. */
static int64_t arrival(const struct replay *replay, uint32_t call, int64_t left_ns,
                       bool awaits_blocker)
{
    const struct trace *trace = replay->model->trace;
    const struct sleep *sleep = sleep_before(replay, call);
    int64_t awake_ns = time_outside(replay, call);
    if (!awaits_blocker)
        return left_ns + awake_ns + (sleep ? sleep->end_ns - sleep->start_ns : 0);
    int64_t woken_ns = replay->node_ns[replay->dag.op_node[sleep->blocker]] +
                       max64(0, sleep->end_ns - trace->ops.items[sleep->blocker].end_ns);
    return max64(left_ns + awake_ns,
                 woken_ns + min64(awake_ns, trace->calls.items[call].start_ns - sleep->end_ns));
}

/* A producer delivers no more often than it did, unless the fix is for that very wait. */
static void await_delivery(const struct replay *replay, struct thread *thread)
{
    const struct scenario *scenario = replay->scenario;
    uint32_t call = thread->call;
    int64_t recorded_ns = replay->model->trace->calls.items[call].start_ns;
    if (replay->model->calls[call].is_paced &&
        !scenario_shortens(scenario, replay->model, CAUSE_HOST_BUSY, call, recorded_ns) &&
        !(scenario->outside_cuts_ns && scenario->outside_cuts_ns[call]))
        thread->entered_ns = max64(thread->entered_ns, recorded_ns - thread->lead_ns);
    thread->lead_ns = recorded_ns - thread->entered_ns;
}

static bool park(struct replay *replay, uint32_t index, uint32_t awaited)
{
    replay->host->threads[index].parked_on = awaited;
    replay_park(replay, (uint32_t)replay->dag.nodes.count + index, awaited);
    return false;
}

/* `offset_ns` moves the recorded issue into the replay, but never out of [from_ns, to_ns]. */
static void issue_ops(struct replay *replay, uint32_t call, int64_t offset_ns, int64_t from_ns,
                      int64_t to_ns)
{
    const struct model *model = replay->model;
    for (uint32_t op = model->calls[call].first_op; op != NONE; op = model->ops[op].next_of_call)
        replay_issue(replay, replay->dag.op_node[op],
                     clamp64(model->ops[op].issued_ns + offset_ns, from_ns, to_ns));
}

static bool waits(const struct replay *replay, uint32_t call)
{
    return replay->model->calls[call].awaits &&
           !scenario_unblocks(replay->scenario, replay->model, call);
}

static bool enter(struct replay *replay, uint32_t index)
{
    const struct model *model = replay->model;
    struct thread *thread = &replay->host->threads[index];
    const int64_t *returned_ns = replay->returned_ns;
    uint32_t call = thread->call;
    const struct call_facts *facts = &model->calls[call];
    int64_t recorded_ns = model->trace->calls.items[call].start_ns;
    uint32_t before = model_call_before(model, call);
    const struct sleep *sleep =
        facts->has_sleep && !thread->is_forced ? sleep_before(replay, call) : NULL;
    uint32_t awaited = sleep && sleep->blocker != NONE ? replay->dag.op_node[sleep->blocker] : NONE;
    if (awaited != NONE && replay->progress[awaited] != PROGRESS_DONE)
        return park(replay, index, awaited);
    if (before == NONE)
        thread->entered_ns = recorded_ns;
    else if (returned_ns[before] != UNKNOWN_NS)
        thread->entered_ns = arrival(replay, call, returned_ns[before], awaited != NONE);
    else if (thread->is_forced)
        thread->entered_ns = max64(replay->now_ns, recorded_ns);
    else
        return park(replay, index, (uint32_t)replay->dag.nodes.count + before);
    if (facts->previous != NONE)
        thread->entered_ns = max64(thread->entered_ns, returned_ns[facts->previous]);
    if (facts->follows_delivery)
        await_delivery(replay, thread);

    if (model_role(model, call) == ROLE_CALLBACK && replay->dag.call_node[call] != NONE)
        replay_issue(replay, replay->dag.call_node[call], thread->entered_ns);
    if (facts->awaits == AWAITS_OWN_OP && waits(replay, call))
        issue_ops(replay, call, thread->entered_ns - recorded_ns, thread->entered_ns, INT64_MAX);
    return true;
}

/* No fix is known for it, so it stays when the rest of the call goes. */
static int64_t unexplained_part(const struct model *model, uint32_t call)
{
    struct call_part parts[MOST_CALL_PARTS];
    const struct call_part *last = &parts[blame_call(model, call, parts) - 1];
    return last->cause == CAUSE_UNEXPLAINED ? last->end_ns - last->start_ns : 0;
}

/* An event wait that carries data is still made, for another event. */
static bool is_gone(const struct replay *replay, uint32_t call)
{
    const struct model *model = replay->model;
    enum role role = model_role(model, call);
    if (role == ROLE_CALLBACK)
        return scenario_fixes_call(replay->scenario, model, CAUSE_HOST_CALLBACK, call);
    return role == ROLE_EVENT_WAIT && model->calls[call].data != DATA_SHARED &&
           scenario_fixes_call(replay->scenario, model, CAUSE_EVENT_WAIT, call);
}

static int64_t pinning_ns(const struct replay *replay, uint32_t call)
{
    const struct model *model = replay->model;
    const struct scenario *scenario = replay->scenario;
    uint32_t op = model->calls[call].first_op;
    bool is_pinned_now =
        op != NONE && scenario_pins(scenario, model, op) &&
        !(scenario->drops_copies && call_set_has(&scenario->target_calls, op, call));
    return is_pinned_now ? trace_weigh(model->trace, op, model_pinning_ns(model, op)) : 0;
}

static int64_t run_without_waiting(struct replay *replay, uint32_t call, int64_t entered_ns)
{
    const struct model *model = replay->model;
    replay->schedule->pinning_ns += pinning_ns(replay, call);
    const struct trace_call *row = &model->trace->calls.items[call];
    const struct call_facts *facts = &model->calls[call];
    int64_t length_ns = row->end_ns - row->start_ns;
    length_ns =
        drifted(replay, facts->cause, length_ns - cold_ns(replay, call, facts->cause, length_ns));
    bool is_unblocked = scenario_unblocks(replay->scenario, model, call);
    if (is_unblocked)
        length_ns = facts->first_op == NONE ? 0 : min64(length_ns, model->call_cost_ns);
    if (is_gone(replay, call) ||
        ((is_unblocked || !facts->cause) && launching_is_free(replay, call, row->end_ns)))
        length_ns = 0;
    issue_ops(replay, call, entered_ns - row->start_ns, entered_ns, entered_ns + length_ns);
    return entered_ns + length_ns + (is_unblocked ? unexplained_part(model, call) : 0);
}

static int64_t run_after_waiting(struct replay *replay, uint32_t call, int64_t entered_ns,
                                 int64_t released_ns)
{
    const struct trace_call *row = &replay->model->trace->calls.items[call];
    const struct call_facts *facts = &replay->model->calls[call];
    /* An upload returns before its end, once the last piece is staged. */
    uint32_t awaited = replay->model->dag.call_node[call];
    int64_t early_ns =
        awaited == NONE ? 0 : max64(0, replay->model->dag.done_ns[awaited] - row->end_ns);
    int64_t woken_ns = max64(entered_ns, released_ns - early_ns);
    int64_t returned_ns = woken_ns + row->end_ns - max64(row->start_ns, facts->released_ns);
    if (awaits_before_issuing(facts->awaits))
        issue_ops(replay, call, returned_ns - row->end_ns, woken_ns, returned_ns);
    return returned_ns;
}

/* The node that must be done before the call finds room in its queue, or NONE. */
static uint32_t queue_head(const struct replay *replay, uint32_t call)
{
    const struct model *model = replay->model;
    uint32_t head = model->queue_heads[call];
    /* A program with one stream has no other to feed in turn. */
    bool is_fixed =
        head != NONE &&
        model->streams[trace_placement_of(model->trace, head)->stream].op_count <
            model->trace->ops.count &&
        scenario_covers(replay->scenario, CAUSE_QUEUE_FULL, model->calls[call].first_op, call);
    return head == NONE || is_fixed ? NONE : replay->dag.op_node[head];
}

static bool leave(struct replay *replay, uint32_t index)
{
    struct thread *thread = &replay->host->threads[index];
    uint32_t call = thread->call;
    uint32_t awaited = replay->dag.call_node[call];
    int64_t *returned_ns = &replay->returned_ns[call];
    uint32_t head = thread->is_forced || waits(replay, call) ? NONE : queue_head(replay, call);
    if (head != NONE && replay->progress[head] != PROGRESS_DONE)
        return park(replay, index, head);
    if (head != NONE) {
        const struct trace_call *row = &replay->model->trace->calls.items[call];
        thread->entered_ns =
            max64(thread->entered_ns, replay->node_ns[head] - (row->end_ns - row->start_ns));
    }
    if (!waits(replay, call))
        *returned_ns = run_without_waiting(replay, call, thread->entered_ns);
    else if (awaited == NONE || thread->is_forced)
        *returned_ns = run_after_waiting(replay, call, thread->entered_ns, NEVER_NS);
    else if (replay->progress[awaited] == PROGRESS_DONE)
        *returned_ns =
            run_after_waiting(replay, call, thread->entered_ns, replay->node_ns[awaited]);
    else
        return park(replay, index, awaited);
    if (replay->entered_ns)
        replay->entered_ns[call] = thread->entered_ns;
    replay_wake(replay, (uint32_t)replay->dag.nodes.count + call);
    *thread = (struct thread){.call = replay->model->calls[call].next,
                              .parked_on = NONE,
                              .entered_ns = UNKNOWN_NS,
                              .lead_ns = thread->lead_ns};
    return true;
}

void replay_host_run(struct replay *replay, uint32_t thread)
{
    const struct thread *state = &replay->host->threads[thread];
    while (state->call != NONE && (state->entered_ns != UNKNOWN_NS || enter(replay, thread)) &&
           leave(replay, thread))
        continue;
}

bool replay_host_force(struct replay *replay)
{
    const struct trace *trace = replay->model->trace;
    struct replay_host *host = replay->host;
    while (host->first_unfinished < trace->calls.count &&
           replay->returned_ns[host->first_unfinished] != UNKNOWN_NS)
        host->first_unfinished++;
    if (host->first_unfinished == trace->calls.count)
        return false;

    uint32_t index = trace_call_info_of(trace, host->first_unfinished)->thread;
    uint32_t waiter = (uint32_t)replay->dag.nodes.count + index;
    uint32_t *slot = &replay->first_waiter[host->threads[index].parked_on];
    while (*slot != waiter + 1)
        slot = &replay->next_waiter[*slot - 1];
    *slot = replay->next_waiter[waiter];
    host->threads[index].is_forced = true;
    array_push(&replay->runnable, waiter);
    return true;
}
