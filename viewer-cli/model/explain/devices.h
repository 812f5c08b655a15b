/* What the trace shows of each device's limits and latencies. */
#pragma once

#include "viewer-cli/model/model.h"

/* Each kernel's footprint. Needs no call and no operation. */
void devices_survey_limits(struct model *model);

/* Channels, copy engines and copy speeds. */
void devices_survey(struct model *model);

/* The usual delays between a gate and a start. Needs each operation's last gate. */
void devices_measure_latencies(struct model *model);
