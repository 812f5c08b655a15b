/* Each track is stored column by column, as differences in signed varints, which gzip packs well.
 */
#include "viewer-cli/render/report_data.h"

#include "base/demangle.h"
#include "viewer-cli/analysis/kernels.h"
#include "viewer-cli/analysis/preview.h"
#include "viewer-cli/analysis/sites.h"
#include "viewer-cli/render/json.h"
#include "viewer-cli/render/labels.h"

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
    COLUMN_COUNT,
};

static void add_varint(FILE *file, int64_t number)
{
    uint64_t bits = number < 0 ? 2 * ~(uint64_t)number + 1 : 2 * (uint64_t)number;
    for (; bits >= 0x80; bits >>= 7)
        fputc_unlocked((int)(bits & 0x7f) | 0x80, file);
    fputc_unlocked((int)bits, file);
}

static uint32_t label_of(const struct trace *trace, enum track_kind kind, uint32_t item)
{
    if (kind == TRACK_RANGES)
        return trace->ranges.items[item].name;
    if (kind == TRACK_CALLS)
        return trace->calls.items[item].info;
    return kind == TRACK_STREAM ? trace->ops.items[item].shape : item;
}

static int64_t cell_of(const struct model *model, const struct track *track, size_t at,
                       enum column column, int64_t unit_ns)
{
    const struct trace_op *ops = model->trace->ops.items;
    const struct span *span = &track->spans.items[at];
    switch (column) {
    case COLUMN_START:
        return span->start_ns / unit_ns - (at ? span[-1].end_ns / unit_ns : 0);
    case COLUMN_LENGTH:
        return span->end_ns / unit_ns - span->start_ns / unit_ns;
    case COLUMN_LABEL:
        return label_of(model->trace, track->kind, span->item);
    case COLUMN_ID:
        return (int64_t)((uint64_t)ops[span->item].id - (uint64_t)(at ? ops[span[-1].item].id : 0));
    case COLUMN_CAUSE:
        return model->ops[span->item].cause;
    default: {
        uint32_t blocker = model->ops[span->item].blocker;
        return blocker == NONE
                   ? 0
                   : (int64_t)((uint64_t)ops[span->item].id - (uint64_t)ops[blocker].id);
    }
    }
}

static void add_columns(FILE *file, const struct model *model, const track_list *tracks,
                        int64_t unit_ns)
{
    array_each (track, tracks)
        for (enum column column = 0;
             column < (track->kind == TRACK_STREAM ? COLUMN_COUNT : COLUMN_ID); column++)
            for (size_t at = 0; at < track->spans.count; at++)
                add_varint(file, cell_of(model, track, at, column, unit_ns));
}

static void tracks_json(const struct trace *trace, const track_list *tracks)
{
    static const char *const kinds[] = {"ranges", "calls", "stream", "idle"};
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

static void begin_label(const char *name, const char *detail)
{
    json_object(NULL);
    json_text("name", name);
    json_text("detail", detail);
}

static void shape_json(const struct model *model, uint32_t index)
{
    const struct trace_shape *shape = &model->trace->shapes.items[index];
    const struct footprint *footprint = &model->footprints[index];
    if (shape->kind == OP_KERNEL) {
        char *name = signature_shorten(kernel_name(model->trace, shape));
        begin_label(words_cut(name, 160).text,
                    words_of("%" PRId64 " blocks of %" PRId64 " threads, %" PRId64 " registers",
                             shape->blocks, shape->threads, shape->registers)
                        .text);
        free(name);
    } else {
        begin_label(label_of_transfer(shape).text, "");
    }
    json_text("kind", vocabulary_word(&op_kinds, shape->kind));
    json_real("fill", (double)footprint_first_wave(footprint) * (footprint->wave_blocks > 0) /
                          (double)max64(footprint->wave_blocks, 1));
    json_object_end();
}

static void labels_json(const struct model *model, const track_list *tracks)
{
    const struct trace *trace = model->trace;
    json_object("labels");
    json_array("stream");
    for (uint32_t shape = 0; shape < trace->shapes.count; shape++)
        shape_json(model, shape);
    json_array_end();
    json_array("calls");
    array_each (info, &trace->call_infos) {
        struct words name;
        api_display_name(info->name, name.text, sizeof name.text);
        char *site =
            info->site == NONE ? text_copy("") : site_text(&trace->sites.items[info->site]);
        begin_label(name.text, site);
        json_object_end();
        free(site);
    }
    json_array_end();

    bool *is_drawn = memory_zeroed(trace->names.count, sizeof *is_drawn);
    array_each (track, tracks)
        for (size_t at = 0; track->kind == TRACK_RANGES && at < track->spans.count; at++)
            is_drawn[trace->ranges.items[track->spans.items[at].item].name] = true;
    json_array("ranges");
    for (size_t name = 0; name < trace->names.count; name++) {
        begin_label(is_drawn[name] ? words_cut(trace->names.items[name].text, 160).text : "", "");
        json_object_end();
    }
    json_array_end();
    free(is_drawn);
    json_array("idle");
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        begin_label(cause ? cause_info(cause)->name : "", cause ? cause_info(cause)->summary : "");
        json_object_end();
    }
    json_array_end();
    json_object_end();
}

static void finding_json(const struct model *model, const struct finding *finding,
                         const struct preview *preview)
{
    const struct trace *trace = model->trace;
    const struct wait *example = &finding->evidence.example;
    json_object(NULL);
    json_text("cause", cause_info(finding->cause)->name);
    json_text("group", words_device(trace, finding->device).text);
    json_bool("masked", finding->standing == STANDING_MASKED);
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

void render_report_data(FILE *file, const struct subject *subject, const struct overlap *overlap,
                        size_t findings)
{
    const struct model *model = subject->model;
    track_list tracks = tracks_of_recording(model, subject->selected, subject->is_filtered);
    struct preview *previews = memory_zeroed(findings, sizeof *previews);
    size_t spans = 0;
    array_each (track, &tracks)
        spans += track->spans.count;
    int64_t unit_ns = spans > EXACT_SPANS ? ROUNDED_NS : 1;

    json_begin_in(file);
    json_int("unit", unit_ns);
    labels_json(model, &tracks);
    tracks_json(model->trace, &tracks);
    json_array("findings");
    for (size_t rank = 0; rank < findings; rank++) {
        previews[rank] =
            preview_of(model, subject->selected, overlap, &overlap->findings.items[rank]);
        finding_json(model, &overlap->findings.items[rank], &previews[rank]);
    }
    json_array_end();
    json_end();
    fputc('\0', file);
    add_columns(file, model, &tracks, unit_ns);
    tracks_free(&tracks);
    for (size_t rank = 0; rank < findings; rank++) {
        add_columns(file, model, &previews[rank].predicted, unit_ns);
        tracks_free(&previews[rank].predicted);
    }
    free(previews);
}
