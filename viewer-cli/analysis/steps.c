#include "viewer-cli/analysis/steps.h"

#include "viewer-cli/analysis/ranges.h"
#include "viewer-cli/model/median.h"
#include "viewer-cli/model/order/stream_loop.h"

#include <ctype.h>
#include <string.h>

/* A choice: how much slower than the later ones a step of the warm-up is. */
#define SLOWER 1.5

enum {
    FEWEST_STEPS = 3,   /* a choice */
    TRIED_FAMILIES = 4, /* bounds the cost */
};

struct candidate {
    ARRAY(uint32_t) first_ops;
    uint32_t last_op;
    int64_t covered; /* operations */
    uint32_t range;
};

/* The ranges of one process whose names differ only in their numbers, as "step 1" and "step 2". */
struct family {
    uint32_t number;
    int64_t count, total_ns;
};

static uint32_t stem_of(struct intern *stems, const char *name)
{
    char *stem = text_copy(name);
    char *end = stem;
    for (const char *at = name; *at; at++)
        if (!isdigit((unsigned char)*at))
            *end++ = *at;
    uint32_t number = intern_bytes(stems, stem, (size_t)(end - stem), NULL);
    free(stem);
    return number;
}

static int compare_families(const void *left, const void *right)
{
    const struct family *a = left;
    const struct family *b = right;
    int order = compare64(b->count >= FEWEST_STEPS, a->count >= FEWEST_STEPS);
    order = order ? order : compare64(b->total_ns, a->total_ns);
    return order ? order : compare64(a->number, b->number);
}

static struct candidate try_family(const struct model *model, const bool *scope,
                                   const uint32_t *family_of, uint32_t family)
{
    const struct trace *trace = model->trace;
    bool *included = memory_zeroed(trace->ranges.count, sizeof *included);
    for (size_t range = 0; range < trace->ranges.count; range++)
        included[range] = family_of[range] == family;
    struct range_index index;
    ranges_index(&index, model, included);
    struct candidate candidate = {.range = NONE};
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        uint32_t range = scope[op] ? ranges_of_op(&index, op) : NONE;
        if (range == NONE)
            continue;
        if (included[range])
            array_push(&candidate.first_ops, op);
        included[range] = false;
        candidate.range = range < candidate.range ? range : candidate.range;
        candidate.last_op = op;
        candidate.covered++;
    }
    ranges_free(&index);
    free(included);
    return candidate;
}

/* A range around several others, such as an epoch, covers as much as they do. Of two alike, the one
 * that repeats more often is the step. */
static bool is_better(const struct candidate *candidate, const struct candidate *best)
{
    if (candidate->first_ops.count < FEWEST_STEPS)
        return false;
    bool is_alike = 100 * llabs(candidate->covered - best->covered) <= best->covered;
    return is_alike
               ? candidate->first_ops.count > best->first_ops.count &&
                     candidate->covered >= STEP_FEWEST_OPS * (int64_t)candidate->first_ops.count
               : candidate->covered > best->covered;
}

static struct candidate by_ranges(const struct model *model, const bool *scope)
{
    const struct trace *trace = model->trace;
    struct intern stems = {0};
    struct map numbers = {0};
    ARRAY(struct family) families = {0};
    uint32_t *stem_of_name = indices_of_none(trace->names.count);
    uint32_t *family_of = indices_of_none(trace->ranges.count);
    for (size_t at = 0; at < trace->ranges.count; at++) {
        const struct trace_range *range = &trace->ranges.items[at];
        if (stem_of_name[range->name] == NONE)
            stem_of_name[range->name] = stem_of(&stems, trace->names.items[range->name].text);
        family_of[at] = map_number(&numbers, pair_key(trace->threads.items[range->thread].process,
                                                      stem_of_name[range->name]));
        if (family_of[at] == families.count || !families.items)
            array_push(&families, (struct family){family_of[at]});
        struct family *family = &families.items[family_of[at]];
        family->count++;
        family->total_ns += (range->end_ns - range->start_ns) >> 8;
    }
    array_sort(&families, compare_families);
    struct candidate best = {0};
    for (size_t i = 0;
         i < families.count && i < TRIED_FAMILIES && families.items[i].count >= FEWEST_STEPS; i++) {
        struct candidate candidate = try_family(model, scope, family_of, families.items[i].number);
        if (is_better(&candidate, &best)) {
            array_free(&best.first_ops);
            best = candidate;
        } else {
            array_free(&candidate.first_ops);
        }
    }
    free(family_of);
    free(stem_of_name);
    array_free(&families);
    map_free(&numbers);
    intern_free(&stems);
    return best;
}

