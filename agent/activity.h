/* CUPTI's activity records: what ran on the GPU. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Starts with contexts and streams alone; with `is_late`, also those that exist already. */
bool activity_start(bool is_late, bool times_whole_graphs, struct error *error);

/* The least that CUPTI takes of a GPU's memory for a context; 0 if it does not say. */
int64_t activity_device_bytes(void);

/* Turns the records of operations on or off. */
bool activity_watch(bool is_on, struct error *error);

/* Says that the program may copy between GPUs. Beside whole graphs, the records of such copies are
 * off until then, since they triple what CUPTI adds to a graph's launch. */
void activity_expect_peers(void);

/* Has CUPTI deliver the buffers whose operations have all finished. */
void activity_flush(void);

/* At exit: the others too, at the price of their unfinished operations. */
void activity_flush_all(void);

/* Turns all off, and gives running operations a moment to finish. */
void activity_stop(void);

/* How often CUPTI has asked for or delivered a buffer. */
uint64_t activity_signs_of_life(void);

/* For when another tool has the records: leaves them on, and returns the end of the last operation
 * that came to us, or 0. */
int64_t activity_abandon(void);
