/* Idle time by cause. */
#pragma once

#include "viewer-cli/analysis/parts.h"
#include "viewer-cli/analysis/phases.h"
#include "viewer-cli/analysis/steps.h"
#include "viewer-cli/analysis/usage.h"

struct gap {
    struct idle_stretch stretch;
    enum cause cause; /* of its largest part */
    bool is_one_off;
    struct parts parts; /* of that cause, for the longest gaps */
};

struct gap_part {
    enum cause cause;
    int64_t idle_ns;
    int64_t one_off_ns; /* how much of that is outside the steady state */
    int64_t gaps;       /* that have a part in it */
};

/* The idle time during which the thread that the GPU waited for was in ranges of one name. */
struct range_part {
    uint32_t name; /* NONE for outside any */
    int64_t host_busy_ns, idle_ns;
};

struct device_gaps {
    uint32_t device;
    struct usage usage;
    struct phases phases;
    struct steps steps;
    ARRAY(struct gap_part) parts;    /* largest first; they add up to the idle time */
    ARRAY(struct gap) longest;       /* longest first */
    ARRAY(struct range_part) ranges; /* of the steady state, with the most host-busy time first */
};

/* `scope` holds operations of `device` alone. */
void gaps_analyse(struct device_gaps *gaps, const struct model *model, uint32_t device,
                  const bool *scope, size_t longest_count);
void gaps_free(struct device_gaps *gaps);

/* Returns a new array by operation: those of `whole` that are in the steady state. */
bool *gaps_steady_part(const struct trace *trace, const struct device_gaps *gaps,
                       const bool *whole);

typedef ARRAY(struct device_gaps) device_gaps_list;

/* For each device with selected work. Only `by_range` fills in their `ranges`. */
device_gaps_list gaps_of_devices(const struct model *model, const bool *selected,
                                 size_t longest_count, bool by_range);
void gaps_free_all(device_gaps_list *devices);
