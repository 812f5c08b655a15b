/* One condition that must hold before an operation can start. */
#pragma once

#include "viewer-cli/model/model.h"

struct gate {
    enum cause cause; /* CAUSE_NONE for no gate */
    int64_t opened_ns;
    uint32_t blocker; /* an operation, or NONE */
    uint32_t held_by; /* a call, or NONE */
    enum limiter limiter;
    uint8_t lacking; /* see struct room */
    bool is_inferred;
};

#define NO_GATE ((struct gate){.opened_ns = NEVER_NS, .blocker = NONE, .held_by = NONE})
