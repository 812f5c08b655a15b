#include "viewer-cli/analysis/scan/window_weights.h"

#include <math.h>
#include <string.h>

/* A choice: well under the share of the span from which a cause is listed. */
#define CLOSE_ENOUGH 0.002
/* Keeps the equations solvable where two windows are all but alike. */
#define RIDGE 1e-9

enum {
    MOST_CHOSEN = 64, /* bounds the memory of the excerpt */
    MOST_ROUNDS = 3 * MOST_CHOSEN,
};

struct fit {
    const struct excerpt_window *windows;
    size_t count, trait_count;
    /* By trait. The last two are in those units. */
    double *units, *wanted, *missing;

    size_t chosen_count;
    size_t chosen[MOST_CHOSEN];
    double weights[MOST_CHOSEN];
    double products[MOST_CHOSEN][MOST_CHOSEN]; /* of each chosen window with each other */
};

static double product(const struct fit *fit, size_t window, const double *by_trait)
{
    double sum = 0;
    array_each (own, &fit->windows[window].amounts)
        sum += own->amount / fit->units[own->trait] * by_trait[own->trait];
    return sum;
}

static void add_window(const struct fit *fit, double *by_trait, size_t window, double weight)
{
    array_each (own, &fit->windows[window].amounts)
        by_trait[own->trait] += weight * own->amount / fit->units[own->trait];
}

/* Returns the most that is missing of a trait, or too much. */
static double find_missing(struct fit *fit)
{
    memcpy(fit->missing, fit->wanted, fit->trait_count * sizeof *fit->missing);
    for (size_t i = 0; i < fit->chosen_count; i++)
        add_window(fit, fit->missing, fit->chosen[i], -fit->weights[i]);
    double most = 0;
    for (size_t trait = 0; trait < fit->trait_count; trait++)
        most = greater(most, fabs(fit->missing[trait]));
    return most;
}

/* Returns false if no window would help. */
static bool choose_next(struct fit *fit)
{
    double best = RIDGE;
    size_t next = SIZE_MAX;
    for (size_t window = 0; window < fit->count; window++) {
        double squares = 0;
        array_each (own, &fit->windows[window].amounts)
            squares += pow(own->amount / fit->units[own->trait], 2);
        double likeness = squares > 0 ? product(fit, window, fit->missing) / sqrt(squares) : 0;
        next = likeness > best ? window : next;
        best = greater(best, likeness);
    }
    for (size_t i = 0; i < fit->chosen_count; i++)
        if (fit->chosen[i] == next)
            return false;
    if (next == SIZE_MAX)
        return false;
    fit->weights[fit->chosen_count] = 0;
    fit->chosen[fit->chosen_count++] = next;
    return true;
}

/* The weights of the chosen windows by least squares, whatever their signs. */
static void solve(struct fit *fit, double *weights)
{
    size_t count = fit->chosen_count;
    double *own = memory_zeroed(fit->trait_count, sizeof *own);
    for (size_t row = 0; row < count; row++) {
        memset(own, 0, fit->trait_count * sizeof *own);
        add_window(fit, own, fit->chosen[row], 1);
        for (size_t column = 0; column < count; column++)
            fit->products[row][column] = product(fit, fit->chosen[column], own);
        fit->products[row][row] *= 1 + RIDGE;
        weights[row] = product(fit, fit->chosen[row], fit->wanted);
    }
    free(own);
    for (size_t pivot = 0; pivot < count; pivot++) {
        for (size_t row = 0; row < count; row++) {
            double factor = fit->products[row][pivot] / fit->products[pivot][pivot];
            if (row == pivot)
                continue;
            for (size_t column = pivot; column < count; column++)
                fit->products[row][column] -= factor * fit->products[pivot][column];
            weights[row] -= factor * weights[pivot];
        }
    }
    for (size_t row = 0; row < count; row++)
        weights[row] /= fit->products[row][row];
}

/* Moves the weights towards the solution. Returns false if one reached zero first, and was dropped.
 */
static bool reweigh(struct fit *fit)
{
    double solution[MOST_CHOSEN];
    solve(fit, solution);
    double way = 1;
    size_t dropped = SIZE_MAX;
    for (size_t i = 0; i < fit->chosen_count; i++) {
        double reach = fit->weights[i] / greater(fit->weights[i] - solution[i], RIDGE);
        if (solution[i] <= 0 && reach <= way) {
            way = reach;
            dropped = i;
        }
    }
    for (size_t i = 0; i < fit->chosen_count; i++)
        fit->weights[i] += way * (solution[i] - fit->weights[i]);
    if (dropped == SIZE_MAX)
        return true;
    fit->chosen[dropped] = fit->chosen[--fit->chosen_count];
    fit->weights[dropped] = fit->weights[fit->chosen_count];
    return false;
}

static void find_units(struct fit *fit, const struct trait *traits)
{
    for (size_t window = 0; window < fit->count; window++)
        array_each (own, &fit->windows[window].amounts)
            fit->wanted[own->trait] += own->amount;
    for (size_t number = 0; number < fit->trait_count; number++) {
        const struct trait *trait = &traits[number];
        double least = trait->is_count ? 1 : greater(fit->wanted[trait->span], 1);
        fit->units[number] = trait->looseness * greater(fit->wanted[number], least);
    }
    for (size_t number = 0; number < fit->trait_count; number++)
        fit->wanted[number] /= fit->units[number];
}

double window_weights_fit(const struct excerpt_windows *windows, size_t first, size_t end,
                          double *weights)
{
    size_t traits = windows->traits.count;
    struct fit fit = {.windows = windows->all.items + first,
                      .count = end - first,
                      .trait_count = traits,
                      .units = memory_zeroed(traits, sizeof(double)),
                      .wanted = memory_zeroed(traits, sizeof(double)),
                      .missing = memory_zeroed(traits, sizeof(double))};
    find_units(&fit, windows->traits.items);
    double mismatch = find_missing(&fit);
    for (int round = 0; round < MOST_ROUNDS && mismatch > CLOSE_ENOUGH &&
                        fit.chosen_count < MOST_CHOSEN && choose_next(&fit);
         round++) {
        while (!reweigh(&fit))
            continue;
        mismatch = find_missing(&fit);
    }
    for (size_t i = 0; i < fit.chosen_count; i++)
        weights[first + fit.chosen[i]] = fit.weights[i];
    free(fit.units);
    free(fit.wanted);
    free(fit.missing);
    return mismatch;
}
