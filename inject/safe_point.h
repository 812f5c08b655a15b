/* Whether a stopped thread can load a library: it must hold no lock that loading needs, and be in
 * the middle of nothing that loading would disturb. */
#pragma once

#include "inject/tracee.h"

#include <elfutils/libdwfl.h>

struct safe_point {
    bool is_here;
    uint64_t comes_at; /* otherwise: an address at which it will have left all that; 0 if unknown */
};

struct safe_point safe_point_of(Dwfl *process, const struct tracee *tracee);
