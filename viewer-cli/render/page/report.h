/* The report as one HTML page. */
#pragma once

#include "viewer-cli/render/phrases/common.h"

#include <stdio.h>

bool render_report(FILE *file, const struct subject *subject);
