/* Chooses among the kinds of evidence for a program's steps. */
#pragma once

#include "viewer-cli/analysis/steps/step_marks.h"

/* `scope` holds operations of one device. */
struct step_marks step_marks_choose(const struct model *model, const bool *scope);
