#pragma once

#include "viewer-cli/model/cause.h"

/* CAUSE_NONE stands for all causes. */
void render_explain_text(enum cause cause);
void render_explain_json(enum cause cause);

/* All causes, as the manual has them. */
void render_explain_markdown(void);
