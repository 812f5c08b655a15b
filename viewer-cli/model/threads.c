#include "viewer-cli/model/passes.h"

static bool is_query(const struct model *model, uint32_t call)
{
    enum role role = model_role(model, call);
    return role == ROLE_QUERY_EVENT || role == ROLE_QUERY_STREAM;
}

static void link_within_threads(struct model *model, bool *issues_work)
{
    const struct trace *trace = model->trace;
    uint32_t *latest = indices_of_none(trace->threads.count);
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        uint32_t thread = trace_form_of(trace, call)->thread;
        model->calls[call].previous = latest[thread];
        if (latest[thread] != NONE)
            model->calls[latest[thread]].next = call;
        latest[thread] = call;
        issues_work[thread] |= model->calls[call].first_op != NONE;
    }
    free(latest);
}

/* Whether a thread fell silent after `giver`, just as that of `taker` came out of a pause. */
static bool hands_over(const struct model *model, uint32_t giver, uint32_t taker)
{
    const struct trace_call *calls = model->trace->calls.items;
    uint32_t own_previous = model->calls[taker].previous;
    uint32_t givers_next = model->calls[giver].next;
    bool was_paused =
        own_previous == NONE || (calls[taker].start_ns - calls[own_previous].end_ns >= PAUSE_NS &&
                                 calls[giver].end_ns > calls[own_previous].end_ns);
    bool falls_silent =
        givers_next == NONE ||
        (givers_next > taker && calls[givers_next].start_ns - calls[giver].end_ns >= PAUSE_NS);
    /* A new thread was started by some other, whether or not that one goes on. */
    return was_paused && calls[giver].end_ns <= calls[taker].start_ns &&
           (falls_silent || own_previous == NONE);
}

/* Threads that issue no work, such as watchdogs, take no part. */
static void link_across_threads(struct model *model, const bool *issues_work)
{
    const struct trace *trace = model->trace;
    uint32_t *latest = indices_of_none(trace->processes.count);
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        if (!issues_work[trace_form_of(trace, call)->thread])
            continue;
        uint32_t *giver = &latest[trace_process_of_call(trace, call)];
        if (*giver != NONE && *giver != model->calls[call].previous &&
            hands_over(model, *giver, call))
            model->calls[call].handed_over_by = *giver;
        if (!is_query(model, call) || trace_form_of(trace, call)->polled)
            *giver = call;
    }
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

void threads_link(struct model *model)
{
    bool *issues_work = memory_zeroed(model->trace->threads.count, sizeof *issues_work);
    link_within_threads(model, issues_work);
    link_across_threads(model, issues_work);
    free(issues_work);
    find_next_ops(model);
}
