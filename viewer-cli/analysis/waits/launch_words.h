/* The fixes for launches that are late, or that have gaps between them. */
#pragma once

#include "viewer-cli/analysis/waits/fix.h"

/* Each returns false, and leaves the fix as it is, where the cause's own help fits. */
bool fix_fit_to_launching(struct fix *fix, const struct advisor *advisor, const struct model *model,
                          const struct fix_case *given);
bool fix_fit_to_dispatch(struct fix *fix, const struct advisor *advisor, const struct model *model,
                         const struct fix_case *given);
