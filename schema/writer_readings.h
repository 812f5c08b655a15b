/* The records that the collector makes from NVML. They never add a process or a GPU to a trace, nor
 * set its origin. */
#pragma once

#include "schema/writer_state.h"

void writer_add_reading(struct writer *writer, const struct record_reading *reading);
void writer_add_memory_reading(struct writer *writer, const struct record_memory_reading *reading);
void writer_add_device_limits(struct writer *writer, const struct record_device_limits *limits);

/* For a GPU whose row has been written anew. */
void writer_store_device_limits(struct writer *writer, const struct writer_device *device);
