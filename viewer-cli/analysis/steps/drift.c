#include "viewer-cli/analysis/steps/drift.h"

#include <math.h>
#include <string.h>

/* A choice: so many times as long is a slowdown. */
#define SLOWER 1.1

enum {
    MOST_PERIODS = 1024,
    SHOWN_PERIODS = 12,
    FEWEST_PERIODS = 8, /* before a slowdown, and in it; a choice */
    NEIGHBOURS = 2,     /* on each side, whose median takes a single slow period out */
};

static void merge(struct period *period, const struct period *later)
{
    period->start_ns = period->steps ? period->start_ns : later->start_ns;
    period->end_ns = later->end_ns;
    period->steps += later->steps;
    period->time_ns += later->time_ns;
    period->busy_ns += later->busy_ns;
    period->ops += later->ops;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        period->idle_ns[cause] += later->idle_ns[cause];
}

static struct period merged(const struct period *periods, size_t first, size_t end)
{
    struct period all = {0};
    for (size_t i = first; i < end; i++)
        merge(&all, &periods[i]);
    return all;
}

void drift_add(struct drift *drift, const struct step *step, const int64_t idle_ns[CAUSE_COUNT])
{
    if (!drift->periods.count || array_last(&drift->periods)->steps >> drift->halvings) {
        if (drift->periods.count == MOST_PERIODS) {
            drift->periods.count /= 2;
            drift->halvings++;
            for (size_t i = 0; i < drift->periods.count; i++)
                drift->periods.items[i] = merged(drift->periods.items, 2 * i, 2 * i + 2);
        }
        array_push(&drift->periods, (struct period){0});
    }
    struct period one = {.start_ns = step->start_ns,
                         .end_ns = step->end_ns,
                         .steps = 1,
                         .time_ns = step->end_ns - step->start_ns,
                         .busy_ns = step->busy_ns,
                         .ops = step->ops};
    memcpy(one.idle_ns, idle_ns, sizeof one.idle_ns);
    merge(array_last(&drift->periods), &one);
}

void drift_free(struct drift *drift)
{
    array_free(&drift->periods);
}

enum cause period_largest_cause(const struct period *period)
{
    enum cause largest = CAUSE_NONE;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (cause != CAUSE_NO_WORK && period->idle_ns[cause] > period->idle_ns[largest])
            largest = cause;
    return largest;
}

static int64_t quartile(const int64_t *lengths_ns, size_t first, size_t end, size_t quarters)
{
    int64_t *sorted = memory_copy(lengths_ns + first, end - first, sizeof *sorted);
    qsort(sorted, end - first, sizeof *sorted, compare_int64s);
    int64_t length_ns = sorted[(end - first - 1) * quarters / 4];
    free(sorted);
    return length_ns;
}

/* Returns a new array: the length of a step in each period. */
static int64_t *smooth_lengths(const struct period *periods, size_t count)
{
    int64_t *means_ns = memory_zeroed(count, sizeof *means_ns);
    int64_t *lengths_ns = memory_zeroed(count, sizeof *lengths_ns);
    for (size_t i = 0; i < count; i++)
        means_ns[i] = periods[i].time_ns / periods[i].steps;
    for (size_t i = 0; i < count; i++) {
        size_t reach = (size_t)min64(NEIGHBOURS, (int64_t)(i < count - 1 - i ? i : count - 1 - i));
        lengths_ns[i] = quartile(means_ns, i - reach, i + reach + 1, 2);
    }
    free(means_ns);
    return lengths_ns;
}

struct period_run {
    size_t first, end;
};

/* The run whose excess over the mean is the least likely to be chance. */
static struct period_run slowest_run(const int64_t *lengths_ns, size_t count)
{
    double mean_ns = 0;
    for (size_t i = 0; i < count; i++)
        mean_ns += (double)lengths_ns[i] / (double)count;
    struct period_run best = {0};
    double best_score = 0;
    for (size_t first = FEWEST_PERIODS; first < count; first++) {
        double excess_ns = 0;
        for (size_t end = first + 1; end <= count; end++) {
            excess_ns += (double)lengths_ns[end - 1] - mean_ns;
            double score =
                excess_ns * fabs(excess_ns) / (double)((end - first) * (count - end + first));
            if (end - first >= FEWEST_PERIODS && score > best_score) {
                best = (struct period_run){first, end};
                best_score = score;
            }
        }
    }
    return best;
}

static void find_cause(struct slowdown_of_steps *slowdown)
{
    const struct period *before = &slowdown->before;
    const struct period *during = &slowdown->during;
    slowdown->grown_ns = during->busy_ns / during->steps - before->busy_ns / before->steps;
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        int64_t grown_ns =
            during->idle_ns[cause] / during->steps - before->idle_ns[cause] / before->steps;
        if (cause != CAUSE_NO_WORK && grown_ns > slowdown->grown_ns) {
            slowdown->cause = cause;
            slowdown->grown_ns = grown_ns;
        }
    }
}

static struct slowdown_of_steps find_slowdown(const struct period *periods, size_t count)
{
    struct slowdown_of_steps slowdown = {0};
    int64_t *lengths_ns = smooth_lengths(periods, count);
    struct period_run slow = slowest_run(lengths_ns, count);
    if (slow.end) {
        /* A slow rise began, and ends, well outside its steepest part. */
        int64_t during_ns = quartile(lengths_ns, slow.first, slow.end, 2);
        int64_t usual_ns = quartile(lengths_ns, 0, slow.first, 1);
        int64_t raised_ns = usual_ns + (during_ns - usual_ns) / 8;
        struct period_run raised = slow;
        while (raised.first > FEWEST_PERIODS && lengths_ns[raised.first - 1] > raised_ns)
            raised.first--;
        while (raised.end < count && 2 * lengths_ns[raised.end] > usual_ns + during_ns)
            raised.end++;
        bool lasts = count - raised.end <= NEIGHBOURS;
        int64_t before_ns = quartile(lengths_ns, 0, raised.first, 2);
        if ((double)during_ns >= SLOWER * (double)before_ns &&
            quartile(lengths_ns, slow.first, slow.end, 1) >
                quartile(lengths_ns, 0, raised.first, 3)) {
            slowdown = (struct slowdown_of_steps){
                .before = merged(periods, 0, raised.first),
                .during = merged(periods, raised.first, lasts ? count : raised.end),
                .before_ns = before_ns,
                .during_ns = during_ns,
                .lasts = lasts};
            find_cause(&slowdown);
        }
    }
    free(lengths_ns);
    return slowdown;
}

struct step_history drift_analyse(const struct drift *drift, const struct steps *steps)
{
    struct step_history history = {0};
    if (!steps->all.count)
        return history;
    size_t first =
        FIRST_NOT(i, drift->periods.count,
                  drift->periods.items[i].start_ns < steps->all.items[steps->warm_up].start_ns);
    size_t count = drift->periods.count - first;
    if (!count)
        return history;
    const struct period *periods = drift->periods.items + first;
    size_t shown = count < SHOWN_PERIODS ? count : SHOWN_PERIODS;
    for (size_t i = 0; i < shown; i++)
        array_push(&history.periods, merged(periods, i * count / shown, (i + 1) * count / shown));
    history.slowdown = find_slowdown(periods, count);
    return history;
}
