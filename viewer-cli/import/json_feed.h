/* Feeds a file to a JSON parser. If asked to, it mends the text and passes over bad events. */
#pragma once

#include "viewer-cli/import/json_repair.h"
#include "viewer-cli/import/source.h"

#include <yajl/yajl_parse.h>

struct json_feed {
    const yajl_callbacks *callbacks;
    void *context;
    /* NULL to stop at the first fault. Otherwise it is called after each, and returns the text that
     * brings a new parser to where an event may follow; or NULL to stop. */
    const char *(*restart)(void *context);
    bool has_moved; /* the callbacks set it */

    struct json_repair repair;
    uint64_t faults;
    int64_t first_fault_offset;
    bool has_stopped; /* at a fault */
    bool was_cancelled, breaks_off;
};

/* Returns false for a file that is refused as a whole. */
bool json_feed_run(struct json_feed *feed, const char *path, struct error *error);
