/* Where a cause's own help would advise what is already so, or cannot be, these words take its
 * place. */
#pragma once

#include "viewer-cli/analysis/waits/fix.h"

/* Changes the fix and returns true, or else returns false. */
bool fix_fit_to_case(struct fix *fix, const struct advisor *advisor, const struct model *model,
                     const struct fix_case *given);
