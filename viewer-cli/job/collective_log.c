#include "viewer-cli/job/collective_log.h"

#include <string.h>

enum {
    /* A choice: about as many launches as the driver queues. A segment's replay begins with the
     * recorded queue, and follows the whole run's replay only once that has drained. */
    LEAD_OPS = 1024
};

struct collective_log collective_log_start(const struct trace *trace)
{
    struct collective_log log = {0};
    for (size_t process = 0; process < trace->processes.count; process++)
        array_push(&log.processes, (struct logged_process){.first_selected_ns = INT64_MAX,
                                                           .last_collective_ns = NEVER_NS,
                                                           .lead_from_ns = INT64_MAX,
                                                           .set_up_ns = NEVER_NS,
                                                           .whereabouts = WHEREABOUTS_START});
    return log;
}

static int64_t issue_ns(const struct trace *trace, uint32_t op)
{
    const struct trace_op *row = &trace->ops.items[op];
    return row->call == NONE ? row->start_ns : trace->calls.items[row->call].start_ns;
}

static void plan_lead(struct collective_log *log, const struct segment *segment)
{
    const struct trace *trace = segment->model->trace;
    int64_t from_ns = segment->from_ns;
    for (uint32_t op = segment->first_op; op < segment->end_op; op++)
        from_ns =
            min64(from_ns, log->processes.items[trace_stream_of(trace, op)->process].lead_from_ns);
    array_push(&log->leads_ns, segment->from_ns - from_ns);
    array_each (op, &trace->ops)
        from_ns = min64(from_ns, op->end_ns);
    array_each (call, &trace->calls)
        from_ns = min64(from_ns, call->end_ns);
    array_push(&log->oldest_ns, from_ns);
}

/* While one process of a trace holds, the others can fill the usual lead with their own rows. So
 * the next lead reaches back to the last operations of each. To bound the memory, it never reaches
 * past this segment. */
static void find_last_ops(struct collective_log *log, const struct segment *segment)
{
    const struct trace *trace = segment->model->trace;
    uint32_t *counts = memory_zeroed(log->processes.count, sizeof *counts);
    int64_t earliest_ns = max64(segment->from_ns, NEVER_NS);
    array_each (process, &log->processes)
        process->lead_from_ns = earliest_ns;
    for (uint32_t op = segment->end_op; op-- > segment->first_op;) {
        uint32_t process = trace_stream_of(trace, op)->process;
        if (++counts[process] == LEAD_OPS)
            log->processes.items[process].lead_from_ns = max64(issue_ns(trace, op), earliest_ns);
    }
    free(counts);
}

static void add_ops(struct collective_log *log, const struct segment *segment)
{
    const struct trace *trace = segment->model->trace;
    for (uint32_t op = segment->first_op; op < segment->end_op; op++) {
        const struct trace_op *row = &trace->ops.items[op];
        struct logged_process *process = &log->processes.items[trace_stream_of(trace, op)->process];
        process->has_ops = true;
        if (segment->selected[op])
            process->first_selected_ns = min64(process->first_selected_ns, row->start_ns);
        if (!segment->model->is_collective[row->op_config])
            continue;
        if (segment->selected[op])
            process->last_collective_ns = row->start_ns;
        const struct trace_placement *placement = trace_placement_of(trace, op);
        array_push(&log->kernels,
                   (struct logged_kernel){.id = row->id,
                                          .issued_ns = issue_ns(trace, op),
                                          .start_ns = row->start_ns,
                                          .length_ns = (float)trace_length_of(trace, op),
                                          .process = trace_stream_of(trace, op)->process,
                                          .placement = row->placement,
                                          .op_config = row->op_config,
                                          .launch = placement->in_graph ? placement->captured_by
                                                                        : row->correlation,
                                          .is_selected = segment->selected[op]});
    }
}

