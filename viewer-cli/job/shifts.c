#include "viewer-cli/job/shifts.h"

#include "viewer-cli/model/median.h"

#include <math.h>

/* Choices. */
enum {
    SAMPLES = 48,
    FEWEST_SAMPLES = 4, /* that can overrule a guess */
    SEARCHED = 64,      /* collectives to either side of it */
    FAR_BETTER = 4,
};
#define NO_FIT_NS (INT64_C(1) << 50)

struct couple {
    const struct job *job;
    struct group_rank first, second;
    bool shares_clock;
};

/* Returns NAN for a member without a kernel. */
static double end_of(const struct job *job, struct group_rank group_rank, int64_t index)
{
    const struct collective_kernel *kernel = kernel_at(job, group_rank, index);
    return kernel ? job_time(&job->ranks.items[group_rank.rank], kernel_end_ns(kernel)) : NAN;
}

static double lag_at(const struct couple *couple, int64_t index, int64_t shift)
{
    return end_of(couple->job, couple->second, index + shift) -
           end_of(couple->job, couple->first, index);
}

/* Without a common clock, only the change in the lag from one collective to the next tells. */
static struct shift try_shift(const struct couple *couple, int64_t shift, size_t fewest)
{
    int64_t counts[] = {couple->first.membership->member_count,
                        couple->second.membership->member_count};
    int64_t from = max64(0, -shift);
    int64_t to = min64(counts[0], counts[1] - shift);
    struct median scatter = {0};
    for (int64_t index = from; index < to; index += divide_up(to - from, SAMPLES) | 1) {
        const struct member *a = member_at(couple->job, couple->first, index);
        const struct member *b = member_at(couple->job, couple->second, index + shift);
        double off_ns = fabs(lag_at(couple, index, shift) -
                             (couple->shares_clock ? 0 : lag_at(couple, index + 1, shift)));
        if (!isnan(off_ns))
            median_add(&scatter,
                       members_agree(a, b) ? (int64_t)fmin(off_ns, NO_FIT_NS) : NO_FIT_NS);
    }
    bool tells = scatter.seen >= fewest && 4 * (to - from) >= min64(counts[0], counts[1]);
    return (struct shift){(int32_t)shift,
                          tells ? (double)median_of(&scatter, NO_FIT_NS) : INFINITY};
}

/* Pairs the two kernels that end closest together, around the middle of the shorter series. */
static int64_t shift_by_clock(const struct couple *couple)
{
    bool swaps = couple->second.membership->member_count < couple->first.membership->member_count;
    struct group_rank shorter = swaps ? couple->second : couple->first;
    struct group_rank longer = swaps ? couple->first : couple->second;
    int64_t middle = shorter.membership->member_count / 2;
    while (middle > 0 && !kernel_at(couple->job, shorter, middle))
        middle--;
    double end_ns = end_of(couple->job, shorter, middle);
    double least_ns = INFINITY;
    int64_t nearest = middle;
    for (int64_t index = 0; index < longer.membership->member_count; index++) {
        double off_ns = fabs(end_of(couple->job, longer, index) - end_ns);
        nearest = off_ns < least_ns ? index : nearest;
        least_ns = fmin(least_ns, off_ns);
    }
    return swaps ? middle - nearest : nearest - middle;
}

static struct couple couple_of(const struct job *job, struct group_rank first,
                               struct group_rank second)
{
    const struct job_clock *a = job->ranks.items[first.rank].clock;
    const struct job_clock *b = job->ranks.items[second.rank].clock;
    return (struct couple){.job = job,
                           .first = first,
                           .second = second,
                           .shares_clock = a == b || (a->is_aligned && b->is_aligned)};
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

struct shift shift_guess(const struct job *job, struct group_rank first, struct group_rank second)
{
    struct couple couple = couple_of(job, first, second);
    const struct membership *a = first.membership;
    const struct membership *b = second.membership;
    if (a->first_sequence >= 0 && b->first_sequence >= 0)
        return try_shift(
            &couple, clamp64(a->first_sequence - b->first_sequence, -INT32_MAX / 4, INT32_MAX / 4),
            1);
    struct shift guess = try_shift(&couple, 0, 1);
    if (a->member_count == b->member_count)
        return guess;
    struct shift by_clock = try_shift(&couple, shift_by_clock(&couple), 1);
    return by_clock.scatter_ns < INFINITY && by_clock.scatter_ns <= guess.scatter_ns + CLOSE_NS
               ? by_clock
               : guess;
}

struct shift shift_find(const struct job *job, struct group_rank first, struct group_rank second)
{
    struct couple couple = couple_of(job, first, second);
    struct shift best = shift_guess(job, first, second);
    if (best.scatter_ns <= CLOSE_NS ||
        (first.membership->first_sequence >= 0 && second.membership->first_sequence >= 0))
        return best;
    int64_t guess = best.collectives;
    consider(&couple, &best, shift_by_clock(&couple));
    consider(&couple, &best,
             (int64_t)second.membership->member_count - first.membership->member_count);
    for (int64_t away = 1; away <= SEARCHED; away++) {
        consider(&couple, &best, guess + away);
        consider(&couple, &best, guess - away);
    }
    return best;
}
