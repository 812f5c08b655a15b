/* The identity of each launch that may have work, kept until CUPTI delivers its kernel. By then, a
 * launch that came too early to be learned has often been learned from a later one. The oldest
 * notes are overwritten. Any thread may call these, and 0 stands for no identity. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What a launch is known by: its call, or else the graph node that the call captured. */
struct launch_name {
    uint32_t correlation;
    uint64_t node;
    uint64_t fingerprint; /* of a node's arguments */
};

void launch_notes_put(struct launch_name name, uint64_t identity);
uint64_t launch_notes_take(uint32_t correlation);

/* Hands a node's identity on to its copy in an instance, and returns it. A node whose arguments
 * were changed since its capture has none. */
uint64_t launch_notes_instantiate(uint64_t node, uint64_t fingerprint, uint32_t instance);

uint64_t launch_notes_of_node(uint32_t instance, uint32_t node);

/* For an instance that was updated. */
void launch_notes_forget_graph(uint32_t instance);

/* For a new trace. Graphs may have been updated unseen. */
void launch_notes_forget_all(void);
