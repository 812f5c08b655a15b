/* Viewers drop slices that overlap without nesting, so each track is a thread of its own. */
#include "viewer-cli/analysis/kernels.h"
#include "viewer-cli/analysis/sites.h"
#include "viewer-cli/render/export.h"
#include "viewer-cli/render/json.h"
#include "viewer-cli/render/labels.h"

enum {
    MADE_UP_IDS = 1 << 23 /* above every pid and thread id of Linux */
};

struct row {
    int64_t pid, tid;
};

struct exporter {
    const struct model *model;
    track_list tracks;
    uint32_t *op_track, *call_track;
    int64_t flows;
};

static struct row row_of(const struct exporter *exporter, uint32_t index)
{
    const struct trace *trace = exporter->model->trace;
    const struct track *track = &exporter->tracks.items[index];
    int64_t made_up = 2 * (int64_t)MADE_UP_IDS + index;
    if (track->device != NONE)
        return (struct row){MADE_UP_IDS + (int64_t)track->device, made_up};
    const struct trace_thread *thread = &trace->threads.items[track->owner];
    return (struct row){trace->processes.items[thread->process].pid,
                        track->kind == TRACK_CALLS && !track->depth ? thread->id : made_up};
}

static void begin_event(const char *phase, const char *category, const char *name, struct row row)
{
    json_object(NULL);
    json_text("ph", phase);
    json_text("cat", category);
    json_text("name", name);
    json_int("pid", row.pid);
    json_int("tid", row.tid);
}

static void end_with_arguments(void)
{
    json_object_end();
    json_object_end();
}

static void add_name(const char *what, struct row row, const char *name)
{
    begin_event("M", "__metadata", what, row);
    json_object("args");
    json_text("name", name);
    end_with_arguments();
}

static void begin_slice(const char *category, const char *name, struct row row,
                        const struct span *span)
{
    begin_event("X", category, name, row);
    json_microseconds("ts", span->start_ns);
    json_microseconds("dur", span->end_ns - span->start_ns);
    json_object("args");
}

static void add_op(const struct model *model, struct row row, const struct span *span)
{
    static const char *const categories[] = {"kernel", "gpu_memcpy", "gpu_memset"};
    const struct trace *trace = model->trace;
    const struct trace_op *op = &trace->ops.items[span->item];
    const struct trace_shape *shape = trace_shape_of(trace, span->item);
    const struct op_facts *facts = &model->ops[span->item];
    begin_slice(categories[shape->kind],
                shape->kind == OP_KERNEL ? kernel_name(trace, shape)
                                         : label_of_transfer(shape).text,
                row, span);
    json_int("op", op->id);
    json_int("device", trace->devices.items[model_device_of(model, span->item)].id);
    json_int("stream", trace_stream_of(trace, span->item)->id);
    json_int("correlation", op->correlation);
    if (shape->kind == OP_KERNEL) {
        json_ints("grid", shape->grid, 3);
        json_ints("block", shape->block, 3);
        json_int("registers per thread", shape->registers);
        json_int("shared memory", shape->static_shared_bytes + shape->dynamic_shared_bytes);
    } else {
        json_int("bytes", op->bytes);
    }
    if (model_footprint(model, span->item)->wave_blocks)
        json_real("occupancy", model_footprint(model, span->item)->occupancy.fraction);
    if (facts->cause) {
        json_text("cause", cause_info(facts->cause)->name);
        json_int("waited_ns", facts->waited_ns);
        render_op_id_json(trace, "blocker", facts->blocker);
    }
}

static void add_call(const struct trace *trace, struct row row, const struct span *span)
{
    const struct trace_call_info *info = trace_call_info_of(trace, span->item);
    begin_slice("cuda_driver", info->name, row, span);
    json_int("correlation", trace->calls.items[span->item].correlation);
    if (info->site == NONE)
        return;
    char *site = site_text(&trace->sites.items[info->site]);
    json_text("site", site);
    free(site);
}

