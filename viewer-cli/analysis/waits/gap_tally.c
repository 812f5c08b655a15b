#include "viewer-cli/analysis/waits/gap_tally.h"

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

static void keep_longest(struct gap_tally *tally)
{
    array_sort(&tally->longest, compare_gaps);
    while (tally->longest.count > tally->longest_count)
        parts_free(&tally->longest.items[--tally->longest.count].parts);
}

void gap_tally_add(struct gap_tally *tally, const struct idle_stretch *stretch,
                   const int64_t by_cause[CAUSE_COUNT])
{
    enum cause largest = CAUSE_NONE;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (!by_cause[cause])
            continue;
        tally->parts[cause].cause = cause;
        tally->parts[cause].idle_ns += by_cause[cause];
        tally->parts[cause].gaps++;
        if (by_cause[cause] > by_cause[largest])
            largest = cause;
    }
    if (!tally->longest_count || stretch->end_ns - stretch->start_ns <= tally->shortest_kept_ns)
        return;
    array_push(&tally->longest, (struct gap){.stretch = *stretch, .cause = largest});
    if (tally->longest.count / 2 > tally->longest_count) {
        keep_longest(tally);
        tally->shortest_kept_ns = length_of(array_last(&tally->longest));
    }
}

void gap_tally_settle(struct gap_tally *tally, const struct model *model)
{
    struct advisor advisor = {0}; /* most segments have no gap that needs one */
    keep_longest(tally);
    array_each (gap, &tally->longest) {
        if (gap->is_settled)
            continue;
        struct wait wait = wait_of(model, gap->stretch.ended_by);
        gap->is_settled = true;
        gap->next = model->trace->ops.items[wait.op];
        gap->outside = wait.held_outside ? wait_place_of(model, &wait)
                                         : (struct wait_place){.site = NONE, .after = NONE};
        if (gap - tally->longest.items >= SPLIT_GAPS || !cause_has_parts(gap->cause))
            continue;
        if (!advisor.trace)
            advisor = advisor_start(model->trace);
        gap->parts = parts_find(&advisor, model, gap->cause, &gap->stretch, 1);
        array_free(&gap->parts.shares);
    }
    advisor_free(&advisor);
}

void gap_list_free(gap_list *gaps)
{
    array_each (gap, gaps)
        parts_free(&gap->parts);
    array_free(gaps);
}
