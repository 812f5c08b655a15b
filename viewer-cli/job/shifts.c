#include "viewer-cli/job/shifts.h"

#include "viewer-cli/model/median.h"

#include <math.h>

/* Choices. */
enum {
    SAMPLES = 48,
    FEWEST_SAMPLES = 4, /* that can overrule a guess */
    SEARCHED = 64,      /* seats to either side of it */
    FAR_BETTER = 4,
};
#define NO_FIT_NS (INT64_C(1) << 50)

struct couple {
    const struct job *job;
    struct member first, second;
    bool shares_clock;
};

/* Returns NAN for a seat without a kernel. */
static double end_of(const struct job *job, struct member member, int64_t seat)
{
    const struct arrival *arrival = member_arrival(job, member, seat);
    return arrival ? job_time(&job->ranks.items[member.rank], arrival_end_ns(arrival)) : NAN;
}

static double lag_at(const struct couple *couple, int64_t seat, int64_t shift)
{
    return end_of(couple->job, couple->second, seat + shift) -
           end_of(couple->job, couple->first, seat);
}

/* Without a common clock, only the change in the lag from one collective to the next tells. */
static struct shift try_shift(const struct couple *couple, int64_t shift, size_t fewest)
{
    int64_t counts[] = {couple->first.membership->seat_count,
                        couple->second.membership->seat_count};
    int64_t from = max64(0, -shift);
    int64_t to = min64(counts[0], counts[1] - shift);
    struct median scatter = {0};
    for (int64_t seat = from; seat < to; seat += divide_up(to - from, SAMPLES) | 1) {
        const struct seat *a = member_seat(couple->job, couple->first, seat);
        const struct seat *b = member_seat(couple->job, couple->second, seat + shift);
        double off_ns = fabs(lag_at(couple, seat, shift) -
                             (couple->shares_clock ? 0 : lag_at(couple, seat + 1, shift)));
        if (!isnan(off_ns))
            median_add(&scatter, seats_agree(a, b) ? (int64_t)fmin(off_ns, NO_FIT_NS) : NO_FIT_NS);
    }
    bool tells = scatter.seen >= fewest && 4 * (to - from) >= min64(counts[0], counts[1]);
    return (struct shift){(int32_t)shift,
                          tells ? (double)median_of(&scatter, NO_FIT_NS) : INFINITY};
}

/* Pairs the two kernels that end closest together, around the middle of the shorter series. */
static int64_t shift_by_clock(const struct couple *couple)
{
    bool swaps = couple->second.membership->seat_count < couple->first.membership->seat_count;
    struct member shorter = swaps ? couple->second : couple->first;
    struct member longer = swaps ? couple->first : couple->second;
    int64_t middle = shorter.membership->seat_count / 2;
    while (middle > 0 && !member_arrival(couple->job, shorter, middle))
        middle--;
    double end_ns = end_of(couple->job, shorter, middle);
    double least_ns = INFINITY;
    int64_t nearest = middle;
    for (int64_t seat = 0; seat < longer.membership->seat_count; seat++) {
        double off_ns = fabs(end_of(couple->job, longer, seat) - end_ns);
        nearest = off_ns < least_ns ? seat : nearest;
        least_ns = fmin(least_ns, off_ns);
    }
    return swaps ? middle - nearest : nearest - middle;
}

static struct couple couple_of(const struct job *job, struct member first, struct member second)
{
    const struct job_clock *a = job->ranks.items[first.rank].clock;
    const struct job_clock *b = job->ranks.items[second.rank].clock;
    return (struct couple){job, first, second, a == b || (a->is_aligned && b->is_aligned)};
}

static void consider(const struct couple *couple, struct shift *best, int64_t shift)
{
    if (best->scatter_ns <= CLOSE_NS)
        return;
    struct shift other = try_shift(couple, shift, FEWEST_SAMPLES);
    /* A send can end long before its receive, so only a close fit says anything of those. */
    bool is_pair = couple->first.membership->direction != WITH_ALL;
    if (FAR_BETTER * other.scatter_ns < best->scatter_ns &&
        (!is_pair || other.scatter_ns <= CLOSE_NS))
        *best = other;
}

struct shift shift_guess(const struct job *job, struct member first, struct member second)
{
    struct couple couple = couple_of(job, first, second);
    const struct membership *a = first.membership;
    const struct membership *b = second.membership;
    if (a->first_sequence >= 0 && b->first_sequence >= 0)
        return try_shift(
            &couple, clamp64(a->first_sequence - b->first_sequence, -INT32_MAX / 4, INT32_MAX / 4),
            1);
    struct shift guess = try_shift(&couple, 0, 1);
    if (a->seat_count == b->seat_count)
        return guess;
    struct shift by_clock = try_shift(&couple, shift_by_clock(&couple), 1);
    return by_clock.scatter_ns < INFINITY && by_clock.scatter_ns <= guess.scatter_ns + CLOSE_NS
               ? by_clock
               : guess;
}

struct shift shift_find(const struct job *job, struct member first, struct member second)
{
    struct couple couple = couple_of(job, first, second);
    struct shift best = shift_guess(job, first, second);
    if (best.scatter_ns <= CLOSE_NS ||
        (first.membership->first_sequence >= 0 && second.membership->first_sequence >= 0))
        return best;
    int64_t guess = best.seats;
    consider(&couple, &best, shift_by_clock(&couple));
    consider(&couple, &best, (int64_t)second.membership->seat_count - first.membership->seat_count);
    for (int64_t away = 1; away <= SEARCHED; away++) {
        consider(&couple, &best, guess + away);
        consider(&couple, &best, guess - away);
    }
    return best;
}
