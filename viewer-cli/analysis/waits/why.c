#include "viewer-cli/analysis/waits/why.h"

uint32_t why_find_op(const struct trace *trace, int64_t id)
{
    for (uint32_t op = 0; op < trace->ops.count; op++)
        if (trace->ops.items[op].id == id)
            return op;
    return NONE;
}

static int compare_gates(const void *left, const void *right)
{
    const struct why_gate *a = left;
    const struct why_gate *b = right;
    int order = compare64(a->gate.opened_ns, b->gate.opened_ns);
    return order ? order : compare64(a->is_last, b->is_last);
}

static void list_gates(struct why *why, const struct model *model, uint32_t op)
{
    const struct trace_op *row = &model->trace->ops.items[op];
    const struct op_facts *facts = &model->ops[op];
    int64_t opened_ns = facts->follows_host ? facts->issued_ns : facts->gpu_ready_ns;
    bool is_plain = !facts->cause || ((facts->follows_host || facts->follows_ordering) &&
                                      row->start_ns - opened_ns <= TOLERANCE_NS);
    struct gate blamed = {.cause = facts->cause,
                          .opened_ns = row->start_ns,
                          .blocker = facts->blocker,
                          .held_by = facts->held_by,
                          .limiter = facts->limiter,
                          .lacking = facts->lacking,
                          .is_inferred = facts->is_inferred};

    struct gate orderings[ORDERING_GATE_COUNT];
    gates_of_orderings(model, op, orderings);
    for (int kind = 0; kind < ORDERING_GATE_COUNT; kind++)
        if (orderings[kind].cause)
            array_push(&why->gates,
                       (struct why_gate){.gate = orderings[kind],
                                         .is_host = false,
                                         .is_last = is_plain && facts->follows_ordering &&
                                                    orderings[kind].cause == facts->cause});
    if (row->call != NONE) {
        bool is_last = is_plain && facts->follows_host;
        struct gate host = is_last ? blamed : NO_GATE;
        host.opened_ns = facts->issued_ns;
        array_push(&why->gates,
                   (struct why_gate){.gate = host, .is_host = true, .is_last = is_last});
    }
    if (!is_plain && row->call != NONE) {
        const struct trace_op *blocker =
            facts->blocker == NONE ? NULL : &model->trace->ops.items[facts->blocker];
        bool opens_at_start = facts->cause == CAUSE_HARDWARE_QUEUE && !facts->waits_for_channel_end;
        if (blocker)
            blamed.opened_ns =
                min64(row->start_ns, opens_at_start ? blocker->start_ns : blocker->end_ns);
        array_push(&why->gates,
                   (struct why_gate){.gate = blamed, .is_host = false, .is_last = true});
    }
    array_sort(&why->gates, compare_gates);
}

static bool only_follows_stream(const struct model *model, uint32_t op)
{
    return op != NONE && model->ops[op].cause == CAUSE_STREAM_ORDER && model->ops[op].blocker < op;
}

static int compare_delays(const void *left, const void *right)
{
    const struct wait *a = left;
    const struct wait *b = right;
    return a->op != b->op ? compare64(a->op, b->op) : compare64(a->cause, b->cause);
}

void why_index_build(struct why_index *index, const struct model *model)
{
    size_t count = model->trace->ops.count;
    *index = (struct why_index){.model = model,
                                .advisor = advisor_start(model->trace),
                                .stream_heads = indices_of_none(count),
                                .line_lengths = memory_zeroed(count, sizeof *index->line_lengths)};
    ranges_index(&index->ranges, model, NULL);
    array_each (delay, &model->kernel_delays)
        if (cause_has(delay->cause, CAUSE_IN_KERNEL))
            array_push(&index->delays, wait_of_delay(delay));
    array_sort(&index->delays, compare_delays);
    for (uint32_t op = 0; op < count; op++) {
        uint32_t blocker = model->ops[op].blocker;
        bool skips = only_follows_stream(model, op) && only_follows_stream(model, blocker);
        index->stream_heads[op] = skips ? index->stream_heads[blocker] : blocker;
        index->line_lengths[op] = skips ? index->line_lengths[blocker] + 1 : 0;
    }
}

void why_index_free(struct why_index *index)
{
    ranges_free(&index->ranges);
    advisor_free(&index->advisor);
    array_free(&index->delays);
    free(index->stream_heads);
    free(index->line_lengths);
}

void why_analyse(struct why *why, const struct why_index *index, uint32_t op, size_t most_entries)
{
    const struct model *model = index->model;
    *why = (struct why){.op = op, .range = ranges_of_op(&index->ranges, op)};
    list_gates(why, model, op);
    const struct op_facts *facts = &model->ops[op];
    struct idle_stretch late = {.start_ns = facts->issued_ns - facts->waited_ns,
                                .end_ns = facts->issued_ns,
                                .ended_by = op};
    why->parts = parts_find(&index->advisor, model, facts->cause, &late, 1);
    for (size_t at = FIRST_NOT(i, index->delays.count, index->delays.items[i].op < op);
         at < index->delays.count && index->delays.items[at].op == op; at++)
        array_push(&why->delays, index->delays.items[at]);
    while (op != NONE && why->chain.count < most_entries) {
        struct chain_entry entry = {wait_of(model, op), index->line_lengths[op]};
        uint32_t next = index->stream_heads[op];
        array_push(&why->chain, entry);
        /* Blockers start earlier, in any trace that is consistent. */
        op = next < op ? next : NONE;
    }
    why->chain_goes_on = op != NONE;
}

void why_free(struct why *why)
{
    array_free(&why->gates);
    array_free(&why->chain);
    array_free(&why->delays);
    parts_free(&why->parts);
    gap_causes_free(&why->gap);
}
