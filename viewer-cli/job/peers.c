#include "viewer-cli/job/peers.h"

#include <math.h>

enum {
    COMPARED_KINDS = 32,
    NEAR_KERNELS = 2, /* most predecessors point no further back */
};

static uint8_t kind_at(const struct rank *rank, int64_t kernel)
{
    uint32_t member = rank->kernels.items[kernel].first_member;
    return member == NONE ? COLLECTIVE_OTHER : rank->members.items[member].kind;
}

/* The stages of a pipeline differ in the order of their sends and receives, if in nothing else. */
static bool does_the_same(const struct rank *rank, struct peer peer)
{
    int64_t from = max64(0, -peer.offset);
    int64_t to = min64(rank_kernel_count(rank), rank_kernel_count(peer.rank) - peer.offset);
    for (int64_t at = from; at < to;
         at += at < from + COMPARED_KINDS ? 1 : divide_up(to - from, COMPARED_KINDS))
        if (kind_at(rank, at) != kind_at(peer.rank, at + peer.offset))
            return false;
    return from < to;
}

static int64_t offset_at(const struct job *job, struct group_rank own, struct group_rank other,
                         uint32_t collective)
{
    return (int64_t)collective_member(job, other, collective)->kernel -
           collective_member(job, own, collective)->kernel;
}

static void add_from_group(struct peers *all, const struct job *job, const struct comm_group *group)
{
    uint32_t first = 0;
    uint32_t end = group->collective_count;
    while (first < end && !collective_last_rank(job, (struct collective){group, first}))
        first++;
    while (first < end && !collective_last_rank(job, (struct collective){group, end - 1}))
        end--;
    size_t count = group->ranks.count;
    for (size_t at = 0; at < count && first < end; at++) {
        struct group_rank own = group->ranks.items[at];
        size_t row = 0;
        while (row < PEER_GROUPS && all[own.rank].of[row]->rank)
            row++;
        /* Neighbours share a host, so they come last. */
        size_t stride = (count - 1) / PEERS_IN_GROUP + 1;
        for (size_t i = 0, found = 0;
             row < PEER_GROUPS && i < stride * PEERS_IN_GROUP && found < PEERS_IN_GROUP; i++) {
            size_t away = (i % PEERS_IN_GROUP + 1) * stride - i / PEERS_IN_GROUP;
            struct group_rank other = group->ranks.items[(at + away) % count];
            struct peer peer = {job->ranks.items[other.rank].own,
                                offset_at(job, own, other, first)};
            if (away < count && peer.offset == offset_at(job, own, other, end - 1) &&
                does_the_same(job->ranks.items[own.rank].own, peer))
                all[own.rank].of[row][found++] = peer;
        }
    }
}

static void add_look_alikes(struct peer *peers, const struct job *job, const struct rank *rank)
{
    size_t found = 0;
    array_each (other, &job->ranks)
        if (found < PEERS_IN_GROUP && other->own != rank &&
            other->own->kernels.count == rank->kernels.count &&
            does_the_same(rank, (struct peer){.rank = other->own}))
            peers[found++] = (struct peer){.rank = other->own};
}

struct peers *peers_find(const struct job *job)
{
    struct peers *all = memory_zeroed(job->ranks.count, sizeof *all);
    array_each (group, &job->groups)
        if (!group->is_pair)
            add_from_group(all, job, group);
    for (size_t rank = 0; rank < job->ranks.count; rank++)
        if (!all[rank].of[0]->rank)
            add_look_alikes(all[rank].of[0], job, job->ranks.items[rank].own);
    return all;
}

double rank_distance_ns(const struct rank *rank, uint32_t kernel, uint16_t back)
{
    const struct collective_kernel *own = &rank->kernels.items[kernel];
    return (double)(own->start_ns -
                    (back == FROM_START ? rank->is.first_ns : kernel_end_ns(own - back)));
}

size_t predecessors_tightest(const struct predecessors *predecessors)
{
    size_t tightest = 0;
    for (size_t i = 1; i < MOST_PREDECESSORS && predecessors->back[i]; i++)
        tightest = predecessors->slack_ns[i] < predecessors->slack_ns[tightest] ? i : tightest;
    return tightest;
}

