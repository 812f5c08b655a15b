/* The queries that read a trace, and what each makes of its rows. */
#pragma once

#include "schema/loader.h"

/* The queries of the series hand their rows to an aggregate of this name, which is twice as quick
 * as stepping through them. */
#define LOADER_FUNCTION "take_row"

enum {
    SUMMARY_QUERIES = 5,
    FIRST_DATA_QUERY = 10,   /* in the order of enum data_table */
    FIRST_SERIES_QUERY = 22, /* from here on, in the order of enum series, and for a range of ids */
    QUERY_COUNT = FIRST_SERIES_QUERY + SERIES_COUNT,
};

/* In the order of their references. */
extern const struct loader_query loader_queries[QUERY_COUNT];

/* Adds every op config that an operation in a green context could need, so that no operation adds
 * one.
 */
void loader_add_green_op_configs(struct loader *loader);
void loader_free(struct loader *loader);
