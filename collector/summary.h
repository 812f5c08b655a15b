/* The closing line that a recording ends with. */
#pragma once

#include "collector/output.h"
#include "schema/writer.h"

#include <stddef.h>

/* Returns a new string. `still_recording` counts the processes that keep the trace open. */
char *summary_line(const struct output *output, const struct writer_totals *totals,
                   size_t still_recording);
