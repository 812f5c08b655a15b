#include "viewer-cli/analysis/waits/gap_causes.h"

#include "viewer-cli/analysis/measure/selection.h"

struct tally {
    const struct model *model;
    const struct op_facts *next;
    struct gap_cause by_cause[CAUSE_COUNT];
};

static struct wait_place place_of(const struct tally *tally, struct idle_piece piece)
{
    const struct model *model = tally->model;
    const struct trace *trace = model->trace;
    if (piece.call == NONE || piece.cause == CAUSE_UNEXPLAINED || !tally->next->follows_host ||
        piece.start_ns >= tally->next->issued_ns)
        return (struct wait_place){.site = NONE, .after = NONE};
    const struct sleep *sleep = model_sleep_before(model, piece.call);
    if (sleep && sleep->cause == piece.cause)
        return (struct wait_place){.site = trace->samples.items[sleep->sample].site, .after = NONE};
    bool is_before = piece.end_ns <= trace->calls.items[piece.call].start_ns;
    uint32_t earlier = is_before ? model_call_before(model, piece.call) : NONE;
    return (struct wait_place){.site = trace_place_of_call(trace, piece.call).site,
                               .after = trace_place_of_call(trace, earlier).site,
                               .is_before = is_before};
}

static void add_piece(void *context, struct idle_piece piece)
{
    struct tally *tally = context;
    struct gap_cause *sum = &tally->by_cause[piece.cause];
    int64_t length_ns = piece.end_ns - piece.start_ns;
    sum->cause = piece.cause;
    sum->idle_ns += length_ns;
    if (length_ns > sum->longest_ns) {
        sum->longest_ns = length_ns;
        sum->place = place_of(tally, piece);
    }
}

static int compare_causes(const void *left, const void *right)
{
    const struct gap_cause *a = left;
    const struct gap_cause *b = right;
    return a->idle_ns != b->idle_ns ? compare64(b->idle_ns, a->idle_ns)
                                    : compare64(a->cause, b->cause);
}

struct gap_causes gap_causes_of(const struct advisor *advisor, const struct model *model,
                                const struct idle_stretch *stretch)
{
    struct gap_causes gap = {.stretch = *stretch};
    struct tally tally = {.model = model, .next = &model->ops[stretch->ended_by]};
    idle_visit(model, stretch, add_piece, &tally);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (!tally.by_cause[cause].idle_ns)
            continue;
        tally.by_cause[cause].parts = parts_find(advisor, model, cause, stretch, 1);
        array_push(&gap.all, tally.by_cause[cause]);
    }
    array_sort(&gap.all, compare_causes);
    return gap;
}

struct gap_causes gap_causes_before(const struct advisor *advisor, const struct model *model,
                                    const bool *selected, uint32_t op)
{
    struct gap_causes gap = {0};
    bool *scope = selection_on_device(model, selected, model_device_of(model, op));
    idle_list stretches = idle_find(model, scope);
    array_each (stretch, &stretches)
        if (stretch->ended_by == op)
            gap = gap_causes_of(advisor, model, stretch);
    array_free(&stretches);
    free(scope);
    return gap;
}

void gap_causes_free(struct gap_causes *gap)
{
    array_each (cause, &gap->all)
        parts_free(&cause->parts);
    array_free(&gap->all);
}
