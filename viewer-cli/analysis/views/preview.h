/* A typical one of a finding's waits, and how the work around it would run with the fix. */
#pragma once

#include "viewer-cli/analysis/findings/overlap.h"
#include "viewer-cli/analysis/views/tracks.h"

struct preview {
    struct wait example;
    struct interval window;
    track_list predicted; /* from the same start; empty if the fix gains nothing */
};

struct preview preview_of(const struct model *model, const bool *selected,
                          const struct overlap *overlap, const struct finding *finding);
