#include "viewer-cli/analysis/memory/growth.h"

enum {
    /* A choice: each rise is at least the mean rise over this. */
    UNEVENNESS = 4
};

/* A choice. */
#define LARGER 1.05

/* Memory is taken when the host issues a step, which can be long before the GPU runs it. The last
 * step is left out, since the program may free everything while that still runs. */
struct growth growth_plan(struct ledger *ledger, const struct steps *steps, struct level *level)
{
    size_t steady = steps->all.count - steps->warm_up;
    if (steady <= STRETCH_COUNT || steps->median_ns <= 0)
        return (struct growth){0};
    size_t each = (steady - 1) / STRETCH_COUNT;
    size_t first = steps->all.count - 1 - each * STRETCH_COUNT;
    int64_t bounds_ns[STRETCH_COUNT + 1];
    double apart = (double)(each * (STRETCH_COUNT - 1));
    if (steps->bursts || steps->omitted) {
        /* The list lacks some steps, so the stretches go by time. */
        int64_t from_ns = steps->all.items[steps->warm_up].start_ns;
        int64_t each_ns = (steps->last_ns - 2 * steps->median_ns - from_ns) / STRETCH_COUNT;
        for (int i = 0; i <= STRETCH_COUNT; i++)
            bounds_ns[i] = from_ns + i * each_ns;
        double share = (double)(STRETCH_COUNT - 1) * (double)each_ns;
        apart = steps->bursts ? share / (double)steps->median_ns
                              : share / (double)max64(steps->last_ns - from_ns, 1) *
                                    (double)steps_steady_count(steps);
    } else {
        for (size_t i = 0; i <= STRETCH_COUNT; i++)
            bounds_ns[i] =
                reader_issue_time(&ledger->reader, steps->all.items[first + i * each].start_ns);
    }
    for (size_t i = 0; i < STRETCH_COUNT; i++) {
        level->stretches[i].from_ns = bounds_ns[i];
        level->stretches[i].to_ns = bounds_ns[i + 1];
    }
    return (struct growth){.steps = apart >= 1 ? apart : 0};
}

/* The mean size of the allocations that were added; 0 if there are none. */
static double added_block_bytes(const holding_list *before, const holding_list *after)
{
    int64_t count = 0;
    array_each (holding, after)
        count += holding->count;
    array_each (holding, before)
        count -= holding->count;
    return count > 0 ? (double)(holdings_bytes(after) - holdings_bytes(before)) / (double)count : 0;
}

void growth_measure(struct growth *growth, struct ledger *ledger, uint32_t device,
                    const struct level *level)
{
    const struct stretch *first = level->stretches;
    const struct stretch *last = first + STRETCH_COUNT - 1;
    int64_t grown_bytes = last->floor_bytes - first->floor_bytes;
    bool grows = grown_bytes > 0;
    for (const struct stretch *stretch = first; stretch <= last; stretch++) {
        if (stretch->floor_bytes < 0)
            growth->steps = 0;
        if (stretch > first)
            grows &= stretch->floor_bytes - stretch[-1].floor_bytes >=
                     divide_up(grown_bytes, (int64_t)UNEVENNESS * (STRETCH_COUNT - 1));
    }
    if (!grows || growth->steps <= 0)
        return;
    growth->grown_bytes = grown_bytes;
    growth->step_bytes = max64((int64_t)((double)grown_bytes / growth->steps), 1);
    holding_list before = ledger_stacks_at(ledger, device, first->floor_ns);
    holding_list after = ledger_stacks_at(ledger, device, last->floor_ns);
    growth->lines = ledger_lines(ledger, &after, &before);
    holding_list middle = ledger_stacks_at(ledger, device, first[STRETCH_COUNT / 2].floor_ns);
    double earlier_bytes = added_block_bytes(&before, &middle);
    growth->has_larger_blocks =
        earlier_bytes > 0 && added_block_bytes(&middle, &after) > LARGER * earlier_bytes;
    array_free(&middle);
    array_free(&before);
    array_free(&after);
}

int64_t growth_step_at(struct ledger *ledger, const struct steps *steps, int64_t at_ns)
{
    if (!steps->all.count || steps->bursts || at_ns > array_last(&steps->all)->end_ns)
        return 0;
    return (int64_t)FIRST_NOT(i, steps->all.count,
                              reader_issue_time(&ledger->reader, steps->all.items[i].start_ns) <=
                                  at_ns);
}
