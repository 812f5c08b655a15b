#include "schema/reader_stalls.h"

/* Years of samples; small enough that their sums do not overflow. */
#define MOST_SAMPLES (INT64_C(1) << 48)

void load_source_line(struct loader *loader)
{
    struct trace_source_line line;
    take_id(loader, &loader->source_lines, loader->trace->source_lines.count);
    line.file = take_text(loader);
    line.line = take_count(loader);
    line.text = next_is_null(loader) ? NULL : take_text(loader);
    array_push(&loader->trace->source_lines, line);
}

void load_stall(struct loader *loader)
{
    struct trace_stall stall;
    stall.device = take_reference(loader, &loader->devices);
    stall.name = take_reference(loader, &loader->names);
    stall.source_line = take_optional(loader, &loader->source_lines);
    stall.state = vocabulary_value(&warp_states, take_text(loader));
    stall.instruction = vocabulary_value(&instruction_kinds, take_text(loader));
    stall.access_bytes = (int32_t)min64(take_count(loader), UINT8_MAX);
    stall.samples = clamp64(take_integer(loader), 0, MOST_SAMPLES);
    stall.idle_samples = clamp64(take_integer(loader), 0, stall.samples);
    array_push(&loader->trace->stalls, stall);
}

static int compare_stalls(const void *left, const void *right)
{
    const struct trace_stall *a = left;
    const struct trace_stall *b = right;
    return a->device != b->device ? compare64(a->device, b->device) : compare64(a->name, b->name);
}

void reader_order_stalls(struct trace *trace)
{
    array_sort(&trace->stalls, compare_stalls);
}
