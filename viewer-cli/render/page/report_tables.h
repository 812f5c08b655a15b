/* The report's tables of kernels and of copies. */
#pragma once

#include "viewer-cli/analysis/kernels/kernels.h"
#include "viewer-cli/render/page/report_stalls.h"
#include "viewer-cli/render/phrases/subject.h"

#include <stdio.h>

/* A row for each kernel on each GPU, with the most time first. The subject needs totals. */
struct kernel_table report_kernels_of(const struct subject *subject);

void render_report_tables(FILE *file, const struct subject *subject,
                          const struct kernel_table *kernels, const struct report_stalls *stalls);
