/* The state of loading a trace, and taking the columns of a row from left to right. */
#pragma once

#include "base/number.h"
#include "schema/reader.h"

/* Over a year; small enough that sums of times do not overflow. */
#define LATEST_NS (INT64_C(1) << 55)

enum data_table {
    DATA_BUFFERS,
    DATA_REGIONS,
    DATA_TOUCH_SETS,
    DATA_TABLE_COUNT,
};

enum {
    MOST_QUERY_COLUMNS = 40
};

struct loader;

struct loader_query {
    const char *sql;
    void (*load)(struct loader *loader);
    bool needs_host; /* it is of no use without the calls */
};

struct loader {
    struct trace *trace;
    int64_t from_ns, to_ns; /* a row is wanted if it touches this window, */
    int64_t after_ns;       /* and starts after this */
    bool skips_host;
    bool fetches_data; /* it reads a row of those tables only once another names it */
    const struct loader_query *data_queries; /* by enum data_table */
    sqlite3_stmt *fetchers[DATA_TABLE_COUNT];
    sqlite3_value **values; /* what is left of the row */
    bool has_dangling_row;
    /* From the file's ids to indices. */
    struct map devices, processes, contexts, streams, channels, placements, names, op_configs,
        threads, call_infos, sites, buffers, regions, touch_sets, frames, source_lines;
    struct map site_frames;      /* a site's id -> the index of its stack's innermost frame */
    struct map green_op_configs; /* op config and SMs -> its copy for green contexts of that size */
    /* The file can hold one thing several times. */
    struct intern nodes, distinct_names, distinct_sites;
};

static inline sqlite3_value **values_of_row(sqlite3_stmt *statement,
                                            sqlite3_value *values[MOST_QUERY_COLUMNS])
{
    for (int column = 0; column < sqlite3_column_count(statement); column++)
        values[column] = sqlite3_column_value(statement, column);
    return values;
}

static inline bool next_is_null(const struct loader *loader)
{
    return sqlite3_value_type(*loader->values) == SQLITE_NULL;
}

static inline int64_t take_integer(struct loader *loader)
{
    return sqlite3_value_int64(*loader->values++);
}

static inline int32_t take_count(struct loader *loader)
{
    return (int32_t)clamp64(take_integer(loader), 0, INT32_MAX);
}

static inline const char *take_text(struct loader *loader)
{
    const char *text = (const char *)sqlite3_value_text(*loader->values++);
    struct intern *texts = &loader->trace->texts;
    return intern_get(texts, intern_text(texts, text ? text : "", NULL));
}

static inline uint32_t take_reference(struct loader *loader, const struct map *targets)
{
    uint32_t index = map_get(targets, (uint64_t)take_integer(loader));
    loader->has_dangling_row |= index == NONE;
    return index;
}

static inline uint32_t take_optional(struct loader *loader, const struct map *targets)
{
    if (!next_is_null(loader))
        return take_reference(loader, targets);
    loader->values++;
    return NONE;
}

static inline void take_id(struct loader *loader, struct map *ids, size_t index)
{
    map_put(ids, (uint64_t)take_integer(loader), (uint32_t)index);
}

/* Takes a start and a duration. Returns whether the row is wanted, and counts it if they cannot be
 * right. */
static inline bool take_times(struct loader *loader, int64_t *start_ns, int64_t *end_ns)
{
    *start_ns = take_integer(loader);
    int64_t duration_ns = take_integer(loader);
    bool ok = *start_ns > -LATEST_NS && *start_ns < LATEST_NS && duration_ns >= 0 &&
              duration_ns < LATEST_NS;
    *end_ns = ok ? *start_ns + duration_ns : 0;
    loader->trace->impossible_times += !ok;
    return ok && *end_ns >= loader->from_ns && *start_ns <= loader->to_ns &&
           *start_ns > loader->after_ns;
}

static inline uint32_t thread_of(struct loader *loader, uint32_t process, int64_t id)
{
    uint32_t index = map_number(&loader->threads, pair_key(process, (uint32_t)id));
    if (index == loader->trace->threads.count)
        array_push(&loader->trace->threads,
                   (struct trace_thread){.id = id, .process = process, .name = ""});
    return index;
}
