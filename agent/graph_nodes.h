/* The memory that each node of a CUDA graph names, which is fixed when the graph is instantiated.
 */
#pragma once

#include "agent/chosen_calls.h"

#include <cupti.h>

/* After a call that instantiated or updated a graph. */
void graph_nodes_note_call(const CUpti_CallbackData *data, struct chosen_call kind);

/* The calling thread has just captured or added the node. */
void graph_nodes_note_new(CUgraphNode node);
