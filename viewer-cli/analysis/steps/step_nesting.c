#include "viewer-cli/analysis/steps/step_nesting.h"

bool step_nesting_reads_back(const struct trace *trace, const bool *scope,
                             const struct step_marks *marks)
{
    size_t reading = 0;
    for (size_t round = 1; round < marks->first_ops.count; round++) {
        bool reads = false;
        for (uint32_t op = marks->first_ops.items[round - 1];
             !reads && op < marks->first_ops.items[round]; op++)
            reads = scope[op] && trace_op_config_of(trace, op)->kind == OP_COPY &&
                    trace_op_config_of(trace, op)->direction == COPY_TO_HOST;
        reading += reads;
    }
    return 4 * reading >= 3 * (marks->first_ops.count - 1);
}

/* The first stack that is visited on the way to each visit to the marker, and not after the last.
 */
static uint32_t find_opener(const struct trace *trace, const visit_list *visits, uint32_t marker)
{
    uint32_t *streaks = memory_zeroed(trace->frames.count, sizeof *streaks);
    uint32_t rounds = 0;
    array_each (visit, visits) {
        streaks[visit->frame] += streaks[visit->frame] == rounds;
        rounds += visit->frame == marker;
    }
    const struct visit *opener = visits->items;
    while (opener->frame != marker && streaks[opener->frame] != rounds)
        opener++;
    free(streaks);
    return opener->frame;
}

uint32_t step_nesting_rewind(const struct trace *trace, const visit_list *visits, uint32_t marker,
                             struct step_marks *marks)
{
    uint32_t opener = find_opener(trace, visits, marker);
    uint32_t *firsts = marks->first_ops.items;
    const struct visit *start = NULL;
    size_t round = 0;
    array_each (visit, visits) {
        start = !start && visit->frame == opener ? visit : start;
        if (visit->frame != marker || !start)
            continue;
        while (round < marks->first_ops.count && firsts[round] < visit->first_op)
            round++;
        if (round < marks->first_ops.count && firsts[round] == visit->first_op &&
            start->first_op < visit->first_op && (!round || start->first_op > firsts[round - 1])) {
            firsts[round] = start->first_op;
            for (; !round && start < visit; start++)
                marks->covered += start->ops;
        }
        start = NULL;
    }
    return opener;
}
