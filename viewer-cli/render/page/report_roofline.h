/* The kernels' speeds against their GPU's limits, as pictures that need no script. */
#pragma once

#include "viewer-cli/render/page/report_stalls.h"

#include <stdio.h>

/* `kernels` is what report_kernels_of gives. Adds nothing if no kernel's work is known. */
void render_report_rooflines(FILE *file, const struct trace *trace,
                             const struct kernel_table *kernels,
                             const struct report_stalls *stalls);
