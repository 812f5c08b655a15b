/* Viewers drop slices that overlap without nesting, so each track is a thread of its own. The
 * events are many and alike, so the JSON of what they share is made once. */
#include "viewer-cli/render/export/perfetto.h"
#include "viewer-cli/analysis/kernels/kernels.h"
#include "viewer-cli/analysis/waits/sites.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/phrases/labels.h"

#include <inttypes.h>
#include <string.h>

enum {
    MADE_UP_IDS = 1 << 23 /* above every pid and thread id of Linux */
};

#define TIME_FORMAT "%s%lld.%03lld"
#define TIME_PARTS(ns) (ns) < 0 ? "-" : "", llabs((ns) / 1000), llabs((ns) % 1000)

/* The fields of an event, and those of its arguments, that do not change. */
struct fragments {
    char *event, *arguments;
};

struct exporter {
    FILE *file;
    bool is_filtered;
    struct intern track_keys;
    ARRAY(char *) rows; /* by track: its fields "pid" and "tid" */
    struct fragments *op_configs, *call_infos, *range_names;
    int64_t flows;
    bool has_event;

    /* Of the segment at hand. */
    const struct segment *segment;
    const char **op_rows, **call_rows;
};

static void begin_event(struct exporter *exporter)
{
    fputs_unlocked(exporter->has_event ? ",{" : "{", exporter->file);
    exporter->has_event = true;
}

/* Takes the new string `arguments`. */
static void add_metadata(struct exporter *exporter, const char *what, const char *row,
                         char *arguments)
{
    begin_event(exporter);
    fprintf(exporter->file, "\"ph\":\"M\",\"cat\":\"__metadata\",\"name\":\"%s\",%s,\"args\":{%s}}",
            what, row, arguments);
    free(arguments);
}

/* An export is made to be passed on, and the rest of a command line can hold secrets. */
static struct words program_of(const struct trace_process *process)
{
    struct words path = words_of("%.*s", (int)strcspn(process->command, " "), process->command);
    return words_cut(basename(path.text), 80);
}

/* Names the track if it is new. */
static const char *row_of(struct exporter *exporter, const struct track *track)
{
    const struct trace *trace = exporter->segment->model->trace;
    const struct trace_thread *thread =
        track->device == NONE ? &trace->threads.items[track->owner] : NULL;
    const int64_t key[] = {track->kind, track->depth, thread ? thread->id : track->owner,
                           thread ? thread->process : 0};
    bool is_new;
    uint32_t number = intern_bytes(&exporter->track_keys, key, sizeof key, &is_new);
    if (!is_new)
        return exporter->rows.items[number];
    const struct trace_process *process = thread ? &trace->processes.items[thread->process] : NULL;
    char *row = text_format("\"pid\":%" PRId64 ",\"tid\":%" PRId64,
                            process ? process->pid : MADE_UP_IDS + (int64_t)track->device,
                            thread && track->kind == TRACK_CALLS && !track->depth
                                ? thread->id
                                : 2 * (int64_t)MADE_UP_IDS + number);
    array_push(&exporter->rows, row);
    add_metadata(exporter, "process_name", row,
                 json_field_of("name", process ? program_of(process).text
                                               : words_device(trace, track->device).text));
    add_metadata(exporter, "thread_name", row,
                 json_field_of("name", label_of_track(trace, track).text));
    add_metadata(exporter, "thread_sort_index", row,
                 text_format("\"sort_index\":%" PRIu32, number));
    return row;
}

/* Takes the new string `arguments`. */
static struct fragments fragments_of(const char *category, const char *name, char *arguments)
{
    char *field = json_field_of("name", name);
    struct fragments fragments = {
        .event = text_format("\"ph\":\"X\",\"cat\":\"%s\",%s,", category, field)};
    fragments.arguments = arguments;
    free(field);
    return fragments;
}

static void begin_slice(struct exporter *exporter, const struct fragments *fragments,
                        const char *row, const struct span *span)
{
    begin_event(exporter);
    fputs_unlocked(fragments->event, exporter->file);
    fputs_unlocked(row, exporter->file);
    fprintf(exporter->file, ",\"ts\":" TIME_FORMAT ",\"dur\":" TIME_FORMAT ",\"args\":{",
            TIME_PARTS(span->start_ns), TIME_PARTS(span->end_ns - span->start_ns));
    fputs_unlocked(fragments->arguments, exporter->file);
}

