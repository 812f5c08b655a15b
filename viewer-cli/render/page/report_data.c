#include "viewer-cli/render/page/report_data.h"

#include "viewer-cli/render/answers/info_readings.h"
#include "viewer-cli/render/output/filters.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/page/report_columns.h"
#include "viewer-cli/render/page/report_job.h"
#include "viewer-cli/render/page/report_others.h"
#include "viewer-cli/render/page/report_ranks.h"
#include "viewer-cli/render/page/report_waits.h"
#include "viewer-cli/render/phrases/common.h"
#include "viewer-cli/render/phrases/labels.h"

#include <inttypes.h>

enum {
    EXACT_SPANS = 500000, /* beyond these, times are rounded to keep the page small */
    ROUNDED_NS = 100,
    OWN_WAITS = 4000, /* as report_waits_json takes them */
    OTHER_WAITS = 500,
};

static void tracks_json(const struct subject *subject, const track_list *tracks)
{
    const struct trace *trace = subject->model->trace;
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
        uint32_t rank = report_job_rank_of_track(subject, track);
        json_int_if("rank", rank != NONE, rank);
        json_int("owner", track->owner);
        json_int_if("gpu", track->device != NONE,
                    track->device == NONE ? 0 : trace->devices.items[track->device].id);
        json_int("count", (int64_t)track->spans.count);
        json_object_end();
    }
    json_array_end();
}

static void finding_json(const struct subject *subject, const struct finding *finding,
                         const struct preview *preview)
{
    const struct model *model = subject->model;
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
    tracks_json(subject, &preview->predicted);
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

/* `preferred`, or else the first that has steps. */
static const struct device_totals *chief_device(const struct totals *totals, uint32_t preferred)
{
    const struct device_totals *chief = totals->devices.items;
    array_each (device, &totals->devices)
        if (device->steps.all.count && (!chief->steps.all.count || device->device == preferred))
            chief = device;
    return chief;
}

/* A typical step; or for a late rank, one in which it is late. */
static struct interval opening_of(const struct subject *subject, const struct device_totals *device,
                                  bool shows_delay)
{
    const struct steps *steps = &device->steps;
    struct interval delay = shows_delay ? report_job_typical_delay(subject) : (struct interval){0};
    if (delay.start_ns < delay.end_ns) {
        int64_t middle_ns = delay.start_ns + (delay.end_ns - delay.start_ns) / 2;
        array_each (step, &steps->all)
            if (step->start_ns <= middle_ns && middle_ns < step->end_ns)
                return (struct interval){step->start_ns, max64(step->end_ns, delay.end_ns)};
        return delay;
    }
    const struct step *typical = typical_step(subject->model->trace, steps);
    return typical ? (struct interval){typical->start_ns, typical->end_ns}
                   : (struct interval){device->steady.usage.first_ns, device->steady.usage.last_ns};
}

static void steps_json(const struct trace *trace, const struct device_totals *device)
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
}

/* Those of the time in which each GPU had work, each as `info` gives their means. */
static void readings_json(const struct subject *subject)
{
    const struct trace *trace = subject->model->trace;
    json_array("readings");
    array_each (device, &subject->totals->devices) {
        const struct trace_device *gpu = &trace->devices.items[device->device];
        int64_t shown_to_ns = INT64_MIN;
        array_each (reading, &trace->readings) {
            if (reading->device != device->device || reading->end_ns <= shown_to_ns ||
                reading->end_ns < device->whole.usage.first_ns ||
                reading->start_ns > device->whole.usage.last_ns)
                continue;
            struct reading_totals one = {0};
            reading_totals_add(&one, reading);
            json_object(NULL);
            json_text("group", words_device(trace, device->device).text);
            json_int("start", clamp64(reading->start_ns, shown_to_ns, reading->end_ns));
            json_int("end", shown_to_ns = reading->end_ns);
            render_readings_json(gpu, &one);
            json_object_end();
        }
    }
    json_array_end();
}

struct contents {
    bool is_own;
    const struct finding *findings;
    const struct preview *previews;
    size_t count;
};

static struct interval add_contents(FILE *file, const struct subject *subject,
                                    const struct contents *contents)
{
    const struct model *model = subject->model;
    const struct preview *previews = contents->previews;
    track_list tracks = tracks_of_recording(model, subject->selected, subject->is_filtered, true);
    size_t spans = 0;
    array_each (track, &tracks)
        spans += track->spans.count;
    int64_t unit_ns = spans > EXACT_SPANS ? ROUNDED_NS : 1;
    struct report_labels labels = {.model = model};
    struct folded_lines lines = folded_lines_of(model, subject->selected);
    report_columns_add(file, &labels, &tracks, &lines, unit_ns);
    for (size_t rank = 0; rank < contents->count; rank++)
        report_columns_add(file, &labels, &previews[rank].predicted, &lines, unit_ns);
    fputc('\0', file);

    json_begin_in(file);
    json_int("unit", unit_ns);
    json_text("path", subject->path);
    report_labels_json(&labels);
    tracks_json(subject, &tracks);
    tracks_free(&tracks);
    json_array("findings");
    for (size_t rank = 0; rank < contents->count; rank++)
        finding_json(subject, &contents->findings[rank], &previews[rank]);
    json_array_end();
    const struct device_totals *chief =
        chief_device(subject->totals, contents->count ? contents->findings->device : NONE);
    struct interval opening =
        opening_of(subject, chief, contents->is_own && !subject->others->diff);
    json_int("from", opening.start_ns);
    json_int("to", opening.end_ns);
    json_bool("cut", !contents->is_own && subject->job && subject->is_filtered);
    steps_json(model->trace, chief);
    report_waits_json(subject, opening.start_ns, previews, contents->count,
                      contents->is_own ? OWN_WAITS : OTHER_WAITS);
    report_job_json(subject);
    readings_json(subject);
    if (contents->is_own) {
        const struct usage *whole = &chief->whole.usage;
        report_ranks_json(subject, &chief->steps,
                          (struct interval){whole->first_ns, whole->last_ns});
        json_text("folded", lines.text);
    }
    folded_lines_free(&lines);
    json_end();
    return opening;
}

static struct interval add_packed(FILE *file, const struct subject *subject,
                                  struct contents contents)
{
    fputs("<script class=data type=application/octet-stream>", file);
    FILE *text = filter_base64(file);
    FILE *packed = filter_gzip(text);
    struct interval opening = add_contents(packed, subject, &contents);
    fclose(packed);
    fclose(text);
    fputs("</script>\n", file);
    return opening;
}

struct interval render_report_data(FILE *file, const struct subject *subject,
                                   const struct overlap *overlap, const struct preview *previews,
                                   size_t count)
{
    return add_packed(file, subject,
                      (struct contents){.is_own = true,
                                        .findings = overlap->findings.items,
                                        .previews = previews,
                                        .count = count});
}

void render_report_other_data(FILE *file, const struct subject *subject)
{
    if (subject->totals->devices.count)
        add_packed(file, subject, (struct contents){.is_own = false});
}
