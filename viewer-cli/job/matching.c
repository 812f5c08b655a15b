#include "viewer-cli/job/matching.h"

#include <math.h>

/* A choice: by this much, and a share of the longest kernel, may aligned clocks seem to disagree.
 */
#define LEEWAY_NS (500.0 * MICROSECOND_NS)
#define LEEWAY_SHARE 0.25

/* On the job's clock. */
struct kernel_times {
    double start_ns, end_ns;
};

/* Returns false if a member has no kernel for it, or means another collective. */
static bool find_times(const struct job *job, struct collective collective,
                       struct kernel_times *times, bool *all_are_alone)
{
    const struct group_rank *ranks = collective.group->ranks.items;
    const struct member *first = collective_member(job, ranks[0], collective.number);
    for (size_t i = 0; i < collective.group->ranks.count; i++) {
        const struct job_rank *rank = &job->ranks.items[ranks[i].rank];
        const struct member *member = collective_member(job, ranks[i], collective.number);
        if (member->kernel == NONE || !members_agree(first, member))
            return false;
        const struct collective_kernel *kernel = &rank->own->kernels.items[member->kernel];
        times[i].start_ns = job_time(rank, kernel->start_ns);
        times[i].end_ns = times[i].start_ns + kernel->length_ns;
        *all_are_alone &=
            member->next == NONE && &rank->own->members.items[kernel->first_member] == member;
    }
    return true;
}

static bool is_possible(const struct kernel_times *times, size_t count, bool is_pair)
{
    struct kernel_times all = {-INFINITY, INFINITY};
    double longest_ns = 0;
    for (size_t i = 0; i < count; i++) {
        all = (struct kernel_times){greater(all.start_ns, times[i].start_ns),
                                    lesser(all.end_ns, times[i].end_ns)};
        longest_ns = greater(longest_ns, times[i].end_ns - times[i].start_ns);
    }
    if (is_pair)
        all = (struct kernel_times){times[0].start_ns, times[1].end_ns};
    return all.start_ns <= all.end_ns + LEEWAY_NS + LEEWAY_SHARE * longest_ns;
}

/* Across hosts, the lengths of kernels that end together say more than any clock. Returns which of
 * the group's ranks came last, or NONE. */
static uint32_t match(struct job *job, struct collective collective, struct kernel_times *times,
                      bool has_one_clock)
{
    const struct comm_group *group = collective.group;
    size_t count = group->ranks.count;
    bool needs_all =
        member_needs_all(collective_member(job, group->ranks.items[0], collective.number));
    bool goes_by_length = needs_all && !has_one_clock;
    /* As many sends as receives leave no doubt, whatever the clocks say. */
    bool is_in_doubt = group->is_pair ? group->ranks.items[0].membership->member_count !=
                                            group->ranks.items[1].membership->member_count
                                      : needs_all;
    if (!find_times(job, collective, times, &goes_by_length) ||
        (is_in_doubt && !is_possible(times, count, group->is_pair)))
        return NONE;
    uint32_t last = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (goes_by_length)
            times[i] = (struct kernel_times){times[i].start_ns - times[i].end_ns, 0};
        last = times[i].start_ns > times[last].start_ns ? i : last;
    }
    for (size_t i = 0; i < count; i++) {
        struct member *member = collective_member(job, group->ranks.items[i], collective.number);
        bool leaves =
            !needs_all && times[i].end_ns < times[last].start_ns && !(group->is_pair && i);
        member->state = leaves ? MEMBER_LEAVES : MEMBER_WAITS;
        member->early_ns = (float)((leaves ? times[last].start_ns
                                           : lesser(times[last].start_ns, times[i].end_ns)) -
                                   times[i].start_ns);
    }
    return last;
}

static void match_group(struct job *job, struct comm_group *group)
{
    struct kernel_times *times = memory_zeroed(group->ranks.count, sizeof *times);
    const struct group_rank *first = group->ranks.items;
    bool has_one_clock = true;
    array_each (group_rank, &group->ranks) {
        has_one_clock &=
            job->ranks.items[group_rank->rank].clock == job->ranks.items[first->rank].clock;
        job->counts_differ |=
            group_rank->membership->member_count != first->membership->member_count;
    }
    group->first_collective = job->last_ranks.count;
    for (uint32_t number = 0; number < group->collective_count; number++) {
        uint32_t last = match(job, (struct collective){group, number}, times, has_one_clock);
        array_push(&job->last_ranks, last);
        job->matched += last != NONE;
        job->assumed += last != NONE && group->is_assumed ? (int64_t)group->ranks.count : 0;
    }
    free(times);
}

void matching_run(struct job *job)
{
    array_each (group, &job->groups)
        match_group(job, group);
    array_each (rank, &job->ranks)
        array_each (kernel, &rank->own->kernels) {
            bool is_matched = kernel->first_member == NONE;
            for (uint32_t at = kernel->first_member; at != NONE;
                 at = rank->own->members.items[at].next)
                is_matched |= rank->own->members.items[at].state != MEMBER_UNMATCHED;
            job->unmatched += !is_matched;
        }
}
