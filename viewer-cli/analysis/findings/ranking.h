/* The order of findings, which is that of one score. */
#pragma once

#include "viewer-cli/analysis/findings/finding.h"

void findings_rank(finding_list *findings);
