#include "viewer-cli/analysis/waits/fix.h"

/* The replay of launch-bound is of one graph launch. Under a framework, some launching stays. */
cause_set fix_ceilings(const struct model *model)
{
    return causes_with(CAUSE_IS_CEILING) | model->flaw_ceilings |
           (advice_sees_framework(model->trace) ? CAUSE_BIT(CAUSE_LAUNCH_BOUND) : 0);
}
