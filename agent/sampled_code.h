/* The code of the functions that the GPU samples. A module is seen only as it loads, so a copy is
 * kept until some of it turns out to be needed. Any thread may call these. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Beyond a fixed total, the copies that were loaded or used longest ago are dropped. */
void sampled_code_keep(const void *cubin, size_t size);

/* Publishes a function, after what the collector needs of its cubin if that is still kept. */
void sampled_code_publish(uint64_t function, uint64_t cubin, const char *symbol);

void sampled_code_forget(void);
