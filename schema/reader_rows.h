/* The queries that read a trace, and what each makes of its rows. */
#pragma once

#include "schema/reader.h"

struct loader {
    struct trace *trace;
    sqlite3_value **values; /* what is left of the row */
    bool has_dangling_row;
    int64_t impossible_times;
    struct reader_part part;
    /* From the file's ids to indices. */
    struct map devices, processes, contexts, streams, channels, lanes, names, shapes, threads,
        call_infos, sites;
    struct map green_shapes; /* shape and SMs -> its copy for green contexts of that size */
    /* The file can hold one thing several times. */
    struct intern nodes, distinct_names, distinct_sites;
};

/* The queries of the series hand their rows to an aggregate of this name, which is twice as quick
 * as stepping through them. */
#define LOADER_FUNCTION "take_row"

enum {
    SUMMARY_QUERIES = 5,
    FIRST_SERIES_QUERY = 14, /* from here on, in the order of enum series, and for a range of ids */
    QUERY_COUNT = FIRST_SERIES_QUERY + SERIES_COUNT,
    MOST_QUERY_COLUMNS = 32,
};

/* In the order of their references. */
extern const struct loader_query {
    const char *sql;
    void (*load)(struct loader *loader);
} loader_queries[QUERY_COUNT];

void loader_free(struct loader *loader);
