/* Finds cuBLASLt and cuDNN among the program's libraries, whenever it loads them. */
#pragma once

#include "agent/logger.h"

extern const struct logger *const loggers[LIBRARY_COUNT];

struct loaded_library {
    void *handle;     /* of the file that holds its logger, which stays loaded; NULL if none does */
    uintptr_t zeroed; /* the start of that file's zeroed data */
};

/* Cheap while the program has loaded nothing new. One thread at a time may call it. */
void loaded_libraries_update(struct loaded_library found[LIBRARY_COUNT]);

/* Returns a bit for each library that the calling thread is inside. See unwind_request for `hint`.
 */
unsigned loaded_libraries_on_stack(uint64_t hint);
