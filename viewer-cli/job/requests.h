/* Which kernel ran each collective that a thread asked for. */
#pragma once

#include "viewer-cli/model/model.h"

/* A grouped call ties several requests to one kernel, and a graph one request to many. */
struct tie {
    int64_t issued_ns;
    uint32_t op;      /* NONE if the trace has no kernel for the request */
    uint32_t request; /* NONE if it has no request for the kernel */
};

typedef ARRAY(struct tie) tie_list;

/* In order of issue. */
tie_list requests_tie(const struct model *model);
