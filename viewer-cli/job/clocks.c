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

static void set_shifts(struct job *job, struct circle *circle)
{
    struct member first = circle->members.items[0];
    array_each (member, &circle->members)
        first = member->membership->seat_count > first.membership->seat_count ? *member : first;
    first = circle->is_pair ? circle->members.items[0] : first;
    int64_t least = 0;
    array_each (member, &circle->members) {
        member->membership->shift =
            member->membership == first.membership ? 0 : shift_find(job, first, *member).seats;
        least = min64(least, member->membership->shift);
    }
    int64_t count = UINT32_MAX;
    array_each (member, &circle->members) {
        member->membership->shift -= (int32_t)least;
        count = min64(count, (int64_t)member->membership->seat_count - member->membership->shift);
    }
    circle->meeting_count = (uint32_t)max64(count, 0);
}

/* A receive may end long after its send, but never before. Returns false if nothing tells. */
static bool read_clock(const struct job *job, const struct circle *circle, struct member known,
                       struct member other, int64_t from, int64_t to, struct reading *reading)
{
    struct median offsets = {0};
    struct median times = {0};
    bool receives = other.membership->direction == FROM_PEER;
    int64_t closest_ns = receives ? INT64_MIN : INT64_MAX;
    const struct job_rank *rank = &job->ranks.items[other.rank];
    for (int64_t meeting = from; meeting < to; meeting++) {
        const struct arrival *a = member_arrival(job, known, meeting + known.membership->shift);
        const struct arrival *b = member_arrival(job, other, meeting + other.membership->shift);
        if (!a || !b ||
            (!circle->is_pair && !seat_needs_all(meeting_seat(job, other, (uint32_t)meeting))))
            continue;
        int64_t offset_ns = llround(job_time(&job->ranks.items[known.rank], arrival_end_ns(a)) -
                                    job_time(rank, arrival_end_ns(b)));
        closest_ns = receives ? max64(closest_ns, offset_ns) : min64(closest_ns, offset_ns);
        median_add(&offsets, offset_ns);
        median_add(&times, arrival_end_ns(b));
    }
    *reading = (struct reading){(double)median_of(&times, 0),
                                (double)(circle->is_pair ? closest_ns : median_of(&offsets, 0))};
    return offsets.seen;
}

static bool align_member(const struct job *job, const struct circle *circle, struct member known,
                         struct member other)
{
    int64_t count = circle->meeting_count;
    struct reading whole;
    struct reading early = {0};
    struct reading late = {0};
    if (!read_clock(job, circle, known, other, 0, count, &whole))
        return false;
    struct job_clock *clock = job->ranks.items[other.rank].clock;
    double drift = 0;
    if (count >= FEWEST_FOR_DRIFT && read_clock(job, circle, known, other, 0, count / 3, &early) &&
        read_clock(job, circle, known, other, count - count / 3, count, &late))
        drift = (late.offset_ns - early.offset_ns) / (late.at_ns - early.at_ns);
    if (drift != 0 && fabs(drift) <= MOST_DRIFT) {
        clock->drift = drift;
        whole.offset_ns = early.offset_ns - drift * early.at_ns;
    }
    clock->offset_ns += whole.offset_ns;
    return clock->is_aligned = true;
}

static bool is_aligned(const struct job *job, const struct member *member)
{
    return job->ranks.items[member->rank].clock->is_aligned;
}

/* Returns whether it set another clock. */
static bool spread_through(struct job *job, struct circle *circle)
{
    const struct member *known = NULL;
    bool has_others = false;
    bool has_spread = false;
    array_each (member, &circle->members) {
        known = !known && is_aligned(job, member) ? member : known;
        has_others |= !is_aligned(job, member);
    }
    if (!known || !has_others)
        return false;
    if (circle->is_pair)
        set_shifts(job, circle);
    array_each (member, &circle->members)
        if (!is_aligned(job, member))
            has_spread |= align_member(job, circle, *known, *member);
    return has_spread;
}

/* Groups tell the time better than pairs do, so they go as far as they can first. */
static bool spread(struct job *job)
{
    bool has_spread = false;
    array_each (circle, &job->circles)
        has_spread |= !circle->is_pair && spread_through(job, circle);
    array_each (circle, &job->circles)
        has_spread = has_spread || (circle->is_pair && spread_through(job, circle));
    return has_spread;
}

void clocks_align(struct job *job)
{
    array_each (circle, &job->circles)
        if (!circle->is_pair)
            set_shifts(job, circle);
    array_each (rank, &job->ranks) {
        if (rank->clock->is_aligned)
            continue;
        rank->clock->is_aligned = true;
        while (spread(job))
            continue;
    }
    array_each (circle, &job->circles)
        if (circle->is_pair)
            set_shifts(job, circle);
}
