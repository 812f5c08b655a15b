#include "viewer-cli/analysis/steps/step_requests.h"

/* The first of its process's times without work that had not ended when the operation started. */
static size_t next_wait(const struct model *model, uint32_t op)
{
    const struct trace_overhead *waits = model->no_work.items;
    int64_t start_ns = model->trace->ops.items[op].start_ns;
    uint32_t process = trace_stream_of(model->trace, op)->process;
    return FIRST_NOT(i, model->no_work.count,
                     waits[i].process < process ||
                         (waits[i].process == process && waits[i].end_ns <= start_ns));
}

const struct trace_overhead *step_request_wait(const struct model *model, uint32_t op,
                                               int64_t busy_until_ns)
{
    size_t next = next_wait(model, op);
    const struct trace_overhead *wait = next ? &model->no_work.items[next - 1] : NULL;
    bool is_own = wait && wait->process == trace_stream_of(model->trace, op)->process;
    return is_own && wait->end_ns > busy_until_ns ? wait : NULL;
}

/* What comes before the first wait for work is only the set-up, unless it reaches the line at which
 * the next request starts. */
static bool is_set_up(const struct trace *trace, const bool *scope, uint32_t next_request)
{
    uint32_t site = trace_place_of(trace, next_request).site;
    for (uint32_t op = 0; op < next_request; op++)
        if (scope[op] && trace_place_of(trace, op).site == site)
            return false;
    return true;
}

/* A request that comes while another is served shows as one more thread that reaches a line at
 * which requests begin. */
static void add_overlapping(struct step_marks *marks, const struct trace *trace, const bool *scope)
{
    size_t count = marks->first_ops.count;
    bool *begins = memory_zeroed(trace->sites.count, sizeof *begins);
    for (size_t at = 1; at < count; at++) {
        uint32_t site = trace_place_of(trace, marks->first_ops.items[at]).site;
        if (site != NONE)
            begins[site] = true;
    }
    size_t *last_stretch = memory_zeroed(trace->threads.count, sizeof *last_stretch);
    size_t stretch = 0;
    size_t served = 0; /* the last stretch in which a thread came to such a line */
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        stretch += stretch < count && op == marks->first_ops.items[stretch];
        uint32_t call = scope[op] ? trace->ops.items[op].call : NONE;
        uint32_t site = call == NONE ? NONE : trace_place_of(trace, op).site;
        if (site == NONE || !begins[site])
            continue;
        size_t *own = &last_stretch[trace_call_info_of(trace, call)->thread];
        if (*own != stretch && served == stretch)
            array_push(&marks->first_ops, op);
        *own = served = stretch;
    }
    step_marks_sort(marks);
    free(last_stretch);
    free(begins);
}

struct step_marks step_requests_find(const struct model *model, const bool *scope)
{
    const struct trace *trace = model->trace;
    struct step_marks marks = step_marks_none();
    int64_t busy_until_ns = NEVER_NS;
    size_t last_wait = SIZE_MAX;
    bool has_waited = false;
    for (uint32_t op = 0; model->no_work.count && op < trace->ops.count; op++) {
        if (!scope[op])
            continue;
        const struct trace_op *row = &trace->ops.items[op];
        size_t wait = next_wait(model, op);
        if (wait != last_wait && row->start_ns > busy_until_ns) {
            bool was_woken = step_request_wait(model, op, busy_until_ns);
            if (was_woken && !has_waited && marks.first_ops.count == 1 &&
                is_set_up(trace, scope, op))
                marks.first_ops.count = 0;
            has_waited |= was_woken;
            array_push(&marks.first_ops, op);
        }
        last_wait = wait;
        busy_until_ns = max64(busy_until_ns, row->end_ns);
        marks.last_op = op;
        marks.covered++;
    }
    if (marks.first_ops.count > 1)
        add_overlapping(&marks, trace, scope);
    marks.sign = SIGN_REQUESTS;
    return marks;
}
