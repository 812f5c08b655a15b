/* A fix is chosen here, once, for all that is replayed and printed. */
#pragma once

#include "viewer-cli/analysis/waits/fix.h"

struct fix fix_choose(const struct advisor *advisor, const struct model *model,
                      const struct fix_case *given);
