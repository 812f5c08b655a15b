#include "viewer-cli/job/survey.h"

#include "viewer-cli/analysis/measure/forecast.h"
#include "viewer-cli/analysis/measure/selection.h"
#include "viewer-cli/analysis/scan/doubts.h"
#include "viewer-cli/job/members.h"
#include "viewer-cli/job/predecessors.h"
#include "viewer-cli/job/uses.h"
#include "viewer-cli/job/whereabouts.h"
#include "viewer-cli/model/explain/slowdowns.h"

#include <string.h>

/* Choices. */
enum {
    REGULAR_MEMBERS = 4, /* a group with fewer may be used for the first time at any point */
    MANY_KERNELS = 20,   /* so that the first can be left out in any case */
};

typedef ARRAY(struct rank_view) view_list;

static bool is_collective(const struct model *model, uint32_t op)
{
    return model->is_collective[model->trace->ops.items[op].shape];
}

bool survey_sees_job(const struct model *model)
{
    const struct trace *trace = model->trace;
    const struct trace_stream *first = NULL;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_stream *stream = trace_stream_of(trace, op);
        if (!is_collective(model, op))
            continue;
        if (first && (first->process != stream->process || first->device != stream->device))
            return true;
        first = stream;
    }
    array_each (request, &trace->collectives)
        if (request->process != trace->collectives.items->process)
            return true;
    return false;
}

int64_t survey_rank_number(const struct trace *trace, uint32_t process)
{
    struct trace_group largest = {.place = -1, .size = 1};
    array_each (group, &trace->groups)
        if (group->process == process && group->size > largest.size)
            largest = *group;
    int64_t own = trace->processes.items[process].rank;
    return own >= 0 ? own : largest.place;
}

/* A process that communicates from several GPUs is a rank on each. */
static void add_views(view_list *views, const struct model *model, uint32_t process)
{
    const struct trace *trace = model->trace;
    bool *communicates = memory_zeroed(trace->devices.count, sizeof *communicates);
    size_t count = 0;
    for (uint32_t op = 0; op < trace->ops.count; op++)
        if (is_collective(model, op) && trace_stream_of(trace, op)->process == process) {
            count += !communicates[model_device_of(model, op)];
            communicates[model_device_of(model, op)] = true;
        }
    if (count < 2)
        array_push(views, (struct rank_view){model, process, NONE});
    for (uint32_t device = 0; count >= 2 && device < trace->devices.count; device++)
        if (communicates[device])
            array_push(views, (struct rank_view){model, process, device});
    free(communicates);
}

/* A job that hung may have lost all its kernels. */
static bool fill_view(struct rank_view *view, const bool *selected)
{
    const struct model *model = view->model;
    const struct trace *trace = model->trace;
    bool has_ops = false;
    bool has_selected = false;
    bool has_requests = false;
    view->scope = memory_zeroed(trace->ops.count, sizeof *view->scope);
    view->kernel_of = indices_of_none(trace->ops.count);
    array_each (node, &model->dag.nodes) {
        if (node->kind != NODE_OP || !rank_view_has(view, node->item))
            continue;
        has_ops = true;
        has_selected |= view->scope[node->item] = selected[node->item];
        if (selected[node->item] && is_collective(model, node->item)) {
            view->kernel_of[node->item] = (uint32_t)view->ops.count;
            array_push(&view->ops, node->item);
        }
    }
    array_each (request, &trace->collectives)
        has_requests |= request->process == view->process;
    return has_ops ? has_selected : has_requests;
}

static void add_kernels(struct rank *rank, const struct rank_view *view)
{
    const struct trace *trace = view->model->trace;
    uint32_t first = selection_first(view->model, view->scope);
    int64_t last_ns = rank->is.first_ns = first == NONE ? 0 : trace->ops.items[first].start_ns;
    for (uint32_t op = first; op < trace->ops.count; op++)
        last_ns = view->scope[op] ? max64(last_ns, trace->ops.items[op].end_ns) : last_ns;
    array_each (op, &view->ops)
        array_push(&rank->kernels,
                   (struct collective_kernel){trace->ops.items[*op].start_ns,
                                              (float)trace_length_of(trace, *op), 0, NONE, NO_USE});
    array_push(&rank->kernels, (struct collective_kernel){last_ns, 0, 0, NONE, NO_USE});
}

static bool saw_set_up(const struct rank *rank, const struct rank_view *view)
{
    const struct trace *trace = view->model->trace;
    array_each (range, &trace->ranges) {
        const char *name = trace->names.items[range->name].text;
        if (range->end_ns >= rank->is.first_ns &&
            trace->threads.items[range->thread].process == view->process &&
            (strstr(name, "ncclCommInit") == name || strcmp(name, "ncclCommSplit") == 0))
            return true;
    }
    return false;
}

/* A group's first collective also waits for its members to start and to connect. */
static uint32_t first_steady_of(const struct rank *rank, const struct rank_view *view)
{
    uint32_t count = rank_kernel_count(rank);
    uint32_t first = count >= MANY_KERNELS;
    if (!saw_set_up(rank, view))
        return first;
    array_each (membership, &rank->memberships) {
        uint32_t kernel = membership->member_count < REGULAR_MEMBERS
                              ? NONE
                              : rank->members.items[membership->first_member].kernel;
        if (kernel < count / 2 && kernel >= first)
            first = kernel + 1;
    }
    return first;
}

static bool shares_gpu(const struct rank_view *view, const tie_list *ties)
{
    const struct trace *trace = view->model->trace;
    array_each (tie, ties)
        if (view->ops.count && tie->op != NONE &&
            trace_stream_of(trace, tie->op)->process != view->process &&
            model_device_of(view->model, tie->op) ==
                model_device_of(view->model, view->ops.items[0]))
            return true;
    return false;
}

