/* Takes the stacks that no row uses out of a trace that is being trimmed. An agent publishes each
 * stack once, and may name it again at any time, so they are kept in memory and put back on
 * demand. */
#pragma once

#include "base/map.h"
#include "schema/rows.h"

/* Zeroed, it is empty. */
struct shelf {
    struct map sites, frames; /* id -> 1 while it is out of the trace */
    bool has_tables;
};

/* Every row that names a site must have been stored. */
void shelf_take_unused(struct shelf *shelf, struct rows *rows);

/* Call these before a row names a site or a frame. */
void shelf_need_site(struct shelf *shelf, struct rows *rows, uint32_t id);
void shelf_need_frame(struct shelf *shelf, struct rows *rows, uint32_t id);
