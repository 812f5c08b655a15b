/* What the writer's files share. */
#pragma once

#include "base/arch.h"
#include "base/intern.h"
#include "schema/live_buffers.h"
#include "schema/series.h"
#include "schema/shelf.h"
#include "schema/writer_totals.h"

#include <string.h>

/* A call that is remembered until its operations have come. */
struct recent_call {
    int64_t start_ns;
    uint32_t correlation;
    uint32_t stream; /* the only one in which its work is not opaque; or one of these two: */
};

#define ANY_STREAM 0
#define NO_STREAM UINT32_MAX

/* An operation, as far as spans are concerned. */
struct issued_op {
    int64_t start_ns;
    uint32_t correlation, placement, stream;
    bool in_graph;
};

/* The latest row of one kind in the table of spans. */
struct open_span {
    int64_t id; /* 0 for none */
    int64_t first_ns, last_ns;
    int64_t last_call; /* how many calls had come when it last grew */
    bool has_grown;
};

struct event_record {
    int64_t start_ns;
    int64_t call; /* how many had come by then; 0 if it was never recorded */
};

struct info_count {
    uint32_t info;
    int64_t calls;
};

struct writer_spans {
    struct open_span open[SPAN_KIND_COUNT];
    int64_t last_id;
    ARRAY(uint8_t) name_traits; /* by number in writer.call_names */
    /* Since the last commit. */
    struct map opaque_placements;
    struct map counted_infos; /* -> index in counts */
    ARRAY(struct info_count) counts;
};

/* What is known of a kernel, whatever it is launched with. */
struct writer_kernel {
    const char *parameters;  /* an enum parameter_kind for each, if its name tells them */
    uint32_t flags;          /* a set of enum function_flag */
    uint32_t declared_loads; /* those of the flags for loads that its signature accounts for */
    uint64_t takes_starts;   /* a bit for each parameter that is known not to be a buffer's end */
};

/* A buffer that a kernel names only if one of its parameters takes ends. */
struct guessed_region {
    uint64_t guess; /* stands for the kernel and the parameter */
    uint32_t region;
};

struct live_backing {
    uint32_t id;      /* of its row; in a free slot, the next such slot plus one */
    uint32_t holders; /* its handle and its mappings */
};

/* The ids in both trees are indices of slots. */
struct live_backings {
    struct live_buffers handles, mappings;
    ARRAY(struct live_backing) slots;
    uint32_t free_slot; /* plus one; 0 for none */
};

/* Turns one process's own ids into the trace's. */
struct writer_process {
    uint32_t id, pid;
    struct map devices;                   /* ordinal -> index in writer.devices */
    struct map kernel_names;              /* -> id in the table of names */
    struct map source_lines;              /* -> id in their table */
    struct map works;                     /* -> number in writer.works */
    struct map call_names;                /* -> number in writer.call_names */
    struct map events;                    /* handle -> small number */
    struct map threads;                   /* thread -> index in open_calls */
    ARRAY(struct record_call) open_calls; /* each thread's call in progress; start_ns 0 if none */
    int64_t correlation;                  /* the latest, widened to 64 bits */
    int64_t paused_ns;                    /* on its clock; 0 unless a window has closed */
    struct live_buffers buffers;
    struct live_backings backings;
    struct map green_contexts;
    struct map functions; /* key -> index in kernels */
    ARRAY(struct writer_kernel) kernels;
    ARRAY(struct guessed_region) guesses;
    struct recent_call *recent_calls;   /* by the low bits of their correlation; or NULL */
    ARRAY(struct issued_op) early_ops;  /* whose calls have not come */
    ARRAY(struct event_record) records; /* the latest, by an event's small number */
    bool is_resting;                    /* since then */
    bool has_faulted;
};

struct writer_device {
    uint32_t id;
    uint8_t uuid[16];
    struct arch arch;
    struct record_device_limits limits;
};

/* Rows that are stored once and then referred to. Forgetting them gives later rows new copies, so
 * that the old ones can be deleted with the last row that refers to them. */
