#include "viewer-cli/job/survey.h"

#include "viewer-cli/analysis/measure/forecast.h"
#include "viewer-cli/analysis/scan/segment_visit.h"
#include "viewer-cli/analysis/waits/fix.h"
#include "viewer-cli/job/members.h"
#include "viewer-cli/job/predecessors.h"
#include "viewer-cli/job/uses.h"
#include "viewer-cli/model/explain/slowdowns.h"

/* Choices. */
enum {
    REGULAR_COLLECTIVES = 4, /* a group with fewer may be used for the first time at any point */
    MANY_KERNELS = 20,       /* so that the first can be left out in any case */
};

struct surveyed_rank {
    struct rank rank;
    struct rank_owner owner;
    bool has_begun; /* a segment had selected work of it */
    struct use_tally uses;
    struct handover handovers[VARIANT_COUNT];
    struct rank_view view; /* of the segment at hand */
};

struct surveyed_process {
    struct interval judged; /* in which its operations start, both ends included */
    bool is_changed;        /* by the scenario */
};

struct survey {
    const struct survey_order *order;
    const struct trace *trace; /* for what is the same in all segments */
    struct summary *summary;
    struct collective_log log;
    struct surveyed_process *processes;
    ARRAY(struct surveyed_rank) ranks;
    uint32_t *numbers;     /* by the log's kernel: its index among those of its rank, or NONE */
    struct map of_ops;     /* the same, by the id of its operation */
    bool has_changed_rank; /* so the scenario is to be replayed */
    size_t segments_done;  /* in the second pass */
};

bool survey_may_see_job(const struct model *model)
{
    const struct trace *trace = model->trace;
    uint32_t device = NONE;
    for (size_t op_config = 0; op_config < trace->op_configs.count; op_config++) {
        if (!model->is_collective[op_config])
            continue;
        if (device != NONE && device != trace->op_configs.items[op_config].device)
            return true;
        device = trace->op_configs.items[op_config].device;
    }
    return trace->processes.count > 1 &&
           (device != NONE || trace->groups.count || trace->collectives.count);
}

/* The process's own, or else its place in the largest group that it is known to be in; or -1. */
static int64_t rank_number(const struct trace *trace, uint32_t process)
{
    struct trace_group largest = {.place = -1, .size = 1};
    array_each (group, &trace->groups)
        if (group->process == process && group->size > largest.size)
            largest = *group;
    int64_t own = trace->processes.items[process].rank;
    return own >= 0 ? own : largest.place;
}

/* Of a recording in bursts, only the last with collectives, up to the last of those. The ranks'
 * bursts do not begin and end at the same collective, so a match in one says nothing of the next.
 */
static struct interval judged_part(const struct collective_log *log, uint32_t index)
{
    const struct logged_process *process = &log->processes.items[index];
    struct interval part = {.start_ns = INT64_MIN,
                            .end_ns = log->has_bursts ? process->last_collective_ns : INT64_MAX};
    array_each (start_ns, &process->burst_starts_ns)
        if (*start_ns <= part.end_ns)
            part.start_ns = max64(part.start_ns, *start_ns);
    return part;
}

static bool is_judged(const struct survey *survey, uint32_t process, int64_t start_ns)
{
    struct interval part = survey->processes[process].judged;
    return start_ns >= part.start_ns && start_ns <= part.end_ns;
}

static void push_kernel(struct rank *rank, int64_t start_ns, float length_ns)
{
    array_push(&rank->kernels, (struct collective_kernel){.start_ns = start_ns,
                                                          .length_ns = length_ns,
                                                          .first_member = NONE,
                                                          .idle_use = NO_USE});
}

