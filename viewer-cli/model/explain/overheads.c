#include "viewer-cli/model/explain/overheads.h"

struct overheads overheads_index(const struct trace *trace)
{
    struct overheads overheads = {.trace = trace,
                                  .first_of_thread = indices_of_none(trace->threads.count),
                                  .next_of_thread = indices_of_none(trace->overheads.count),
                                  .first_of_process = indices_of_none(trace->processes.count),
                                  .next_of_process = indices_of_none(trace->overheads.count)};
    for (uint32_t at = (uint32_t)trace->overheads.count; at-- > 0;) {
        const struct trace_overhead *row = &trace->overheads.items[at];
        overheads.next_of_thread[at] = overheads.first_of_thread[row->thread];
        overheads.first_of_thread[row->thread] = at;
        if (row->kind < OVERHEAD_PROFILER_FLUSH)
            continue;
        overheads.next_of_process[at] = overheads.first_of_process[row->process];
        overheads.first_of_process[row->process] = at;
    }
    return overheads;
}

void overheads_free(struct overheads *overheads)
{
    free(overheads->first_of_thread);
    free(overheads->next_of_thread);
    free(overheads->first_of_process);
    free(overheads->next_of_process);
}

static struct overhead_times add_up(const struct trace_overhead *rows, uint32_t *first,
                                    const uint32_t *next, int64_t from_ns, int64_t to_ns)
{
    while (*first != NONE && rows[*first].end_ns <= from_ns)
        *first = next[*first];
    struct overhead_times times = {0};
    for (uint32_t at = *first; at != NONE && rows[at].start_ns < to_ns; at = next[at]) {
        int64_t end_ns = min64(rows[at].end_ns, to_ns);
        times.ns[rows[at].kind] += max64(0, end_ns - max64(rows[at].start_ns, from_ns));
        if (rows[at].kind == OVERHEAD_QUEUE_FULL)
            times.queue_freed_ns = end_ns;
    }
    return times;
}

struct overhead_times overheads_of_thread(struct overheads *overheads, uint32_t thread,
                                          int64_t from_ns, int64_t to_ns)
{
    return add_up(overheads->trace->overheads.items, &overheads->first_of_thread[thread],
                  overheads->next_of_thread, from_ns, to_ns);
}

struct overhead_times overheads_of_tracer(struct overheads *overheads, uint32_t process,
                                          int64_t from_ns, int64_t to_ns)
{
    return add_up(overheads->trace->overheads.items, &overheads->first_of_process[process],
                  overheads->next_of_process, from_ns, to_ns);
}

enum cause overheads_cause(const struct overhead_times *times, int64_t length_ns)
{
    const int64_t *ns = times->ns;
    int64_t tracing_ns = ns[OVERHEAD_PROFILER_FLUSH] + ns[OVERHEAD_PROFILER_BUFFER] +
                         ns[OVERHEAD_PROFILER_SETUP] + ns[OVERHEAD_PAUSED] + ns[OVERHEAD_RESTING];
    if (2 * tracing_ns > length_ns)
        return CAUSE_PROFILER;
    if (2 * (ns[OVERHEAD_FUNCTION_LOAD] + ns[OVERHEAD_MODULE_LOAD]) > length_ns)
        return CAUSE_LAZY_LOAD;
    return 2 * ns[OVERHEAD_COMPILER] > length_ns ? CAUSE_SLOW_CALL : CAUSE_NONE;
}
