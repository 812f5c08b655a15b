#include "viewer-cli/analysis/steps/step_log.h"

#include <string.h>

enum {
    LISTED_STEPS = 1 << 16 /* bounds the memory */
};

void step_log_start(struct step_log *log, struct step_marker marker)
{
    *log = (struct step_log){marker,
                             {.range_name = marker.range_name,
                              .loop = marker.loop,
                              .are_requests = marker.sign == SIGN_REQUESTS,
                              .layers = marker.layers},
                             .busy_until_ns = NEVER_NS,
                             .last_start_ns = NEVER_NS,
                             .shortest_ns = INT64_MAX};
}

void step_log_add_idle(struct step_log *log, const int64_t by_cause[CAUSE_COUNT])
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        log->idle_ns[cause] += by_cause[cause];
}

/* The listed steps decide which kinds of work are set apart. */
static void settle(struct step_log *log)
{
    if (!log->has_settled)
        apart_sorter_conclude(&log->marker.sorter, &log->steps);
    log->has_settled = true;
}

static void omit(struct step_log *log, struct step *step)
{
    settle(log);
    for (enum apart_kind kind = 0; kind < APART_KIND_COUNT; kind++) {
        struct apart *apart = &log->steps.apart[kind];
        int64_t ns = apart->is_usual ? 0 : min64(step->rare_ns[kind], step_own_ns(step));
        apart->count += ns > 0;
        apart->time_ns += ns;
        apart->frame = log->marker.sorter.frames[kind];
        step->apart_ns += ns;
    }
    log->steps.omitted++;
    log->steps.last_ns = step->end_ns;
}

static void keep(struct step_log *log, struct step step)
{
    if (log->steps.all.count < LISTED_STEPS)
        array_push(&log->steps.all, step);
    else
        omit(log, &step);
    log->step.apart_ns = step.apart_ns;
}

static void close_step(struct step_log *log, int64_t end_ns)
{
    struct step *step = &log->step;
    step->end_ns = end_ns;
    step->busy_ns -= max64(0, log->busy_until_ns - end_ns);
    keep(log, *step);
    drift_add(&log->drift, step, log->idle_ns);
    median_add(&log->lengths, step_own_ns(step));
    if (log->steps.omitted) {
        log->shortest_ns = min64(log->shortest_ns, step_own_ns(step));
        log->longest_ns = max64(log->longest_ns, step_own_ns(step));
    }
    log->last_ops = step->ops;
}

static void open_step(struct step_log *log, int64_t start_ns)
{
    log->step = (struct step){start_ns, .busy_ns = max64(0, log->busy_until_ns - start_ns)};
    log->cut_short.ops = 0;
    log->is_open = true;
    memset(log->idle_ns, 0, sizeof log->idle_ns);
}

/* The time without work that the operation ends, or NULL. */
static const struct trace_overhead *wake_up_of(const struct step_log *log,
                                               const struct model *model, uint32_t op)
{
    const struct trace_overhead *pauses = model->no_work.items;
    int64_t start_ns = model->trace->ops.items[op].start_ns;
    uint32_t process = trace_stream_of(model->trace, op)->process;
    size_t next = FIRST_NOT(i, model->no_work.count,
                            pauses[i].process < process ||
                                (pauses[i].process == process && pauses[i].end_ns <= start_ns));
    return next && pauses[next - 1].process == process &&
                   pauses[next - 1].end_ns > log->busy_until_ns
               ? &pauses[next - 1]
               : NULL;
}

void step_log_add(struct step_log *log, const struct model *model, uint32_t op, bool begins)
{
    int64_t start_ns = model->trace->ops.items[op].start_ns;
    const struct trace_overhead *pause =
        log->steps.are_requests ? wake_up_of(log, model, op) : NULL;
    if (log->last_start_ns != NEVER_NS &&
        model_rests_between(model, log->last_start_ns, start_ns)) {
        log->steps.bursts = max64(log->steps.bursts, 1) + 1;
        log->is_open = begins = false;
        pause = NULL;
    }
    log->last_start_ns = start_ns;
    if (log->is_open)
        apart_sorter_add(&log->marker.sorter, model, op, log->busy_until_ns, &log->step);
    if (log->is_open && (begins || pause))
        close_step(log, pause ? max64(log->busy_until_ns, pause->start_ns) : start_ns);
    if (begins || pause)
        open_step(log, pause ? pause->end_ns : start_ns);
    step_add_op(&log->step, model, op, &log->busy_until_ns);
    if (log->step.ops == log->last_ops)
        log->cut_short = log->step;
}

void step_log_finish(struct step_log *log, int64_t steady_from_ns)
{
    struct steps *steps = &log->steps;
    /* What follows the loop is no part of its last step. */
    if (log->is_open && !steps->bursts)
        keep(log, log->cut_short.ops && !steps->are_requests ? log->cut_short : log->step);
    settle(log);
    steps_conclude(steps, steady_from_ns);
    if (steps->omitted) {
        steps->median_ns = median_of(&log->lengths, 0);
        steps->shortest_ns = min64(steps->shortest_ns, log->shortest_ns);
        steps->longest_ns = max64(steps->longest_ns, log->longest_ns);
    }
    step_marker_free(&log->marker);
}

void steps_find_in_bursts(struct steps *steps, const struct model *model, const bool *scope,
                          int64_t steady_from_ns)
{
    struct step_log log;
    step_log_start(&log, step_marker_learn(model, scope));
    bool *begins = memory_zeroed(model->trace->ops.count, sizeof *begins);
    step_marker_apply(&log.marker, model, scope, begins);
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        if (scope[op])
            step_log_add(&log, model, op, begins[op]);
    free(begins);
    step_log_finish(&log, steady_from_ns);
    drift_free(&log.drift);
    *steps = log.steps;
}
