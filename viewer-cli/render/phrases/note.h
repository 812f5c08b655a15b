/* The evidence for one wait, and its fix, in sentences. Both return new strings. */
#pragma once

#include "viewer-cli/analysis/findings/finding.h"
#include "viewer-cli/analysis/waits/evidence.h"

char *note_of_wait(const struct model *model, const struct wait *wait);

/* The cause's help, made specific where the wait allows, with what its gain assumes. */
char *help_for_wait(const struct advisor *advisor, const struct model *model,
                    const struct wait *wait, enum data data);
char *help_for_finding(const struct model *model, const struct finding *finding);
