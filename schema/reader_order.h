/* The reader's last step. */
#pragma once

#include "schema/trace.h"

/* Sorts what has times, and joins operations to calls. Ties are broken by content, so the result
 * does not depend on the order in which the records arrived. */
void reader_order(struct trace *trace);
void reader_order_edges(struct trace *trace);

/* These are loaded, and in order, even where the host is skipped. */
void reader_order_readings(struct trace *trace);
