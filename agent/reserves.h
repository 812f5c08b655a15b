/* What this process holds of each GPU's memory beside its allocations: what its pools and graphs
 * have reserved, its kernels' code, and CUPTI's buffers.
 *
 * The program's threads only say what there is to ask about. The agent's own thread asks. */
#pragma once

#include <cupti.h>

/* Before any callback of a new recording. */
void reserves_start(void);

/* After an allocation from a pool has succeeded. */
void reserves_note_pool_use(uint64_t address);

/* A graph with an allocation among its nodes was instantiated. */
void reserves_note_graph(CUcontext context);

/* A kernel was launched for the first time since `reserves_forget_code`. */
void reserves_note_kernel(uint32_t device, uint32_t code_bytes);
void reserves_forget_code(void);

/* Before it is destroyed. They wait for a question that is under way. */
void reserves_forget_pool(CUmemoryPool pool);
void reserves_forget_context(CUcontext context);

/* Asks the driver, and publishes what has changed. Only for the agent's own thread, and only while
 * callbacks are on. */
void reserves_publish(void);