static struct candidate by_launches(const struct model *model, const bool *scope, uint32_t stream)
{
    struct stream_loop loop = stream_loop_find(model, scope, stream);
    struct candidate candidate = {.range = NONE};
    if (loop.iterations < FEWEST_STEPS || loop.length < STEP_FEWEST_OPS)
        return candidate;
    for (uint32_t op = loop.first_op; candidate.covered < (int64_t)loop.iterations * loop.length;
         op = model->ops[op].next_in_stream) {
        if (!scope[op])
            continue;
        if (candidate.covered++ % loop.length == 0)
            array_push(&candidate.first_ops, op);
        candidate.last_op = op;
    }
    return candidate;
}

/* The steps must hold at least half as many operations as the busiest stream does. */
static struct candidate choose(const struct model *model, const bool *scope)
{
    const struct trace *trace = model->trace;
    int64_t *counts = memory_zeroed(trace->streams.count, sizeof *counts);
    uint32_t busiest = 0;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        uint32_t stream = trace_lane_of(trace, op)->stream;
        counts[stream] += scope[op];
        busiest = counts[stream] > counts[busiest] ? stream : busiest;
    }
    int64_t needed = divide_up(counts[busiest], 2);
    free(counts);
    struct candidate candidate = by_ranges(model, scope);
    if (candidate.covered < needed) {
        array_free(&candidate.first_ops);
        candidate = by_launches(model, scope, busiest);
    }
    if (candidate.covered < needed)
        array_free(&candidate.first_ops);
    return candidate;
}

static void measure(struct steps *steps, const struct trace *trace, const bool *scope,
                    const struct candidate *candidate)
{
    int64_t busy_until_ns = NEVER_NS;
    size_t next = 0;
    for (uint32_t op = candidate->first_ops.items[0]; op <= candidate->last_op; op++) {
        const struct trace_op *row = &trace->ops.items[op];
        if (next < candidate->first_ops.count && op == candidate->first_ops.items[next]) {
            int64_t carried_ns = max64(0, busy_until_ns - row->start_ns);
            if (next++) {
                array_last(&steps->all)->end_ns = row->start_ns;
                array_last(&steps->all)->busy_ns -= carried_ns;
            }
            array_push(&steps->all, (struct step){row->start_ns, .busy_ns = carried_ns});
        }
        if (!scope[op])
            continue;
        struct step *step = array_last(&steps->all);
        step->ops++;
        step->busy_ns += max64(0, row->end_ns - max64(row->start_ns, busy_until_ns));
        step->end_ns = busy_until_ns = max64(busy_until_ns, row->end_ns);
    }
}

/* The last step has no next one to end it, so it is left out where there are others. */
static void summarize(struct steps *steps, size_t first)
{
    struct median lengths = {0};
    steps->shortest_ns = INT64_MAX;
    steps->longest_ns = 0;
    for (size_t i = first; i == first || i + 1 < steps->all.count; i++) {
        int64_t length_ns = steps->all.items[i].end_ns - steps->all.items[i].start_ns;
        median_add(&lengths, length_ns);
        steps->shortest_ns = min64(steps->shortest_ns, length_ns);
        steps->longest_ns = max64(steps->longest_ns, length_ns);
    }
    steps->median_ns = median_of(&lengths, 0);
}

void steps_find(struct steps *steps, const struct model *model, const bool *scope,
                int64_t steady_from_ns)
{
    struct candidate candidate = choose(model, scope);
    *steps = (struct steps){.range = candidate.range};
    if (!candidate.first_ops.count)
        return;
    measure(steps, model->trace, scope, &candidate);
    array_free(&candidate.first_ops);
    size_t early = steps->all.count / 3;
    summarize(steps, early);
    int64_t slow_ns =
        max64((int64_t)(SLOWER * (double)steps->longest_ns), steps->longest_ns + HOST_WORK_NS);
    for (size_t i = 0; i + 1 < steps->all.count; i++) {
        const struct step *step = &steps->all.items[i];
        if (step->start_ns < steady_from_ns ||
            (i < early && step->end_ns - step->start_ns > slow_ns))
            steps->warm_up = i + 1;
    }
    summarize(steps, steps->warm_up);
}

void steps_free(struct steps *steps)
{
    array_free(&steps->all);
}
