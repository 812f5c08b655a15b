#include "viewer-cli/analysis/selection.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

static bool find_device(const struct trace *trace, int64_t id, uint32_t *index, struct error *error)
{
    for (*index = 0; *index < trace->devices.count; ++*index)
        if (trace->devices.items[*index].id == id)
            return true;
    return fail(error, "the trace has no device %" PRId64 "; \"ktrace info\" lists them", id);
}

static bool find_process(const struct trace *trace, int64_t id, uint32_t *index,
                         struct error *error)
{
    for (*index = 0; *index < trace->processes.count; ++*index)
        if (trace->processes.items[*index].pid == id)
            return true;
    for (*index = 0; *index < trace->processes.count; ++*index)
        if (trace->processes.items[*index].id == id)
            return true;
    return fail(error, "the trace has no process %" PRId64 "; \"ktrace info\" lists them", id);
}

static bool *match_range_names(const struct trace *trace, const char *pattern, struct error *error)
{
    bool *matches = memory_zeroed(trace->names.count, sizeof *matches);
    for (size_t name = 0; name < trace->names.count; name++) {
        const char *text = trace->names.items[name].text;
        matches[name] = strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0;
    }
    array_each (range, &trace->ranges)
        if (matches[range->name])
            return matches;
    free(matches);
    if (trace->ranges.count)
        error_set(error, "the trace has no range named '%s'; \"ktrace info\" lists them", pattern);
    else
        error_set(error, "the trace has no NVTX ranges; if the program has some, record it with "
                         "\"ktrace run\" or LD_PRELOAD, which are in time for NVTX's start");
    return NULL;
}

/* A thread that was handed work is inside the ranges of the thread that handed it over. */
static void select_in_ranges(const struct model *model, const bool *matches, bool *selected)
{
    const struct trace *trace = model->trace;
    size_t threads = trace->threads.count;
    /* By thread, and then by process. */
    int64_t *open_until_ns = memory_zeroed(threads + trace->processes.count, sizeof(int64_t));
    for (size_t i = 0; i < threads + trace->processes.count; i++)
        open_until_ns[i] = NEVER_NS;
    uint32_t *works_for = memory_zeroed(threads, sizeof *works_for);
    for (uint32_t thread = 0; thread < threads; thread++)
        works_for[thread] = thread;

    const struct trace_range *range = trace->ranges.items;
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        int64_t now_ns = trace->calls.items[call].start_ns;
        for (; range < trace->ranges.items + trace->ranges.count && range->start_ns <= now_ns;
             range++) {
            size_t owner = range->is_pushed ? range->thread
                                            : threads + trace->threads.items[range->thread].process;
            if (matches[range->name])
                open_until_ns[owner] = max64(open_until_ns[owner], range->end_ns);
        }
        uint32_t thread = trace_form_of(trace, call)->thread;
        if (model->calls[call].handed_over_by != NONE)
            works_for[thread] =
                works_for[trace_form_of(trace, model->calls[call].handed_over_by)->thread];
        bool is_inside = now_ns < open_until_ns[thread] ||
                         now_ns < open_until_ns[works_for[thread]] ||
                         now_ns < open_until_ns[threads + trace_process_of_call(trace, call)];
        for (uint32_t op = model->calls[call].first_op; op != NONE;
             op = model->ops[op].next_of_call)
            selected[op] = is_inside;
    }
    free(works_for);
    free(open_until_ns);
}

bool *selection_from_filter(const struct model *model, const struct filter *filter,
                            struct error *error)
{
    const struct trace *trace = model->trace;
    uint32_t device = NONE;
    uint32_t process = NONE;
    bool *matches = NULL;
    if ((filter->has_device && !find_device(trace, filter->device, &device, error)) ||
        (filter->has_process && !find_process(trace, filter->process, &process, error)) ||
        (filter->range && !(matches = match_range_names(trace, filter->range, error))))
        return NULL;

    bool *selected = memory_zeroed(trace->ops.count, sizeof *selected);
    if (matches)
        select_in_ranges(model, matches, selected);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_op *row = &trace->ops.items[op];
        const struct trace_stream *stream = trace_stream_of(trace, op);
        selected[op] = (!matches || selected[op]) && (device == NONE || stream->device == device) &&
                       (process == NONE || stream->process == process) &&
                       (row->end_ns > filter->from_ns || row->start_ns >= filter->from_ns) &&
                       row->start_ns < filter->to_ns;
    }
    free(matches);
    return selected;
}

bool *selection_on_device(const struct model *model, const bool *selected, uint32_t device)
{
    bool *on_device = memory_zeroed(model->trace->ops.count, sizeof *on_device);
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        on_device[op] = selected[op] && model_device_of(model, op) == device;
    return on_device;
}

uint32_t selection_first(const struct model *model, const bool *selected)
{
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        if (selected[op])
            return op;
    return NONE;
}
