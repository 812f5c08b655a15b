/* The interpreter's threads, its lock and its garbage collector, as the sampler sees them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct python_thread {
    uintptr_t state;
    uint32_t id; /* the kernel's */
};

/* Must run on the thread that calls the others. */
void python_threads_prepare(void);

/* Returns how many there are, of those that fit. */
size_t python_threads_list(struct python_thread *threads, size_t room);

/* Whether a futex at this address is part of the interpreter lock. */
bool python_is_lock(uintptr_t address);

/* For such an address: the thread that had the lock last, or 0. */
uint32_t python_lock_holder(uintptr_t address, const struct python_thread *threads, size_t count);

bool python_is_collecting(void);
