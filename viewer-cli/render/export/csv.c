#include "viewer-cli/render/export/csv.h"
#include "viewer-cli/analysis/kernels/kernels.h"
#include "viewer-cli/analysis/measure/ranges.h"
#include "viewer-cli/analysis/waits/evidence.h"
#include "viewer-cli/analysis/waits/sites.h"
#include "viewer-cli/render/output/utf8.h"
#include "viewer-cli/render/phrases/labels.h"

#include <inttypes.h>
#include <string.h>

/* Spreadsheets run a cell that begins like a formula, quoted or not, unless an apostrophe leads. */
static void add_text(FILE *file, const char *text)
{
    fputc(',', file);
    if (!*text)
        return;
    fputs(strchr("=+-@", text[strspn(text, " ")]) ? "\"'" : "\"", file);
    for (size_t length; *text; text += length) {
        length = *text == '"' ? 1 : strcspn(text, "\"");
        utf8_write(file, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : length);
    }
    fputc('"', file);
}

static void add_number(FILE *file, bool is_known, int64_t number)
{
    fputc(',', file);
    if (is_known)
        fprintf(file, "%" PRId64, number);
}

static void add_launch(FILE *file, const struct model *model, uint32_t op)
{
    const struct trace_op_config *op_config = trace_op_config_of(model->trace, op);
    const struct footprint *footprint = model_footprint(model, op);
    const int64_t numbers[] = {
        op_config->grid[0],   op_config->grid[1],
        op_config->grid[2],   op_config->block[0],
        op_config->block[1],  op_config->block[2],
        op_config->registers, op_config->static_shared_bytes + op_config->dynamic_shared_bytes};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        add_number(file,
                   op_config->kind == OP_KERNEL &&
                       (i + 1 < COUNT_OF(numbers) ? numbers[i] != 0 : !op_config->lacks_shared),
                   numbers[i]);
    fputc(',', file);
    if (footprint->occupancy.is_exact)
        fprintf(file, "%g", footprint->occupancy.fraction);
    add_number(file, model->trace->ops.items[op].bytes, model->trace->ops.items[op].bytes);
}

static void add_wait(FILE *file, const struct model *model, uint32_t op)
{
    const struct trace *trace = model->trace;
    struct wait wait = wait_of(model, op);
    uint32_t site = wait_site(model, &wait);
    char *place = site == NONE ? text_copy("") : site_text(&trace->sites.items[site]);
    fprintf(file, ",%s", wait.cause ? cause_info(wait.cause)->name : "");
    add_number(file, wait.cause, wait.waited_ns);
    add_number(file, wait.cause && wait.blocker != NONE,
               wait.blocker == NONE ? 0 : trace->ops.items[wait.blocker].id);
    add_text(file, place);
    free(place);
}

static void add_segment(void *context, const struct segment *segment)
{
    FILE *file = context;
    const struct model *model = segment->model;
    const struct trace *trace = model->trace;
    struct range_index index;
    ranges_index(&index, model, NULL);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_op *row = &trace->ops.items[op];
        const struct trace_op_config *op_config = trace_op_config_of(trace, op);
        const struct trace_stream *stream = trace_stream_of(trace, op);
        if (!segment->selected[op])
            continue;
        fprintf(file, "%" PRId64 ",%s", row->id, vocabulary_word(&op_kinds, op_config->kind));
        add_text(file, op_config->kind == OP_KERNEL ? kernel_name(trace, op_config)
                                                    : label_of_transfer(op_config).text);
        const int64_t numbers[] = {row->start_ns,
                                   row->end_ns,
                                   row->end_ns - row->start_ns,
                                   trace->processes.items[stream->process].pid,
                                   trace->devices.items[stream->device].id,
                                   stream->id};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            add_number(file, true, numbers[i]);
        add_launch(file, model, op);
        add_wait(file, model, op);
        uint32_t range = ranges_of_op(&index, op);
        add_text(file,
                 range == NONE ? "" : trace->names.items[trace->ranges.items[range].name].text);
        fputc('\n', file);
    }
    ranges_free(&index);
}

bool render_csv(FILE *file, const struct subject *subject)
{
    fputs("id,kind,name,start_ns,end_ns,duration_ns,pid,device,stream,grid_x,grid_y,grid_z,block_x,"
          "block_y,block_z,"
          "registers,shared_bytes,occupancy,bytes,cause,waited_ns,blocker,site,range\n",
          file);
    return subject_visit(subject, (struct segment_visitor){
                                      .depth = DEPTH_GATES, .fold = add_segment, .context = file});
}
