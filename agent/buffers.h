/* The buffers that CUPTI writes activity records into: a bounded pool, so that the agent's memory
 * cannot grow. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Small, because one unfinished kernel holds back every record in its buffer. */
#define BUFFER_BYTES ((size_t)256 * 1024)

/* Readies the first few, so that launches do not pay for them. */
void buffers_prepare(void);

/* Returns a zeroed buffer, or NULL if all are out. */
uint8_t *buffers_take(void);

/* Ignores a buffer that is not ours. */
void buffers_give_back(uint8_t *buffer);

bool buffers_are_out(void);

/* Forgets those that are out, which another tool now has. */
void buffers_write_off(void);
