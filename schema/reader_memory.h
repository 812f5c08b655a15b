/* Reads what a trace says of memory, a row at a time: a run can make more allocations than
 * launches. Indices are those of the catalog. */
#pragma once

#include "schema/allocation.h"
#include "schema/catalog.h"

/* After a failure, it has the error and reads nothing more. */
struct memory_reader {
    sqlite3 *database;
    const struct catalog *catalog;
    struct error error;
};

/* See struct record_memory_reading. */
struct memory_reading {
    int64_t at_ns;
    uint32_t device;
    int64_t total_bytes, used_bytes;
    int64_t reserved_bytes, own_bytes, other_bytes; /* negative if not known */
};

/* See struct record_reserve. */
struct reserve {
    int64_t at_ns;
    uint32_t process, device;
    int64_t bytes[RESERVE_KIND_COUNT]; /* 0 if not known */
};

struct memory_visitor {
    /* `bytes` is negative where it ends. */
    void (*change)(void *context, int64_t at_ns, const struct allocation *allocation);
    void (*read)(void *context, const struct memory_reading *reading);
    void (*reserve)(void *context, const struct reserve *reserve);
    void (*cross_range)(void *context, int64_t at_ns, uint32_t process, bool enters);
    void *context;
};

/* Visits all changes, reserves and readings in order of time, and the ends of the ranges that match
 * `range`, unless that is NULL. A process's end frees what it has left. */
void reader_sweep_memory(struct memory_reader *reader, const char *range,
                         struct memory_visitor visitor);

/* Visits the allocations that are live at both times, in no order. */
void reader_visit_live(struct memory_reader *reader, int64_t since_ns, int64_t at_ns,
                       struct memory_visitor visitor);

struct memory_extent {
    int64_t end_ns; /* after the last thing that the trace tells of */
    bool has_backings;
};

struct memory_extent reader_memory_extent(struct memory_reader *reader);

/* See struct record_refusal. */
struct refusal {
    int64_t at_ns;
    uint32_t process, device; /* the latter may be NONE */
    struct trace_place place;
    bool is_uncaught;
    int64_t bytes[REFUSAL_FIGURE_COUNT];
};

struct refusals {
    int64_t count;           /* of the driver's */
    struct refusal last;     /* of those */
    struct refusal uncaught; /* if its `is_uncaught` is set */
};

/* Those of one process. An older trace has only the calls that failed. */
struct refusals reader_refusals(struct memory_reader *reader, uint32_t process);

struct process_ending {
    bool is_known;
    bool has_failed; /* by itself, and not by a signal from outside */
    bool was_signalled;
    bool has_memory_error; /* an uncaught exception that is called OutOfMemoryError */
    int64_t last_launch_ns, last_allocation_ns; /* 0 for none */
    /* Its last calls before it shuts down free memory and then ask how much is free, from one
     * stack. Otherwise the time is 0. */
    int64_t asked_ns;
    struct trace_place asked_at;
};

struct process_ending reader_process_ending(struct memory_reader *reader, uint32_t process);

/* Whether any process can have ended for lack of memory. It is quick, and needs no catalog. */
bool reader_may_have_run_out(sqlite3 *database);

/* When the host issued the operation that starts then; that time itself if it is not known. */
int64_t reader_issue_time(struct memory_reader *reader, int64_t start_ns);

/* Returns a new string: the innermost range of the process around that time; or NULL. */
char *reader_range_at(struct memory_reader *reader, uint32_t process, int64_t at_ns);
