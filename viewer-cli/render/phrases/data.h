/* What a wait carries, in words. */
#pragma once

#include "viewer-cli/analysis/findings/kept.h"
#include "viewer-cli/render/output/words.h"

/* As in JSON. Kept waits are "shared" too. */
const char *data_name(enum data data);

/* "reads the 4 MiB allocated at train.py:12, from 1 MiB on". */
struct words data_of_region(const struct trace *trace, const struct trace_region *region);

/* Returns a new string that says what the wait carries, or NULL for a cause that is no ordering. */
char *data_of_wait(const struct model *model, const struct wait *wait);

/* The same for all the waits of a finding. */
char *data_of_finding(const struct model *model, const struct finding *finding);

/* Adds "data" and "buffer". */
void render_data_json(const struct model *model, const struct wait *wait, enum data data);

void render_kept_text(const struct model *model, const kept_list *list);
void render_kept_json(const struct model *model, const kept_list *list);