static void add_kernels(struct survey *survey, struct rank *rank, struct rank_owner owner)
{
    const struct collective_log *log = &survey->log;
    uint32_t device = NONE;
    array_each (collective, &log->collectives) {
        if (collective->kernel == NONE || survey->numbers[collective->kernel] != NONE)
            continue;
        const struct logged_kernel *kernel = &log->kernels.items[collective->kernel];
        const struct trace_stream *stream = logged_kernel_stream(survey->trace, kernel);
        if (!kernel->is_selected || !rank_owns(owner, stream) ||
            !is_judged(survey, owner.process, kernel->start_ns))
            continue;
        device = stream->device;
        survey->numbers[collective->kernel] = (uint32_t)rank->kernels.count;
        map_put(&survey->of_ops, (uint64_t)kernel->id, (uint32_t)rank->kernels.count);
        push_kernel(rank, kernel->start_ns, kernel->length_ns);
    }
    push_kernel(rank, 0, 0);
    array_each (kernel, &log->kernels) {
        const struct trace_stream *stream = logged_kernel_stream(survey->trace, kernel);
        rank->is.shares_gpu |= stream->process != owner.process && stream->device == device;
    }
}

static void add_rank(struct survey *survey, uint32_t process, uint32_t device)
{
    const struct trace *trace = survey->trace;
    const struct whereabouts *where = &survey->log.processes.items[process].whereabouts;
    struct rank_owner owner = {.process = process, .device = device};
    struct rank rank = {.is = {.rank = device == NONE ? rank_number(trace, process) : -1,
                               .pid = trace->processes.items[process].pid,
                               .device = device == NONE ? -1 : trace->devices.items[device].id,
                               .ended_ns = where->ended_ns,
                               .is_place = trace->processes.items[process].rank < 0,
                               .is_blocked = where->is_blocked},
                        .whereabouts = text_copy(where->text ? where->text : "")};
    add_kernels(survey, &rank, owner);
    members_find(&rank, owner, trace, &survey->log, survey->numbers);
    predecessors_start(&rank, VARIANT_RECORDED);
    array_push(&survey->ranks,
               (struct surveyed_rank){.rank = rank, .owner = owner, .uses = USE_TALLY_START});
}

/* A process that communicates from several GPUs is a rank on each. */
static void add_ranks_of(struct survey *survey, uint32_t process)
{
    const struct trace *trace = survey->trace;
    bool *communicates = memory_zeroed(trace->devices.count, sizeof *communicates);
    size_t count = 0;
    array_each (kernel, &survey->log.kernels) {
        const struct trace_stream *stream = logged_kernel_stream(trace, kernel);
        if (stream->process == process) {
            count += !communicates[stream->device];
            communicates[stream->device] = true;
        }
    }
    if (count < 2)
        add_rank(survey, process, NONE);
    for (uint32_t device = 0; count >= 2 && device < trace->devices.count; device++)
        if (communicates[device])
            add_rank(survey, process, device);
    free(communicates);
}

static void find_ranks(struct survey *survey)
{
    const struct survey_order *order = survey->order;
    collective_log_finish(&survey->log);
    survey->numbers = indices_of_none(survey->log.kernels.count);
    for (uint32_t process = 0; process < survey->trace->processes.count; process++) {
        bool is_changed =
            order->scenario_for &&
            (order->changed_rank < 0 || order->changed_rank == rank_number(survey->trace, process));
        survey->has_changed_rank |= is_changed;
        survey->processes[process] = (struct surveyed_process){
            .judged = judged_part(&survey->log, process), .is_changed = is_changed};
        add_ranks_of(survey, process);
    }
}

/* A group's first collective also waits for its members to start and to connect. */
static uint32_t first_steady_of(const struct rank *rank, bool saw_set_up)
{
    uint32_t count = rank_kernel_count(rank);
    uint32_t first = count >= MANY_KERNELS;
    array_each (membership, &rank->memberships) {
        uint32_t kernel = !saw_set_up || membership->member_count < REGULAR_COLLECTIVES
                              ? NONE
                              : rank->members.items[membership->first_member].kernel;
        if (kernel < count / 2 && kernel >= first)
            first = kernel + 1;
    }
    return first;
}

