/* Which rank the others wait for. A collective ends on all ranks at once, so it is shortest on the
 * one that came last; that needs no clock across hosts. */
#pragma once

#include "viewer-cli/model/model.h"

/* Something that a rank spent time on between collectives. */
struct time_use {
    enum cause cause; /* of idle time; CAUSE_NONE for GPU work */
    char *name;       /* the kernel, or the site and range of the idle time; may be empty */
    int64_t ns;
};

/* Outlasts its trace. */
struct rank {
    int64_t rank; /* -1 if the process has none */
    int64_t pid;
    char *host, *path;
    ARRAY(int64_t) collective_ns;
    ARRAY(struct time_use) time_uses; /* after the warm-up */
    int64_t busy_ns, idle_ns;         /* likewise, and outside collectives */

    /* Over the collectives that were compared. */
    int64_t in_collectives_ns, times_last;
    int64_t kept_waiting_ns; /* the mean of the others, when it was last */
};

struct ranks {
    ARRAY(struct rank) all;
    size_t compared; /* collectives of each */
    bool counts_differ;
    const struct rank *late;         /* NULL if none stands out */
    const struct time_use *time_use; /* on which it spent the most more than the others; or NULL */
    int64_t excess_ns;
};

/* Adds the processes that have selected work. */
void ranks_add(struct ranks *ranks, const struct model *model, const bool *selected,
               const char *path);

void ranks_compare(struct ranks *ranks);
void ranks_free(struct ranks *ranks);
