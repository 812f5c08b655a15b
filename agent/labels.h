/* The names that a program gives its threads and streams through NVTX. They are kept, since they
 * can come before a recording does. */
#pragma once

#include <stdint.h>

void labels_name_thread(uint32_t thread, const char *name);

/* Is lost unless a recording is open, because only CUPTI knows a stream's number. */
void labels_name_stream(void *stream, const char *name);

void labels_publish_all(void);
