/* Works out what each ordering carries. Where the trace cannot tell, that is DATA_UNKNOWN. */
#pragma once

#include "viewer-cli/model/model.h"

void wait_data_find(struct model *model);
