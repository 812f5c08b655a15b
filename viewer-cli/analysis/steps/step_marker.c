#include "viewer-cli/analysis/steps/step_marker.h"

#include "viewer-cli/analysis/steps/step_choice.h"
#include "viewer-cli/analysis/steps/step_ranges.h"
#include "viewer-cli/analysis/steps/step_requests.h"
#include "viewer-cli/analysis/steps/step_visits.h"
#include "viewer-cli/model/order/stream_loop.h"

#include <string.h>

#define SEVERAL_KEYS (NONE - 1)
#define HASH_BASE UINT64_C(0x9e3779b97f4a7c15)

enum {
    LONGEST_KEY = 1024, /* launches; less than the lead of a segment */
    BRIDGED_STEPS = 4,  /* a choice */
};

struct keyed_op {
    uint64_t key;
    uint32_t op;
};
typedef ARRAY(struct keyed_op) keyed_list;

static keyed_list keys_of_stacks(const struct model *model, const bool *scope)
{
    visit_list visits = step_visits_find(model, scope);
    keyed_list list = {0};
    array_each (visit, &visits)
        array_push(&list, (struct keyed_op){.key = visit->frame, .op = visit->first_op});
    array_free(&visits);
    return list;
}

/* A rolling hash of each operation and those that follow it in the stream. */
static keyed_list keys_of_launches(const struct step_marker *marker, const struct model *model,
                                   const bool *scope)
{
    keyed_list list = {0};
    uint64_t hash = 0;
    uint64_t power = 1;
    for (uint32_t op = model->streams[marker->stream].first_op; op != NONE;
         op = model->ops[op].next_in_stream) {
        if (!scope[op])
            continue;
        array_push(&list, (struct keyed_op){.key = stream_loop_symbol(model, op) + 1, .op = op});
        hash = hash * HASH_BASE + array_last(&list)->key;
        if (list.count < marker->length) {
            power *= HASH_BASE;
            continue;
        }
        struct keyed_op *first = &list.items[list.count - marker->length];
        uint64_t oldest = first->key;
        first->key = hash;
        hash -= oldest * power;
    }
    list.count = list.count < marker->length ? 0 : list.count - marker->length + 1;
    return list;
}

static keyed_list keys_of(const struct step_marker *marker, const struct model *model,
                          const bool *scope)
{
    return marker->sign == SIGN_STACKS ? keys_of_stacks(model, scope)
                                       : keys_of_launches(marker, model, scope);
}

static void learn_keys(struct step_marker *marker, const struct model *model, const bool *scope,
                       const struct step_marks *marks)
{
    marker->stream = trace_placement_of(model->trace, marks->first_ops.items[0])->stream;
    marker->length = (uint32_t)clamp64(marks->covered / marker->steps, 1, LONGEST_KEY);
    keyed_list list = keys_of(marker, model, scope);
    struct map counts = {0};
    bool is_in_steps = false;
    array_each (keyed, &list) {
        uint32_t count = map_get(&counts, keyed->key);
        is_in_steps ^=
            keyed->op == marks->first_ops.items[0] || keyed->op == *array_last(&marks->first_ops);
        if (is_in_steps)
            map_put(&counts, keyed->key, count == NONE ? 1 : count + 1);
    }
    array_each (keyed, &list) {
        if (map_get(&counts, keyed->key) != marks->first_ops.count - 1)
            continue;
        uint32_t key = map_number(&marker->keys, keyed->key);
        uint32_t symbol = stream_loop_symbol(model, keyed->op);
        uint32_t known = map_get(&marker->key_of_symbol, symbol);
        map_put(&marker->key_of_symbol, symbol, known == NONE || known == key ? key : SEVERAL_KEYS);
    }
    map_free(&counts);
    array_free(&list);
}

/* A part of a run begins anywhere in a step, but the loop's line and its layers show only among
 * whole steps. Frames are stored as the program comes to them, so the lowest begins a step. */
static void learn_loop(struct step_marker *marker, const struct model *model, const bool *scope)
{
    keyed_list list = keys_of_stacks(model, scope);
    struct keyed_op first = {.key = UINT64_MAX};
    uint32_t end = 0;
    array_each (keyed, &list) {
        if (keyed->key < first.key && map_get(&marker->keys, keyed->key) != NONE)
            first = *keyed;
        end = keyed->key == first.key ? keyed->op : end;
    }
    bool *whole = memory_zeroed(model->trace->ops.count, sizeof *whole);
    const struct trace_op *ops = model->trace->ops.items;
    for (uint32_t op = 0; end && op < model->trace->ops.count; op++)
        whole[op] = scope[op] && ops[op].call >= ops[first.op].call && ops[op].call < ops[end].call;
    struct step_marks marks = step_marks_choose(model, whole, false);
    marker->loop = marks.loop;
    marker->layers = marks.layers;
    marker->micro_steps = marks.micro_steps;
    array_free(&marks.first_ops);
    array_free(&list);
    free(whole);
}

/* Returns a new array: the scope within the burst that has the most of it. */
static bool *fullest_burst(const struct model *model, const bool *scope)
{
    const struct trace *trace = model->trace;
    bool *burst = memory_copy(scope, trace->ops.count, sizeof *scope);
    uint32_t best_first = 0;
    uint32_t best_end = (uint32_t)trace->ops.count;
    int64_t best_count = 0;
    for (size_t i = 0; i < model->burst_starts_ns.count; i++) {
        const int64_t *starts_ns = &model->burst_starts_ns.items[i];
        uint32_t first = trace_first_op_from(trace, starts_ns[0]);
        uint32_t end = trace_first_op_from(
            trace, i + 1 < model->burst_starts_ns.count ? starts_ns[1] : INT64_MAX);
        int64_t count = 0;
        for (uint32_t op = first; op < end; op++)
            count += scope[op];
        if (count > best_count) {
            best_first = first;
            best_end = end;
            best_count = count;
        }
    }
    memset(burst, false, best_first);
    memset(burst + best_end, false, trace->ops.count - best_end);
    return burst;
}

