/* What an importer gathers from another tool's file, in any order. */
#pragma once

#include "base/array.h"
#include "base/intern.h"
#include "base/map.h"
#include "schema/frames.h"
#include "schema/writer.h"

struct foreign_op {
    uint32_t pid;
    enum record_type type;
    union {
        struct record_kernel kernel; /* its name is a number in `texts` */
        struct record_transfer transfer;
    } as;
};

struct foreign_call {
    int64_t start_ns, end_ns;
    uint32_t pid, thread, correlation;
    uint32_t name; /* in `texts` */
    uint32_t result;
    uint32_t stack;
    bool is_polled; /* stands for a run of queries */
};

/* What a call was about, where the format tells that in a row of its own. Zero is unknown. */
struct foreign_target {
    uint32_t pid, correlation;
    uint32_t context, stream;
    uint64_t event;
    bool has_priority; /* of a launch, in place of its stream's */
    int32_t priority;
};

/* Anything else, with its text in `texts`. */
struct foreign_record {
    uint32_t pid; /* 0 for every process */
    uint32_t text;
    struct record record;
};

struct foreign_frame {
    uint64_t offset;
    uint32_t parent;
    uint32_t function, file, module, shapes; /* in `texts` */
    uint32_t line;
    uint64_t is_own; /* wide, since padding would spoil the struct as a key */
};

/* A time that a thread spent in a function or an operator. */
struct foreign_scope {
    int64_t start_ns, end_ns;
    uint32_t pid, thread;
    uint32_t base;  /* the stack above it; one inside another with the same base goes under that */
    uint32_t frame; /* a stack of one, or 0 */
    bool is_leaf;   /* stands for samples only, and not for the calls in its time */
    uint16_t state, wait;
};

/* A zeroed one is empty. */
struct foreign_stacks {
    struct intern known;
    ARRAY(struct foreign_frame) frames;
    ARRAY(struct foreign_scope) scopes;
    struct frame_tree tree;
    struct map written, sites; /* by source and stack */
};

/* A zeroed one is empty. Where a format has one process and does not name it, any pid can be 0. */
struct foreign {
    struct intern texts;
    ARRAY(struct foreign_op) ops;
    ARRAY(struct foreign_call) calls;
    ARRAY(struct foreign_target) targets;
    ARRAY(struct foreign_record) records;
    struct foreign_stacks stacks;
    struct record_process process; /* its rank and versions hold for all */
    int64_t unix_offset_ns;        /* from the file's clock */
    bool has_unix_times;
    bool has_results;    /* of calls; without, they are all 0 */
    bool starts_at_zero; /* the tool counts from its own start, and users know its times so */
};

uint32_t foreign_text(struct foreign *foreign, const char *text);
void foreign_add(struct foreign *foreign, uint32_t pid, struct record record);

/* Fills in the limits that a device's compute capability implies, where they are zero. */
void foreign_add_device(struct foreign *foreign, uint32_t pid, struct record_device device,
                        const char *name);

/* `cause` is CUPTI's number for why the pages moved. */
void foreign_add_migration(struct foreign *foreign, uint32_t pid, struct record_migration migration,
                           int64_t cause);

/* From the numbers that CUPTI uses, and the tools after it. */
uint16_t foreign_copy_direction(int64_t kind);
uint16_t foreign_memory_kind(int64_t kind);

/* From a name such as "Memcpy HtoD" or "MemcpyH2D". */
uint16_t foreign_copy_direction_in(const char *name);

/* From a text that begins with such a word as "pinned". */
uint16_t foreign_memory_named(const char *text);

/* From the names that they give CUPTI's overheads. */
uint32_t foreign_overhead_kind(const char *name);

void foreign_free(struct foreign *foreign);
