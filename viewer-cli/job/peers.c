#include "viewer-cli/job/peers.h"

#include <math.h>

enum {
    COMPARED_KINDS = 32,
    NEAR_ARRIVALS = 2, /* most leads point no further back */
};

static uint8_t kind_at(const struct rank *rank, int64_t arrival)
{
    uint32_t seat = rank->arrivals.items[arrival].first_seat;
    return seat == NONE ? COLLECTIVE_OTHER : rank->seats.items[seat].kind;
}

/* The stages of a pipeline differ in the order of their sends and receives, if in nothing else. */
static bool does_the_same(const struct rank *rank, struct peer peer)
{
    int64_t from = max64(0, -peer.offset);
    int64_t to = min64(rank_collective_count(rank), rank_collective_count(peer.rank) - peer.offset);
    for (int64_t at = from; at < to;
         at += at < from + COMPARED_KINDS ? 1 : divide_up(to - from, COMPARED_KINDS))
        if (kind_at(rank, at) != kind_at(peer.rank, at + peer.offset))
            return false;
    return from < to;
}

static int64_t offset_at(const struct job *job, struct member own, struct member other,
                         uint32_t meeting)
{
    return (int64_t)meeting_seat(job, other, meeting)->arrival -
           meeting_seat(job, own, meeting)->arrival;
}

static void add_from_circle(struct peers *all, const struct job *job, const struct circle *circle)
{
    uint32_t first = 0;
    uint32_t end = circle->meeting_count;
    while (first < end && !meeting_last_member(job, (struct meeting){circle, first}))
        first++;
    while (first < end && !meeting_last_member(job, (struct meeting){circle, end - 1}))
        end--;
    size_t count = circle->members.count;
    for (size_t at = 0; at < count && first < end; at++) {
        struct member own = circle->members.items[at];
        size_t row = 0;
        while (row < PEER_CIRCLES && all[own.rank].of[row]->rank)
            row++;
        /* Neighbours share a host, so they come last. */
        size_t stride = (count - 1) / PEERS_IN_CIRCLE + 1;
        for (size_t i = 0, found = 0;
             row < PEER_CIRCLES && i < stride * PEERS_IN_CIRCLE && found < PEERS_IN_CIRCLE; i++) {
            size_t away = (i % PEERS_IN_CIRCLE + 1) * stride - i / PEERS_IN_CIRCLE;
            struct member other = circle->members.items[(at + away) % count];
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
        if (found < PEERS_IN_CIRCLE && other->own != rank &&
            other->own->arrivals.count == rank->arrivals.count &&
            does_the_same(rank, (struct peer){other->own}))
            peers[found++] = (struct peer){other->own};
}

struct peers *peers_find(const struct job *job)
{
    struct peers *all = memory_zeroed(job->ranks.count, sizeof *all);
    array_each (circle, &job->circles)
        if (!circle->is_pair)
            add_from_circle(all, job, circle);
    for (size_t rank = 0; rank < job->ranks.count; rank++)
        if (!all[rank].of[0]->rank)
            add_look_alikes(all[rank].of[0], job, job->ranks.items[rank].own);
    return all;
}

double rank_distance_ns(const struct rank *rank, uint32_t arrival, uint16_t back)
{
    const struct arrival *own = &rank->arrivals.items[arrival];
    return (double)(own->start_ns -
                    (back == FROM_START ? rank->is.first_ns : arrival_end_ns(own - back)));
}

size_t leads_tightest(const struct leads *leads)
{
    size_t tightest = 0;
    for (size_t i = 1; i < MOST_LEADS && leads->back[i]; i++)
        tightest = leads->slack_ns[i] < leads->slack_ns[tightest] ? i : tightest;
    return tightest;
}

/* How long the peer needs from the one to the other, or NAN if it has no such lead. With
 * `takes_any`, the time that passed stands in for that. */
static double lag_of(struct peer peer, enum variant variant, int64_t arrival, uint16_t back,
                     bool takes_any)
{
    if (arrival < (back == FROM_START ? 0 : back) ||
        arrival >= (int64_t)peer.rank->arrivals.count || (back == FROM_START && peer.offset))
        return NAN;
    const struct leads *leads = rank_leads(peer.rank, variant, (uint32_t)arrival);
    for (size_t i = 0; i < MOST_LEADS; i++)
        if (leads->back[i] == back)
            return rank_distance_ns(peer.rank, (uint32_t)arrival, back) - leads->slack_ns[i];
    return takes_any ? rank_distance_ns(peer.rank, (uint32_t)arrival, back) : NAN;
}

/* The median of the quickest circle, or NAN. */
static double usual_lag(const struct peers *peers, const struct rank *rank, enum variant variant,
                        uint32_t arrival, uint16_t back, bool takes_any)
{
    double least_ns = NAN;
    for (size_t row = 0; row < PEER_CIRCLES; row++) {
        double lags_ns[PEERS_IN_CIRCLE];
        size_t count = 0;
        for (size_t i = 0; i < PEERS_IN_CIRCLE && peers->of[row][i].rank; i++) {
            struct peer peer = peers->of[row][i];
            bool is_end = arrival == rank_collective_count(rank);
            double lag_ns = is_end == (arrival + peer.offset == rank_collective_count(peer.rank))
                                ? lag_of(peer, variant, arrival + peer.offset, back, takes_any)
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
static void prefetch(const struct peers *peers, enum variant variant, uint32_t arrival)
{
    for (size_t row = 0; row < PEER_CIRCLES; row++)
        for (size_t i = 0; i < PEERS_IN_CIRCLE && peers->of[row][i].rank; i++) {
            const struct rank *rank = peers->of[row][i].rank;
            int64_t at = arrival + peers->of[row][i].offset;
            if (at < NEAR_ARRIVALS || at >= (int64_t)rank->arrivals.count)
                continue;
            __builtin_prefetch(rank_leads(rank, variant, (uint32_t)at));
            __builtin_prefetch(&rank->arrivals.items[at]);
            __builtin_prefetch(&rank->arrivals.items[at - NEAR_ARRIVALS]);
        }
}

/* A lead that the peers lack does not hold them, and so would not hold this rank either. */
struct leads peers_leads(const struct peers *peers, const struct rank *rank, enum variant variant,
                         uint32_t arrival, double least_share)
{
    struct leads own = *rank_leads(rank, variant, arrival);
    if (!peers->of[0]->rank) {
        own.slack_ns[leads_tightest(&own)] += rank->arrivals.items[arrival].idle_ns;
        return own;
    }
    prefetch(peers, variant, arrival);
    struct leads like = {0};
    for (int takes_any = 0; takes_any < 2 && !like.back[0]; takes_any++)
        for (size_t i = 0, count = 0; i < MOST_LEADS && own.back[i]; i++) {
            double lag_ns = usual_lag(peers, rank, variant, arrival, own.back[i], takes_any);
            if (isnan(lag_ns))
                continue;
            double own_ns = rank_distance_ns(rank, arrival, own.back[i]) - own.slack_ns[i];
            double gain_ns = own_ns - lag_ns > least_share * fabs(own_ns) ? own_ns - lag_ns : 0;
            like.back[count] = own.back[i];
            like.slack_ns[count++] = own.slack_ns[i] + (float)gain_ns;
        }
    return like.back[0] ? like : own;
}
