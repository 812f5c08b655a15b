/* Turns one process's samples of program counters into stalls: each is put down to the instruction
 * that was waited for, and to its line. The code itself is never stored. */
#pragma once

#include "schema/record_stream.h"

struct stall_tally;

struct stall_tally *stall_tally_create(uint32_t source, record_visitor *visit, void *context);

/* Takes any of the process's records. Returns whether that is for it alone. */
bool stall_tally_take(struct stall_tally *tally, const struct record *record);

/* Visits the stalls since the last time. Unless it `is_last`, only every few seconds. */
void stall_tally_flush(struct stall_tally *tally, bool is_last);

void stall_tally_free(struct stall_tally *tally);
