/* The report as one HTML page. */
#pragma once

#include "viewer-cli/render/page/report_others.h"
#include "viewer-cli/render/phrases/common.h"

#include <stdio.h>

/* The subject needs totals and `others`. */
bool render_report(FILE *file, const struct subject *subject);
