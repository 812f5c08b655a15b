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

static enum cause largest_cause_of(const struct idle_split *idle)
{
    int64_t by_cause[CAUSE_COUNT] = {0};
    array_each (piece, &idle->pieces)
        by_cause[piece->cause] += piece->end_ns - piece->start_ns;
    enum cause largest = CAUSE_NONE;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        largest = by_cause[cause] > by_cause[largest] ? cause : largest;
    return largest;
}

void gap_tally_add(struct gap_tally *tally, const struct idle_split *idle)
{
    const struct idle_stretch *stretch = &idle->stretch;
    cause_set counted = 0;
    array_each (piece, &idle->pieces) {
        struct gap_part *part = &tally->parts[piece->cause];
        part->cause = piece->cause;
        part->idle_ns += piece->end_ns - piece->start_ns;
        part->gaps += !(counted & CAUSE_BIT(piece->cause));
        counted |= CAUSE_BIT(piece->cause);
    }
    if (!tally->longest_count || stretch->end_ns - stretch->start_ns <= tally->shortest_kept_ns)
        return;
    array_push(&tally->longest, (struct gap){.stretch = *stretch, .cause = largest_cause_of(idle)});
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
