/* The pageable copies that are made too seldom for pinning to pay. */
#pragma once

#include "viewer-cli/model/model.h"

struct lone_copies {
    int64_t copying_ns;
    int64_t pinning_ns; /* what it would take to pin their memory */
    uint32_t untouched; /* a download that was as slow as one into untouched memory, or NONE */
};

struct lone_copies lone_copies_find(const struct model *model, const bool *scope);
