#include "viewer-cli/analysis/waits/fix.h"

/* The replay of launch-bound is of one graph launch. Under a framework, some launching stays. */
cause_set fix_ceilings(const struct trace *trace)
{
    return causes_with(CAUSE_IS_CEILING) |
           (advice_sees_framework(trace) ? CAUSE_BIT(CAUSE_LAUNCH_BOUND) : 0);
}
