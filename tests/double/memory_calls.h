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

/* These are about the current pool. Any but pool 0 is created by its first allocation. */
void memory_choose_pool(long number);
void memory_choose_host_pool(long number);
void memory_set_reserve(long size);
void memory_destroy_pool(long unused);

/* A graph that allocates so much, or nothing for 0. */
void memory_instantiate(long size);

/* The capture has been going on for so long when the call that begins it returns, and then lasts as
 * long again. */
void memory_capture(long milliseconds);
