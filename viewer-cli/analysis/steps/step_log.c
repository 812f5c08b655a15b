#include "viewer-cli/analysis/steps/step_log.h"

#include "viewer-cli/analysis/steps/step_requests.h"

#include <string.h>

enum {
    LISTED_STEPS = 1 << 16, /* bounds the memory */
    RECENT_KEYS = 4096,     /* more steps than the queues of all streams hold */
    LIKE_SIZE =
        4, /* a choice: a step is unlike the usual one beyond so many times its operations */
};

void step_log_start(struct step_log *log, const struct trace *trace, struct step_marker marker)
{
    *log = (struct step_log){.marker = marker,
                             .steps = {.range_name = marker.range_name,
                                       .loop = marker.loop,
                                       .are_requests = marker.sign == SIGN_REQUESTS,
                                       .has_twins = marker.has_twins,
                                       .layers = marker.layers,
                                       .micro_steps = marker.micro_steps},
                             .was_launched = memory_zeroed(trace->names.count, sizeof(bool)),
                             .busy_until_ns = NEVER_NS,
                             .last_start_ns = NEVER_NS,
                             .shortest_ns = INT64_MAX};
}

void step_log_add_idle(struct step_log *log, const struct idle_split *idle)
{
    array_each (piece, &idle->pieces)
        log->idle_ns[piece->cause] += piece->end_ns - piece->start_ns;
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
}

static void keep(struct step_log *log, struct step step)
{
    if (log->steps.all.count < LISTED_STEPS)
        array_push(&log->steps.all, step);
    else
        omit(log, &step);
    log->step.apart_ns = step.apart_ns;
    log->steps.last_ns = step.end_ns;
    log->steps.busy_by_end_ns += step.busy_ns;
    log->covered += min64(step.ops, LIKE_SIZE * log->marker.step_ops);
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
    log->last_ns = end_ns - step->start_ns;
}

static void open_step(struct step_log *log, int64_t start_ns)
{
    int64_t carried_ns = max64(0, log->busy_until_ns - start_ns);
    if (!log->steps.all.count)
        log->steps.busy_before_ns = log->steps.busy_by_end_ns = log->busy_ns - carried_ns;
    log->step = (struct step){.start_ns = start_ns, .busy_ns = carried_ns};
    log->in_loop.ops = log->like_last.ops = 0;
    log->is_open = true;
    memset(log->idle_ns, 0, sizeof log->idle_ns);
}

static bool begins_step(struct step_log *log, uint32_t key)
{
    if (!key)
        return false;
    if (step_marker_has_phases(&log->marker)) {
        log->key = log->key ? log->key : key;
        return key == log->key;
    }
    if (map_get(&log->recent[0], key) != NONE || map_get(&log->recent[1], key) != NONE)
        return false;
    if (map_number(&log->recent[0], key) == RECENT_KEYS) {
        map_free(&log->recent[1]);
        log->recent[1] = log->recent[0];
        log->recent[0] = (struct map){0};
    }
    return true;
}

/* A segment's model takes each kernel's first launch in it for the first of the run. */
static void add_to_step(struct step_log *log, const struct model *model, uint32_t op)
{
    const struct trace_op *row = &model->trace->ops.items[op];
    int64_t busy_ns = max64(0, row->end_ns - max64(row->start_ns, log->busy_until_ns));
    log->busy_ns += busy_ns;
    log->step.busy_ns += busy_ns;
    log->step.ops++;
    log->step.end_ns = log->busy_until_ns = max64(log->busy_until_ns, row->end_ns);
    uint32_t name = trace_op_config_of(model->trace, op)->name;
    if (name == NONE || log->was_launched[name])
        return;
    log->was_launched[name] = true;
    log->step.has_first_launch |= row->call != NONE && model->calls[row->call].is_first_launch;
}

bool step_log_add(struct step_log *log, const struct model *model, uint32_t op,
                  struct step_mark mark)
{
    int64_t start_ns = model->trace->ops.items[op].start_ns;
    bool begins = begins_step(log, mark.key);
    if (log->last_start_ns != NEVER_NS &&
        model_rests_between(model, log->last_start_ns, start_ns)) {
        log->steps.bursts = max64(log->steps.bursts, 1) + 1;
        log->is_open = begins = false;
    }
    log->last_start_ns = start_ns;
    const struct trace_overhead *wait =
        begins && log->steps.are_requests ? step_request_wait(model, op, log->busy_until_ns) : NULL;
    if (log->is_open)
        apart_sorter_add(&log->marker.sorter, model, op, log->busy_until_ns, &log->step);
    if (log->is_open && begins)
        close_step(log, wait ? max64(log->busy_until_ns, wait->start_ns) : start_ns);
    if (begins)
        open_step(log, wait ? wait->end_ns : start_ns);
    add_to_step(log, model, op);
    /* Keys do not say where the loop ends, so its last step is taken to be like the one before. */
    if (step_marker_has_phases(&log->marker) ? log->step.ops == log->last_ops : mark.is_in_loop)
        log->in_loop = log->step;
    if (log->step.ops == log->last_ops)
        log->like_last = log->step;
    return begins;
}

/* The loop's own function may go on to save or check its results. */
static struct step last_step_of(const struct step_log *log)
{
    struct step step = log->in_loop.ops ? log->in_loop : log->step;
    const struct step *like = &log->like_last;
    bool has_tail = log->steps.range_name == NONE && !log->steps.are_requests &&
                    log->steps.all.count >= FEWEST_STEPS && like->ops && like->ops < step.ops &&
                    step.end_ns - like->end_ns > max64(log->last_ns, HOST_WORK_NS);
    return has_tail ? *like : step;
}

void step_log_finish(struct step_log *log, int64_t steady_from_ns)
{
    struct steps *steps = &log->steps;
    if (log->is_open && !steps->bursts)
        keep(log, last_step_of(log));
    settle(log);
    steps_find_warm_up(steps, steady_from_ns);
    if (steps->omitted) {
        steps->median_ns = median_of(&log->lengths, 0);
        steps->shortest_ns = min64(steps->shortest_ns, log->shortest_ns);
        steps->longest_ns = max64(steps->longest_ns, log->longest_ns);
    }
    step_marker_free(&log->marker);
    free(log->was_launched);
    map_free(&log->recent[0]);
    map_free(&log->recent[1]);
}
