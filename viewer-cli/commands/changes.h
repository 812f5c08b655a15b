/* Reads the options of `whatif` into a scenario. A failure sets the invocation's error. */
#pragma once

#include "viewer-cli/commands/options.h"
#include "viewer-cli/model/order/scenario.h"

/* A scenario, and the arrays that it points to. */
struct changes {
    struct scenario scenario;
    double *scales;
    int32_t *priorities;
};

/* Those that mean the same in any trace. */
bool changes_read_plain(struct invocation *invocation, struct scenario *scenario);

/* Those that name kernels and streams, and those that name sites. If one does not fit, the others
 * are still made. */
bool changes_read_kernels(struct invocation *invocation, const struct trace *trace,
                          struct changes *changes);
bool changes_read_sites(struct invocation *invocation, const struct model *model,
                        struct changes *changes);

void changes_free(struct changes *changes);
