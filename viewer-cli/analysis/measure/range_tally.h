/* Adds up idle time by the NVTX range that the host was in. */
#pragma once

#include "viewer-cli/analysis/measure/idle.h"
#include "viewer-cli/analysis/measure/ranges.h"

/* The idle time during which the thread that the GPU waited for was in ranges of one name. */
struct range_part {
    uint32_t name; /* NONE for outside any */
    int64_t host_busy_ns, idle_ns;
};
typedef ARRAY(struct range_part) range_part_list;

/* A zeroed one is empty. */
struct range_tally {
    range_part_list parts;
    struct map numbers; /* by name */
};

/* A `sign` of -1 takes the stretch out again. */
void range_tally_add(struct range_tally *tally, const struct range_index *index,
                     const struct idle_split *idle, int sign);

/* Frees the tally, and returns its parts with the most host-busy time first. */
range_part_list range_tally_finish(struct range_tally *tally);
