#include "viewer-cli/analysis/steps/step_marker.h"

#include "viewer-cli/analysis/steps/step_choice.h"
#include "viewer-cli/analysis/steps/step_ranges.h"
#include "viewer-cli/model/order/stream_loop.h"

#include <string.h>

enum {
    LONGEST_SYMBOL = 1024 /* launches; less than the lead of a segment */
};

struct symbol {
    uint64_t hash;
    uint32_t op;
    uint32_t rank; /* lower for what the program did first */
};
typedef ARRAY(struct symbol) symbol_list;

/* One for each run of kernels that have one stack. */
static symbol_list symbols_of_stacks(const struct model *model, const bool *scope)
{
    const struct trace *trace = model->trace;
    symbol_list symbols = {0};
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        uint32_t frame = trace_call_info_of(trace, call)->frame;
        uint32_t op = model->calls[call].first_op;
        while (op != NONE && (!scope[op] || trace_shape_of(trace, op)->kind != OP_KERNEL))
            op = model->ops[op].next_of_call;
        if (op != NONE && frame != NONE && (!symbols.count || array_last(&symbols)->hash != frame))
            array_push(&symbols, (struct symbol){frame, op, frame});
    }
    return symbols;
}

static symbol_list symbols_of(const struct step_marker *marker, const struct model *model,
                              const bool *scope)
{
    if (marker->sign == SIGN_STACKS)
        return symbols_of_stacks(model, scope);
    symbol_list symbols = {0};
    for (uint32_t op = model->streams[marker->stream].first_op; op != NONE;
         op = model->ops[op].next_in_stream)
        if (scope[op])
            array_push(&symbols, (struct symbol){stream_loop_symbol(model, op), op,
                                                 model->trace->ops.items[op].shape});
    for (size_t half = 1; half < marker->length; half *= 2) {
        symbols.count -= half < symbols.count ? half : symbols.count;
        for (size_t i = 0; i < symbols.count; i++)
            symbols.items[i].hash =
                hash_bytes((uint64_t[]){symbols.items[i].hash, symbols.items[i + half].hash},
                           2 * sizeof(uint64_t));
    }
    return symbols;
}

/* A part of a run begins anywhere in a step. So of the symbols that each step has once, this takes
 * the one that the program came to first. */
static bool choose_symbol(struct step_marker *marker, const struct model *model, const bool *scope,
                          const struct step_marks *marks)
{
    symbol_list symbols = symbols_of(marker, model, scope);
    uint32_t first_op = marks->first_ops.items[0];
    uint32_t end_op = *array_last(&marks->first_ops);
    struct map counts = {0};
    array_each (symbol, &symbols)
        if (symbol->op >= first_op && symbol->op < end_op)
            map_put(&counts, symbol->hash,
                    map_get(&counts, symbol->hash) == NONE ? 1
                                                           : map_get(&counts, symbol->hash) + 1);
    uint32_t rank = NONE;
    array_each (symbol, &symbols) {
        if (map_get(&counts, symbol->hash) == marks->first_ops.count - 1 && symbol->rank < rank) {
            marker->symbol = symbol->hash;
            rank = symbol->rank;
        }
    }
    map_free(&counts);
    array_free(&symbols);
    return rank != NONE;
}

/* The loop's line and its layers show only among whole steps. */
static void learn_loop(struct step_marker *marker, const struct model *model, const bool *scope)
{
    size_t count = model->trace->ops.count;
    bool *whole = memory_zeroed(count, sizeof *whole);
    step_marker_apply(marker, model, scope, whole);
    const bool *first = memchr(whole, true, count);
    const bool *last = memrchr(whole, true, count);
    for (size_t op = 0; op < count; op++)
        whole[op] = scope[op] && first && &whole[op] >= first && &whole[op] < last;
    struct step_marks marks = step_marks_choose(model, whole);
    marker->loop = marks.loop;
    marker->layers = marks.layers;
    array_free(&marks.first_ops);
    free(whole);
}

static void learn_repeats(struct step_marker *marker, const struct model *model, const bool *scope,
                          const struct step_marks *marks)
{
    const struct trace *trace = model->trace;
    marker->sign = marks->sign;
    if (marks->sign == SIGN_RANGES) {
        marker->process = trace->threads.items[trace->ranges.items[marks->range].thread].process;
        marker->range_name = trace->ranges.items[marks->range].name;
        return;
    }
    marker->stream = trace_lane_of(trace, marks->first_ops.items[0])->stream;
    for (marker->length = 1; !choose_symbol(marker, model, scope, marks); marker->length *= 2) {
        if (marks->sign == SIGN_STACKS || marker->length == LONGEST_SYMBOL) {
            marker->sign = SIGN_NONE;
            return;
        }
    }
    if (marks->sign == SIGN_STACKS)
        learn_loop(marker, model, scope);
}

/* Returns a new array: the scope within the burst that has the most of it. The first is taken
 * only if it is alone, as it may hold the start-up. */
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

struct step_marker step_marker_learn(const struct model *model, const bool *scope)
{
    struct step_marker marker = {.range_name = NONE, .loop = NONE};
    bool *part = fullest_burst(model, scope);
    struct steps steps = NO_STEPS;
    if (model->no_work.count)
        steps_find(&steps, model, part, NEVER_NS);
    if (steps.are_requests) {
        marker.sign = SIGN_REQUESTS;
    } else {
        steps_free(&steps);
        struct step_marks marks = step_marks_choose(model, part);
        if (marks.first_ops.count >= FEWEST_STEPS) {
            learn_repeats(&marker, model, part, &marks);
            steps_measure(&steps, model, part, &marks);
            marker.sorter = apart_sorter_start(&steps, model->trace, part);
        }
        array_free(&marks.first_ops);
    }
    if (marker.sign && steps.all.count) {
        const struct step *step = &steps.all.items[steps.all.count / 2];
        marker.step_ops = step->ops;
        marker.step_ns = step->end_ns - step->start_ns;
    }
    steps_free(&steps);
    free(part);
    return marker;
}

void step_marker_apply(const struct step_marker *marker, const struct model *model,
                       const bool *scope, bool *begins)
{
    if (marker->sign == SIGN_RANGES) {
        struct step_marks marks =
            step_ranges_like(model, scope, marker->process, marker->range_name);
        array_each (op, &marks.first_ops)
            begins[*op] = true;
        array_free(&marks.first_ops);
    } else if (marker->sign == SIGN_STACKS || marker->sign == SIGN_LAUNCHES) {
        symbol_list symbols = symbols_of(marker, model, scope);
        array_each (symbol, &symbols)
            begins[symbol->op] |= symbol->hash == marker->symbol;
        array_free(&symbols);
    }
}

void step_marker_free(struct step_marker *marker)
{
    apart_sorter_free(&marker->sorter);
}
