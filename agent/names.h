/* Kernel names, published once and then referred to by number. Not thread-safe. */
#pragma once

#include <stdint.h>

/* Returns the symbol's number, publishing it if needed; 0 if that record was dropped. */
uint32_t names_number(const char *symbol);

/* The same for a graph that is timed as a whole. */
uint32_t names_number_graph(uint32_t graph);

/* For a new trace. */
void names_forget(void);