static struct rank_view view_of(const struct survey *survey, const struct surveyed_rank *each,
                                const struct segment *segment)
{
    const struct trace *trace = segment->model->trace;
    size_t next = survey->segments_done + 1;
    struct rank_view view = {.segment = segment,
                             .owner = each->owner,
                             .scope = memory_zeroed(trace->ops.count, sizeof *view.scope),
                             .kernel_of = indices_of_none(trace->ops.count),
                             .first_op = NONE,
                             .needed_from_ns = next < survey->log.oldest_ns.count
                                                   ? survey->log.oldest_ns.items[next]
                                                   : INT64_MAX};
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_op *row = &trace->ops.items[op];
        view.scope[op] = segment->visible[op] &&
                         rank_owns(each->owner, trace_stream_of(trace, op)) &&
                         is_judged(survey, each->owner.process, row->start_ns);
        if (!view.scope[op])
            continue;
        if (view.first_op == NONE && segment->selected[op])
            view.first_op = op;
        uint32_t kernel = map_get(&survey->of_ops, (uint64_t)row->id);
        view.kernel_of[op] = kernel < rank_kernel_count(&each->rank) ? kernel : NONE;
    }
    return view;
}

static void add_work(const struct survey *survey, struct surveyed_rank *each)
{
    const struct rank_view *view = &each->view;
    const struct trace_op *ops = view->segment->model->trace->ops.items;
    struct rank *rank = &each->rank;
    int64_t *last_ns = &array_last(&rank->kernels)->start_ns;
    if (!each->has_begun) {
        *last_ns = rank->is.first_ns = ops[view->first_op].start_ns;
        rank->is.first_steady = first_steady_of(
            rank, survey->log.processes.items[each->owner.process].set_up_ns >= rank->is.first_ns);
        each->has_begun = true;
    }
    for (uint32_t op = view->first_op; op < view->segment->end_op; op++)
        if (view->scope[op])
            *last_ns = max64(*last_ns, ops[op].end_ns);
    uses_add(&each->uses, rank, view);
}

/* With NULL, of the recording. */
static void add_variant(struct survey *survey, const struct model *model, enum variant variant,
                        const struct scenario *scenario)
{
    struct replay_times replay_times = {0};
    if (scenario)
        replay_with_times(&replay_times, model, scenario);
    array_each (each, &survey->ranks)
        if (each->has_begun)
            predecessors_add(&each->handovers[variant], &each->rank, variant, &each->view,
                             scenario ? &replay_times : NULL);
    replay_times_free(&replay_times);
}

static void add_scales(struct rank *rank, const struct rank_view *view,
                       const struct scenario *scenario)
{
    const struct trace *trace = view->segment->model->trace;
    while (rank->scales.count < rank_kernel_count(rank))
        array_push(&rank->scales, 1);
    for (uint32_t op = 0; op < trace->ops.count; op++)
        if (view->kernel_of[op] != NONE && scenario->scope[op])
            rank->scales.items[view->kernel_of[op]] =
                (float)scenario->scales[trace->ops.items[op].op_config];
}

static void add_replays(struct survey *survey, const struct segment *segment,
                        struct scenario scenario)
{
    const struct model *model = segment->model;
    const struct trace *trace = model->trace;
    bool *scope = memory_zeroed(trace->ops.count, sizeof *scope);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        uint32_t process = trace_stream_of(trace, op)->process;
        scope[op] = segment->visible[op] && survey->processes[process].is_changed &&
                    is_judged(survey, process, trace->ops.items[op].start_ns);
    }
    scenario.scope = scope;
    scenario.first_op = selection_first(model, scope);
    if (scenario.first_op == NONE)
        scenario = (struct scenario){0};
    add_variant(survey, model, VARIANT_REPLAYED, &(struct scenario){0});
    add_variant(survey, model, VARIANT_CHANGED, &scenario);
    array_each (each, &survey->ranks)
        if (scenario.scales)
            add_scales(&each->rank, &each->view, &scenario);
    for (enum outlook outlook = OUTLOOK_BEST; outlook < OUTLOOK_COUNT; outlook++) {
        struct contention contention;
        contention_estimate(&contention, model, outlook);
        struct scenario other = forecast_extreme(scenario, outlook, fix_ceilings(model));
        other.contention = &contention;
        add_variant(survey, model, outlook == OUTLOOK_BEST ? VARIANT_BEST : VARIANT_WORST, &other);
        contention_free(&contention);
    }
    survey->summary->is_ceiling |=
        ((scenario.removed | scenario.removed_at_targets) & fix_ceilings(model)) != 0;
    free(scope);
}