static void add_set_ups(struct collective_log *log, const struct trace *trace)
{
    array_each (range, &trace->ranges) {
        const char *name = trace->names.items[range->name].text;
        int64_t *set_up_ns =
            &log->processes.items[trace->threads.items[range->thread].process].set_up_ns;
        if (strstr(name, "ncclCommInit") == name || strcmp(name, "ncclCommSplit") == 0)
            *set_up_ns = max64(*set_up_ns, range->end_ns);
    }
}

void collective_log_add(struct collective_log *log, const struct segment *segment)
{
    const struct model *model = segment->model;
    plan_lead(log, segment);
    find_last_ops(log, segment);
    add_ops(log, segment);
    requests_add(&log->requests, segment);
    add_set_ups(log, model->trace);
    log->has_bursts |= model->burst_starts_ns.count > 0;
    array_each (pause, &model->pauses)
        if (pause->kind == OVERHEAD_RESTING && segment_owns(segment, pause->end_ns))
            array_push(&log->processes.items[pause->process].burst_starts_ns, pause->end_ns);
    for (uint32_t process = 0; process < log->processes.count; process++)
        whereabouts_add(&log->processes.items[process].whereabouts, segment, process);
}

static int compare_collectives(const void *left, const void *right)
{
    const struct logged_collective *a = left;
    const struct logged_collective *b = right;
    if (a->issued_ns != b->issued_ns)
        return compare64(a->issued_ns, b->issued_ns);
    return a->kernel != b->kernel ? compare64(a->kernel, b->kernel)
                                  : compare64(a->request, b->request);
}

static void add_collective(struct collective_log *log, int64_t issued_ns, uint32_t kernel,
                           uint32_t request)
{
    array_push(
        &log->collectives,
        (struct logged_collective){.issued_ns = issued_ns, .kernel = kernel, .request = request});
}

/* The kernel's own word on what it ran replaces that of the operator that launched it. */
static void add_collectives_of(struct collective_log *log, uint32_t index)
{
    const struct logged_kernel *kernel = &log->kernels.items[index];
    struct logged_request *requests = log->requests.all.items;
    size_t count = log->collectives.count;
    uint32_t own = map_get(&log->requests.of_kernels, (uint64_t)kernel->id);
    for (uint32_t at = own; at != NONE; at = requests[at].previous)
        add_collective(log, kernel->issued_ns, index, at);
    uint32_t launched = kernel->launch ? map_get(&log->requests.of_launches,
                                                 pair_key(kernel->process, kernel->launch))
                                       : NONE;
    for (uint32_t at = launched; at != NONE; at = requests[at].previous) {
        struct logged_request *request = &requests[at];
        /* Correlations come round again on a very long run. */
        if ((!request->lacks_kernel && !request->is_captured) ||
            request->row.start_ns > kernel->issued_ns)
            continue;
        request->lacks_kernel = false;
        if (own == NONE)
            add_collective(log, request->is_captured ? kernel->issued_ns : request->row.start_ns,
                           index, at);
    }
    if (log->collectives.count == count)
        add_collective(log, kernel->issued_ns, index, NONE);
}

void collective_log_finish(struct collective_log *log)
{
    for (uint32_t kernel = 0; kernel < log->kernels.count; kernel++)
        add_collectives_of(log, kernel);
    for (uint32_t at = 0; at < log->requests.all.count; at++) {
        const struct logged_request *request = &log->requests.all.items[at];
        log->processes.items[request->row.process].has_requests = true;
        if (request->lacks_kernel)
            add_collective(log, request->row.start_ns, NONE, at);
    }
    array_sort(&log->collectives, compare_collectives);
}

void collective_log_free(struct collective_log *log)
{
    array_each (process, &log->processes) {
        array_free(&process->burst_starts_ns);
        free(process->whereabouts.text);
    }
    array_free(&log->processes);
    array_free(&log->kernels);
    requests_free(&log->requests);
    array_free(&log->collectives);
    array_free(&log->leads_ns);
    array_free(&log->oldest_ns);
}
