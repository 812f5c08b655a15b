#pragma once

#include "schema/catalog.h"

/* A buffer, or the memory behind a virtual one. */
struct allocation {
    int64_t bytes;
    enum buffer_kind kind;
    uint32_t process;
    uint32_t device, stream; /* NONE if the row does not say */
    struct trace_place place;
    bool was_found; /* it counts from its first use, since its allocation was not seen */
};