static void log_segment(void *log, const struct segment *segment)
{
    collective_log_add(log, segment);
}

static void survey_segment(void *context, const struct segment *segment)
{
    struct survey *survey = context;
    const struct survey_order *order = survey->order;
    bool has_begun = false;
    array_each (each, &survey->ranks) {
        each->view = view_of(survey, each, segment);
        if (each->view.first_op != NONE)
            add_work(survey, each);
        has_begun |= each->has_begun;
    }
    add_variant(survey, segment->model, VARIANT_RECORDED, NULL);
    const struct scenario *scenario =
        survey->has_changed_rank ? order->scenario_for(order->context, segment->model) : NULL;
    if (scenario && has_begun && survey->log.collectives.count)
        add_replays(survey, segment, *scenario);
    array_each (each, &survey->ranks) {
        free(each->view.scope);
        free(each->view.kernel_of);
    }
    survey->segments_done++;
}

static bool visit(const struct survey_order *order, struct segment_visitor visitor)
{
    if (order->segments)
        return segments_visit(order->segments, visitor);
    struct segment whole = segment_whole(order->model, order->selected);
    visitor.fold(visitor.context, &whole);
    return true;
}

/* A job that hung may have lost all its kernels, so a process with only requests is a rank too. */
static void finish_rank(struct survey *survey, struct surveyed_rank *each)
{
    const struct logged_process *process = &survey->log.processes.items[each->owner.process];
    struct rank *rank = &each->rank;
    uses_finish(&each->uses, rank);
    for (enum variant variant = 0; variant < VARIANT_COUNT; variant++)
        handover_free(&each->handovers[variant]);
    rank->is.ended_ns = max64(rank->is.ended_ns, array_last(&rank->kernels)->start_ns);
    if (process->has_ops ? each->has_begun : process->has_requests)
        array_push(&survey->summary->ranks, *rank);
    else
        rank_free(rank);
}

static void add_health(const struct survey *survey, struct health *health)
{
    *health = health_summary(survey->order->health);
    array_each (warning, &survey->order->health->warnings)
        array_push(&health->warnings, text_copy(*warning));
    bool has_cut = false;
    for (size_t process = 0; process < survey->log.processes.count; process++)
        has_cut |= survey->log.processes.items[process].first_selected_ns <
                   survey->processes[process].judged.start_ns;
    if (has_cut)
        array_push(
            &health->warnings,
            text_copy("the job is judged by its last burst; choose an earlier one with --to"));
}

bool survey_trace(struct summary *summary, const struct survey_order *order)
{
    const struct trace *trace = order->model->trace;
    *summary = (struct summary){.host = text_copy(trace->host),
                                .scenario_error = text_copy(""),
                                .start_unix_ns = trace->start_unix_ns};
    struct survey survey = {.order = order,
                            .trace = trace,
                            .summary = summary,
                            .log = collective_log_start(trace),
                            .processes =
                                memory_zeroed(trace->processes.count, sizeof *survey.processes)};
    bool ok = visit(order, (struct segment_visitor){
                               .depth = DEPTH_GATES, .fold = log_segment, .context = &survey.log});
    if (ok) {
        find_ranks(&survey);
        ok = visit(order, (struct segment_visitor){.depth = survey.has_changed_rank ? DEPTH_ALL
                                                                                    : DEPTH_GATES,
                                                   .fold = survey_segment,
                                                   .context = &survey,
                                                   .leads_ns = survey.log.leads_ns.items});
    }
    array_each (each, &survey.ranks)
        finish_rank(&survey, each);
    add_health(&survey, &summary->health);
    array_free(&survey.ranks);
    free(survey.processes);
    free(survey.numbers);
    map_free(&survey.of_ops);
    collective_log_free(&survey.log);
    return ok;
}
