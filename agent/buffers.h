/* The buffers that CUPTI writes activity records into: a bounded pool, so that the agent's memory
 * cannot grow and a launch never waits for malloc. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* Small, because one unfinished kernel holds back every record in its buffer. */
#define BUFFER_BYTES ((size_t)256 * 1024)

bool buffers_create(struct error *error);

/* Returns a zeroed buffer, or NULL if all are out. */
uint8_t *buffers_take(void);

/* Ignores a buffer that is not ours. */
void buffers_give_back(uint8_t *buffer);
