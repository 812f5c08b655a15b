#include "viewer-cli/model/explain/threads.h"

#include "viewer-cli/model/frames.h"

enum {
    FEWEST_CALLS_IN_TURN = 3 /* a choice: one or two fit between another thread's by chance */
};

enum thread_work {
    ISSUES_NOTHING,
    ISSUES_TRANSFERS,
    ISSUES_KERNELS,
};

static void chain_within_threads(struct model *model, enum thread_work *work)
{
    const struct trace *trace = model->trace;
    uint32_t *latest = indices_of_none(trace->threads.count);
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        uint32_t thread = trace_call_info_of(trace, call)->thread;
        model->calls[call].previous = latest[thread];
        if (latest[thread] != NONE)
            model->calls[latest[thread]].next = call;
        latest[thread] = call;
        uint32_t op = model->calls[call].first_op;
        if (op != NONE && work[thread] != ISSUES_KERNELS)
            work[thread] = trace_op_config_of(trace, op)->kind == OP_KERNEL ||
                                   trace_placement_of(trace, op)->in_graph
                               ? ISSUES_KERNELS
                               : ISSUES_TRANSFERS;
    }
    free(latest);
}

/* Whether the taker's thread made a whole burst of calls while the giver's, which had been making
 * its own more quickly, made none. Two threads take turns so however short the turns are. */
static bool takes_a_turn(const struct model *model, uint32_t giver, uint32_t taker)
{
    const struct trace_call *calls = model->trace->calls.items;
    uint32_t givers_previous = model->calls[giver].previous;
    uint32_t givers_next = model->calls[giver].next;
    if (givers_previous == NONE || calls[givers_next].start_ns - calls[giver].end_ns <
                                       2 * (calls[giver].start_ns - calls[givers_previous].end_ns))
        return false;
    for (uint32_t call = taker, count = 1; call < givers_next;
         call = model->calls[call].next, count++) {
        uint32_t next = model->calls[call].next;
        if (next == NONE || calls[next].start_ns - calls[call].end_ns >= HOST_WORK_NS)
            return count >= FEWEST_CALLS_IN_TURN;
    }
    return false;
}

/* Whether a thread stopped making calls after `giver`, just as the thread of `taker` began to
 * again. A framework's helper is woken whether or not the other goes on. */
static bool hands_over(const struct model *model, uint32_t giver, uint32_t taker, bool is_helper)
{
    const struct trace_call *calls = model->trace->calls.items;
    uint32_t own_previous = model->calls[taker].previous;
    uint32_t givers_next = model->calls[giver].next;
    bool was_away = calls[taker].start_ns - calls[own_previous].end_ns >= HOST_WORK_NS &&
                    calls[giver].end_ns > calls[own_previous].end_ns;
    if (!was_away || calls[giver].end_ns > calls[taker].start_ns)
        return false;
    bool gives_way = givers_next == NONE ||
                     (givers_next > taker &&
                      (calls[givers_next].start_ns - calls[giver].end_ns >= HOST_WORK_NS ||
                       takes_a_turn(model, giver, taker)));
    return gives_way || is_helper;
}

/* A new thread was started after some call had returned. If `latest` had not, it was an earlier
 * one. Without this the thread would keep its recorded start, and so hold up every replay. */
static uint32_t returned_before(const struct model *model, uint32_t latest, uint32_t first_call)
{
    const struct trace_call *calls = model->trace->calls.items;
    while (latest != NONE && calls[latest].end_ns > calls[first_call].start_ns)
        latest = model_call_before(model, latest);
    return latest;
}

/* Threads that issue no work, such as watchdogs, take no part. One that only copies, or that runs a
 * backward pass, is a helper. */
static void chain_across_threads(struct model *model, const enum thread_work *work)
{
    const struct trace *trace = model->trace;
    uint32_t *latest = indices_of_none(trace->processes.count);
    uint32_t *under_backward = frames_under(trace, FRAME_BACKWARD);
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        enum thread_work own_work = work[trace_call_info_of(trace, call)->thread];
        if (own_work == ISSUES_NOTHING)
            continue;
        uint32_t frame = trace_call_info_of(trace, call)->frame;
        bool is_helper =
            own_work == ISSUES_TRANSFERS || (frame != NONE && under_backward[frame] != NONE);
        uint32_t *giver = &latest[trace_process_of_call(trace, call)];
        if (model->calls[call].previous == NONE)
            model->calls[call].handed_over_by = returned_before(model, *giver, call);
        else if (*giver != NONE && *giver != model->calls[call].previous &&
                 hands_over(model, *giver, call, is_helper))
            model->calls[call].handed_over_by = *giver;
        if (!model_is_query(model, call) || trace_call_info_of(trace, call)->polled)
            *giver = call;
    }
    free(under_backward);
    free(latest);
}

static void find_next_ops(struct model *model)
{
    for (uint32_t call = (uint32_t)model->trace->calls.count; call-- > 0;) {
        struct call_facts *facts = &model->calls[call];
        if (facts->first_op != NONE)
            facts->next_op = facts->first_op;
        else if (facts->next_op == NONE && facts->next != NONE)
            facts->next_op = model->calls[facts->next].next_op;
        if (facts->handed_over_by != NONE)
            model->calls[facts->handed_over_by].next_op = facts->next_op;
    }
}

void threads_chain(struct model *model)
{
    enum thread_work *work = memory_zeroed(model->trace->threads.count, sizeof *work);
    chain_within_threads(model, work);
    chain_across_threads(model, work);
    free(work);
    find_next_ops(model);
}
