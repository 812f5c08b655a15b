/* A kernel's registers at each stage from the compiler to the SM, and why they differ. */
#pragma once

#include "schema/trace.h"
#include "viewer-cli/import/build_log.h"

/* In order of stage. */
enum register_reason {
    REASON_NOT_IN_LOG,
    REASON_OTHER_ARCH,
    REASON_OTHER_BUILD,
    REASON_CALLEES,
    REASON_MALLOC,
    REASON_DEVICE_RUNTIME,
    REASON_PRINTF,
    REASON_FLOOR,
    REASON_UNKNOWN,
    REASON_ROUNDING,
    REASON_SPILLS,
    REASON_COUNT,
};

struct register_counts {
    const struct compiled_kernel *compiled; /* NULL without a log, or if that lacks it */
    int64_t linked;                         /* 0 if the trace lacks it */
    int64_t launched, allocated;
    bool reasons[REASON_COUNT];
};

/* `log` may be empty, for none. */
struct register_counts registers_account(const struct trace *trace,
                                         const struct trace_op_config *op_config,
                                         const build_log *log);
