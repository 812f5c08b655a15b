#include "viewer-cli/job/hangs.h"

/* A choice: a rank that has asked for nothing for this long is no longer just waiting its turn. */
#define SILENCE_NS SECOND_NS

static int64_t silence_of(const struct rank *rank)
{
    int64_t last_ns = array_last(&rank->kernels)->start_ns;
    array_each (membership, &rank->memberships)
        last_ns = max64(last_ns, membership->member_count ? membership->last_request_ns : 0);
    return rank->is.ended_ns - last_ns;
}

/* A kernel that never ends leaves no record, so all that shows is a request without one. */
static struct hang hang_at(const struct job *job, struct collective collective)
{
    struct hang hang = {.kind = HANG_UNFINISHED, .collective = collective};
    bool all_are_blocked = true;
    bool one_is_blocked = false;
    array_each (group_rank, &collective.group->ranks) {
        const struct rank *rank = job->ranks.items[group_rank->rank].own;
        const struct member *member = hang_member(job, collective, *group_rank);
        all_are_blocked &= rank->is.is_blocked;
        if (!member) {
            hang.kind = HANG_ABSENT;
            continue;
        }
        if (member->kernel != NONE)
            return (struct hang){0};
        if (hang.member && !members_agree(hang.member, member))
            hang.kind = HANG_DISAGREE;
        one_is_blocked |= rank->is.is_blocked;
        hang.member = member;
        hang.number = (int64_t)collective.number + group_rank->membership->shift + 1;
    }
    int64_t silent_ns = 0;
    array_each (group_rank, &collective.group->ranks)
        silent_ns = max64(silent_ns, silence_of(job->ranks.items[group_rank->rank].own));
    bool is_hung =
        hang.kind == HANG_UNFINISHED ? all_are_blocked : one_is_blocked || silent_ns >= SILENCE_NS;
    return hang.member && is_hung ? hang : (struct hang){0};
}

static struct hang hang_in(const struct job *job, const struct comm_group *group)
{
    struct hang found = {0};
    uint32_t first = group->collective_count;
    while (first && collective_member(job, group->ranks.items[0], first - 1)->kernel == NONE)
        first--;
    for (uint32_t number = first; number <= group->collective_count; number++) {
        struct hang hang = hang_at(job, (struct collective){group, number});
        if (hang.kind == HANG_DISAGREE)
            return hang;
        found = hang.kind ? hang : found;
    }
    return found;
}

static bool is_passed_on(const struct job *job, const struct hang *hang, const bool *is_held)
{
    array_each (group_rank, &hang->collective.group->ranks)
        if (!hang_member(job, hang->collective, *group_rank) && !is_held[group_rank->rank])
            return false;
    return hang->kind == HANG_ABSENT;
}

/* A program uses its groups in turn, so the one that it has left alone longest was to come next. */
static double last_use_ns(const struct job *job, const struct hang *hang)
{
    double latest_ns = NEVER_NS;
    array_each (group_rank, &hang->collective.group->ranks)
        if (hang->kind != HANG_ABSENT || !hang_member(job, hang->collective, *group_rank))
            latest_ns = greater(latest_ns, job_time(&job->ranks.items[group_rank->rank],
                                                    group_rank->membership->last_request_ns));
    return latest_ns;
}

struct hang hang_find(const struct job *job)
{
    ARRAY(struct hang) hangs = {0};
    bool *is_held = memory_zeroed(job->ranks.count, sizeof *is_held);
    array_each (group, &job->groups) {
        struct hang hang = group->is_assumed ? (struct hang){0} : hang_in(job, group);
        if (hang.kind)
            array_push(&hangs, hang);
        array_each (group_rank, &group->ranks)
            is_held[group_rank->rank] |= hang.kind && hang.kind != HANG_UNFINISHED &&
                                         hang_member(job, hang.collective, *group_rank);
    }
    struct hang first = {0};
    int first_order = 0;
    array_each (hang, &hangs) {
        int order = 2 * (int)hang->kind + is_passed_on(job, hang, is_held);
        if (!first.kind || order < first_order ||
            (order == first_order && last_use_ns(job, hang) < last_use_ns(job, &first))) {
            first = *hang;
            first_order = order;
        }
    }
    array_free(&hangs);
    free(is_held);
    return first;
}
