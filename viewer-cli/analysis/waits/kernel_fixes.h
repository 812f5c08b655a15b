/* The fix for each flaw inside a kernel, in the terms of the program's framework. */
#pragma once

#include "viewer-cli/analysis/waits/fix.h"

/* `fix` has the wait, and the help of its cause. */
void fix_fit_to_flaw(struct fix *fix, const struct advisor *advisor, const struct model *model);
