/* Changing a database's bytes mostly just breaks its pages. This changes its values instead. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Reads the input as a list of changes to the database at `seed`, and analyses the result. */
void cells_fuzz(const char *seed, const uint8_t *input, size_t size);
