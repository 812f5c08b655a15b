/* Finds the wait that orders each conflict between two streams, and marks it as carrying data. */
#pragma once

#include "viewer-cli/model/explain/ancestry.h"
#include "viewer-cli/model/explain/unread.h"

/* Raises what an ordering carries, which belongs to `call`, or if that is NONE to `op`. `conflict`
 * may be NONE. */
void carriers_mark(struct model *model, uint32_t op, uint32_t call, enum data data,
                   uint32_t conflict);

/* Marks the event waits and fences on the way to a visit of the latest search. Returns the call of
 * one of them, or NONE. */
uint32_t carriers_mark_path(struct model *model, const struct ancestry *ancestry, uint32_t visit,
                            enum data data, uint32_t conflict);

/* Also makes both operations of a conflict opaque if nothing orders them, or nothing near enough to
 * find. */
void carriers_find(struct model *model, struct ancestry *ancestry, const struct unread *unread);
