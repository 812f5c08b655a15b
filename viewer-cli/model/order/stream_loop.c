/* Set-up before the loop and results after it are expected, so the search starts in the middle. */
#include "viewer-cli/model/order/stream_loop.h"

enum {
    CANDIDATES = 32, /* periods that are tried; bounds the cost */
};

struct repeats {
    uint32_t period, first, length;
};

uint32_t stream_loop_symbol(const struct model *model, uint32_t op)
{
    const struct trace_shape *shape = trace_shape_of(model->trace, op);
    if (shape->kind == OP_KERNEL)
        return shape->name + 2 * COPY_DIRECTION_COUNT;
    return shape->kind == OP_COPY ? shape->direction : COPY_DIRECTION_COUNT;
}

/* The longest stretch with this period that holds `anchor` and the symbol a period after it. */
static struct repeats repeats_around(const uint32_t *symbols, uint32_t count, uint32_t anchor,
                                     uint32_t period)
{
    uint32_t first = anchor;
    uint32_t end = anchor;
    while (first > 0 && symbols[first - 1] == symbols[first - 1 + period])
        first--;
    while (end + period < count && symbols[end] == symbols[end + period])
        end++;
    return (struct repeats){period, first, (end + period - first) / period * period};
}

static void consider(struct repeats *best, const uint32_t *symbols, uint32_t count, uint32_t anchor,
                     uint32_t period)
{
    if (!period || anchor + period >= count)
        return;
    /* A multiple of the best period, within its stretch, would only find that stretch again. */
    if (best->period && period % best->period == 0 && anchor >= best->first &&
        anchor + period < best->first + best->length && best->length > count / 2)
        return;
    struct repeats found = repeats_around(symbols, count, anchor, period);
    if (found.length >= 2 * period && found.length > best->length)
        *best = found;
}

/* The least shift under which the symbols match themselves, by the prefix function. */
static uint32_t shortest_period(const uint32_t *symbols, uint32_t count)
{
    if (!count)
        return 0;
    uint32_t *border = memory_zeroed(count, sizeof *border);
    for (uint32_t i = 1, matched = 0; i < count; i++) {
        while (matched && symbols[i] != symbols[matched])
            matched = border[matched - 1];
        matched += symbols[i] == symbols[matched];
        border[i] = matched;
    }
    uint32_t period = count - border[count - 1];
    free(border);
    return period;
}

static struct repeats find_repeats(const uint32_t *symbols, uint32_t count)
{
    struct repeats best = {0};
    uint32_t middle = (count - 1) / 2;
    int tried = 0;
    for (uint32_t period = 1; period <= count / 2 && tried < CANDIDATES; period++) {
        if (symbols[middle + period] == symbols[middle]) {
            consider(&best, symbols, count, middle, period);
            tried++;
        } else if (period <= middle && symbols[middle - period] == symbols[middle]) {
            consider(&best, symbols, count, middle - period, period);
            tried++;
        }
    }
    /* A long loop body can hold the middle symbol more often than that. */
    consider(&best, symbols, count, count / 4, shortest_period(symbols + count / 4, count / 2));
    return best;
}

struct stream_loop stream_loop_find(const struct model *model, const bool *scope, uint32_t stream)
{
    const struct stream_facts *facts = &model->streams[stream];
    uint32_t *symbols = memory_zeroed(facts->op_count, sizeof *symbols);
    uint32_t *ops = memory_zeroed(facts->op_count, sizeof *ops);
    uint32_t count = 0;
    for (uint32_t op = facts->first_op; op != NONE; op = model->ops[op].next_in_stream) {
        if (scope && !scope[op])
            continue;
        ops[count] = op;
        symbols[count++] = stream_loop_symbol(model, op);
    }
    struct repeats found = count < 2 ? (struct repeats){0} : find_repeats(symbols, count);
    struct stream_loop loop = {0};
    if (found.period)
        loop = (struct stream_loop){found.length / found.period, found.period, found.first,
                                    ops[found.first]};
    free(symbols);
    free(ops);
    return loop;
}

struct stream_loop stream_loop_to_deal(const struct model *model, const bool *scope,
                                       uint32_t stream)
{
    for (uint32_t op = model->streams[stream].first_op; model->first_dependency && op != NONE;
         op = model->ops[op].next_in_stream)
        if ((!scope || scope[op]) && trace_lane_of(model->trace, op)->in_graph)
            return (struct stream_loop){0};
    return stream_loop_find(model, scope, stream);
}
