#include "viewer-cli/analysis/steps/step_ranges.h"

#include "viewer-cli/analysis/measure/ranges.h"
#include "viewer-cli/analysis/steps/range_names.h"

#include <string.h>

enum {
    TRIED_FAMILIES = 4, /* bounds the cost */
};

/* The ranges of one process whose names differ only in their numbers, as "step 1" and "step 2". */
struct family {
    uint32_t number;
    size_t count;
    int64_t total_ns;
    bool repeats; /* often enough */
    enum range_meaning meaning;
};

static uint32_t stem_of(struct intern *stems, const char *name)
{
    char *stem = range_stem(name);
    uint32_t number = intern_bytes(stems, stem, strlen(stem), NULL);
    free(stem);
    return number;
}

static int rank_of(const struct family *family)
{
    return family->meaning >= RANGE_PROFILER_STEP ? (int)family->meaning : 0;
}

static int compare_families(const void *left, const void *right)
{
    const struct family *a = left;
    const struct family *b = right;
    int order = compare64(rank_of(b), rank_of(a));
    order = order ? order : compare64(b->repeats, a->repeats);
    order = order ? order : compare64(b->total_ns, a->total_ns);
    return order ? order : compare64(a->number, b->number);
}

/* Takes the new array `included`, by range. `marks` may be NULL. */
static struct step_marks mark_ranges(const struct model *model, const bool *scope, bool *included,
                                     struct step_mark *marks)
{
    const struct trace *trace = model->trace;
    struct range_index index;
    ranges_index(&index, model, included);
    struct step_marks candidate = step_marks_none();
    candidate.sign = SIGN_RANGES;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        uint32_t range = scope[op] ? ranges_of_op(&index, op) : NONE;
        if (range == NONE)
            continue;
        if (marks)
            marks[op] = (struct step_mark){
                .key = included[range] ? (uint32_t)trace->ranges.items[range].start_ns | 1 : 0,
                .is_in_loop = true};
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

static struct step_marks try_family(const struct model *model, const bool *scope,
                                    const uint32_t *family_of, const struct family *family)
{
    bool *included = memory_zeroed(model->trace->ranges.count, sizeof *included);
    for (size_t range = 0; range < model->trace->ranges.count; range++)
        included[range] = family_of[range] == family->number;
    struct step_marks marks = mark_ranges(model, scope, included, NULL);
    marks.is_sure = family->meaning >= RANGE_CALLED_STEP;
    return marks;
}

void step_ranges_mark(const struct model *model, const bool *scope, uint32_t process, uint32_t name,
                      struct step_mark *marks)
{
    const struct trace *trace = model->trace;
    bool *included = memory_zeroed(trace->ranges.count, sizeof *included);
    struct intern stems = {0};
    struct map stem_of_name = {0};
    uint32_t wanted = stem_of(&stems, trace->names.items[name].text);
    array_each (range, &trace->ranges) {
        if (map_get(&stem_of_name, range->name) == NONE)
            map_put(&stem_of_name, range->name,
                    stem_of(&stems, trace->names.items[range->name].text));
        included[range - trace->ranges.items] =
            map_get(&stem_of_name, range->name) == wanted &&
            trace->threads.items[range->thread].process == process;
    }
    map_free(&stem_of_name);
    intern_free(&stems);
    free(mark_ranges(model, scope, included, marks).first_ops.items);
}

/* A range around several others, such as an epoch, covers as much as they do. Of two alike, the
 * step is the one that is called so, or else the one that repeats more often. Where neither
 * repeats, it is the shorter, which is tried later. */
static bool is_better(const struct step_marks *candidate, const struct step_marks *best)
{
    bool is_alike = 100 * llabs(candidate->covered - best->covered) <= best->covered;
    size_t count = candidate->first_ops.count;
    if (!is_alike)
        return candidate->covered > best->covered;
    if (candidate->is_sure != best->is_sure && count >= FEWEST_STEPS &&
        best->first_ops.count >= FEWEST_STEPS)
        return candidate->is_sure;
    return (count > best->first_ops.count || best->first_ops.count < FEWEST_STEPS) &&
           candidate->covered >= STEP_FEWEST_OPS * (int64_t)count;
}

struct step_marks step_ranges_find(const struct model *model, const bool *scope, size_t fewest)
{
    const struct trace *trace = model->trace;
    struct intern stems = {0};
    struct map numbers = {0};
    ARRAY(struct family) families = {0};
    uint32_t *stem_of_name = indices_of_none(trace->names.count);
    uint32_t *family_of = indices_of_none(trace->ranges.count);
    enum range_meaning *meanings = range_meanings(trace);
    for (size_t at = 0; at < trace->ranges.count; at++) {
        const struct trace_range *range = &trace->ranges.items[at];
        if (meanings[at] != RANGE_UNKNOWN && meanings[at] < RANGE_CALLED_STEP)
            continue;
        if (stem_of_name[range->name] == NONE)
            stem_of_name[range->name] = stem_of(&stems, trace->names.items[range->name].text);
        family_of[at] = map_number(&numbers, pair_key(trace->threads.items[range->thread].process,
                                                      stem_of_name[range->name]));
        if (family_of[at] == families.count || !families.items)
            array_push(&families,
                       (struct family){.number = family_of[at], .meaning = meanings[at]});
        struct family *family = &families.items[family_of[at]];
        family->repeats = ++family->count >= fewest;
        family->total_ns += (range->end_ns - range->start_ns) >> 8;
    }
    array_sort(&families, compare_families);
    struct step_marks best = step_marks_none();
    bool is_named = families.count && rank_of(families.items);
    if (is_named)
        best = try_family(model, scope, family_of, families.items);
    for (size_t i = 0;
         !is_named && i < families.count && i < TRIED_FAMILIES && families.items[i].repeats; i++) {
        struct step_marks candidate = try_family(model, scope, family_of, &families.items[i]);
        if (candidate.first_ops.count >= fewest && is_better(&candidate, &best)) {
            array_free(&best.first_ops);
            best = candidate;
        } else {
            array_free(&candidate.first_ops);
        }
    }
    free(meanings);
    free(family_of);
    free(stem_of_name);
    array_free(&families);
    map_free(&numbers);
    intern_free(&stems);
    return best;
}
