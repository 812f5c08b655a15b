/* Each track is stored column by column, as differences in signed varints, which gzip packs well.
 */
#include "viewer-cli/render/page/report_columns.h"

#include "viewer-cli/analysis/waits/evidence.h"

enum column {
    COLUMN_START,
    COLUMN_LENGTH,
    COLUMN_LABEL,
    /* Operations only. */
    COLUMN_ID,
    COLUMN_CAUSE,
    COLUMN_BLOCKER,
    COLUMN_WAITED,
    COLUMN_CARRIES,
    COLUMN_BYTES,
    COLUMN_PLACE,
    COLUMN_TOUCHES,
    COLUMN_COUNT,
};

static void add_varint(FILE *file, int64_t number)
{
    uint64_t bits = number < 0 ? 2 * ~(uint64_t)number + 1 : 2 * (uint64_t)number;
    for (; bits >= 0x80; bits >>= 7)
        fputc_unlocked((int)(bits & 0x7f) | 0x80, file);
    fputc_unlocked((int)bits, file);
}

static int64_t op_cell_of(struct report_labels *labels, uint32_t op, enum column column,
                          int64_t unit_ns)
{
    const struct model *model = labels->model;
    const struct trace *trace = model->trace;
    struct wait wait = wait_of(model, op);
    switch (column) {
    case COLUMN_CAUSE:
        return wait.cause;
    case COLUMN_BLOCKER:
        return wait.blocker == NONE ? 0
                                    : (int64_t)((uint64_t)trace->ops.items[op].id -
                                                (uint64_t)trace->ops.items[wait.blocker].id);
    case COLUMN_WAITED:
        return trace->ops.items[op].call == NONE ? -1 : wait.waited_ns / unit_ns;
    case COLUMN_CARRIES:
        return wait_data(model, &wait) != DATA_NONE && wait_data(model, &wait) != DATA_UNKNOWN;
    case COLUMN_BYTES:
        return trace_op_config_of(trace, op)->kind == OP_KERNEL ? 0 : trace->ops.items[op].bytes;
    case COLUMN_PLACE:
        return report_place_of(labels, trace_place_of(trace, op));
    default:
        return trace_touches_of(trace, op) ? trace_touches_of(trace, op) - trace->touch_sets.items
                                           : -1;
    }
}

static int64_t cell_of(struct report_labels *labels, const struct track *track, size_t at,
                       enum column column, int64_t unit_ns)
{
    const struct trace_op *ops = labels->model->trace->ops.items;
    const struct span *span = &track->spans.items[at];
    switch (column) {
    case COLUMN_START:
        return span->start_ns / unit_ns - (at ? span[-1].end_ns / unit_ns : 0);
    case COLUMN_LENGTH:
        return span->end_ns / unit_ns - span->start_ns / unit_ns;
    case COLUMN_LABEL:
        return report_label_of(labels, track->kind, span->item);
    case COLUMN_ID:
        return (int64_t)((uint64_t)ops[span->item].id - (uint64_t)(at ? ops[span[-1].item].id : 0));
    default:
        return op_cell_of(labels, span->item, column, unit_ns);
    }
}

static void add_op_lines(FILE *file, const struct track *track, const struct folded_lines *lines)
{
    array_each (span, &track->spans)
        add_varint(file, (int32_t)lines->of_ops[span->item]);
}

/* The id of the operation that ended each span's gap; how many lines each span has; and those. */
static void add_gaps(FILE *file, const struct trace *trace, const struct track *track,
                     const struct folded_lines *lines)
{
    const struct folded_idle *idle = lines->idle.items;
    ARRAY(uint32_t) all = {0};
    uint64_t id = 0;
    array_each (span, &track->spans) {
        uint64_t next = (uint64_t)trace->ops.items[span->ended_by].id;
        add_varint(file, (int64_t)(next - id));
        id = next;
    }
    size_t at = FIRST_NOT(i, lines->idle.count, idle[i].device < track->device);
    array_each (span, &track->spans) {
        size_t before = all.count;
        for (; at < lines->idle.count && idle[at].device == track->device &&
               idle[at].start_ns < span->end_ns;
             at++)
            if (all.count == before || *array_last(&all) != idle[at].line)
                array_push(&all, idle[at].line);
        add_varint(file, (int64_t)(all.count - before));
    }
    array_each (line, &all)
        add_varint(file, *line);
    array_free(&all);
}

void report_columns_add(FILE *file, struct report_labels *labels, const track_list *tracks,
                        const struct folded_lines *lines, int64_t unit_ns)
{
    array_each (track, tracks) {
        for (enum column column = 0;
             column < (track->kind == TRACK_STREAM ? COLUMN_COUNT : COLUMN_ID); column++)
            for (size_t at = 0; at < track->spans.count; at++)
                add_varint(file, cell_of(labels, track, at, column, unit_ns));
        if (track->kind == TRACK_STREAM)
            add_op_lines(file, track, lines);
        else if (track->kind == TRACK_IDLE)
            add_gaps(file, labels->model->trace, track, lines);
    }
}