struct dictionary {
    struct intern known;
    uint32_t first_id; /* of those that are known */
    uint32_t recent[1024];
};

enum dictionary_kind {
    DICTIONARY_RANGE_NAMES,
    DICTIONARY_PLACEMENTS,
    DICTIONARY_OP_CONFIGS,
    DICTIONARY_CALL_INFOS,
    DICTIONARY_REGIONS,
    DICTIONARY_TOUCH_SETS,
    DICTIONARY_COUNT,
};

/* How far the trace had got at one time. */
struct writer_mark {
    int64_t at_ns, work_ns;
    int64_t last_ids[SERIES_COUNT];
    uint32_t first_ids[DICTIONARY_COUNT];
};

struct writer {
    struct rows rows;
    struct writer_totals totals;
    int64_t origin_ns;
    bool has_origin;
    struct map sources; /* -> index in processes */
    ARRAY(struct writer_process) processes;
    ARRAY(struct writer_device) devices;
    struct intern symbols, call_names, stacks, source_lines;
    struct intern works, work_details; /* each a struct record_work, with its detail's number */
    struct map frames;                 /* process and its number -> id, less one */
    struct dictionary dictionaries[DICTIONARY_COUNT];
    struct series_writer series[SERIES_COUNT];
    struct writer_spans spans;
    ARRAY(struct writer_mark) marks;
    struct writer_mark worked; /* when operations last came */
    struct intern signatures;  /* each a text of enum parameter_kind */
    uint32_t last_buffer, last_backing;
    struct shelf shelf;
    int64_t shelved_work_ns; /* when unused stacks last went there */
    bool was_trimmed;
};

/* `hint` is anything that mostly tells this key from others. With it, a row that comes again and
 * again needs no hashing. */
static inline uint32_t writer_look_up(struct writer *writer, enum dictionary_kind kind,
                                      uint32_t hint, const void *key, size_t size, bool *is_new)
{
    struct dictionary *dictionary = &writer->dictionaries[kind];
    uint32_t *recent = &dictionary->recent[hint % COUNT_OF(dictionary->recent)];
    const struct intern_entry *entry = *recent < dictionary->known.entries.count
                                           ? &dictionary->known.entries.items[*recent]
                                           : NULL;
    *is_new = false;
    if (!entry || entry->size != size || memcmp(entry->bytes, key, size) != 0)
        *recent = intern_bytes(&dictionary->known, key, size, is_new);
    return dictionary->first_id + *recent;
}

/* Later rows get new copies of what it knew. */
void writer_forget(struct writer *writer, enum dictionary_kind kind);

/* The id of a stack's site, or 0 for no stack. A record can name a stack before its site has come.
 */
uint32_t writer_site(struct writer *writer, const struct writer_process *process, uint64_t stack);

#define writer_append(writer, which, start_ns, duration_ns, ...) \
    series_add(&(writer)->series[which], start_ns, duration_ns, (const struct cell[]){__VA_ARGS__})

/* Nanoseconds since the trace's start. */
int64_t writer_time(struct writer *writer, int64_t clock_ns);

/* `uuid` may be NULL. */
struct writer_device *writer_identify_device(struct writer *writer, struct writer_process *process,
                                             uint32_t ordinal, const uint8_t *uuid);

/* A device that was never described gets a row without limits. */
const struct writer_device *writer_device(struct writer *writer, struct writer_process *process,
                                          uint32_t ordinal);

/* For a record's ordinal plus one. NULL for 0. */
struct cell writer_device_cell(struct writer *writer, struct writer_process *process,
                               uint32_t device);

void writer_problem(struct writer *writer, const struct writer_process *process,
                    const struct record_health *health, const char *detail);

/* CUPTI's 32-bit ids wrap on a long run. */
int64_t writer_correlation(struct writer_process *process, uint32_t correlation);

/* Wraps around rather than overflows; the reader refuses what comes of that. */
static inline int64_t writer_duration(int64_t start_ns, int64_t end_ns)
{
    return (int64_t)((uint64_t)end_ns - (uint64_t)start_ns);
}