static struct fragments fragments_of_op_config(const struct model *model, uint32_t index)
{
    const struct trace_op_config *op_config = &model->trace->op_configs.items[index];
    const struct footprint *footprint = &model->footprints[index];
    if (op_config->kind != OP_KERNEL)
        return fragments_of(op_config->kind == OP_COPY ? "gpu_memcpy" : "gpu_memset",
                            label_of_transfer(op_config).text, text_copy(""));
    struct words sizes = words_of("\"grid\":[%" PRId64 ",%" PRId64 ",%" PRId64
                                  "],\"block\":[%" PRId64 ",%" PRId64 ",%" PRId64 "],",
                                  op_config->grid[0], op_config->grid[1], op_config->grid[2],
                                  op_config->block[0], op_config->block[1], op_config->block[2]);
    struct words registers =
        words_of("\"registers per thread\":%" PRId64 ",", op_config->registers);
    struct words shared =
        words_of("\"shared memory\":%" PRId64 ",",
                 op_config->static_shared_bytes + op_config->dynamic_shared_bytes);
    struct words occupancy = words_of("\"occupancy\":%.15g,", footprint->occupancy.fraction);
    return fragments_of("kernel", kernel_name(model->trace, op_config),
                        text_format("%s%s%s%s", op_config->threads ? sizes.text : "",
                                    op_config->registers ? registers.text : "",
                                    op_config->lacks_shared ? "" : shared.text,
                                    footprint->occupancy.is_exact ? occupancy.text : ""));
}

static void add_op(struct exporter *exporter, const char *row, const struct span *span)
{
    const struct model *model = exporter->segment->model;
    const struct trace *trace = model->trace;
    const struct trace_op *op = &trace->ops.items[span->item];
    const struct op_facts *facts = &model->ops[span->item];
    if (!exporter->op_configs[op->op_config].event)
        exporter->op_configs[op->op_config] = fragments_of_op_config(model, op->op_config);
    begin_slice(exporter, &exporter->op_configs[op->op_config], row, span);
    fprintf(exporter->file,
            "\"op\":%" PRId64 ",\"device\":%" PRId64 ",\"stream\":%" PRId64
            ",\"correlation\":%" PRIu32,
            op->id, trace->devices.items[model_device_of(model, span->item)].id,
            trace_stream_of(trace, span->item)->id, op->correlation);
    if (trace->op_configs.items[op->op_config].kind != OP_KERNEL)
        fprintf(exporter->file, ",\"bytes\":%" PRId64, op->bytes);
    if (facts->cause)
        fprintf(exporter->file, ",\"cause\":\"%s\",\"waited_ns\":%" PRId64 ",\"blocker\":%s",
                cause_info(facts->cause)->name, facts->waited_ns,
                facts->blocker == NONE
                    ? "null"
                    : words_of("%" PRId64, trace->ops.items[facts->blocker].id).text);
}

static struct fragments fragments_of_call(const struct trace *trace,
                                          const struct trace_call_info *info)
{
    if (info->site == NONE)
        return fragments_of("cuda_driver", info->name, text_copy(""));
    char *site = site_text(&trace->sites.items[info->site]);
    char *field = json_field_of("site", site);
    struct fragments fragments = fragments_of("cuda_driver", info->name, text_format("%s,", field));
    free(field);
    free(site);
    return fragments;
}

static void add_call(struct exporter *exporter, const char *row, const struct span *span)
{
    const struct trace *trace = exporter->segment->model->trace;
    const struct trace_call *call = &trace->calls.items[span->item];
    if (!exporter->call_infos[call->info].event)
        exporter->call_infos[call->info] =
            fragments_of_call(trace, &trace->call_infos.items[call->info]);
    begin_slice(exporter, &exporter->call_infos[call->info], row, span);
    fprintf(exporter->file, "\"correlation\":%" PRIu32, call->correlation);
}

static void add_slice(struct exporter *exporter, enum track_kind kind, const char *row,
                      const struct span *span)
{
    const struct trace *trace = exporter->segment->model->trace;
    if (kind == TRACK_STREAM) {
        add_op(exporter, row, span);
    } else if (kind == TRACK_CALLS) {
        add_call(exporter, row, span);
    } else {
        /* The causes come after the names. */
        size_t name = kind == TRACK_IDLE ? trace->names.count + span->item
                                         : trace->ranges.items[span->item].name;
        if (!exporter->range_names[name].event)
            exporter->range_names[name] =
                kind == TRACK_IDLE
                    ? fragments_of("idle", cause_info(span->item)->name, text_copy(""))
                    : fragments_of("user_annotation", trace->names.items[name].text, text_copy(""));
        begin_slice(exporter, &exporter->range_names[name], row, span);
    }
    fputs_unlocked("}}", exporter->file);
}

