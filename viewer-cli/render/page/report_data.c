/* Each track is stored column by column, as differences in signed varints, which gzip packs well.
 */
#include "viewer-cli/render/page/report_data.h"

#include "viewer-cli/render/export/folded.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/page/report_labels.h"
#include "viewer-cli/render/page/report_ranks.h"
#include "viewer-cli/render/page/report_waits.h"
#include "viewer-cli/render/phrases/common.h"
#include "viewer-cli/render/phrases/labels.h"

#include <inttypes.h>

enum {
    EXACT_SPANS = 500000, /* beyond these, times are rounded to keep the page small */
    ROUNDED_NS = 100,
};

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

static void add_columns(FILE *file, struct report_labels *labels, const track_list *tracks,
                        int64_t unit_ns)
{
    array_each (track, tracks)
        for (enum column column = 0;
             column < (track->kind == TRACK_STREAM ? COLUMN_COUNT : COLUMN_ID); column++)
            for (size_t at = 0; at < track->spans.count; at++)
                add_varint(file, cell_of(labels, track, at, column, unit_ns));
}

static void tracks_json(const struct trace *trace, const track_list *tracks)
{
    static const char *const kinds[] = {"ranges", "calls", "states", "stream", "idle"};
    json_array("tracks");
    array_each (track, tracks) {
        json_object(NULL);
        json_text("kind", kinds[track->kind]);
        json_text("name", track->depth ? "" : label_of_track(trace, track).text);
        json_text(
            "group",
            track->device != NONE
                ? words_device(trace, track->device).text
                : words_of("Process %" PRId64,
                           trace->processes.items[trace->threads.items[track->owner].process].pid)
                      .text);
        json_int("owner", track->owner);
        json_int("count", (int64_t)track->spans.count);
        json_object_end();
    }
    json_array_end();
}

static void finding_json(const struct model *model, const struct finding *finding,
                         const struct preview *preview)
{
    const struct trace *trace = model->trace;
    const struct wait *example = &preview->example;
    json_object(NULL);
    json_text("cause", cause_info(finding->cause)->name);
    json_text("group", words_device(trace, finding->device).text);
    json_bool("masked", finding->rank_class == CLASS_MASKED);
    json_int("from", preview->window.start_ns);
    json_int("to", preview->window.end_ns);
    render_op_id_json(trace, "op", example->op);
    render_op_id_json(trace, "blocker", example->blocker);
    uint32_t call =
        example->held_by != NONE ? example->held_by : trace->ops.items[example->op].call;
    json_int_if("thread", call != NONE, call == NONE ? 0 : trace_call_info_of(trace, call)->thread);
    json_int("held",
             call == NONE ? 0
             : example->held_outside
                 ? trace->calls.items[call].start_ns - model_time_outside(model, call) / 2
                 : (trace->calls.items[call].start_ns + trace->calls.items[call].end_ns) / 2);
    tracks_json(trace, &preview->predicted);
    json_object_end();
}

/* The steady step that is nearest to the median, of those that the model holds; or NULL. */
static const struct step *typical_step(const struct trace *trace, const struct steps *steps)
{
    const struct step *best = NULL;
    for (size_t at = steps->warm_up; at < steps->all.count; at++) {
        const struct step *step = &steps->all.items[at];
        int64_t held = (int64_t)trace_first_op_from(trace, step->end_ns) -
                       trace_first_op_from(trace, step->start_ns);
        if (held && held >= step->ops - 1 &&
            (!best || llabs(step->end_ns - step->start_ns - steps->median_ns) <
                          llabs(best->end_ns - best->start_ns - steps->median_ns)))
            best = step;
    }
    return best;
}

/* That of the first finding, or else the first that has steps. */
static const struct device_overlap *chief_device(const struct overlap *overlap)
{
    const struct device_overlap *chief = overlap->devices.items;
    array_each (device, &overlap->devices)
        if (device->steps.all.count &&
            (!chief->steps.all.count ||
             (overlap->findings.count && overlap->findings.items->device == device->device)))
            chief = device;
    return chief;
}

/* Returns the window that the page opens on. */
static struct interval steps_json(const struct trace *trace, const struct device_overlap *device)
{
    const struct steps *steps = &device->steps;
    json_object("steps");
    json_text("group", words_device(trace, device->device).text);
    json_text("word", steps->are_requests ? "request" : "step");
    json_int("warm_up", (int64_t)steps->warm_up);
    json_array("all");
    array_each (step, &steps->all)
        json_ints(NULL, (const int64_t[]){step->start_ns, step->end_ns, step->busy_ns, step->ops},
                  4);
    json_array_end();
    json_object_end();
    const struct step *typical = typical_step(trace, steps);
    struct interval window =
        typical ? (struct interval){typical->start_ns, typical->end_ns}
                : (struct interval){device->steady.first_ns, device->steady.last_ns};
    json_int("from", window.start_ns);
    json_int("to", window.end_ns);
    return window;
}

/* Of a long trace, those of its sample. */
static void flames_json(const struct subject *subject)
{
    struct subject held = {.model = subject->model, .selected = subject->selected};
    char *folded;
    size_t size;
    FILE *file = memory_require(open_memstream(&folded, &size));
    render_folded(file, &held);
    memory_require(fclose(file) == 0 ? folded : NULL);
    json_text("folded", folded);
    free(folded);
}

void render_report_data(FILE *file, const struct subject *subject, const struct overlap *overlap,
                        const struct preview *previews, size_t count)
{
    const struct model *model = subject->model;
    track_list tracks = tracks_of_recording(model, subject->selected, subject->is_filtered, true);
    size_t spans = 0;
    array_each (track, &tracks)
        spans += track->spans.count;
    int64_t unit_ns = spans > EXACT_SPANS ? ROUNDED_NS : 1;
    struct report_labels labels = {.model = model};
    add_columns(file, &labels, &tracks, unit_ns);
    for (size_t rank = 0; rank < count; rank++)
        add_columns(file, &labels, &previews[rank].predicted, unit_ns);
    fputc('\0', file);

    json_begin_in(file);
    json_int("unit", unit_ns);
    json_text("path", subject->path);
    report_labels_json(&labels);
    tracks_json(model->trace, &tracks);
    tracks_free(&tracks);
    json_array("findings");
    for (size_t rank = 0; rank < count; rank++)
        finding_json(model, &overlap->findings.items[rank], &previews[rank]);
    json_array_end();
    const struct device_overlap *chief = chief_device(overlap);
    report_waits_json(subject, steps_json(model->trace, chief).start_ns, previews, count);
    report_ranks_json(subject, &chief->steps,
                      (struct interval){chief->whole.first_ns, chief->whole.last_ns});
    flames_json(subject);
    json_end();
}
