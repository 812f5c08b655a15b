/* Follows each wait in a collective back through the groups, to the ranks where it began. */
#pragma once

#include "viewer-cli/job/peers.h"

enum {
    SLICES = 4 /* of a rank's steady kernels */
};

/* Of one rank, after start-up. Times that others waited are means over all the other ranks. */
struct account {
    int64_t compared, in_collectives_ns, waited_ns, times_last;
    double kept_waiting_ns; /* by delays that began here */
    double in_slices_ns[SLICES];
    double from_start_ns; /* of that, because it was behind when its recording began */
    float *at_kernels_ns; /* of that, by the kernel that it came late to */
    double *in_uses_ns;   /* of that, by the use of its GPU's idle time */
};

/* Returns a new array by rank. */
struct account *delays_follow(const struct job *job, const struct peers *peers);
void delays_free(struct account *accounts, const struct job *job);
