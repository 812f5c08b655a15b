/* What a prediction takes for granted, in sentences. */
#pragma once

#include "viewer-cli/analysis/findings/whatif.h"

typedef ARRAY(char *) assumption_list;

assumption_list assumptions_of(const struct model *model, const struct scenario *scenario,
                               const struct whatif *whatif);
void assumptions_free(assumption_list *list);
