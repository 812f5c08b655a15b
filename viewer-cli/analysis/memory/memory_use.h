/* Where each GPU's memory went. */
#pragma once

#include "viewer-cli/analysis/memory/growth.h"
#include "viewer-cli/analysis/scan/totals.h"

/* What the driver's figure is made of. The first are the owners of allocations. */
enum memory_part {
    PART_LOCAL = OWNER_COUNT,
    PART_RESERVES, /* the first of one for each enum reserve_kind */
    PART_CONTEXT = PART_RESERVES + RESERVE_KIND_COUNT, /* all else of the program's processes */
    PART_DRIVER,
    PART_OTHERS,
    PART_UNKNOWN,
    MEMORY_PART_COUNT,
};

struct device_memory {
    uint32_t device;
    const struct level *level;   /* of all allocations */
    const struct level *program; /* without libraries' own. This is the peak that answers give */
    int64_t total_bytes;         /* 0 if not known */
    /* At the peak. It is an upper bound without the driver's readings, and negative without a
     * total.
     */
    int64_t room_bytes;
    int64_t step;      /* of the peak, from 1; or 0 */
    const char *phase; /* "forward", "backward", "optimizer" or NULL */
    char *range;       /* or NULL */
    holding_list stacks, lines;
    holding_list library_lines; /* what those held at the peak of all allocations */
    bool hides_tensors; /* its allocations are mostly the blocks of a framework's allocator */

    int64_t parts[MEMORY_PART_COUNT]; /* of the level's fullest reading; all 0 without one */

    struct growth growth;
    int64_t last_step; /* the one in which growth would use up the room; 0 if not known */

    /* Only where tensors are known, and steady steps keep nothing; otherwise 0. */
    int64_t lasting_bytes, step_bytes;
    double batch_factor; /* by which a step's memory could grow; 0 without the driver's readings */
};

/* It must not move. */
struct memory_use {
    struct ledger ledger;
    struct levels levels;
    ARRAY(struct device_memory) devices; /* those with allocations or readings */
    holding_list pinned_lines;           /* at their own peak */
    struct refusals refusals;            /* by the driver, in the whole run */
    bool lacks_earlier;  /* recording began late, so buffers that nothing used are missing */
    bool lacks_backings; /* the trace has virtual ranges, and not what lies behind them */
    bool is_trimmed;
};

struct memory_order {
    sqlite3 *database;
    struct filter filter;
    const struct totals *totals; /* for the steps; may be NULL */
};

/* Free it even on failure. */
bool memory_use_find(struct memory_use *use, struct memory_order order, struct error *error);
void memory_use_free(struct memory_use *use);

/* The second half of that, for a ledger that is open already. */
void memory_use_measure(struct memory_use *use, const struct filter *filter,
                        const struct totals *totals);

/* Returns NULL if that GPU has no work in them, or if `totals` is NULL. */
const struct device_totals *memory_totals_on(const struct totals *totals, uint32_t device);

/* Whether the peaks may be too low. */
static inline bool memory_use_is_partial(const struct memory_use *use)
{
    return use->lacks_earlier || use->lacks_backings ||
           use->levels.elsewhere[LOCATION_SOME_GPU].peak_bytes;
}

/* A framework's allocator takes a new block for each larger tensor, and keeps the smaller ones
 * until memory is short. */
static inline bool memory_grows_by_caching(const struct device_memory *memory)
{
    return memory->hides_tensors && memory->growth.has_larger_blocks;
}
