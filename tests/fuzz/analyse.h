#pragma once

#include <stddef.h>

/* Takes the bytes for a file, and does with it what the commands would. */
void analyse_bytes(const void *bytes, size_t size);
