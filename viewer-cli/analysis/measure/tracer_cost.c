/* Untraced, a thread would be further ahead after each call. That lead shortens the run where the
 * GPU next waits for the thread, and is lost where the thread waits for the GPU first.
 *
 * With 1 us for each call: ten launches that the GPU does not wait for make a lead of 10 us. If an
 * eleventh comes 4 us late, tracing cost those 4 us, and 7 us of the lead are left. */
#include "viewer-cli/analysis/measure/tracer_cost.h"

/* One end of the range. CUPTI works inside the driver, where the agent cannot time it, and spoils
 * the caches for the program's code after that. Both grow with the times that the run shows. */
struct rates {
    double inside;   /* of the length of a call that issues work */
    double outside;  /* of the time before that call, */
    double most;     /* up to this many times the call's length in all */
    int64_t call_ns; /* for any other call */
    /* In place of the agent's own time in a launch, where the trace does not have it. */
    int64_t older_ns, imported_ns;
};

/* By bench/tracer_share.py and bench/tracing.py on H200s. Beyond the agent's own 0.2 to 2 us, a
 * launch cost 0.2 to 0.45 of its length in a tight loop, and up to 0.9 in a model's step. Other
 * tools add 3 us more to one of PyTorch's. */
static const struct rates lowest = {
    .inside = 0.2, .most = 0.2, .older_ns = 200, .imported_ns = 200};
static const struct rates highest = {.inside = 0.5,
                                     .outside = 0.2,
                                     .most = 1.2,
                                     .call_ns = 500,
                                     .older_ns = 2000,
                                     .imported_ns = 5000};

/* A call that was held up spent no more than usual on issuing its work. */
static int64_t issuing_ns(const struct model *model, uint32_t call)
{
    const struct trace_call *row = &model->trace->calls.items[call];
    int64_t length_ns = row->end_ns - row->start_ns;
    return model->calls[call].cause ? min64(length_ns, model->call_cost_ns) : length_ns;
}

static int64_t cost_of_call(const struct model *model, uint32_t call, const struct rates *rates)
{
    const struct trace *trace = model->trace;
    int64_t own_ns = trace->calls.items[call].tracer_ns;
    if (model->calls[call].first_op == NONE)
        return own_ns + rates->call_ns;
    if (!own_ns)
        own_ns = trace->processes.items[trace_process_of_call(trace, call)].is_imported
                     ? rates->imported_ns
                     : rates->older_ns;
    double inside_ns = (double)issuing_ns(model, call);
    double outside_ns = (double)model_time_outside(model, call);
    return own_ns + (int64_t)lesser(rates->inside * inside_ns + rates->outside * outside_ns,
                                    rates->most * inside_ns);
}

static int64_t lead_before(const struct model *model, const int64_t *leads_ns, uint32_t call)
{
    uint32_t before = model_call_before(model, call);
    const struct call_facts *facts = &model->calls[call];
    return before == NONE || facts->has_sleep || facts->follows_pause ? 0 : leads_ns[before];
}

/* A call returns no sooner than the work that it waits for has ended. */
static int64_t most_lead_ns(const struct model *model, uint32_t call)
{
    const struct call_facts *facts = &model->calls[call];
    return facts->cause == CAUSE_QUEUE_FULL
               ? 0
               : max64(0, model->trace->calls.items[call].start_ns - facts->released_ns);
}

/* How long the GPU waited for this call. */
static int64_t late_ns(const struct model *model, uint32_t call)
{
    uint32_t op = model->calls[call].first_op;
    if (op == NONE || !model->ops[op].follows_host)
        return 0;
    return max64(0, model->ops[op].issued_ns - model->ops[op].gpu_ready_ns);
}

static int64_t cost_at(const struct model *model, const bool *selected, const struct rates *rates)
{
    const struct trace *trace = model->trace;
    int64_t *leads_ns = memory_zeroed(trace->calls.count, sizeof *leads_ns);
    int64_t total_ns = 0;
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        uint32_t op = model->calls[call].next_op;
        if (op == NONE || !selected[op])
            continue;
        int64_t lead_ns = lead_before(model, leads_ns, call) + cost_of_call(model, call, rates);
        int64_t saved_ns = min64(lead_ns, late_ns(model, call));
        leads_ns[call] = min64(lead_ns - saved_ns, most_lead_ns(model, call));
        total_ns += trace_weigh(trace, op, saved_ns);
    }
    free(leads_ns);
    return total_ns;
}

struct tracer_cost tracer_cost_of(const struct model *model, const bool *selected)
{
    return (struct tracer_cost){.low_ns = cost_at(model, selected, &lowest),
                                .high_ns = cost_at(model, selected, &highest)};
}