static void add_track(struct exporter *exporter, uint32_t index)
{
    const struct trace *trace = exporter->model->trace;
    const struct track *track = &exporter->tracks.items[index];
    struct row row = row_of(exporter, index);
    add_name(
        "process_name", row,
        track->device != NONE
            ? words_device(trace, track->device).text
            : words_cut(trace->processes.items[trace->threads.items[track->owner].process].command,
                        80)
                  .text);
    add_name("thread_name", row, label_of_track(trace, track).text);
    begin_event("M", "__metadata", "thread_sort_index", row);
    json_object("args");
    json_int("sort_index", index);
    end_with_arguments();
    array_each (span, &track->spans) {
        if (track->kind == TRACK_STREAM) {
            add_op(exporter->model, row, span);
            exporter->op_track[span->item] = index;
        } else if (track->kind == TRACK_CALLS) {
            add_call(trace, row, span);
            exporter->call_track[span->item] = index;
        } else if (track->kind == TRACK_RANGES) {
            begin_slice("user_annotation",
                        trace->names.items[trace->ranges.items[span->item].name].text, row, span);
        } else {
            begin_slice("idle", cause_info(span->item)->name, row, span);
        }
        end_with_arguments();
    }
}

/* Each end binds to the slice that holds its time. */
static void add_arrow(struct exporter *exporter, const char *category, const char *name,
                      uint32_t from_track, int64_t from_ns, uint32_t op)
{
    int64_t to_ns = exporter->model->trace->ops.items[op].start_ns;
    if (from_track == NONE || from_ns > to_ns)
        return;
    exporter->flows++;
    for (int end = 0; end < 2; end++) {
        begin_event(end ? "f" : "s", category, name,
                    row_of(exporter, end ? exporter->op_track[op] : from_track));
        json_int("id", exporter->flows);
        json_microseconds("ts", end ? to_ns : from_ns);
        if (end)
            json_text("bp", "e");
        json_object_end();
    }
}

static void add_arrows(struct exporter *exporter, uint32_t op)
{
    const struct trace *trace = exporter->model->trace;
    const struct trace_op *ops = trace->ops.items;
    const struct op_facts *facts = &exporter->model->ops[op];
    if (ops[op].call != NONE)
        add_arrow(exporter, "launch", "launch", exporter->call_track[ops[op].call],
                  trace->calls.items[ops[op].call].start_ns, op);
    uint32_t blocker = facts->blocker;
    /* That an operation follows the one before it on its row needs no arrow. */
    if (!facts->cause || blocker == NONE ||
        (facts->cause == CAUSE_STREAM_ORDER &&
         exporter->op_track[blocker] == exporter->op_track[op]))
        return;
    add_arrow(exporter, "blocker", cause_info(facts->cause)->name, exporter->op_track[blocker],
              max64(ops[blocker].start_ns, min64(ops[blocker].end_ns, ops[op].start_ns) - 1), op);
}

static void add_devices(const struct trace *trace)
{
    json_array("deviceProperties");
    array_each (device, &trace->devices) {
        json_object(NULL);
        json_int("id", device->id);
        json_text("name", device->name);
        json_int("totalGlobalMem", device->memory_bytes);
        json_int("computeMajor", device->arch.major);
        json_int("computeMinor", device->arch.minor);
        json_int("numSms", device->sms);
        json_object_end();
    }
    json_array_end();
}

void render_perfetto(FILE *file, const struct subject *subject)
{
    const struct trace *trace = subject->model->trace;
    struct exporter exporter = {
        subject->model,
        tracks_of_recording(subject->model, subject->selected, subject->is_filtered),
        indices_of_none(trace->ops.count), indices_of_none(trace->calls.count)};
    json_begin_in(file);
    add_devices(trace);
    json_text("displayTimeUnit", "ns");
    json_array("traceEvents");
    for (uint32_t index = 0; index < exporter.tracks.count; index++)
        add_track(&exporter, index);
    for (uint32_t op = 0; op < trace->ops.count; op++)
        if (subject->selected[op])
            add_arrows(&exporter, op);
    json_array_end();
    json_object("metadata");
    render_health_json(subject->health);
    json_object_end();
    json_end();
    tracks_free(&exporter.tracks);
    free(exporter.op_track);
    free(exporter.call_track);
}
