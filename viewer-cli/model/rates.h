/* How fast some launches work, and how near that is to the limits of their GPU.
 *
 * A product of 137 GFLOP and 101 MB needs 139 us at 989 TFLOP/s, and 30 us at 3,350 GB/s. The
 * first is its nearer limit. If it took 200 us, it is at 69% of that. */
#pragma once

#include "viewer-cli/model/kernel_facts.h"

/* Clocks can run above those of a data sheet. */
#define MOST_OF_PEAK 1.15

/* Choices: the shares of a limit from which a kernel is near it. The power cap holds the best
 * products on an H100 to about 70% of the peak, and attention has its softmax to do as well. */
#define NEAR_FOR_PRODUCTS 0.45
#define NEAR_FOR_ATTENTION 0.3
#define NEAR_FOR_MEMORY 0.55

enum limit {
    LIMIT_UNKNOWN,
    LIMIT_MEMORY,
    LIMIT_ARITHMETIC,
};

/* Sums over launches. Each time is that of the launches for which the amount before it is known. */
struct rates {
    double total_ns;
    double flops, flops_ns;
    double bytes, bytes_ns;
    double least_ns, least_known_ns; /* what they would take at their nearer limits */
    double memory_ns;                /* the time of those whose nearer limit is the memory */
    double near_ns;                  /* and of those that are near it */
    double flops_by_type[NUMBER_TYPE_COUNT];
    bool has_bound;      /* some bytes are only those of the buffers */
    double rereading_ns; /* of those with time to spare for reading their operands several times */
};

/* Adds `count` launches that took `ns` in all. Evidence that would put them above a limit is bad,
 * or says nothing, and is left out. */
void rates_add(struct rates *rates, const struct kernel_facts *facts, const struct trace_work *work,
               double count, double ns);

/* Each is NAN unless it is known for nearly all of the time. */
double rates_tflops(const struct rates *rates);
double rates_gb_per_s(const struct rates *rates);
double rates_of_peak(const struct rates *rates);

enum bytes_bound {
    BOUND_NONE,
    BOUND_LOWER, /* they may well move more bytes than their operands hold */
    BOUND_UPPER,
};

enum bytes_bound rates_bytes_bound(const struct rates *rates);

enum limit rates_limit(const struct rates *rates);

/* Whether little could be gained for most of their time. */
bool rates_are_near_limit(const struct rates *rates);

/* That of the most FLOPs. */
enum number_type rates_type(const struct rates *rates);
