#include "viewer-cli/analysis/ranks.h"

#include "base/demangle.h"
#include "viewer-cli/analysis/collectives.h"
#include "viewer-cli/analysis/idle.h"
#include "viewer-cli/analysis/kernels.h"
#include "viewer-cli/analysis/ranges.h"
#include "viewer-cli/analysis/sites.h"

#include <string.h>

/* Choices: a late rank causes most of all waiting, and that is a good part of the time in
 * collectives. */
#define MOST 0.6
#define GOOD_PART 0.1

struct survey {
    const struct model *model;
    struct rank *rank;
    struct range_index ranges;
    struct intern keys; /* numbers the uses of time */
};

/* The first collectives also hold the ranks' different starts. */
static size_t warm_up_of(size_t count)
{
    return count / 5 + (count > 1);
}

/* Returns it with no name if it is new. */
static struct time_use *time_use_for(struct survey *survey, enum cause cause, uint32_t first,
                                     uint32_t second)
{
    uint32_t key[] = {cause, first, second};
    bool is_new;
    uint32_t number = intern_bytes(&survey->keys, key, sizeof key, &is_new);
    if (is_new)
        array_push(&survey->rank->time_uses, (struct time_use){cause});
    return &survey->rank->time_uses.items[number];
}

static void add_idle_piece(void *context, struct idle_piece piece)
{
    struct survey *survey = context;
    const struct trace *trace = survey->model->trace;
    bool has_place = piece.call != NONE && piece.cause != CAUSE_LAUNCH_BOUND &&
                     cause_has(piece.cause, CAUSE_ON_HOST);
    uint32_t site = has_place ? trace_call_info_of(trace, piece.call)->site : NONE;
    uint32_t range = has_place ? ranges_at(&survey->ranges, piece.call,
                                           (piece.start_ns + piece.end_ns) / 2, NULL)
                               : NONE;
    uint32_t name = range == NONE ? NONE : trace->ranges.items[range].name;
    struct time_use *time_use = time_use_for(survey, piece.cause, site, name);
    if (!time_use->name) {
        char *place = site == NONE ? text_copy("") : site_text(&trace->sites.items[site]);
        time_use->name = text_format("%s%s%s%s%s%s", name == NONE ? "" : "in range `",
                                     name == NONE ? "" : trace->names.items[name].text,
                                     name == NONE ? "" : "`", name != NONE && *place ? ", " : "",
                                     !*place                          ? ""
                                     : piece.cause == CAUSE_HOST_BUSY ? "before "
                                                                      : "at ",
                                     place);
        free(place);
    }
    time_use->ns += piece.end_ns - piece.start_ns;
    survey->rank->idle_ns += piece.end_ns - piece.start_ns;
}

static void add_work(struct survey *survey, uint32_t op)
{
    const struct trace *trace = survey->model->trace;
    const struct trace_shape *shape = trace_shape_of(trace, op);
    struct time_use *time_use = time_use_for(survey, CAUSE_NONE, shape->kind, shape->name);
    if (!time_use->name)
        time_use->name = shape->kind == OP_KERNEL
                             ? signature_shorten(kernel_name(trace, shape))
                             : text_copy(shape->kind == OP_COPY ? "copies" : "fills");
    time_use->ns += trace->ops.items[op].end_ns - trace->ops.items[op].start_ns;
    survey->rank->busy_ns += trace->ops.items[op].end_ns - trace->ops.items[op].start_ns;
}

/* Narrows `scope` to what lies between the end of the warm-up and the last collective. */
static void survey_rank(struct survey *survey, bool *scope, const bool *is_collective)
{
    const struct trace *trace = survey->model->trace;
    struct rank *rank = survey->rank;
    for (uint32_t op = 0; op < trace->ops.count; op++)
        if (scope[op] && is_collective[trace->ops.items[op].shape])
            array_push(&rank->collective_ns,
                       trace->ops.items[op].end_ns - trace->ops.items[op].start_ns);
    size_t count = rank->collective_ns.count;
    size_t passed = 0;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        bool counts = scope[op] && is_collective[trace->ops.items[op].shape];
        scope[op] &= !count || (passed + counts >= warm_up_of(count) && passed < count);
        passed += counts;
        if (scope[op] && !counts)
            add_work(survey, op);
    }
    idle_list stretches = idle_find(survey->model, scope);
    array_each (stretch, &stretches)
        idle_visit(survey->model, stretch, add_idle_piece, survey);
    array_free(&stretches);
}

