/* How the program was started. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Writes its command line as a shell would take it, cut to the size. */
void invocation_command(char *text, size_t size);

/* The cores that it may use, by its affinity and its container's quota; 0 if that is not known. */
uint32_t invocation_cores(void);
