#include "viewer-cli/model/explain/lateness.h"

#include "viewer-cli/model/blame.h"

enum {
    KEPT_HOLDS = 4, /* causes between two operations; bounds the state */
};

/* The time that a thread lost to one cause between two operations. */
struct hold {
    enum cause cause;
    int64_t total_ns, end_ns;
    int64_t longest_ns;
    uint32_t call; /* the longest */
    bool is_outside;
    bool waited; /* for the GPU */
};

struct thread_holds {
    struct hold holds[KEPT_HOLDS];
    int hold_count;
    bool has_issued;    /* since the holds */
    bool were_reported; /* as side causes */

    /* Had the thread not been blocked it would be this far ahead, so launches that come late within
     * that time are the blocking call's doing. */
    struct hold blocking;
    int64_t lead_ns;
};

static bool is_blocking(const struct model *model, const struct hold *hold)
{
    return hold->cause && blame_is_blocking(model, hold->call, hold->is_outside);
}

static struct hold *slot_for(struct thread_holds *thread, enum cause cause)
{
    struct hold *least = thread->holds;
    for (int i = 0; i < thread->hold_count; i++) {
        if (thread->holds[i].cause == cause)
            return &thread->holds[i];
        if (thread->holds[i].total_ns < least->total_ns)
            least = &thread->holds[i];
    }
    struct hold *slot =
        thread->hold_count < KEPT_HOLDS ? &thread->holds[thread->hold_count++] : least;
    *slot = (struct hold){.cause = cause, .longest_ns = -1};
    return slot;
}

static void add_hold(struct thread_holds *thread, struct call_part part, bool is_outside,
                     bool waited)
{
    if (thread->has_issued)
        thread->hold_count = 0;
    thread->has_issued = thread->were_reported = false;

    int64_t length_ns = part.end_ns - part.start_ns;
    struct hold *hold = slot_for(thread, part.cause);
    int64_t total_ns = hold->total_ns + length_ns;
    if (length_ns > hold->longest_ns)
        *hold = (struct hold){.cause = part.cause,
                              .longest_ns = length_ns,
                              .call = part.call,
                              .is_outside = is_outside,
                              .waited = waited};
    hold->total_ns = total_ns;
    hold->end_ns = part.end_ns;
}

/* Adds the time of a call from `from_ns` to `to_ns`. */
static void add_call(const struct model *model, struct thread_holds *thread, uint32_t call,
                     int64_t from_ns, int64_t to_ns)
{
    const struct call_facts *facts = &model->calls[call];
    int64_t waited_ns = facts->released_ns - from_ns;
    struct call_part parts[MOST_CALL_PARTS];
    for (size_t i = 0, count = blame_call(model, call, parts); i < count; i++) {
        parts[i].start_ns = max64(parts[i].start_ns, from_ns);
        parts[i].end_ns = min64(parts[i].end_ns, to_ns);
        if (parts[i].start_ns <= parts[i].end_ns)
            add_hold(thread, parts[i], false, waited_ns > 0 && parts[i].cause == facts->cause);
    }
    if (waited_ns <= 0)
        return;
    int64_t unspent_ns = max64(0, thread->lead_ns - (from_ns - thread->blocking.end_ns));
    thread->lead_ns = unspent_ns + waited_ns;
    if (waited_ns > TOLERANCE_NS || !unspent_ns)
        thread->blocking = (struct hold){
            .cause = facts->cause, .total_ns = to_ns - from_ns, .call = call, .waited = true};
    thread->blocking.end_ns = to_ns;
}

static int64_t share_of(const struct hold *hold, int64_t ready_ns)
{
    return clamp64(hold->end_ns - ready_ns, 0, hold->total_ns);
}

/* Returns NULL if ordinary launching is to blame. */
static const struct hold *culprit_of(const struct model *model, const struct thread_holds *thread,
                                     int64_t ready_ns, int64_t issued_ns)
{
    const struct hold *largest = NULL;
    const struct hold *blocking = NULL;
    int64_t launching_from_ns = ready_ns;
    for (int i = 0; i < thread->hold_count; i++) {
        const struct hold *hold = &thread->holds[i];
        launching_from_ns = max64(launching_from_ns, hold->end_ns);
        if (share_of(hold, ready_ns) > (largest ? share_of(largest, ready_ns) : 0))
            largest = hold;
        if (is_blocking(model, hold) && (!blocking || hold->total_ns > blocking->total_ns))
            blocking = hold;
    }
    if (largest && share_of(largest, ready_ns) >= issued_ns - launching_from_ns)
        return largest;
    if (blocking && blocking->waited && !thread->has_issued)
        return blocking;
    if (thread->blocking.cause && issued_ns - thread->blocking.end_ns <= thread->lead_ns)
        return &thread->blocking;
    return NULL;
}

/* A short hold while the GPU had work, such as a cudaMalloc between launches, harmed nothing. */
static bool is_evidence(const struct hold *hold, const struct op_facts *facts)
{
    return hold->waited || hold->total_ns >= HOST_WORK_NS || facts->ends_idle;
}

