/* A trace's allocations: on which GPU each lies, whose it is, and which lines hold them at a time.
 * It reads the file by itself, since memory that was taken before a window still counts in it. */
#pragma once

#include "schema/reader_memory.h"
#include "viewer-cli/analysis/scan/segments.h"
#include "viewer-cli/model/origins.h"

enum owner {
    OWNER_PROGRAM,
    OWNER_LIBRARY, /* cuBLAS, cuDNN and the like, for themselves */
    OWNER_NCCL,
    OWNER_COUNT,
};

/* It must not move. */
struct ledger {
    struct segments segments;
    const struct trace *trace; /* the catalog's */
    struct memory_reader reader;
    struct memory_extent extent;
    uint32_t process;                         /* that the filter names, or NONE */
    uint32_t *process_devices, *site_devices; /* the only GPU of each, or NONE */
    uint32_t *jax_starts; /* by frame: the start of JAX's backend that it lies under, or NONE */
    uint8_t *owners;      /* by frame */
};

/* On failure, and after any later one, the reader has the error. Close it even then. */
bool ledger_open(struct ledger *ledger, sqlite3 *database, const struct filter *filter);
void ledger_close(struct ledger *ledger);

enum location {
    LOCATION_NONE, /* it is another process's, only primes a pool, or the filter leaves it out */
    LOCATION_GPU,
    LOCATION_SOME_GPU, /* an older trace of several does not say which */
    LOCATION_PINNED,
    LOCATION_MANAGED,
    LOCATION_VIRTUAL, /* only addresses */
    LOCATION_PRIMING, /* JAX fills its pool with its share of the GPU, and frees that at once */
    LOCATION_COUNT,
};

/* Also gives the device, which may be NONE unless it is on a GPU. */
enum location ledger_locate(const struct ledger *ledger, const struct allocation *allocation,
                            uint32_t *device);

enum owner ledger_owner(const struct ledger *ledger, struct trace_place place);

/* What one stack or one line holds. */
struct holding {
    struct trace_place place; /* of a line: that of its largest stack */
    struct origin origin;     /* only of a line */
    int64_t bytes, count;
};

/* The largest come first. */
typedef ARRAY(struct holding) holding_list;

/* By stack: what is live at both times on a GPU or, for NONE, pinned on the host. */
holding_list ledger_stacks_through(struct ledger *ledger, uint32_t device, int64_t since_ns,
                                   int64_t at_ns);

static inline holding_list ledger_stacks_at(struct ledger *ledger, uint32_t device, int64_t at_ns)
{
    return ledger_stacks_through(ledger, device, at_ns, at_ns);
}

/* Adds up stacks by line, less those of `earlier`, which may be NULL. Only lines that then hold
 * something are kept. */
holding_list ledger_lines(const struct ledger *ledger, const holding_list *stacks,
                          const holding_list *earlier);

int64_t holdings_bytes(const holding_list *holdings);

/* The line that a stack goes by. */
struct holding ledger_line_of(const struct ledger *ledger, struct trace_place place);
