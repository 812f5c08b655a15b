#include "viewer-cli/job/meetings.h"

#include <math.h>

/* A choice: by this much, and a share of the longest kernel, may aligned clocks seem to disagree.
 */
#define LEEWAY_NS (500.0 * MICROSECOND_NS)
#define LEEWAY_SHARE 0.25

/* On the job's clock. */
struct stay {
    double start_ns, end_ns;
};

/* Returns false if a member has no kernel for it, or means another collective. */
static bool find_stays(const struct job *job, struct meeting meeting, struct stay *stays,
                       bool *all_are_alone)
{
    const struct member *members = meeting.circle->members.items;
    const struct seat *first = meeting_seat(job, members[0], meeting.number);
    for (size_t i = 0; i < meeting.circle->members.count; i++) {
        const struct job_rank *rank = &job->ranks.items[members[i].rank];
        const struct seat *seat = meeting_seat(job, members[i], meeting.number);
        if (seat->arrival == NONE || !seats_agree(first, seat))
            return false;
        const struct arrival *arrival = &rank->own->arrivals.items[seat->arrival];
        stays[i].start_ns = job_time(rank, arrival->start_ns);
        stays[i].end_ns = stays[i].start_ns + arrival->length_ns;
        *all_are_alone &=
            seat->next == NONE && &rank->own->seats.items[arrival->first_seat] == seat;
    }
    return true;
}

static bool is_possible(const struct stay *stays, size_t count, bool is_pair)
{
    struct stay all = {-INFINITY, INFINITY};
    double longest_ns = 0;
    for (size_t i = 0; i < count; i++) {
        all = (struct stay){greater(all.start_ns, stays[i].start_ns),
                            lesser(all.end_ns, stays[i].end_ns)};
        longest_ns = greater(longest_ns, stays[i].end_ns - stays[i].start_ns);
    }
    if (is_pair)
        all = (struct stay){stays[0].start_ns, stays[1].end_ns};
    return all.start_ns <= all.end_ns + LEEWAY_NS + LEEWAY_SHARE * longest_ns;
}

/* Across hosts, the lengths of kernels that end together say more than any clock. Returns the last
 * member, or NONE. */
static uint32_t match(struct job *job, struct meeting meeting, struct stay *stays,
                      bool has_one_clock)
{
    const struct circle *circle = meeting.circle;
    size_t count = circle->members.count;
    bool needs_all = seat_needs_all(meeting_seat(job, circle->members.items[0], meeting.number));
    bool goes_by_length = needs_all && !has_one_clock;
    /* As many sends as receives leave no doubt, whatever the clocks say. */
    bool is_in_doubt = circle->is_pair ? circle->members.items[0].membership->seat_count !=
                                             circle->members.items[1].membership->seat_count
                                       : needs_all;
    if (!find_stays(job, meeting, stays, &goes_by_length) ||
        (is_in_doubt && !is_possible(stays, count, circle->is_pair)))
        return NONE;
    uint32_t last = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (goes_by_length)
            stays[i] = (struct stay){stays[i].start_ns - stays[i].end_ns, 0};
        last = stays[i].start_ns > stays[last].start_ns ? i : last;
    }
    for (size_t i = 0; i < count; i++) {
        struct seat *seat = meeting_seat(job, circle->members.items[i], meeting.number);
        bool leaves =
            !needs_all && stays[i].end_ns < stays[last].start_ns && !(circle->is_pair && i);
        seat->state = leaves ? SEAT_LEAVES : SEAT_WAITS;
        seat->early_ns = (float)((leaves ? stays[last].start_ns
                                         : lesser(stays[last].start_ns, stays[i].end_ns)) -
                                 stays[i].start_ns);
    }
    return last;
}

static void match_circle(struct job *job, struct circle *circle)
{
    struct stay *stays = memory_zeroed(circle->members.count, sizeof *stays);
    const struct member *first = circle->members.items;
    bool has_one_clock = true;
    array_each (member, &circle->members) {
        has_one_clock &=
            job->ranks.items[member->rank].clock == job->ranks.items[first->rank].clock;
        job->counts_differ |= member->membership->seat_count != first->membership->seat_count;
    }
    circle->first_meeting = job->last_members.count;
    for (uint32_t number = 0; number < circle->meeting_count; number++) {
        uint32_t last = match(job, (struct meeting){circle, number}, stays, has_one_clock);
        array_push(&job->last_members, last);
        job->matched += last != NONE;
        job->assumed += last != NONE && circle->is_assumed ? (int64_t)circle->members.count : 0;
    }
    free(stays);
}

void meetings_match(struct job *job)
{
    array_each (circle, &job->circles)
        match_circle(job, circle);
    array_each (rank, &job->ranks)
        array_each (arrival, &rank->own->arrivals) {
            bool is_matched = arrival->first_seat == NONE;
            for (uint32_t at = arrival->first_seat; at != NONE;
                 at = rank->own->seats.items[at].next)
                is_matched |= rank->own->seats.items[at].state != SEAT_UNMATCHED;
            job->unmatched += !is_matched;
        }
}
