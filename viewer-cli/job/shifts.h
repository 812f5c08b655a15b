/* Which collective of one rank is which of another's. Recordings need not begin at the same one.
 */
#pragma once

#include "viewer-cli/job/job.h"

/* A choice: kernels that end this close to each other end together. */
#define CLOSE_NS (20.0 * MICROSECOND_NS)

struct shift {
    int32_t collectives; /* number N of the first rank is number N + this of the second */
    double scatter_ns;   /* how far their kernels then are from ending together; or INFINITY */
};

/* The likeliest, from the ranks' counts, sequence numbers and clocks. */
struct shift shift_guess(const struct job *job, struct group_rank first, struct group_rank second);

/* The same, unless another fits the kernels' ends far better. */
struct shift shift_find(const struct job *job, struct group_rank first, struct group_rank second);
