#include "viewer-cli/job/delays.h"

/* Choices: a rank that took less than this much longer than its peers was as quick as they. */
#define NOISE_SHARE 0.03
#define NOISE_NS (2.0 * MICROSECOND_NS)

enum {
    MOST_HOPS = 4096, /* bounds the cost of one wait */
};

struct hop {
    uint32_t rank, kernel;
    double excess_ns;
    bool is_start;
};

struct follower {
    const struct job *job;
    const struct peers *peers;
    struct account *accounts;
    ARRAY(struct hop) hops;
};

static bool is_member(const struct job *job, const struct comm_group *group, uint32_t rank)
{
    if (group->ranks.count == 2)
        return group->ranks.items[0].rank == rank || group->ranks.items[1].rank == rank;
    array_each (membership, &job->ranks.items[rank].own->memberships)
        if (membership->comm_group == group - job->groups.items)
            return true;
    return false;
}

/* Adds how much sooner the kernel would have come at its peers' pace. */
static void add_hop(struct follower *follower, uint32_t index, uint32_t kernel)
{
    const struct rank *rank = follower->job->ranks.items[index].own;
    struct predecessors like =
        peers_predecessors(&follower->peers[index], rank, VARIANT_RECORDED, kernel, NOISE_SHARE);
    size_t tightest = predecessors_tightest(&like);
    uint16_t use = rank->kernels.items[kernel].idle_use;
    bool awaited_turn =
        rank->is.shares_gpu && use != NO_USE && rank->uses.items[use].cause == CAUSE_OTHER_PROCESS;
    if (!awaited_turn && like.slack_ns[tightest] > NOISE_NS)
        array_push(
            &follower->hops,
            (struct hop){.rank = index, .kernel = kernel, .excess_ns = like.slack_ns[tightest]});
}

/* A place on the way back along what held each kernel. */
struct trail {
    uint32_t rank, kernel;
    const struct comm_group *group; /* of the collective that led here, or NULL */
};

/* Returns false at the rank's start. */
static bool step_back(const struct job *job, struct trail *trail)
{
    const struct rank *rank = job->ranks.items[trail->rank].own;
    const struct predecessors *predecessors =
        rank_predecessors(rank, VARIANT_RECORDED, trail->kernel);
    uint16_t back = predecessors->back[predecessors_tightest(predecessors)];
    if (back == FROM_START)
        return false;
    *trail = (struct trail){.rank = trail->rank, .kernel = trail->kernel - back};
    const struct member *member = rank_binding_member(rank, trail->kernel);
    if (member) {
        struct collective collective = collective_of(job, rank, member);
        const struct group_rank *last = collective_last_rank(job, collective);
        *trail = (struct trail){.rank = last->rank,
                                .kernel = collective_member(job, *last, collective.number)->kernel,
                                .group = collective.group};
    }
    return true;
}

static double time_of(const struct job *job, struct trail trail)
{
    const struct job_rank *rank = &job->ranks.items[trail.rank];
    return job_time(rank, rank->own->kernels.items[trail.kernel].start_ns);
}

/* Goes back from the last to come, as far as a collective that the waiter left at the same time, or
 * a kernel that held the waiter too. */
static void find_hops(struct follower *follower, struct trail late, struct trail early)
{
    const struct job *job = follower->job;
    uint32_t waiter = early.rank;
    follower->hops.count = 0;
    for (int hops = 0; hops < MOST_HOPS; hops++) {
        const struct job_rank *rank = &job->ranks.items[late.rank];
        if (late.kernel < rank->own->is.first_steady)
            return;
        add_hop(follower, late.rank, late.kernel);
        if (!step_back(job, &late)) {
            const struct job_rank *other = &job->ranks.items[waiter];
            double behind_ns =
                job_time(rank, rank->own->is.first_ns) - job_time(other, other->own->is.first_ns);
            if (!rank->own->is.first_steady && behind_ns > 0)
                array_push(&follower->hops, (struct hop){.rank = late.rank,
                                                         .kernel = late.kernel,
                                                         .excess_ns = behind_ns,
                                                         .is_start = true});
            return;
        }
        while (hops < MOST_HOPS && time_of(job, early) > time_of(job, late) &&
               step_back(job, &early))
            hops++;
        if ((late.group && is_member(job, late.group, waiter)) ||
            (late.rank == early.rank && late.kernel == early.kernel))
            return;
    }
}

