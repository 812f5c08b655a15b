/* The classes of instruction in a function: tensor cores, doubles, atomics and so on. What the
 * mathematical library does on the side is not held against the function that calls it. */
#pragma once

#include "base/opcodes.h"
#include "schema/record.h"

#include <stdbool.h>
#include <stddef.h>

#define CLASS_FLAGS                                                                \
    (FUNCTION_USES_TENSOR_CORES | FUNCTION_USES_FLOATS | FUNCTION_USES_DOUBLES |   \
     FUNCTION_WIDENS_FLOATS | FUNCTION_USES_LOCAL_MEMORY | FUNCTION_USES_ATOMICS | \
     FUNCTION_USES_BARRIERS)

/* These go beside those of enum function_flag until classes_settle, and are never published. */
enum {
    CLASS_REDUCES_ANGLES = 1 << 19,  /* as a sine does with a huge argument */
    CLASS_IS_INCOMPLETE = 1 << 20,   /* other code may run in its place, or for it */
    CLASS_FLAG_MASK = (1 << 21) - 1, /* all of both kinds */
};

/* Start it with nothing but the architecture. */
struct class_tally {
    int architecture;
    uint32_t flags;
    uint32_t floats, doubles, narrowings;
    uint32_t angle_products, angle_narrowings; /* that a sine's reduction has yet to make */
    bool has_float_sine, has_widened, has_narrowed_back, loads_local, stores_local;
};

/* Takes a function's instructions in order. */
void classes_add(struct class_tally *tally, const struct instruction *some, size_t count);
uint32_t classes_flags(const struct class_tally *tally);

/* Returns the flags to publish for a kernel whose threads have stacks of `local_bytes`. */
uint32_t classes_settle(uint32_t flags, uint32_t local_bytes);
