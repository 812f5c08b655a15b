#include "schema/writer_stalls.h"

#include <inttypes.h>

void writer_add_source_line(struct writer *writer, struct writer_process *process,
                            const struct record_source_line *line, const char *text)
{
    char *key = text_format("%" PRIu32 " %s", line->line, text);
    bool is_new;
    uint32_t id = 1 + intern_text(&writer->source_lines, key, &is_new);
    map_put(&process->source_lines, line->source_line, id);
    char *source = strchr(key, ' ') + 1;
    const char *file = strsep(&source, "\n");
    if (is_new)
        rows_insert(&writer->rows, TABLE_SOURCE_LINE, cell_int(id), cell_text(file),
                    cell_int(line->line), cell_text(source));
    free(key);
}

void writer_add_stall(struct writer *writer, struct writer_process *process,
                      const struct record_stall *stall)
{
    uint32_t name = map_get(&process->kernel_names, stall->name);
    uint32_t line = map_get(&process->source_lines, stall->source_line);
    if (name == NONE)
        return;
    uint32_t device = writer_device(writer, process, stall->device)->id;
    rows_insert(&writer->rows, TABLE_STALL, cell_int(device), cell_int(name),
                cell_int(stall->offset), cell_int(stall->blamed_offset),
                cell_int(line == NONE ? 0 : line),
                cell_text(vocabulary_word(&warp_states, stall->state)),
                cell_text(vocabulary_word(&instruction_kinds, stall->instruction)),
                cell_int(stall->access_bytes), cell_int((int64_t)stall->samples),
                cell_int((int64_t)stall->idle_samples));
}
