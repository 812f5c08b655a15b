#include "viewer-cli/analysis/steps/step_checks.h"

/* Choices. */
#define COVERED_SHARE (2.0 / 3)
#define COVERED_SHARE_WITH_TUNING (1.0 / 3)
#define UNLIKE 3.0 /* so many times the work of another round */
#define UNLIKE_IN_SIZE 1.1
enum {
    MANY_ROUNDS = 8, /* fewer could be the cases of a benchmark, unless they have one size */
};

typedef ARRAY(int64_t) amount_list;

struct work {
    int64_t before_ns, in_steps_ns, after_ns;
    int64_t late_ns; /* that ran once the step after the one that launched it had begun */
    amount_list times_ns, blocks; /* by step: from its first operation to the next one's */
};

static int64_t late_ns_of(const struct trace *trace, const struct step_marks *marks, uint32_t op)
{
    const struct trace_op *ops = trace->ops.items;
    const uint32_t *firsts = marks->first_ops.items;
    size_t next = FIRST_NOT(i, marks->first_ops.count, ops[firsts[i]].call <= ops[op].call);
    if (!next || next == marks->first_ops.count ||
        trace_process_of(trace, op) != trace_process_of(trace, firsts[next]))
        return 0;
    return max64(0, ops[op].end_ns - max64(ops[op].start_ns, ops[firsts[next]].start_ns));
}

/* A collective's time is mostly that of the other ranks, and large copies load the data. */
static struct work measure(const struct model *model, const bool *scope,
                           const struct step_marks *marks)
{
    const struct trace *trace = model->trace;
    bool has_compute = false;
    for (uint32_t op = 0; op < trace->ops.count && !has_compute; op++)
        has_compute = scope[op] && model_computes(model, op);
    struct work work = {0};
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        size_t begun = work.times_ns.count;
        if (begun < marks->first_ops.count && op == marks->first_ops.items[begun]) {
            array_push(&work.times_ns, 0);
            array_push(&work.blocks, 0);
        }
        if (!scope[op] || (has_compute && !model_computes(model, op)))
            continue;
        int64_t ns = trace_length_of(trace, op);
        if (!work.times_ns.count) {
            work.before_ns += ns;
        } else if (op > marks->last_op) {
            work.after_ns += ns;
        } else {
            work.in_steps_ns += ns;
            work.late_ns += late_ns_of(trace, marks, op);
            *array_last(&work.times_ns) += ns;
            *array_last(&work.blocks) += min64(trace_op_config_of(trace, op)->blocks, INT32_MAX);
        }
    }
    return work;
}

static bool holds_most(const struct work *work, bool may_tune)
{
    double own = (double)work->in_steps_ns;
    double all = own + (double)work->before_ns + (double)work->after_ns;
    return own >= COVERED_SHARE * (own + (double)work->after_ns) &&
           own >= (may_tune ? COVERED_SHARE_WITH_TUNING : COVERED_SHARE) * all;
}

/* The middle half is within that factor, and those far above it are the lesser part of the sum. The
 * first step may warm up, or read a whole prompt, so it is left out. Sorts the others. */
static bool are_alike(amount_list *list, double factor)
{
    if (list->count < FEWEST_STEPS)
        return true;
    int64_t *amounts = list->items + 1;
    size_t count = list->count - 1;
    qsort(amounts, count, sizeof *amounts, compare_int64s);
    size_t quarter = count / 4;
    double high = (double)amounts[count - 1 - quarter];
    int64_t usual = 0;
    int64_t heavy = 0;
    for (size_t i = 0; i < count; i++) {
        if ((double)amounts[i] > factor * high)
            heavy += amounts[i];
        else
            usual += amounts[i];
    }
    return high <= factor * (double)amounts[quarter] && heavy <= usual;
}

bool step_marks_look_like_steps(const struct model *model, const bool *scope,
                                const struct step_marks *marks, bool may_tune)
{
    struct work work = measure(model, scope, marks);
    bool ok = holds_most(&work, may_tune) && work.late_ns <= work.in_steps_ns / 2 &&
              are_alike(&work.times_ns, UNLIKE) &&
              (work.blocks.count >= MANY_ROUNDS || are_alike(&work.blocks, UNLIKE_IN_SIZE));
    array_free(&work.times_ns);
    array_free(&work.blocks);
    return ok;
}