/* How long the peer needs from the one to the other, or NAN if it has no such predecessor. With
 * `takes_any`, the time that passed stands in for that. */
static double lag_of(struct peer peer, enum variant variant, int64_t kernel, uint16_t back,
                     bool takes_any)
{
    if (kernel < (back == FROM_START ? 0 : back) || kernel >= (int64_t)peer.rank->kernels.count ||
        (back == FROM_START && peer.offset))
        return NAN;
    const struct predecessors *predecessors =
        rank_predecessors(peer.rank, variant, (uint32_t)kernel);
    for (size_t i = 0; i < MOST_PREDECESSORS; i++)
        if (predecessors->back[i] == back)
            return rank_distance_ns(peer.rank, (uint32_t)kernel, back) - predecessors->slack_ns[i];
    return takes_any ? rank_distance_ns(peer.rank, (uint32_t)kernel, back) : NAN;
}

/* The median of the quickest group, or NAN. */
static double usual_lag(const struct peers *peers, const struct rank *rank, enum variant variant,
                        uint32_t kernel, uint16_t back, bool takes_any)
{
    double least_ns = NAN;
    for (size_t row = 0; row < PEER_GROUPS; row++) {
        double lags_ns[PEERS_IN_GROUP];
        size_t count = 0;
        for (size_t i = 0; i < PEERS_IN_GROUP && peers->of[row][i].rank; i++) {
            struct peer peer = peers->of[row][i];
            bool is_end = kernel == rank_kernel_count(rank);
            double lag_ns = is_end == (kernel + peer.offset == rank_kernel_count(peer.rank))
                                ? lag_of(peer, variant, kernel + peer.offset, back, takes_any)
                                : NAN;
            if (isnan(lag_ns))
                continue;
            size_t at = count++;
            for (; at && lags_ns[at - 1] > lag_ns; at--)
                lags_ns[at] = lags_ns[at - 1];
            lags_ns[at] = lag_ns;
        }
        if (count)
            least_ns = fmin(least_ns, lags_ns[(count - 1) / 2]);
    }
    return least_ns;
}

/* In a large job, each peer's rows miss the caches. Asking for all first lets those misses overlap.
 */
static void prefetch(const struct peers *peers, enum variant variant, uint32_t kernel)
{
    for (size_t row = 0; row < PEER_GROUPS; row++)
        for (size_t i = 0; i < PEERS_IN_GROUP && peers->of[row][i].rank; i++) {
            const struct rank *rank = peers->of[row][i].rank;
            int64_t at = kernel + peers->of[row][i].offset;
            if (at < NEAR_KERNELS || at >= (int64_t)rank->kernels.count)
                continue;
            __builtin_prefetch(rank_predecessors(rank, variant, (uint32_t)at));
            __builtin_prefetch(&rank->kernels.items[at]);
            __builtin_prefetch(&rank->kernels.items[at - NEAR_KERNELS]);
        }
}

/* A predecessor that the peers lack does not hold them, and so would not hold this rank either. */
struct predecessors peers_predecessors(const struct peers *peers, const struct rank *rank,
                                       enum variant variant, uint32_t kernel, double least_share)
{
    struct predecessors own = *rank_predecessors(rank, variant, kernel);
    if (!peers->of[0]->rank) {
        own.slack_ns[predecessors_tightest(&own)] += rank->kernels.items[kernel].idle_ns;
        return own;
    }
    prefetch(peers, variant, kernel);
    struct predecessors like = {0};
    for (int takes_any = 0; takes_any < 2 && !like.back[0]; takes_any++)
        for (size_t i = 0, count = 0; i < MOST_PREDECESSORS && own.back[i]; i++) {
            double lag_ns = usual_lag(peers, rank, variant, kernel, own.back[i], takes_any);
            if (isnan(lag_ns))
                continue;
            double own_ns = rank_distance_ns(rank, kernel, own.back[i]) - own.slack_ns[i];
            double gain_ns = own_ns - lag_ns > least_share * fabs(own_ns) ? own_ns - lag_ns : 0;
            like.back[count] = own.back[i];
            like.slack_ns[count++] = own.slack_ns[i] + (float)gain_ns;
        }
    return like.back[0] ? like : own;
}
