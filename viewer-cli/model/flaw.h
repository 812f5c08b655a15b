/* The ways in which a cause shows inside a kernel. Each has its own evidence and its own fix. */
#pragma once

#include "viewer-cli/model/cause.h"

enum flaw {
    FLAW_NONE,
    FLAW_NO_TF32,
    FLAW_NO_HALF, /* on a GPU whose TF32, if it has any, is hardly faster than its FP32 */
    FLAW_MISALIGNED,
    FLAW_CHANNELS_FIRST,
    FLAW_COPY,
    FLAW_CHAIN,
    FLAW_WRITTEN_ATTENTION,
    FLAW_FOREACH,
    FLAW_SMALL_BLOCK,
    FLAW_FEW_BLOCKS,
    FLAW_LAST_WAVE,
    FLAW_OWN_KERNEL, /* is far from any known limit */
    FLAW_STALLED,    /* the same, and its stalls show a fix */
    FLAW_SLOW_SHAPE, /* a library's kernel is far from its limit */
    FLAW_THROTTLED,
    FLAW_COUNT,
};

static inline enum cause flaw_cause(enum flaw flaw)
{
    static const enum cause causes[FLAW_COUNT] = {
        [FLAW_NO_TF32] = CAUSE_NO_TENSOR_CORES,
        [FLAW_NO_HALF] = CAUSE_NO_TENSOR_CORES,
        [FLAW_MISALIGNED] = CAUSE_MISALIGNED,
        [FLAW_CHANNELS_FIRST] = CAUSE_LAYOUT,
        [FLAW_COPY] = CAUSE_LAYOUT,
        [FLAW_CHAIN] = CAUSE_UNFUSED,
        [FLAW_WRITTEN_ATTENTION] = CAUSE_UNFUSED,
        [FLAW_FOREACH] = CAUSE_UNFUSED,
        [FLAW_SMALL_BLOCK] = CAUSE_SMALL_BLOCK,
        [FLAW_FEW_BLOCKS] = CAUSE_SMALL_GRID,
        [FLAW_LAST_WAVE] = CAUSE_SMALL_GRID,
        [FLAW_OWN_KERNEL] = CAUSE_SLOW_KERNEL,
        [FLAW_STALLED] = CAUSE_SLOW_KERNEL,
        [FLAW_SLOW_SHAPE] = CAUSE_SLOW_KERNEL,
        [FLAW_THROTTLED] = CAUSE_THROTTLED,
    };
    return causes[flaw];
}
