/* What PyTorch's profiler says of a collective: its group, kind, size and peer. */
#pragma once

#include "viewer-cli/import/chrome_json.h"
#include "viewer-cli/import/foreign.h"

/* A zeroed one is empty. */
struct kineto_groups {
    struct map numbers; /* by id */
    ARRAY(struct kineto_group) all;
};

/* Passes over an event that names no collective. */
void kineto_add_collective(struct foreign *foreign, struct kineto_groups *groups,
                           const struct chrome_object *event, bool is_kernel);

/* For the end of the file, which tells the process's rank. */
void kineto_add_groups(struct foreign *foreign, const struct kineto_groups *groups,
                       const struct chrome_object *file);

void kineto_groups_free(struct kineto_groups *groups);
