/* The frame around the reports on several traces. */
#pragma once

#include <stdbool.h>

void render_several_begin(bool as_json);
void render_several_next(const char *path, bool is_first, bool as_json);

/* `error` is empty if the trace got its report. */
void render_several_conclude(const char *error, bool as_json);
void render_several_end(bool as_json);
