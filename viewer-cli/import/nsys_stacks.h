/* Reads the call chains, CPU samples and calls to the system in an export of Nsight Systems. */
#pragma once

#include "viewer-cli/import/tables.h"

/* Fills `of_calls` with the stack for each id of a CUDA call's chain. Read the strings first. */
void nsys_stacks_read(struct tables *tables, struct map *of_calls);

/* Takes a column that holds both ids, and returns the process's. `thread` may be NULL. */
uint32_t nsys_take_pid(struct tables *tables, uint32_t *thread);

/* Takes the id of a chain, and returns its stack or 0. */
uint32_t nsys_take_stack(struct tables *tables, const struct map *stacks);
