#include "viewer-cli/analysis/measure/selection.h"

#include "viewer-cli/analysis/measure/ranges.h"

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

uint32_t selection_process(const struct trace *trace, const struct filter *filter)
{
    uint32_t index;
    return filter->has_process && find_process(trace, filter->process, &index, &(struct error){0})
               ? index
               : NONE;
}

static bool is_named(const char *pattern, const char *text)
{
    return strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0;
}

/* Returns a new array by range. A range of a domain also goes by "DOMAIN:NAME". */
static bool *match_ranges(const struct trace *trace, const char *pattern, struct error *error)
{
    bool *matches = memory_zeroed(trace->ranges.count, sizeof *matches);
    struct map verdicts = {0};
    bool any = false;
    for (size_t at = 0; at < trace->ranges.count; at++) {
        const struct trace_range *range = &trace->ranges.items[at];
        uint64_t key = pair_key(range->domain, range->name);
        if (map_get(&verdicts, key) == NONE) {
            const char *name = trace->names.items[range->name].text;
            char *full = text_format(
                "%s:%s", range->domain == NONE ? "" : trace->names.items[range->domain].text, name);
            map_put(&verdicts, key,
                    is_named(pattern, name) || (range->domain != NONE && is_named(pattern, full)));
            free(full);
        }
        any |= matches[at] = map_get(&verdicts, key);
    }
    map_free(&verdicts);
    if (any)
        return matches;
    free(matches);
    if (trace->ranges.count)
        error_set(error, "the trace has no range named '%s'; \"ktrace info\" lists them", pattern);
    else
        error_set(error, "the trace has no NVTX ranges; if the program has some, record it with "
                         "\"ktrace run\" or LD_PRELOAD, which are in time for NVTX's start");
    return NULL;
}

static void select_in_ranges(const struct model *model, const bool *matches, bool *selected)
{
    struct range_index index;
    ranges_index(&index, model, matches);
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        selected[op] = ranges_of_op(&index, op) != NONE;
    ranges_free(&index);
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
        (filter->range && !(matches = match_ranges(trace, filter->range, error))))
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
