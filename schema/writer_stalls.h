#pragma once

#include "schema/writer_state.h"

void writer_add_source_line(struct writer *writer, struct writer_process *process,
                            const struct record_source_line *line, const char *text);
void writer_add_stall(struct writer *writer, struct writer_process *process,
                      const struct record_stall *stall);
