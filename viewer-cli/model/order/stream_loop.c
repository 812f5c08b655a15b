/* Set-up before the loop and results after it are expected, so the search starts in the middle. */
#include "viewer-cli/model/order/stream_loop.h"

enum {
    CANDIDATES = 32, /* periods that are tried; bounds the cost */
    /* Two of the longest iterations that could overlap, as a stream's queue holds no more. */
    LONG_LOOP_OPS = 2048,
};

struct repeats {
    uint32_t period, first, length;
};

uint32_t stream_loop_symbol(const struct model *model, uint32_t op)
{
    const struct trace_op_config *op_config = trace_op_config_of(model->trace, op);
    if (op_config->kind == OP_KERNEL)
        return op_config->name + 2 * COPY_DIRECTION_COUNT;
    return op_config->kind == OP_COPY ? op_config->direction : COPY_DIRECTION_COUNT;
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
    return (struct repeats){
        .period = period, .first = first, .length = (end + period - first) / period * period};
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
    if (count < 2)
        return best;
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

/* A stream's operations in scope. */
struct sequence {
    uint32_t *ops, *symbols;
    uint32_t count;
};

static struct sequence sequence_of(const struct model *model, const bool *scope, uint32_t stream)
{
    const struct stream_facts *facts = &model->streams[stream];
    struct sequence sequence = {.ops = memory_zeroed(facts->op_count, sizeof(uint32_t)),
                                .symbols = memory_zeroed(facts->op_count, sizeof(uint32_t))};
    for (uint32_t op = facts->first_op; op != NONE; op = model->ops[op].next_in_stream) {
        if (scope && !scope[op])
            continue;
        sequence.ops[sequence.count] = op;
        sequence.symbols[sequence.count++] = stream_loop_symbol(model, op);
    }
    return sequence;
}

static struct stream_loop loop_of(const struct sequence *sequence, struct repeats found)
{
    if (!found.period)
        return (struct stream_loop){0};
    return (struct stream_loop){.iterations = found.length / found.period,
                                .length = found.period,
                                .first_op = sequence->ops[found.first]};
}

struct stream_loop stream_loop_find(const struct model *model, const bool *scope, uint32_t stream)
{
    struct sequence sequence = sequence_of(model, scope, stream);
    struct stream_loop loop = loop_of(&sequence, find_repeats(sequence.symbols, sequence.count));
    free(sequence.symbols);
    free(sequence.ops);
    return loop;
}

/* The shift at which a later loop reads most like the first. An iteration thus begins at the same
 * kernel wherever its stretch does. */
static uint32_t shift_to_match(const uint32_t *symbols, struct repeats first, struct repeats later)
{
    uint32_t best = 0;
    uint32_t most = 0;
    for (uint32_t shift = 0; shift < later.period; shift++) {
        uint32_t same = 0;
        while (same < first.period && same < later.period &&
               symbols[later.first + shift + same] == symbols[first.first + same])
            same++;
        best = same > most ? shift : best;
        most = same > most ? same : most;
    }
    return best;
}

struct dealer {
    const struct trace *trace;
    struct sequence sequence;
    uint32_t *iterations_of;
    uint32_t dealt;     /* iterations */
    int64_t iterations; /* that those stand for */
    struct repeats first, longest;
};

static void deal(struct dealer *dealer, struct repeats found)
{
    dealer->first = dealer->first.period ? dealer->first : found;
    uint32_t shift = shift_to_match(dealer->sequence.symbols, dealer->first, found);
    for (uint32_t at = 0; at < found.length; at++) {
        uint32_t op = dealer->sequence.ops[found.first + at];
        bool begins = at % found.period == shift;
        dealer->dealt += begins || !at;
        dealer->iterations += trace_weigh(dealer->trace, op, begins);
        if (dealer->iterations_of)
            dealer->iterations_of[op] = dealer->dealt - 1;
    }
    found.first += shift;
    dealer->longest = found.length > dealer->longest.length ? found : dealer->longest;
}

/* Each has a probe of LONG_LOOP_OPS mostly inside it, and is then followed to its ends. */
static void deal_long_loops(struct dealer *dealer)
{
    const uint32_t *symbols = dealer->sequence.symbols;
    uint32_t count = dealer->sequence.count;
    for (uint32_t from = 0, probe = 0; probe + LONG_LOOP_OPS <= count;) {
        struct repeats found = find_repeats(symbols + probe, LONG_LOOP_OPS);
        if (found.period)
            found = repeats_around(symbols + from, count - from, probe - from + found.first,
                                   found.period);
        probe += LONG_LOOP_OPS / 4;
        if (found.length < LONG_LOOP_OPS)
            continue;
        found.first += from;
        deal(dealer, found);
        probe = from = found.first + found.length;
    }
}

struct stream_loop stream_loop_to_deal(const struct model *model, const bool *scope,
                                       uint32_t stream, uint32_t *iterations_of)
{
    for (uint32_t op = model->streams[stream].first_op; model->first_dependency && op != NONE;
         op = model->ops[op].next_in_stream)
        if ((!scope || scope[op]) && trace_placement_of(model->trace, op)->in_graph)
            return (struct stream_loop){0};
    struct dealer dealer = {.trace = model->trace, .sequence = sequence_of(model, scope, stream)};
    dealer.iterations_of = iterations_of;
    deal_long_loops(&dealer);
    if (!dealer.dealt)
        deal(&dealer, find_repeats(dealer.sequence.symbols, dealer.sequence.count));
    struct stream_loop loop = loop_of(&dealer.sequence, dealer.longest);
    loop.iterations = (uint32_t)min64(dealer.iterations, UINT32_MAX);
    free(dealer.sequence.symbols);
    free(dealer.sequence.ops);
    return loop;
}
