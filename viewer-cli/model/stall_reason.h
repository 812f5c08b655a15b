/* Why a kernel's time goes, in terms that a programmer can act on. */
#pragma once

#include <stdbool.h>

enum stall_reason {
    STALL_OTHER,
    STALL_MEMORY,
    STALL_BANDWIDTH,
    STALL_REREADS,
    STALL_SCATTERED,
    STALL_ATOMICS,
    STALL_BANK_CONFLICTS,
    STALL_SHARED_TRAFFIC,
    STALL_LOCAL_MEMORY,
    STALL_DOUBLES,
    STALL_BARRIER,
    STALL_DEPENDENT,
    STALL_INSTRUCTIONS,
    STALL_ARITHMETIC,
    STALL_TENSOR,
    STALL_BLOCKS,
    STALL_REASON_COUNT,
};

struct reason_info {
    const char *name;
    const char *bound; /* NULL if it shows none */
    const char *words; /* completes "its time goes to ..." */
    const char *help;  /* NULL for a limit of the hardware, and where too little is known */
    bool is_limit;
    /* The share of its time that the fix should take away at the least. 0 where a fix may not be
     * possible, and its gain is only a ceiling. */
    double least_cut;
};

const struct reason_info *reason_info(enum stall_reason reason);