static void charge(struct follower *follower, const struct hop *hop, double share)
{
    const struct rank *rank = follower->job->ranks.items[hop->rank].own;
    const struct collective_kernel *kernel = &rank->kernels.items[hop->kernel];
    struct account *account = &follower->accounts[hop->rank];
    uint64_t first = rank->is.first_steady;
    account->kept_waiting_ns += share * hop->excess_ns;
    account->in_slices_ns[SLICES * (hop->kernel - first) / (rank_kernel_count(rank) - first)] +=
        share * hop->excess_ns;
    account->at_kernels_ns[hop->kernel] += (float)(share * hop->excess_ns);
    if (hop->is_start)
        account->from_start_ns += share * hop->excess_ns;
    else if (kernel->idle_use != NO_USE)
        account->in_uses_ns[kernel->idle_use] += share * lesser(hop->excess_ns, kernel->idle_ns);
}

static void follow(struct follower *follower, struct collective collective, struct group_rank last)
{
    const struct job *job = follower->job;
    uint32_t kernel = collective_member(job, last, collective.number)->kernel;
    if (kernel < job->ranks.items[last.rank].own->is.first_steady)
        return;
    double all_ns = 0;
    double longest_ns = 0;
    struct trail waiter = {.rank = last.rank, .kernel = kernel};
    array_each (group_rank, &collective.group->ranks) {
        const struct member *member = collective_member(job, *group_rank, collective.number);
        if (member != rank_binding_member(job->ranks.items[group_rank->rank].own, member->kernel))
            continue;
        all_ns += member->early_ns;
        waiter = member->early_ns > longest_ns
                     ? (struct trail){.rank = group_rank->rank, .kernel = member->kernel}
                     : waiter;
        longest_ns = greater(longest_ns, member->early_ns);
    }
    follower->accounts[last.rank].times_last++;
    if (longest_ns <= NOISE_NS)
        return;
    find_hops(follower, (struct trail){.rank = last.rank, .kernel = kernel}, waiter);
    double excess_ns = 0;
    array_each (hop, &follower->hops)
        excess_ns += hop->excess_ns;
    array_each (hop, &follower->hops)
        charge(follower, hop,
               all_ns / greater(excess_ns, longest_ns) / (double)(job->ranks.count - 1));
}

static void open_account(struct account *account, const struct rank *rank)
{
    account->in_uses_ns = memory_zeroed(rank->uses.count, sizeof *account->in_uses_ns);
    account->at_kernels_ns = memory_zeroed(rank->kernels.count, sizeof *account->at_kernels_ns);
    for (uint32_t at = rank->is.first_steady; at < rank_kernel_count(rank); at++) {
        const struct collective_kernel *kernel = &rank->kernels.items[at];
        const struct member *member = rank_binding_member(rank, at);
        if (kernel->first_member == NONE ||
            (!member && !rank->members.items[kernel->first_member].state))
            continue;
        account->compared++;
        account->in_collectives_ns += (int64_t)kernel->length_ns;
        account->waited_ns += member ? (int64_t)member->early_ns : 0;
    }
}

struct account *delays_follow(const struct job *job, const struct peers *peers)
{
    struct follower follower = {.job = job,
                                .peers = peers,
                                .accounts =
                                    memory_zeroed(job->ranks.count, sizeof *follower.accounts)};
    for (size_t rank = 0; rank < job->ranks.count; rank++)
        open_account(&follower.accounts[rank], job->ranks.items[rank].own);
    array_each (group, &job->groups)
        for (struct collective collective = {.group = group};
             collective.number < group->collective_count; collective.number++)
            if (collective_last_rank(job, collective))
                follow(&follower, collective, *collective_last_rank(job, collective));
    array_free(&follower.hops);
    return follower.accounts;
}

void delays_free(struct account *accounts, const struct job *job)
{
    for (size_t rank = 0; rank < job->ranks.count; rank++) {
        free(accounts[rank].in_uses_ns);
        free(accounts[rank].at_kernels_ns);
    }
    free(accounts);
}
