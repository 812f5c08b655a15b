/* The driver calls that are worth their cost: those that issue, order or wait for GPU work, and
 * those known to be slow. */
#pragma once

#include <stdint.h>

enum call_trait {
    TRAIT_CHOSEN = 1,
    TRAIT_BLOCKS = 2, /* published on entry too, so that a hang shows */
    TRAIT_QUERY = 4,
    TRAIT_PER_THREAD = 8, /* its null stream is the thread's own */
};

/* Which of the first two parameters are read. */
enum call_parameters {
    PARAMETERS_NONE,
    PARAMETERS_STREAM,
    PARAMETERS_EVENT,
    PARAMETERS_STREAM_EVENT,
    PARAMETERS_EVENT_STREAM,
    PARAMETERS_POINTER_SIZE,
    PARAMETERS_FUNCTION,
    PARAMETERS_CONFIG_FUNCTION,
};

struct chosen_call {
    uint8_t traits; /* 0 for a call that is not chosen */
    uint8_t parameters;
};

/* Looks a function up by its family, so that new _v2, _ptsz and _ptds variants are covered. */
struct chosen_call chosen_call_find(const char *function);
