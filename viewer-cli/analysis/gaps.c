#include "viewer-cli/analysis/gaps.h"

#include "viewer-cli/analysis/ranges.h"
#include "viewer-cli/analysis/selection.h"

enum {
    SPLIT_GAPS = 50 /* bounds the cost */
};

static int64_t length_of(const struct gap *gap)
{
    return gap->stretch.end_ns - gap->stretch.start_ns;
}

static int compare_gaps(const void *left, const void *right)
{
    const struct gap *a = left;
    const struct gap *b = right;
    int order = compare64(length_of(b), length_of(a));
    return order ? order : compare64(a->stretch.start_ns, b->stretch.start_ns);
}

static int compare_parts(const void *left, const void *right)
{
    const struct gap_part *a = left;
    const struct gap_part *b = right;
    return a->idle_ns != b->idle_ns ? compare64(b->idle_ns, a->idle_ns)
                                    : compare64(a->cause, b->cause);
}

static void keep_longest(struct device_gaps *gaps, size_t count)
{
    array_sort(&gaps->longest, compare_gaps);
    if (gaps->longest.count > count)
        gaps->longest.count = count;
}

static struct gap add_gap(const struct model *model, const struct phases *phases,
                          const struct idle_stretch *stretch, struct gap_part *parts)
{
    int64_t by_cause[CAUSE_COUNT] = {0};
    idle_attribute(model, stretch, by_cause);
    struct gap gap = {*stretch, CAUSE_NONE, phases_set_apart(phases, stretch)};
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (!by_cause[cause])
            continue;
        parts[cause].cause = cause;
        parts[cause].idle_ns += by_cause[cause];
        parts[cause].one_off_ns += gap.is_one_off ? by_cause[cause] : 0;
        parts[cause].gaps++;
        if (by_cause[cause] > by_cause[gap.cause])
            gap.cause = cause;
    }
    return gap;
}

void gaps_analyse(struct device_gaps *gaps, const struct model *model, uint32_t device,
                  const bool *scope, size_t longest_count)
{
    *gaps = (struct device_gaps){device, usage_measure(model, NULL, scope)};
    idle_list stretches = idle_find(model, scope);
    gaps->phases = phases_find(model, &stretches, gaps->usage.first_ns, gaps->usage.last_ns,
                               gaps->usage.busy_ns);

    steps_find(&gaps->steps, model, scope, gaps->phases.steady_from_ns);
    phases_narrow_to_steps(&gaps->phases, &gaps->steps, &stretches);

    struct gap_part parts[CAUSE_COUNT] = {0};
    int64_t shortest_kept_ns = 0;
    array_each (stretch, &stretches) {
        struct gap gap = add_gap(model, &gaps->phases, stretch, parts);
        if (!longest_count || length_of(&gap) <= shortest_kept_ns)
            continue;
        array_push(&gaps->longest, gap);
        if (gaps->longest.count / 2 > longest_count) {
            keep_longest(gaps, longest_count);
            shortest_kept_ns = length_of(array_last(&gaps->longest));
        }
    }
    keep_longest(gaps, longest_count);
    for (size_t i = 0; i < gaps->longest.count && i < SPLIT_GAPS; i++) {
        struct gap *gap = &gaps->longest.items[i];
        gap->parts = parts_find(model, gap->cause, &gap->stretch, 1);
    }
    array_free(&stretches);

    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (parts[cause].idle_ns)
            array_push(&gaps->parts, parts[cause]);
    array_sort(&gaps->parts, compare_parts);
}

struct splitter {
    struct device_gaps *gaps;
    struct range_index index;
    struct map parts; /* by name */
};

static void split_piece(void *context, struct idle_piece piece)
{
    struct splitter *splitter = context;
    const struct trace *trace = splitter->index.model->trace;
    for (int64_t from_ns = piece.start_ns, until_ns = INT64_MAX; from_ns < piece.end_ns;
         from_ns = until_ns) {
        uint32_t range =
            piece.call == NONE ? NONE : ranges_at(&splitter->index, piece.call, from_ns, &until_ns);
        uint32_t name = range == NONE ? NONE : trace->ranges.items[range].name;
        uint32_t number = map_number(&splitter->parts, name);
        if (number == splitter->gaps->ranges.count)
            array_push(&splitter->gaps->ranges, (struct range_part){name});
        struct range_part *part = &splitter->gaps->ranges.items[number];
        int64_t length_ns = min64(until_ns, piece.end_ns) - from_ns;
        part->idle_ns += length_ns;
        part->host_busy_ns += piece.cause == CAUSE_HOST_BUSY ? length_ns : 0;
    }
}

static int compare_range_parts(const void *left, const void *right)
{
    const struct range_part *a = left;
    const struct range_part *b = right;
    int order = compare64(b->host_busy_ns, a->host_busy_ns);
    order = order ? order : compare64(b->idle_ns, a->idle_ns);
    return order ? order : compare64(a->name, b->name);
}

static void split_by_range(struct device_gaps *gaps, const struct model *model, const bool *scope)
{
    struct splitter splitter = {gaps};
    ranges_index(&splitter.index, model, NULL);
    idle_list stretches = idle_find(model, scope);
    array_each (stretch, &stretches)
        if (!phases_set_apart(&gaps->phases, stretch))
            idle_visit(model, stretch, split_piece, &splitter);
    array_sort(&gaps->ranges, compare_range_parts);
    array_free(&stretches);
    map_free(&splitter.parts);
    ranges_free(&splitter.index);
}

bool *gaps_steady_part(const struct trace *trace, const struct device_gaps *gaps, const bool *whole)
{
    bool *steady = memory_zeroed(trace->ops.count, sizeof *steady);
    for (uint32_t op = 0; op < trace->ops.count; op++)
        steady[op] = whole[op] && phases_hold(&gaps->phases, trace->ops.items[op].start_ns);
    return steady;
}

void gaps_free(struct device_gaps *gaps)
{
    steps_free(&gaps->steps);
    array_free(&gaps->ranges);
    array_free(&gaps->parts);
    array_each (gap, &gaps->longest)
        parts_free(&gap->parts);
    array_free(&gaps->longest);
}

device_gaps_list gaps_of_devices(const struct model *model, const bool *selected,
                                 size_t longest_count, bool by_range)
{
    device_gaps_list devices = {0};
    for (uint32_t device = 0; device < model->trace->devices.count; device++) {
        bool *scope = selection_on_device(model, selected, device);
        if (selection_first(model, scope) != NONE) {
            struct device_gaps gaps;
            gaps_analyse(&gaps, model, device, scope, longest_count);
            if (by_range)
                split_by_range(&gaps, model, scope);
            array_push(&devices, gaps);
        }
        free(scope);
    }
    return devices;
}

void gaps_free_all(device_gaps_list *devices)
{
    array_each (gaps, devices)
        gaps_free(gaps);
    array_free(devices);
}
