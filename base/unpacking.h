/* The limit on compressed input. Real traces unpack to 5 to 40 times their size. */
#pragma once

#include "base/error.h"

#include <zlib.h>

enum {
    UNPACKING_FREE_BYTES = 256 << 20,
    UNPACKING_MOST_TIMES = 500,
};

static inline bool unpacking_is_sane(gzFile file, struct error *error)
{
    return gztell(file) <= UNPACKING_FREE_BYTES ||
           gztell(file) / UNPACKING_MOST_TIMES <= gzoffset(file) ||
           fail(error,
                "it unpacks to over %d times its size, which no real trace does; if you trust it, "
                "gunzip it first",
                UNPACKING_MOST_TIMES);
}
