/* The driver's calls that take and give back memory, as steps and for ctypes. Sizes are in MiB. */
#pragma once

/* Must come before CUDA starts. */
void memory_name_calls(long unused);

void memory_allocate(long size);
void memory_take_from_pool(long size);
void memory_be_refused(long size);

/* The latest that is still live. */
void memory_free(long unused);

/* Creates memory and maps it after the last; releases the latest handle; unmaps it all. */
void memory_map(long size);
void memory_release(long unused);
void memory_unmap(long unused);