static void add_rank(struct summary *summary, const struct rank_view *view, const tie_list *ties)
{
    const struct trace *trace = view->model->trace;
    bool is_whole = view->device == NONE;
    struct rank rank = {{is_whole ? survey_rank_number(trace, view->process) : -1,
                         trace->processes.items[view->process].pid,
                         is_whole ? -1 : trace->devices.items[view->device].id}};
    rank.is.is_place = trace->processes.items[view->process].rank < 0;
    add_kernels(&rank, view);
    members_find(&rank, view, ties);
    rank.is.first_steady = first_steady_of(&rank, view);
    rank.is.shares_gpu = shares_gpu(view, ties);
    predecessors_find(&rank, VARIANT_RECORDED, view, NULL);
    uses_find(&rank, view);
    whereabouts_find(&rank, view);
    array_push(&summary->ranks, rank);
}

static void add_variant(struct summary *summary, const view_list *views, enum variant variant,
                        const struct scenario *scenario)
{
    struct course course;
    replay_course(&course, views->items->model, scenario);
    for (size_t i = 0; i < views->count; i++)
        predecessors_find(&summary->ranks.items[i], variant, &views->items[i], &course);
    course_free(&course);
}

static void add_scales(struct rank *rank, const struct rank_view *view,
                       const struct scenario *scenario)
{
    array_each (op, &view->ops)
        array_push(&rank->scales,
                   scenario->scope[*op]
                       ? (float)scenario->scales[view->model->trace->ops.items[*op].shape]
                       : 1);
}

static void add_variants(struct summary *summary, const view_list *views,
                         const struct scenario *scenario)
{
    const struct model *model = views->items->model;
    add_variant(summary, views, VARIANT_REPLAYED, &(struct scenario){0});
    add_variant(summary, views, VARIANT_CHANGED, scenario);
    for (size_t i = 0; scenario->scales && i < views->count; i++)
        add_scales(&summary->ranks.items[i], &views->items[i], scenario);
    for (enum outlook outlook = OUTLOOK_BEST; outlook < OUTLOOK_COUNT; outlook++) {
        struct contention contention;
        contention_estimate(&contention, model, outlook);
        struct scenario other = forecast_extreme(*scenario, outlook);
        other.contention = &contention;
        add_variant(summary, views, outlook == OUTLOOK_BEST ? VARIANT_BEST : VARIANT_WORST, &other);
        contention_free(&contention);
    }
    summary->is_ceiling =
        ((scenario->removed | scenario->removed_there) & causes_with(CAUSE_IS_CEILING)) != 0;
}

static void view_free(struct rank_view *view)
{
    free(view->scope);
    free(view->kernel_of);
    array_free(&view->ops);
}

static bool resumes_between(const struct model *model, uint32_t process, int64_t after_ns,
                            int64_t by_ns)
{
    if (!model_rests_between(model, after_ns, by_ns))
        return false;
    array_each (pause, &model->pauses)
        if (pause->process == process && pause->end_ns > after_ns && pause->end_ns <= by_ns)
            return true;
    return false;
}

/* Returns a new array by operation. The members' bursts do not begin and end at the same
 * collective, so a match in one burst says nothing of the next. */
static bool *select_last_burst(const struct model *model, const bool *selected,
                               struct health *health)
{
    const struct trace *trace = model->trace;
    bool *kept = memory_copy(selected, trace->ops.count, sizeof *kept);
    struct {
        bool has_collective, is_over;
        int64_t next_ns;
    } *seen = memory_zeroed(trace->processes.count, sizeof *seen);
    bool has_cut = false;
    for (uint32_t op = (uint32_t)trace->ops.count; model->burst_starts_ns.count && op-- > 0;) {
        uint32_t process = trace_stream_of(trace, op)->process;
        int64_t start_ns = trace->ops.items[op].start_ns;
        if (!selected[op])
            continue;
        seen[process].is_over |= seen[process].has_collective &&
                                 resumes_between(model, process, start_ns, seen[process].next_ns);
        seen[process].has_collective |= is_collective(model, op);
        seen[process].next_ns = start_ns;
        kept[op] = seen[process].has_collective && !seen[process].is_over;
        has_cut |= seen[process].is_over;
    }
    if (has_cut)
        array_push(
            &health->warnings,
            text_copy("the job is judged by its last burst; choose an earlier one with --to"));
    free(seen);
    return kept;
}

void survey_trace(struct summary *summary, const struct model *model, const bool *selected,
                  const struct scenario *scenario)
{
    const struct trace *trace = model->trace;
    *summary = (struct summary){.host = text_copy(trace->host),
                                .scenario_error = text_copy(""),
                                .start_unix_ns = trace->start_unix_ns};
    health_of_trace(&summary->health, trace);
    health_add_doubts(&summary->health, model);
    bool *burst = select_last_burst(model, selected, &summary->health);
    view_list views = {0};
    for (uint32_t process = 0; process < trace->processes.count; process++)
        add_views(&views, model, process);
    tie_list ties = requests_tie(model);
    size_t kept = 0;
    array_each (view, &views) {
        if (fill_view(view, burst)) {
            add_rank(summary, view, &ties);
            views.items[kept++] = *view;
        } else {
            view_free(view);
        }
    }
    views.count = kept;
    if (kept && ties.count && scenario && scenario->first_op != NONE)
        add_variants(summary, &views, scenario);
    array_each (view, &views)
        view_free(view);
    array_free(&views);
    array_free(&ties);
    free(burst);
}