static void add_side_causes(struct model *model, struct thread_holds *thread, uint32_t op,
                            int64_t ready_ns)
{
    const struct op_facts *facts = &model->ops[op];
    for (int i = 0; i < thread->hold_count && !thread->were_reported; i++) {
        const struct hold *hold = &thread->holds[i];
        int64_t share_ns = share_of(hold, ready_ns);
        if (hold->cause != facts->cause && hold->cause != CAUSE_NO_WORK &&
            (share_ns || hold->waited) && is_evidence(hold, facts))
            array_push(&model->side_causes, (struct side_cause){.waited_ns = share_ns,
                                                                .op = op,
                                                                .held_by = hold->call,
                                                                .cause = (uint8_t)hold->cause,
                                                                .held_outside = hold->is_outside});
    }
    thread->were_reported = true;
}

static void blame_op(struct model *model, struct thread_holds *thread, uint32_t op)
{
    struct op_facts *facts = &model->ops[op];
    if (!facts->waited_ns) {
        facts->cause = CAUSE_NONE;
        return;
    }
    int64_t ready_ns = facts->issued_ns - facts->waited_ns;
    const struct hold *culprit = culprit_of(model, thread, ready_ns, facts->issued_ns);
    if (culprit) {
        facts->cause = (uint8_t)culprit->cause;
        facts->held_by = culprit->call;
        facts->held_outside = culprit->is_outside;
        facts->blocker = culprit->is_outside ? NONE : model->calls[culprit->call].blocker;
        facts->is_evidence = is_evidence(culprit, facts);
    } else {
        /* The first launches into each stream come one after another in any program. */
        bool ran_dry = facts->gpu_ready_ns > thread->blocking.end_ns;
        facts->is_evidence = facts->ends_idle || ran_dry || facts->waited_ns >= HOST_WORK_NS;
        facts->cause = (uint8_t)blame_launching(model, op);
    }
    facts->is_inferred =
        facts->cause == CAUSE_UNEXPLAINED ||
        (culprit && !culprit->is_outside && model->calls[culprit->call].is_inferred);
    add_side_causes(model, thread, op, ready_ns);
}

/* A wait for the GPU to wake, or for another process, must not hide a longer one for the host. */
static bool came_later_than_it_waited(const struct op_facts *facts)
{
    return facts->follows_host && facts->cause && facts->gpu_ready_ns > NEVER_NS &&
           facts->issued_ns - facts->gpu_ready_ns > max64(facts->waited_ns, HOST_WORK_NS);
}

static void follow_call(struct model *model, struct thread_holds *thread, uint32_t call)
{
    const struct trace_call *row = &model->trace->calls.items[call];
    const struct call_facts *facts = &model->calls[call];
    struct call_part parts[MOST_CALL_PARTS];
    size_t count = facts->outside_cause || facts->has_sleep ? blame_outside(model, call, parts) : 0;
    for (size_t i = 0; i < count; i++)
        if (parts[i].cause)
            add_hold(thread, parts[i], true, i == 1 && parts[i].cause == CAUSE_HOST_SYNC);
    int64_t issued_ns = row->start_ns;
    if (facts->first_op != NONE) {
        issued_ns = clamp64(model->ops[facts->first_op].issued_ns, row->start_ns, row->end_ns);
        /* A call that blocks after it has issued its work is allowed the usual time before that. */
        int64_t ordinary_ns = facts->awaits == AWAITS_OWN_OP ? WAKE_UP_NS : 0;
        if (facts->cause && issued_ns - row->start_ns > ordinary_ns)
            add_call(model, thread, call, row->start_ns, issued_ns);
        for (uint32_t op = facts->first_op; op != NONE; op = model->ops[op].next_of_call)
            if (model->ops[op].cause == CAUSE_LAUNCH_BOUND)
                blame_op(model, thread, op);
            else if (came_later_than_it_waited(&model->ops[op]))
                add_side_causes(model, thread, op, model->ops[op].gpu_ready_ns);
        thread->has_issued = true;
    }
    if (facts->cause && (facts->first_op == NONE || facts->awaits == AWAITS_OWN_OP ||
                         row->end_ns - issued_ns > WAKE_UP_NS))
        add_call(model, thread, call, issued_ns, row->end_ns);
}

void lateness_blame(struct model *model)
{
    const struct trace *trace = model->trace;
    struct thread_holds *threads = memory_zeroed(trace->threads.count, sizeof *threads);
    for (size_t thread = 0; thread < trace->threads.count; thread++)
        threads[thread].blocking.end_ns = NEVER_NS;
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        struct thread_holds *thread = &threads[trace_call_info_of(trace, call)->thread];
        uint32_t giver = model->calls[call].handed_over_by;
        if (giver != NONE)
            *thread = threads[trace_call_info_of(trace, giver)->thread];
        follow_call(model, thread, call);
    }
    free(threads);
}
