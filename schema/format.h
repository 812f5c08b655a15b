/* What marks a file as a trace, and the words that its columns use for the records' numbers. */
#pragma once

#include "schema/record.h"

#include <stdbool.h>

#define TRACE_APPLICATION_ID 0x4b545243 /* "KTRC" */
#define TRACE_FORMAT 3

/* The texts of tables.sql and views.sql. */
extern const char trace_tables_sql[], trace_views_sql[];

enum op_kind {
    OP_KERNEL,
    OP_COPY,
    OP_FILL,
    OP_KIND_COUNT,
};

/* Of one of the further rows of a call; see CALL_WAITS. */
enum call_effect {
    EFFECT_NONE,
    EFFECT_WAITS,
    EFFECT_SIGNALS,
};

/* What an operation does with an address that it names. */
enum access {
    ACCESS_TABLE, /* it holds further addresses, which the trace does not show */
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_MAY_WRITE, /* a kernel's argument that is not declared const */
};

/* Why an operation may use memory that it does not name. */
enum opacity {
    OPACITY_UNEXAMINED, /* the agent did not read its module */
    OPACITY_NONE,
    OPACITY_VARIABLES, /* its module has some */
    OPACITY_CODE,      /* it calls other code, or uses textures or unknown instructions */
    OPACITY_LOADS,     /* it may take addresses from its buffers */
    OPACITY_POINTER,   /* it was given one that is at neither end of a buffer */
    OPACITY_GRAPH,     /* its graph has nodes whose work is not recorded */
    /* Only the model finds these. */
    OPACITY_SHARED,    /* its memory has other addresses, or other users */
    OPACITY_UNORDERED, /* it ran beside other work that may write its buffer */
    OPACITY_UNNAMED,   /* the trace lacks its buffers, or has too many */
};

/* Memory that the program maps itself may be mapped twice. */
static inline bool buffer_kind_is_private(enum buffer_kind kind)
{
    return kind == BUFFER_DEVICE || kind == BUFFER_PINNED || kind == BUFFER_MANAGED ||
           kind == BUFFER_POOL;
}

/* What a reader of one part of a trace needs to know of the calls in the rest. */
enum span_kind {
    SPAN_OPAQUE,      /* they issue work that may use memory which it does not name */
    SPAN_EXPOSED,     /* they name a buffer that later turned out to have other users */
    SPAN_UNISSUED,    /* operations have no call; the times are their own */
    SPAN_GRAPH,       /* they launch graphs */
    SPAN_HOST_MEMORY, /* their work goes on using the host's memory after they return */
    SPAN_DEVICE_SYNC,
    SPAN_TIMER, /* from an event's record to a reading of its time, SPAN_GAP_CALLS or more later */
    SPAN_PAUSE, /* nothing was recorded */
    SPAN_CALLS, /* one span of them all */
    SPAN_KIND_COUNT,
};

/* A choice: calls of one kind share a span if fewer than this many others lie between them. */
enum {
    SPAN_GAP_CALLS = 1024
};

enum collective_kind {
    COLLECTIVE_OTHER,
    COLLECTIVE_ALL_REDUCE,
    COLLECTIVE_ALL_GATHER,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_ALL_TO_ALL,
    COLLECTIVE_BARRIER,
    /* From here on, a member can be done before another has come. */
    COLLECTIVE_BROADCAST,
    COLLECTIVE_REDUCE,
    COLLECTIVE_GATHER,
    COLLECTIVE_SCATTER,
    COLLECTIVE_SEND,
    COLLECTIVE_RECEIVE,
    COLLECTIVE_KIND_COUNT,
};

/* From the name of a library's function, of PyTorch's operation or of a kernel. */
enum collective_kind collective_kind_named(const char *name);

/* The tables that grow with the run, in order of arrival. */
enum series {
    SERIES_OPS,
    SERIES_CALLS,
    SERIES_OVERHEADS,
    SERIES_RANGES,
    SERIES_MIGRATIONS,
    SERIES_SAMPLES,
    SERIES_COLLECTIVES,
    SERIES_READINGS,
    SERIES_COUNT,
};

/* The words for one enum, indexed by its values. The first also stands for unknown ones. */
struct vocabulary {
    const char *const *words;
    unsigned count;
};

extern const struct vocabulary op_kinds, stream_kinds, copy_directions, memory_kinds,
    overhead_kinds, call_effects, buffer_kinds, accesses, opacities, thread_states, wait_kinds,
    collective_kinds, span_kinds, work_kinds, number_types, warp_states, instruction_kinds;

const char *vocabulary_word(const struct vocabulary *vocabulary, unsigned value);
unsigned vocabulary_value(const struct vocabulary *vocabulary, const char *word);

enum problem_weight {
    PROBLEM_LOSS,
    PROBLEM_DROPS,   /* a loss whose count is of dropped records */
    PROBLEM_DOUBT,   /* the trace still counts as complete */
    PROBLEM_FAILURE, /* of the program; the trace may be complete */
};

/* A kind of row in `health`. */
struct problem_kind {
    const char *name;
    const char *message;
    enum problem_weight weight;
};

const struct problem_kind *problem_kind_of(enum health_kind kind);
enum problem_weight problem_weight_of(const char *name);
