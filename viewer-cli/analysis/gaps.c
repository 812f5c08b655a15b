#include "viewer-cli/analysis/gaps.h"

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
    struct gap gap = {*stretch, CAUSE_NONE,
                      stretch->end_ns <= phases->steady_from_ns ||
                          stretch->end_ns > phases->steady_to_ns};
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
    array_free(&stretches);

    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (parts[cause].idle_ns)
            array_push(&gaps->parts, parts[cause]);
    array_sort(&gaps->parts, compare_parts);
}

void gaps_free(struct device_gaps *gaps)
{
    array_free(&gaps->parts);
    array_free(&gaps->longest);
}
