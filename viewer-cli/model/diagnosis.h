/* What bounds a kernel. Its stalls alone do not tell a perfect copy from one that is far too slow:
 * both wait for memory. So they are joined with its instructions, its launch and its rates. */
#pragma once

#include "viewer-cli/model/rates.h"
#include "viewer-cli/model/stall_mix.h"
#include "viewer-cli/model/stall_reason.h"

struct diagnosis {
    bool is_known; /* there are enough samples */
    struct stall_mix mix;
    enum stall_reason of_unit[UNIT_COUNT];
    double shares[STALL_REASON_COUNT]; /* of its time */
    enum stall_reason reason;
    enum stall_reason second_reason; /* STALL_OTHER unless another fits too */
};

/* Whether its grid, or the size of its blocks, leaves most of each SM empty. */
bool launch_has_few_warps(const struct trace *trace, const struct trace_op_config *op_config,
                          const struct footprint *footprint);

/* `rates` are those of all the kernel's launches, as its samples are. */
struct diagnosis diagnosis_of(const struct trace *trace, const struct trace_op_config *op_config,
                              const struct footprint *footprint, const struct rates *rates);

/* NULL if it is not known. */
const char *diagnosis_bound(const struct diagnosis *diagnosis);

bool diagnosis_is_at_limit(const struct diagnosis *diagnosis);

/* The share of its time that the mended kernel would still need to issue its instructions. */
double diagnosis_issuing_share(const struct diagnosis *diagnosis);

/* The most of its time that the bytes which it asks for need, at the memory's limit. */
double diagnosis_moving_share(const struct diagnosis *diagnosis);

/* A line's time, with the reason for most of it. */
struct stalled_line {
    uint32_t source_line; /* NONE for the instructions that have none */
    enum stall_reason reason;
    double share;
};

typedef ARRAY(struct stalled_line) stalled_line_list;

/* Returns all the kernel's lines, the largest first. */
stalled_line_list diagnosis_lines(const struct diagnosis *diagnosis, const struct trace *trace,
                                  const struct trace_op_config *op_config);

/* The source line with the most of the kernel's reason, or NONE. */
uint32_t diagnosis_guilty_line(const struct diagnosis *diagnosis, const struct trace *trace,
                               const struct trace_op_config *op_config);
