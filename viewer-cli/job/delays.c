#include "viewer-cli/job/delays.h"

/* Choices: a rank that took less than this much longer than its peers was as quick as they. */
#define NOISE_SHARE 0.03
#define NOISE_NS (2.0 * MICROSECOND_NS)

enum {
    MOST_HOPS = 4096, /* bounds the cost of one wait */
};

struct hop {
    uint32_t rank, arrival;
    double excess_ns;
    bool is_start;
};

struct follower {
    const struct job *job;
    const struct peers *peers;
    struct account *accounts;
    ARRAY(struct hop) hops;
};

static bool is_member(const struct job *job, const struct circle *circle, uint32_t rank)
{
    if (circle->members.count == 2)
        return circle->members.items[0].rank == rank || circle->members.items[1].rank == rank;
    array_each (membership, &job->ranks.items[rank].own->memberships)
        if (membership->circle == circle - job->circles.items)
            return true;
    return false;
}

/* Adds how much sooner the arrival would have come at its peers' pace. */
static void add_hop(struct follower *follower, uint32_t index, uint32_t arrival)
{
    const struct rank *rank = follower->job->ranks.items[index].own;
    struct leads like =
        peers_leads(&follower->peers[index], rank, VARIANT_RECORDED, arrival, NOISE_SHARE);
    size_t tightest = leads_tightest(&like);
    uint16_t use = rank->arrivals.items[arrival].idle_use;
    bool awaited_turn =
        rank->is.shares_gpu && use != NO_USE && rank->uses.items[use].cause == CAUSE_OTHER_PROCESS;
    if (!awaited_turn && like.slack_ns[tightest] > NOISE_NS)
        array_push(&follower->hops, (struct hop){index, arrival, like.slack_ns[tightest]});
}

/* A place on the way back along what held each arrival. */
struct trail {
    uint32_t rank, arrival;
    const struct circle *circle; /* of the meeting that led here, or NULL */
};

/* Returns false at the rank's start. */
static bool step_back(const struct job *job, struct trail *trail)
{
    const struct rank *rank = job->ranks.items[trail->rank].own;
    const struct leads *leads = rank_leads(rank, VARIANT_RECORDED, trail->arrival);
    uint16_t back = leads->back[leads_tightest(leads)];
    if (back == FROM_START)
        return false;
    *trail = (struct trail){trail->rank, trail->arrival - back};
    const struct seat *seat = rank_binding_seat(rank, trail->arrival);
    if (seat) {
        struct meeting meeting = meeting_of(job, rank, seat);
        const struct member *last = meeting_last_member(job, meeting);
        *trail = (struct trail){last->rank, meeting_seat(job, *last, meeting.number)->arrival,
                                meeting.circle};
    }
    return true;
}

static double time_of(const struct job *job, struct trail trail)
{
    const struct job_rank *rank = &job->ranks.items[trail.rank];
    return job_time(rank, rank->own->arrivals.items[trail.arrival].start_ns);
}

/* Goes back from the last to come, as far as a meeting that the waiter left at the same time, or
 * an arrival that held the waiter too. */
static void find_hops(struct follower *follower, struct trail late, struct trail early)
{
    const struct job *job = follower->job;
    uint32_t waiter = early.rank;
    follower->hops.count = 0;
    for (int hops = 0; hops < MOST_HOPS; hops++) {
        const struct job_rank *rank = &job->ranks.items[late.rank];
        if (late.arrival < rank->own->is.first_steady)
            return;
        add_hop(follower, late.rank, late.arrival);
        if (!step_back(job, &late)) {
            const struct job_rank *other = &job->ranks.items[waiter];
            double behind_ns =
                job_time(rank, rank->own->is.first_ns) - job_time(other, other->own->is.first_ns);
            if (!rank->own->is.first_steady && behind_ns > 0)
                array_push(&follower->hops, (struct hop){late.rank, late.arrival, behind_ns, true});
            return;
        }
        while (hops < MOST_HOPS && time_of(job, early) > time_of(job, late) &&
               step_back(job, &early))
            hops++;
        if ((late.circle && is_member(job, late.circle, waiter)) ||
            (late.rank == early.rank && late.arrival == early.arrival))
            return;
    }
}

static void charge(struct follower *follower, const struct hop *hop, double share)
{
    const struct rank *rank = follower->job->ranks.items[hop->rank].own;
    const struct arrival *arrival = &rank->arrivals.items[hop->arrival];
    struct account *account = &follower->accounts[hop->rank];
    uint64_t first = rank->is.first_steady;
    account->kept_waiting_ns += share * hop->excess_ns;
    account
        ->in_slices_ns[SLICES * (hop->arrival - first) / (rank_collective_count(rank) - first)] +=
        share * hop->excess_ns;
    if (hop->is_start)
        account->from_start_ns += share * hop->excess_ns;
    else if (arrival->idle_use != NO_USE)
        account->in_uses_ns[arrival->idle_use] += share * lesser(hop->excess_ns, arrival->idle_ns);
}

static void follow(struct follower *follower, struct meeting meeting, struct member last)
{
    const struct job *job = follower->job;
    uint32_t arrival = meeting_seat(job, last, meeting.number)->arrival;
    if (arrival < job->ranks.items[last.rank].own->is.first_steady)
        return;
    double all_ns = 0;
    double longest_ns = 0;
    struct trail waiter = {last.rank, arrival};
    array_each (member, &meeting.circle->members) {
        const struct seat *seat = meeting_seat(job, *member, meeting.number);
        if (seat != rank_binding_seat(job->ranks.items[member->rank].own, seat->arrival))
            continue;
        all_ns += seat->early_ns;
        waiter = seat->early_ns > longest_ns ? (struct trail){member->rank, seat->arrival} : waiter;
        longest_ns = greater(longest_ns, seat->early_ns);
    }
    follower->accounts[last.rank].times_last++;
    if (longest_ns <= NOISE_NS)
        return;
    find_hops(follower, (struct trail){last.rank, arrival}, waiter);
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
    for (uint32_t at = rank->is.first_steady; at < rank_collective_count(rank); at++) {
        const struct arrival *arrival = &rank->arrivals.items[at];
        const struct seat *seat = rank_binding_seat(rank, at);
        if (arrival->first_seat == NONE || (!seat && !rank->seats.items[arrival->first_seat].state))
            continue;
        account->compared++;
        account->in_collectives_ns += (int64_t)arrival->length_ns;
        account->waited_ns += seat ? (int64_t)seat->early_ns : 0;
    }
}

struct account *delays_follow(const struct job *job, const struct peers *peers)
{
    struct follower follower = {job, peers,
                                memory_zeroed(job->ranks.count, sizeof *follower.accounts)};
    for (size_t rank = 0; rank < job->ranks.count; rank++)
        open_account(&follower.accounts[rank], job->ranks.items[rank].own);
    array_each (circle, &job->circles)
        for (struct meeting meeting = {circle}; meeting.number < circle->meeting_count;
             meeting.number++)
            if (meeting_last_member(job, meeting))
                follow(&follower, meeting, *meeting_last_member(job, meeting));
    array_free(&follower.hops);
    return follower.accounts;
}

void delays_free(struct account *accounts, const struct job *job)
{
    for (size_t rank = 0; rank < job->ranks.count; rank++)
        free(accounts[rank].in_uses_ns);
    free(accounts);
}
