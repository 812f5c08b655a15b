/* What the buffers that operations name say about the orderings between them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What a wait carries. Where several apply, the later one holds. */
enum data {
    DATA_NONE,      /* all that both sides can reach is known, and none of it is shared */
    DATA_SHARED,    /* it orders a conflict, for which an event would do, or an earlier one */
    DATA_UNKNOWN,   /* the trace cannot tell */
    DATA_READ_BACK, /* the host receives data through it */
    DATA_KEPT,      /* it orders a conflict, and no fix removes it */
};

enum {
    DATA_COUNT = DATA_KEPT + 1
};

static inline bool data_is_doubtful(enum data data)
{
    return data == DATA_UNKNOWN || data == DATA_READ_BACK;
}

/* Whether a wait outlasts the fix of its cause. */
static inline bool data_stays(enum data data, bool keep_uncertain_waits)
{
    return data == DATA_KEPT || (keep_uncertain_waits && data_is_doubtful(data));
}

enum certainty {
    CERTAIN,         /* both name the same bytes, and one may write them */
    BOUNDS_IN_DOUBT, /* they name different addresses of one allocation */
    WRITES_IN_DOUBT, /* they name one buffer, which looks like an input that all only read */
};

/* Two operations that name one buffer and are not both known only to read it. */
struct conflict {
    uint32_t before, after;
    uint32_t buffer;
    uint32_t carrier; /* the call that orders them, if they are in two streams; or NONE */
    uint8_t before_access, after_access;
    uint8_t doubt;
};
