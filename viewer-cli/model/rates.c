#include "viewer-cli/model/rates.h"

#include <math.h>

/* A choice: the share of some kernels' time for which a rate must be known to stand for them. */
#define NEARLY_ALL 0.8

static void add_work(struct rates *rates, const struct kernel_facts *facts,
                     const struct trace_work *work, double count, double ns)
{
    double flops = count * (double)work->flops;
    double bytes = count * (double)work->bytes;
    double computing_ns = facts->peak_tflops > 0 ? flops / facts->peak_tflops / 1000 : 0;
    double moving_ns = facts->peak_gb_per_s > 0 ? bytes / facts->peak_gb_per_s : 0;
    if (computing_ns > MOST_OF_PEAK * ns)
        return;
    rates->flops += flops;
    rates->flops_by_type[facts->type] += flops;
    rates->flops_ns += flops > 0 ? ns : 0;
    rates->bytes += bytes;
    rates->bytes_ns += bytes > 0 ? ns : 0;
    rates->rereading_ns += bytes > 0 && moving_ns < NEAR_FOR_MEMORY * ns ? ns : 0;
    if (work->flops ? computing_ns <= 0 : moving_ns <= 0)
        return;
    /* Operands that are still in the cache can come faster than memory would bring them. */
    rates->least_ns += lesser(ns, greater(computing_ns, moving_ns));
    rates->least_known_ns += ns;
    rates->memory_ns += moving_ns > computing_ns ? ns : 0;
    double near = work->kind == WORK_ATTENTION ? NEAR_FOR_ATTENTION : NEAR_FOR_PRODUCTS;
    rates->near_ns += computing_ns >= near * ns || moving_ns >= NEAR_FOR_MEMORY * ns ? ns : 0;
}

static void add_buffers(struct rates *rates, const struct kernel_facts *facts, double count,
                        double ns)
{
    const struct given_buffers *use = &facts->buffers;
    double bytes = count * (use->read_bytes + use->written_bytes);
    double peak = facts->peak_gb_per_s;
    if (bytes <= 0 || (peak > 0 ? bytes > peak * ns : use->is_loose))
        return;
    rates->bytes += bytes;
    rates->bytes_ns += ns;
    rates->has_bound = true;
    if (peak <= 0)
        return;
    rates->least_ns += bytes / peak;
    rates->least_known_ns += ns;
    rates->memory_ns += ns;
    /* A kernel with no input that it only reads may update a buffer, and so move it twice. */
    double moved = bytes + (use->read_bytes > 0 ? 0 : count * use->largest_bytes);
    rates->near_ns += !use->is_loose && moved >= NEAR_FOR_MEMORY * peak * ns ? ns : 0;
}

void rates_add(struct rates *rates, const struct kernel_facts *facts, const struct trace_work *work,
               double count, double ns)
{
    if (count <= 0 || ns <= 0)
        return;
    rates->total_ns += ns;
    if (work->flops || work->bytes)
        add_work(rates, facts, work, count, ns);
    else if (!(facts->traits & TRAIT_OF_LIBRARY &&
               (facts->buffers.is_loose || kind_multiplies(facts->kind))))
        add_buffers(rates, facts, count, ns);
}

static double ratio_if_known(const struct rates *rates, double amount, double known_ns)
{
    return known_ns > 0 && known_ns >= NEARLY_ALL * rates->total_ns ? amount / known_ns : NAN;
}

double rates_tflops(const struct rates *rates)
{
    return ratio_if_known(rates, rates->flops, rates->flops_ns) / 1000;
}

double rates_gb_per_s(const struct rates *rates)
{
    return ratio_if_known(rates, rates->bytes, rates->bytes_ns);
}

double rates_of_peak(const struct rates *rates)
{
    return ratio_if_known(rates, rates->least_ns, rates->least_known_ns);
}

enum bytes_bound rates_bytes_bound(const struct rates *rates)
{
    if (isnan(rates_gb_per_s(rates)))
        return BOUND_NONE;
    if (rates->has_bound)
        return BOUND_UPPER;
    return rates->rereading_ns > (1 - NEARLY_ALL) * rates->bytes_ns ? BOUND_LOWER : BOUND_NONE;
}

enum limit rates_limit(const struct rates *rates)
{
    if (isnan(rates_of_peak(rates)))
        return LIMIT_UNKNOWN;
    return 2 * rates->memory_ns > rates->least_known_ns ? LIMIT_MEMORY : LIMIT_ARITHMETIC;
}

bool rates_are_near_limit(const struct rates *rates)
{
    return 2 * rates->near_ns > rates->total_ns;
}

enum number_type rates_type(const struct rates *rates)
{
    enum number_type most = NUMBER_UNKNOWN;
    for (enum number_type type = 0; type < NUMBER_TYPE_COUNT; type++)
        most = rates->flops_by_type[type] > rates->flops_by_type[most] ? type : most;
    return most;
}
