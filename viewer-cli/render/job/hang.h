/* Who entered the collective that a job hung in, and where the others were. */
#pragma once

#include "viewer-cli/job/verdict.h"

/* Prints nothing if it did not hang. */
void render_hang_text(const struct job *job, const struct hang *hang);

/* Adds "hang", which may be null. */
void render_hang_json(const struct job *job, const struct hang *hang);
