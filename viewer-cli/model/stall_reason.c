#include "viewer-cli/model/stall_reason.h"

/* The cuts are choices. Plain cases of those that have 0.5 ran 2.2 to 119 times faster on an H200,
 * once they were fixed. */
static const struct reason_info reasons[STALL_REASON_COUNT] = {
    [STALL_OTHER] = {.name = "other", .words = "waits that ktrace cannot explain"},
    [STALL_MEMORY] = {.name = "memory",
                      .words = "waits for memory, which may be at its limit or far from it"},
    [STALL_BANDWIDTH] = {.name = "bandwidth",
                         .bound = "bandwidth",
                         .words = "waits for memory that is near its limit",
                         .is_limit = true},
    [STALL_REREADS] = {.name = "rereads",
                       .bound = "bandwidth",
                       .words = "loads that the caches mostly serve",
                       .help = "if it reads the same data several times, load that once, and keep "
                               "it in registers or in tiles of shared memory",
                       .least_cut = 0.2},
    [STALL_SCATTERED] = {.name = "scattered-loads",
                         .bound = "latency",
                         .words = "scattered or dependent accesses to memory",
                         .help =
                             "make neighbouring threads touch neighbouring addresses, through a "
                             "tile of shared memory if need be. If they do already, have each "
                             "thread load more at once, and no address wait for another load",
                         .least_cut = 0.5},
    [STALL_ATOMICS] = {.name = "atomics",
                       .bound = "atomics",
                       .words = "atomics",
                       .help =
                           "combine the values within each thread, warp or block first, and make "
                           "one atomic for them all. Sums of floats then round differently",
                       .least_cut = 0.5},
    [STALL_BANK_CONFLICTS] =
        {.name = "bank-conflicts",
         .bound = "shared-memory",
         .words = "bank conflicts in shared memory",
         .help = "make a warp's threads use different banks: give neighbouring threads "
                 "neighbouring words, or pad each row of the array by one element",
         .least_cut = 0.5},
    [STALL_SHARED_TRAFFIC] = {.name = "shared-traffic",
                              .bound = "shared-memory",
                              .words = "its many accesses to shared memory",
                              .help = "use each value from shared memory several times: give each "
                                      "thread more results, and keep those in registers",
                              .least_cut = 0.2},
    [STALL_LOCAL_MEMORY] = {.name = "local-memory",
                            .bound = "local-memory",
                            .words = "local memory",
                            .help = "keep that data in registers: index its arrays only with "
                                    "constants, as in unrolled loops, or allow more registers. An "
                                    "array that needs other indices can go in shared memory",
                            .least_cut = 0.5},
    [STALL_DOUBLES] = {.name = "double-precision",
                       .bound = "double-precision",
                       .words = "arithmetic in double precision",
                       .help = "if 7 digits will do in place of 16, compute in floats: write 0.5f "
                               "for 0.5, and call expf for exp",
                       .least_cut = 0.5},
    [STALL_BARRIER] =
        {.name = "barrier",
         .bound = "barrier",
         .words = "barriers, and the steps between them",
         .help = "spread the work before this barrier evenly over the block's warps, or need fewer "
                 "barriers: within a warp, __shfl_sync and its kin pass values without one",
         .least_cut = 0.2},
    [STALL_DEPENDENT] = {.name = "dependent-arithmetic",
                         .bound = "arithmetic",
                         .words = "arithmetic that waits for its own results",
                         .help = "give each thread several independent chains, such as partial "
                                 "sums, which round differently; or run more warps at once",
                         .least_cut = 0.2},
    [STALL_INSTRUCTIONS] =
        {.name = "instructions",
         .bound = "arithmetic",
         .words = "the sheer number of its instructions",
         .help = "run fewer instructions: look for divisions, remainders and index arithmetic in "
                 "its loops, and for branches on which a warp's threads differ"},
    [STALL_ARITHMETIC] = {.name = "arithmetic",
                          .bound = "arithmetic",
                          .words = "arithmetic that is near its limit",
                          .is_limit = true},
    [STALL_TENSOR] = {.name = "tensor",
                      .bound = "tensor",
                      .words = "the tensor cores",
                      .is_limit = true},
    [STALL_BLOCKS] = {.name = "blocks",
                      .bound = "blocks",
                      .words = "waits that too few warps are there to hide",
                      .help = "launch more threads at once, with less work for each",
                      .least_cut = 0.2},
};

const struct reason_info *reason_info(enum stall_reason reason)
{
    return &reasons[reason];
}
