/* The chains in a stream: sequences of operations in which each uses what the one before used. */
#pragma once

#include "viewer-cli/model/model.h"

/* The operation in `scope` whose chain `op` continues, or NONE. A NULL scope is all. */
uint32_t stream_chain_before(const struct model *model, const bool *scope, uint32_t op);

uint32_t stream_chain_count(const struct model *model, const bool *scope, uint32_t stream);
