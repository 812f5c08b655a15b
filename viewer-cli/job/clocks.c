#include "viewer-cli/job/clocks.h"

#include "viewer-cli/job/shifts.h"
#include "viewer-cli/model/median.h"

#include <math.h>

/* Quartz that nothing corrects is off by up to about half this. */
#define MOST_DRIFT 2e-4

enum {
    FEWEST_FOR_DRIFT = 12 /* a choice */
};

/* What must be added to one member's clock, at some time on that clock. */
struct reading {
    double at_ns, offset_ns;
};

static void set_shifts(struct job *job, struct comm_group *group)
{
    struct group_rank first = group->ranks.items[0];
    array_each (group_rank, &group->ranks)
        first = group_rank->membership->member_count > first.membership->member_count ? *group_rank
                                                                                      : first;
    first = group->is_pair ? group->ranks.items[0] : first;
    int64_t least = 0;
    array_each (group_rank, &group->ranks) {
        group_rank->membership->shift = group_rank->membership == first.membership
                                            ? 0
                                            : shift_find(job, first, *group_rank).collectives;
        least = min64(least, group_rank->membership->shift);
    }
    int64_t count = UINT32_MAX;
    array_each (group_rank, &group->ranks) {
        group_rank->membership->shift -= (int32_t)least;
        count = min64(count, (int64_t)group_rank->membership->member_count -
                                 group_rank->membership->shift);
    }
    group->collective_count = (uint32_t)max64(count, 0);
}

/* A receive may end long after its send, but never before. Returns false if nothing tells. */
static bool read_clock(const struct job *job, const struct comm_group *group,
                       struct group_rank known, struct group_rank other, int64_t from, int64_t to,
                       struct reading *reading)
{
    struct median offsets = {0};
    struct median times = {0};
    bool receives = other.membership->direction == FROM_PEER;
    int64_t closest_ns = receives ? INT64_MIN : INT64_MAX;
    const struct job_rank *rank = &job->ranks.items[other.rank];
    for (int64_t collective = from; collective < to; collective++) {
        const struct collective_kernel *a =
            kernel_at(job, known, collective + known.membership->shift);
        const struct collective_kernel *b =
            kernel_at(job, other, collective + other.membership->shift);
        if (!a || !b ||
            (!group->is_pair &&
             !member_needs_all(collective_member(job, other, (uint32_t)collective))))
            continue;
        int64_t offset_ns = llround(job_time(&job->ranks.items[known.rank], kernel_end_ns(a)) -
                                    job_time(rank, kernel_end_ns(b)));
        closest_ns = receives ? max64(closest_ns, offset_ns) : min64(closest_ns, offset_ns);
        median_add(&offsets, offset_ns);
        median_add(&times, kernel_end_ns(b));
    }
    *reading = (struct reading){(double)median_of(&times, 0),
                                (double)(group->is_pair ? closest_ns : median_of(&offsets, 0))};
    return offsets.seen;
}

static bool align_rank(const struct job *job, const struct comm_group *group,
                       struct group_rank known, struct group_rank other)
{
    int64_t count = group->collective_count;
    struct reading whole;
    struct reading early = {0};
    struct reading late = {0};
    if (!read_clock(job, group, known, other, 0, count, &whole))
        return false;
    struct job_clock *clock = job->ranks.items[other.rank].clock;
    double drift = 0;
    if (count >= FEWEST_FOR_DRIFT && read_clock(job, group, known, other, 0, count / 3, &early) &&
        read_clock(job, group, known, other, count - count / 3, count, &late))
        drift = (late.offset_ns - early.offset_ns) / (late.at_ns - early.at_ns);
    if (drift != 0 && fabs(drift) <= MOST_DRIFT) {
        clock->drift = drift;
        whole.offset_ns = early.offset_ns - drift * early.at_ns;
    }
    clock->offset_ns += whole.offset_ns;
    return clock->is_aligned = true;
}

static bool is_aligned(const struct job *job, const struct group_rank *group_rank)
{
    return job->ranks.items[group_rank->rank].clock->is_aligned;
}

/* Returns whether it set another clock. */
static bool spread_through(struct job *job, struct comm_group *group)
{
    const struct group_rank *known = NULL;
    bool has_others = false;
    bool has_spread = false;
    array_each (group_rank, &group->ranks) {
        known = !known && is_aligned(job, group_rank) ? group_rank : known;
        has_others |= !is_aligned(job, group_rank);
    }
    if (!known || !has_others)
        return false;
    if (group->is_pair)
        set_shifts(job, group);
    array_each (group_rank, &group->ranks)
        if (!is_aligned(job, group_rank))
            has_spread |= align_rank(job, group, *known, *group_rank);
    return has_spread;
}

/* Groups tell the time better than pairs do, so they go as far as they can first. */
static bool spread(struct job *job)
{
    bool has_spread = false;
    array_each (group, &job->groups)
        has_spread |= !group->is_pair && spread_through(job, group);
    array_each (group, &job->groups)
        has_spread = has_spread || (group->is_pair && spread_through(job, group));
    return has_spread;
}

void clocks_align(struct job *job)
{
    array_each (group, &job->groups)
        if (!group->is_pair)
            set_shifts(job, group);
    array_each (rank, &job->ranks) {
        if (rank->clock->is_aligned)
            continue;
        rank->clock->is_aligned = true;
        while (spread(job))
            continue;
    }
    array_each (group, &job->groups)
        if (group->is_pair)
            set_shifts(job, group);
}