static void add_track(struct exporter *exporter, const struct track *track)
{
    const char *row = row_of(exporter, track);
    array_each (span, &track->spans) {
        if (track->kind == TRACK_STREAM)
            exporter->op_rows[span->item] = row;
        if (track->kind == TRACK_CALLS)
            exporter->call_rows[span->item] = row;
        if (segment_owns(exporter->segment, span->start_ns))
            add_slice(exporter, track->kind, row, span);
    }
}

/* Each end binds to the slice that holds its time. */
static void add_arrow(struct exporter *exporter, const char *category, const char *name,
                      const char *from_row, int64_t from_ns, uint32_t op)
{
    int64_t to_ns = exporter->segment->model->trace->ops.items[op].start_ns;
    if (!from_row || from_ns > to_ns)
        return;
    exporter->flows++;
    for (int end = 0; end < 2; end++) {
        int64_t ns = end ? to_ns : from_ns;
        begin_event(exporter);
        fprintf(exporter->file,
                "\"ph\":%s,\"cat\":\"%s\",\"name\":\"%s\",%s,\"id\":%" PRId64 ",\"ts\":" TIME_FORMAT
                "}",
                end ? "\"f\",\"bp\":\"e\"" : "\"s\"", category, name,
                end ? exporter->op_rows[op] : from_row, exporter->flows, TIME_PARTS(ns));
    }
}

static void add_arrows(struct exporter *exporter, uint32_t op)
{
    const struct trace *trace = exporter->segment->model->trace;
    const struct trace_op *ops = trace->ops.items;
    const struct op_facts *facts = &exporter->segment->model->ops[op];
    if (ops[op].call != NONE)
        add_arrow(exporter, "launch", "launch", exporter->call_rows[ops[op].call],
                  trace->calls.items[ops[op].call].start_ns, op);

    uint32_t blocker = facts->blocker;
    /* That an operation follows the one before it on its row needs no arrow. */
    if (!facts->cause || blocker == NONE ||
        (facts->cause == CAUSE_STREAM_ORDER && exporter->op_rows[blocker] == exporter->op_rows[op]))
        return;
    add_arrow(exporter, "blocker", cause_info(facts->cause)->name, exporter->op_rows[blocker],
              max64(ops[blocker].start_ns, min64(ops[blocker].end_ns, ops[op].start_ns) - 1), op);
}

static void add_segment(void *context, const struct segment *segment)
{
    struct exporter *exporter = context;
    const struct trace *trace = segment->model->trace;
    exporter->segment = segment;
    exporter->op_rows = memory_zeroed(trace->ops.count, sizeof(char *));
    exporter->call_rows = memory_zeroed(trace->calls.count, sizeof(char *));
    track_list tracks =
        tracks_of_recording(segment->model, segment->visible, exporter->is_filtered, false);
    array_each (track, &tracks)
        add_track(exporter, track);
    tracks_free(&tracks);
    for (uint32_t op = segment->first_op; op < segment->end_op; op++)
        if (segment->selected[op])
            add_arrows(exporter, op);
    free(exporter->op_rows);
    free(exporter->call_rows);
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

static void free_fragments(struct fragments *all, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(all[i].event);
        free(all[i].arguments);
    }
    free(all);
}

bool render_perfetto(FILE *file, const struct subject *subject)
{
    const struct trace *trace = subject->model->trace;
    struct exporter exporter = {
        .file = file,
        .is_filtered = subject->is_filtered,
        .op_configs = memory_zeroed(trace->op_configs.count, sizeof(struct fragments)),
        .call_infos = memory_zeroed(trace->call_infos.count, sizeof(struct fragments)),
        .range_names = memory_zeroed(trace->names.count + CAUSE_COUNT, sizeof(struct fragments))};
    json_begin_in(file);
    add_devices(trace);
    json_text("displayTimeUnit", "ns");
    json_array("traceEvents");
    bool ok = subject_visit(
        subject,
        (struct segment_visitor){.depth = DEPTH_GATES, .fold = add_segment, .context = &exporter});
    json_array_end();
    json_object("metadata");
    render_health_json(subject->health);
    json_object_end();
    json_end();

    free_fragments(exporter.op_configs, trace->op_configs.count);
    free_fragments(exporter.call_infos, trace->call_infos.count);
    free_fragments(exporter.range_names, trace->names.count + CAUSE_COUNT);
    array_each (row, &exporter.rows)
        free(*row);
    array_free(&exporter.rows);
    intern_free(&exporter.track_keys);
    return ok;
}