static struct step_marker marker_of(const struct trace *trace, const bool *scope,
                                    const struct step_marks *marks)
{
    size_t count = marks->first_ops.count;
    struct step_marker marker = {.sign = count ? marks->sign : SIGN_NONE,
                                 .has_twins = marks->has_twins,
                                 .range_name = NONE,
                                 .loop = marks->loop,
                                 .layers = marks->layers,
                                 .micro_steps = marks->micro_steps,
                                 .steps = (int64_t)count};
    if (marker.sign == SIGN_RANGES) {
        marker.process = trace->threads.items[trace->ranges.items[marks->range].thread].process;
        marker.range_name = trace->ranges.items[marks->range].name;
    }
    if (count >= FEWEST_STEPS) {
        const uint32_t *middle = &marks->first_ops.items[count / 2];
        marker.step_ns = trace->ops.items[middle[1]].start_ns - trace->ops.items[*middle].start_ns;
        for (uint32_t op = *middle; op < middle[1]; op++)
            marker.step_ops += scope[op];
    }
    return marker;
}

struct step_marker step_marker_learn(const struct model *model, const bool *scope,
                                     bool is_whole_run)
{
    const struct trace *trace = model->trace;
    bool is_list = is_whole_run && !model->burst_starts_ns.count;
    bool *part = fullest_burst(model, scope);
    struct step_marks marks = step_marks_choose(model, part, is_list);
    if (!is_list && marks.first_ops.count < FEWEST_STEPS)
        marks.first_ops.count = 0;
    struct step_marker marker = marker_of(trace, part, &marks);
    marker.is_list = is_list;
    if (marker.sign && is_list) {
        array_each (op, &marks.first_ops)
            map_number(&marker.keys, (uint64_t)trace->ops.items[*op].id);
        marker.last_start_ns = trace->ops.items[marks.last_op].start_ns;
    } else if (step_marker_has_phases(&marker)) {
        learn_keys(&marker, model, part, &marks);
        if (marker.sign == SIGN_STACKS)
            learn_loop(&marker, model, part);
    }
    if (marker.sign != SIGN_REQUESTS)
        marker.sorter = apart_sorter_start(&marks, trace, part);
    array_free(&marks.first_ops);
    free(part);
    return marker;
}

struct step_marker step_marker_learn_outer(const struct model *model, const bool *scope)
{
    struct step_marks marks = step_ranges_find(model, scope, 1);
    int64_t ops = 0;
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        ops += scope[op];
    bool is_outer = marks.first_ops.count < FEWEST_STEPS && 2 * marks.covered >= ops;
    marks.sign = is_outer ? SIGN_RANGES : SIGN_NONE;
    struct step_marker marker = marker_of(model->trace, scope, &marks);
    array_free(&marks.first_ops);
    return marker;
}

static void mark_listed(const struct step_marker *marker, const struct trace *trace,
                        const bool *scope, struct step_mark *marks)
{
    for (uint32_t op = 0; op < trace->ops.count; op++)
        if (scope[op])
            marks[op] = (struct step_mark){
                .key = map_get(&marker->keys, (uint64_t)trace->ops.items[op].id) + 1,
                .is_in_loop = trace->ops.items[op].start_ns <= marker->last_start_ns};
}

static void mark_requests(const struct model *model, const bool *scope, struct step_mark *marks)
{
    struct step_marks requests = step_requests_find(model, scope);
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        marks[op].is_in_loop |= scope[op];
    array_each (op, &requests.first_ops)
        marks[*op].key = (uint32_t)model->trace->ops.items[*op].id * 2 + 1;
    array_free(&requests.first_ops);
}

/* Another operation in the midst of a step spoils the keys of the launches before it. Between two
 * good keys that are close, a launch thus counts by itself, if each step has only one like it. */
static void mark_keys(const struct step_marker *marker, const struct model *model,
                      const bool *scope, struct step_mark *marks)
{
    keyed_list list = keys_of(marker, model, scope);
    const struct keyed_op *last = NULL;
    array_each (keyed, &list) {
        marks[keyed->op].key = map_get(&marker->keys, keyed->key) + 1;
        if (!marks[keyed->op].key)
            continue;
        bool is_close = last && marker->sign == SIGN_LAUNCHES &&
                        keyed - last <= BRIDGED_STEPS * (int64_t)marker->length;
        while (is_close && ++last < keyed) {
            uint32_t key = map_get(&marker->key_of_symbol, stream_loop_symbol(model, last->op));
            marks[last->op].key = key < SEVERAL_KEYS ? key + 1 : 0;
        }
        last = keyed;
    }
    array_free(&list);
}

void step_marker_apply(const struct step_marker *marker, const struct model *model,
                       const bool *scope, struct step_mark *marks)
{
    if (marker->is_list) {
        mark_listed(marker, model->trace, scope, marks);
    } else if (marker->sign == SIGN_REQUESTS) {
        mark_requests(model, scope, marks);
    } else if (marker->sign == SIGN_RANGES) {
        step_ranges_mark(model, scope, marker->process, marker->range_name, marks);
    } else if (marker->sign) {
        mark_keys(marker, model, scope, marks);
    }
}

void step_marker_free(struct step_marker *marker)
{
    map_free(&marker->keys);
    map_free(&marker->key_of_symbol);
    apart_sorter_free(&marker->sorter);
}
