#include "viewer-cli/render/page/report_job.h"

#include "viewer-cli/render/output/json.h"

#include <math.h>
#include <string.h>

static bool is_in_trace(const struct subject *subject, uint32_t rank)
{
    return strcmp(subject->job->job->ranks.items[rank].file->path, subject->name) == 0;
}

uint32_t report_job_own_rank(const struct subject *subject)
{
    if (!subject->job)
        return NONE;
    array_each (late, &subject->job->stragglers.late)
        if (is_in_trace(subject, *late))
            return *late;
    for (uint32_t rank = 0; rank < subject->job->job->ranks.count; rank++)
        if (is_in_trace(subject, rank))
            return rank;
    return NONE;
}

/* Returns a new array by rank. A barrier at the start, which all take part in, does not count. */
static bool *ranks_often_met(const struct job *job, uint32_t own)
{
    int64_t *counts = memory_zeroed(job->ranks.count, sizeof *counts);
    int64_t most = 0;
    array_each (membership, &job->ranks.items[own].own->memberships) {
        if (membership->comm_group == NONE)
            continue;
        const struct comm_group *group = &job->groups.items[membership->comm_group];
        array_each (member, &group->ranks) {
            counts[member->rank] += member->rank == own ? 0 : group->collective_count;
            most = max64(most, counts[member->rank]);
        }
    }
    bool *meets = memory_zeroed(job->ranks.count, sizeof *meets);
    for (size_t rank = 0; rank < job->ranks.count; rank++)
        meets[rank] = 2 * counts[rank] >= most;
    free(counts);
    return meets;
}

uint32_t report_job_punctual_rank(const struct subject *subject)
{
    const struct job *job = subject->job->job;
    uint32_t own = report_job_own_rank(subject);
    bool *meets = ranks_often_met(job, own);
    uint32_t best = NONE;
    for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
        if (rank == own)
            continue;
        best = best == NONE ? rank : best;
        const struct account *a = &subject->job->accounts[rank];
        const struct account *b = &subject->job->accounts[best];
        int order = compare64(meets[rank], meets[best]);
        order = order ? order : compare64((int64_t)b->kept_waiting_ns, (int64_t)a->kept_waiting_ns);
        if ((order ? order : compare64(a->waited_ns, b->waited_ns)) > 0)
            best = rank;
    }
    free(meets);
    return best;
}

/* For a rank of that trace. `device` is NONE for a thread. */
static bool rank_covers(const struct rank_facts *is, const struct trace *trace, uint32_t process,
                        uint32_t device)
{
    return is->pid == trace->processes.items[process].pid &&
           (is->device < 0 || (device != NONE && is->device == trace->devices.items[device].id));
}

static uint32_t rank_of(const struct subject *subject, uint32_t process, uint32_t device)
{
    for (uint32_t rank = 0; subject->job && rank < subject->job->job->ranks.count; rank++)
        if (rank_covers(&subject->job->job->ranks.items[rank].own->is, subject->model->trace,
                        process, device) &&
            is_in_trace(subject, rank))
            return rank;
    return NONE;
}

uint32_t report_job_rank_of_track(const struct subject *subject, const struct track *track)
{
    const struct trace *trace = subject->model->trace;
    if (track->device == NONE)
        return rank_of(subject, trace->threads.items[track->owner].process, NONE);
    return track->kind == TRACK_STREAM && track->owner < trace->streams.count
               ? rank_of(subject, trace->streams.items[track->owner].process, track->device)
               : NONE;
}

struct delay {
    int64_t ns;
    const struct collective_kernel *kernel;
};

static int compare_delays(const void *left, const void *right)
{
    const struct delay *a = left;
    const struct delay *b = right;
    return a->ns != b->ns ? compare64(a->ns, b->ns)
                          : compare64(a->kernel->start_ns, b->kernel->start_ns);
}

/* Half of the time is lost in shorter delays, and half in longer ones. */
struct interval report_job_typical_delay(const struct subject *subject)
{
    uint32_t own = report_job_own_rank(subject);
    struct interval typical = {0};
    if (own == NONE || !subject->job->stragglers.late.count)
        return typical;
    const struct trace *trace = subject->model->trace;
    const struct rank *rank = subject->job->job->ranks.items[own].own;
    ARRAY(struct delay) delays = {0};
    double left_ns = 0;
    for (uint32_t at = 0; at < rank_kernel_count(rank); at++) {
        struct delay delay = {.ns = (int64_t)subject->job->accounts[own].at_kernels_ns[at],
                              .kernel = &rank->kernels.items[at]};
        uint32_t op = trace_first_op_from(trace, delay.kernel->start_ns);
        if (delay.ns <= 0 || op >= trace->ops.count || !subject->selected[op] ||
            trace->ops.items[op].start_ns != delay.kernel->start_ns)
            continue;
        array_push(&delays, delay);
        left_ns += (double)delay.ns / 2;
    }
    array_sort(&delays, compare_delays);
    for (size_t at = 0; at < delays.count && left_ns > 0; at++) {
        const struct delay *delay = &delays.items[at];
        typical =
            (struct interval){delay->kernel->start_ns - delay->ns, kernel_end_ns(delay->kernel)};
        left_ns -= (double)delay->ns;
    }
    array_free(&delays);
    return typical;
}