void ranks_add(struct ranks *ranks, const struct model *model, const bool *selected,
               const char *path)
{
    const struct trace *trace = model->trace;
    const bool *is_collective = model->is_collective;
    bool *scope = memory_zeroed(trace->ops.count, sizeof *scope);
    struct survey survey = {model};
    ranges_index(&survey.ranges, model, NULL);
    for (uint32_t index = 0; index < trace->processes.count; index++) {
        const struct trace_process *process = &trace->processes.items[index];
        bool has_work = false;
        for (uint32_t op = 0; op < trace->ops.count; op++)
            has_work |= scope[op] = selected[op] && trace_stream_of(trace, op)->process == index;
        if (!has_work)
            continue;
        array_push(&ranks->all, (struct rank){process->rank, process->pid, text_copy(trace->host),
                                              text_copy(path)});
        survey.rank = array_last(&ranks->all);
        survey.keys = (struct intern){0};
        survey_rank(&survey, scope, is_collective);
        intern_free(&survey.keys);
    }
    ranges_free(&survey.ranges);
    free(scope);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct rank *a = left;
    const struct rank *b = right;
    return a->rank != b->rank ? compare64(a->rank, b->rank) : compare64(a->pid, b->pid);
}

static void compare_collective(struct ranks *ranks, size_t at, int64_t members)
{
    struct rank *last = NULL;
    int64_t total_ns = 0;
    array_each (rank, &ranks->all) {
        if (!rank->collective_ns.count)
            continue;
        int64_t ns = rank->collective_ns.items[at];
        rank->in_collectives_ns += ns;
        total_ns += ns;
        last = !last || ns < last->collective_ns.items[at] ? rank : last;
    }
    if (last) {
        last->times_last++;
        last->kept_waiting_ns +=
            (total_ns - members * last->collective_ns.items[at]) / (members - 1);
    }
}

static void find_time_use(struct ranks *ranks, int64_t members)
{
    array_each (own, &ranks->late->time_uses) {
        int64_t others_ns = 0;
        array_each (rank, &ranks->all)
            array_each (other, &rank->time_uses)
                if (rank != ranks->late && rank->collective_ns.count &&
                    other->cause == own->cause && strcmp(other->name, own->name) == 0)
                    others_ns += other->ns;
        int64_t excess_ns = own->ns - others_ns / (members - 1);
        if (excess_ns > ranks->excess_ns) {
            ranks->time_use = own;
            ranks->excess_ns = excess_ns;
        }
    }
}

void ranks_compare(struct ranks *ranks)
{
    array_sort(&ranks->all, compare_ranks);
    int64_t members = 0;
    size_t count = SIZE_MAX;
    array_each (rank, &ranks->all) {
        if (!rank->collective_ns.count)
            continue;
        ranks->counts_differ |= members++ && rank->collective_ns.count != count;
        count = rank->collective_ns.count < count ? rank->collective_ns.count : count;
    }
    if (members < 2)
        return;
    ranks->compared = count - warm_up_of(count);
    for (size_t at = warm_up_of(count); at < count; at++)
        compare_collective(ranks, at, members);

    const struct rank *worst = ranks->all.items;
    int64_t waiting_ns = 0;
    int64_t collectives_ns = 0;
    array_each (rank, &ranks->all) {
        worst = rank->kept_waiting_ns > worst->kept_waiting_ns ? rank : worst;
        waiting_ns += rank->kept_waiting_ns;
        collectives_ns += rank->in_collectives_ns / members;
    }
    if ((double)worst->kept_waiting_ns > MOST * (double)waiting_ns &&
        (double)worst->kept_waiting_ns > GOOD_PART * (double)collectives_ns) {
        ranks->late = worst;
        find_time_use(ranks, members);
    }
}

void ranks_free(struct ranks *ranks)
{
    array_each (rank, &ranks->all) {
        array_each (time_use, &rank->time_uses)
            free(time_use->name);
        array_free(&rank->time_uses);
        array_free(&rank->collective_ns);
        free(rank->host);
        free(rank->path);
    }
    array_free(&ranks->all);
}
