/* yajl does not check what its allocator returns. */
#pragma once

#include "base/memory.h"

#include <stdlib.h>
#include <yajl/yajl_common.h>

static inline void *yajl_memory_resize(void *unused, void *old, size_t size)
{
    (void)unused;
    return memory_resize(old, size, 1);
}

static inline void *yajl_memory_take(void *unused, size_t size)
{
    return yajl_memory_resize(unused, NULL, size);
}

static inline void yajl_memory_free(void *unused, void *memory)
{
    (void)unused;
    free(memory);
}

#define YAJL_MEMORY       \
    (&(yajl_alloc_funcs){ \
        .malloc = yajl_memory_take, .realloc = yajl_memory_resize, .free = yajl_memory_free})