static int64_t time_of(const struct job_rank *other, const struct job_rank *own, double ns)
{
    double job_ns = own->clock->offset_ns + (1 + own->clock->drift) * ns;
    return llround((job_ns - other->clock->offset_ns) / (1 + other->clock->drift));
}

/* The other ranks are taken to launch as much as this one. */
static struct interval window_of(const struct subject *subject, const struct job_rank *other,
                                 struct interval opening)
{
    const struct job_rank *own = &subject->job->job->ranks.items[report_job_own_rank(subject)];
    const struct usage *usage = &subject->totals->usage;
    if (usage_op_count(usage) <= OTHER_TRACE_OPS)
        return (struct interval){INT64_MIN, INT64_MAX};
    int64_t steady_ops = 0;
    int64_t steady_ns = 0;
    array_each (device, &subject->totals->devices) {
        steady_ops += usage_op_count(&device->steady.usage);
        steady_ns = max64(steady_ns, device->steady.usage.span_ns);
    }
    double reach_ns = (double)steady_ns * OTHER_TRACE_OPS / (double)max64(steady_ops, 1) / 2;
    double middle_ns = ((double)opening.start_ns + (double)opening.end_ns) / 2;
    middle_ns = greater((double)usage->first_ns + reach_ns,
                        lesser(middle_ns, (double)usage->last_ns - reach_ns));
    return (struct interval){time_of(other, own, middle_ns - reach_ns),
                             time_of(other, own, middle_ns + reach_ns)};
}

size_t report_job_other_traces(struct other_trace *others, const struct subject *subject,
                               struct interval opening)
{
    uint32_t own = report_job_own_rank(subject);
    if (own == NONE)
        return 0;
    const struct job *job = subject->job->job;
    const struct account *accounts = subject->job->accounts;
    bool *is_held = memory_zeroed(job->files.count, sizeof *is_held);
    is_held[job->ranks.items[own].file - job->files.items] = true;
    size_t count = 0;
    for (uint32_t next = report_job_punctual_rank(subject);
         next != NONE && count < MOST_OTHER_TRACES;) {
        const struct job_rank *other = &job->ranks.items[next];
        if (!is_held[other->file - job->files.items])
            others[count++] = (struct other_trace){.path = other->file->path,
                                                   .window = window_of(subject, other, opening)};
        is_held[other->file - job->files.items] = true;
        next = NONE;
        for (uint32_t rank = 0; rank < job->ranks.count; rank++)
            if (!is_held[job->ranks.items[rank].file - job->files.items] &&
                (next == NONE || accounts[rank].kept_waiting_ns > accounts[next].kept_waiting_ns))
                next = rank;
    }
    free(is_held);
    return count;
}

/* A summary knows its kernels only by their times. */
static uint64_t key_of(int64_t start_ns, float length_ns)
{
    return (uint64_t)start_ns ^ (uint64_t)llroundf(length_ns) << 40;
}

static void members_json(const struct job *job, const struct rank *rank, uint32_t kernel,
                         int64_t id)
{
    for (uint32_t at = rank->kernels.items[kernel].first_member; at != NONE;
         at = rank->members.items[at].next) {
        const struct member *member = &rank->members.items[at];
        if (member->state == MEMBER_UNMATCHED)
            continue;
        struct collective collective = collective_of(job, rank, member);
        const int64_t join[] = {
            id, (int64_t)(collective.group->first_collective + collective.number),
            collective_last_rank(job, collective)->rank, (int64_t)member->early_ns};
        json_ints(NULL, join, COUNT_OF(join));
    }
}

static void joins_json(const struct subject *subject, uint32_t index)
{
    const struct model *model = subject->model;
    const struct job *job = subject->job->job;
    const struct rank *rank = job->ranks.items[index].own;
    struct map kernels = {0};
    for (uint32_t at = 0; at < rank_kernel_count(rank); at++)
        map_put(&kernels,
                key_of(rank->kernels.items[at].start_ns, rank->kernels.items[at].length_ns), at);
    for (uint32_t op = 0; op < model->trace->ops.count; op++) {
        const struct trace_op *row = &model->trace->ops.items[op];
        if (!subject->selected[op] || !model->is_collective[row->op_config])
            continue;
        uint32_t kernel =
            map_get(&kernels, key_of(row->start_ns, (float)(row->end_ns - row->start_ns)));
        if (kernel != NONE &&
            rank_covers(&rank->is, model->trace, trace_stream_of(model->trace, op)->process,
                        model_device_of(model, op)))
            members_json(job, rank, kernel, row->id);
    }
    map_free(&kernels);
}

void report_job_json(const struct subject *subject)
{
    uint32_t own = report_job_own_rank(subject);
    json_array("joins");
    for (uint32_t rank = 0; own != NONE && rank < subject->job->job->ranks.count; rank++)
        if (is_in_trace(subject, rank))
            joins_json(subject, rank);
    json_array_end();
    if (own == NONE) {
        json_null("clock");
        return;
    }
    const struct job_clock *clock = subject->job->job->ranks.items[own].clock;
    json_object("clock");
    json_int("offset", llround(clock->offset_ns));
    json_real("drift", clock->drift);
    json_object_end();
}
