#include "viewer-cli/render/overlap.h"

#include "viewer-cli/analysis/selection.h"
#include "viewer-cli/render/json.h"
#include "viewer-cli/render/note.h"
#include "viewer-cli/render/sites.h"
#include "viewer-cli/render/steps.h"
#include "viewer-cli/render/strip.h"
#include "viewer-cli/render/text.h"
#include "viewer-cli/render/words.h"

#include <inttypes.h>

enum {
    USUAL_FINDINGS = 3,
    STRIP_ROWS = 8,
    SHOWN_SITES = 3, /* of the first finding */
};

static const struct {
    enum style style;
    const char *meaning;
} verdicts[] = {
    [VERDICT_SERIALIZED] = {STYLE_BAD, "these streams could have run together and did not"},
    [VERDICT_STARVED] = {STYLE_BAD,
                         "this program left the GPU idle, waiting for the host, most of the time"},
    [VERDICT_FULL] = {STYLE_GOOD, "the kernels fill the GPU, so streams cannot help"},
    [VERDICT_ONE_STREAM] = {STYLE_WARNING, "one stream runs at a time, with room to spare"},
    [VERDICT_OVERLAPPED] = {STYLE_GOOD,
                            "the streams run together, and nothing of note keeps them apart"},
};

static struct words split_of(const struct usage *usage)
{
    return words_of("idle %s, one stream %s, overlapped %s",
                    words_share(usage->span_ns - usage->busy_ns, usage->span_ns).text,
                    words_share(usage->busy_ns - usage->overlap_ns, usage->span_ns).text,
                    words_share(usage->overlap_ns, usage->span_ns).text);
}

/* Where the steady state is the lesser part of a trace, the reader will ask about the rest. */
static void print_one_offs(const struct overlap *overlap, const struct device_overlap *device)
{
    int64_t rest_ns = device->whole.span_ns - device->steady.span_ns;
    array_each (finding, &overlap->findings) {
        if (finding->device != device->device || finding->standing != STANDING_ONE_OFF ||
            rest_ns <= device->steady.span_ns)
            continue;
        text_line("%s: %s of the trace, above all %s (%s, holding up %s)",
                  2 * (device->steady.first_ns - device->whole.first_ns) > rest_ns ? "start-up"
                                                                                   : "wind-down",
                  words_share(rest_ns, device->whole.span_ns).text,
                  cause_info(finding->cause)->name, words_duration(finding->gain_ns).text,
                  words_op_count(finding->evidence.ops).text);
        return;
    }
}

const char *verdict_meaning(const struct trace *trace, const struct device_overlap *device)
{
    if (device->verdict == VERDICT_ONE_STREAM &&
        !trace->devices.items[device->device].arch.max_threads)
        return "one stream runs at a time; the trace does not say whether there is room for more";
    return verdicts[device->verdict].meaning;
}

static void print_device(const struct trace *trace, const struct overlap *overlap,
                         const struct device_overlap *device)
{
    text_styled(stdout, STYLE_STRONG, words_device(trace, device->device).text);
    text_line(": %s, %s.  %s", words_count(device->whole.streams, "stream", "streams").text,
              words_duration(device->whole.span_ns).text, split_of(&device->whole).text);
    if (device->steady.span_ns < device->whole.span_ns)
        text_line("steady state: %s from %s.  %s", words_duration(device->steady.span_ns).text,
                  words_moment(device->steady.first_ns).text, split_of(&device->steady).text);
    print_one_offs(overlap, device);
    render_steps_line(trace, &device->steps);
    const struct communication *communication = &device->communication;
    if (communication->kernels)
        text_line("communication: %s in NCCL, %s of it hidden behind compute and %s exposed",
                  words_duration(communication->total_ns).text,
                  words_share(communication->hidden_ns, communication->total_ns).text,
                  words_duration(communication->total_ns - communication->hidden_ns).text);
    if (10 * (communication->total_ns - communication->hidden_ns) > device->steady.span_ns)
        text_line("  That may be waiting for a late rank, which gains below leave out: see "
                  "\"ktrace ranks\".");
    if (10 * llabs(device->replayed_ns - device->steady.span_ns) > device->steady.span_ns)
        text_wrapped(STYLE_WARNING, "warning: ",
                     "a replay with nothing changed takes %s, so the gains below are rough",
                     words_duration(device->replayed_ns).text);
    text_styled(stdout, verdicts[device->verdict].style, verdict_name(device->verdict));
    text_line(": %s", verdict_meaning(trace, device));
}

/* One timeline keeps the report on a screen: that of the first finding's device. */
static void print_strip(const struct subject *subject, const struct overlap *overlap)
{
    const struct model *model = subject->model;
    const struct finding *first = overlap->findings.count ? overlap->findings.items : NULL;
    const struct device_overlap *shown = overlap->devices.items;
    array_each (device, &overlap->devices)
        if (first && device->device == first->device)
            shown = device;
    bool is_one_off = first && first->standing == STANDING_ONE_OFF && !shown->steps.all.count;
    const struct usage *usage = is_one_off ? &shown->whole : &shown->steady;

    bool *scope = selection_on_device(model, subject->selected, shown->device);
    uint32_t example = first ? first->evidence.example.op : NONE;
    if (!first || (first->standing == STANDING_ONE_OFF && !is_one_off))
        example = strip_op_near(model, scope, usage->first_ns + usage->span_ns / 2);
    struct interval window = strip_choose_window(
        model, scope, (struct interval){usage->first_ns, usage->last_ns}, example);
    struct strip strip;
    strip_build(&strip, model, NULL, scope, window, STRIP_COLUMNS, STRIP_ROWS);
    if (overlap->devices.count > 1)
        text_line("GPU %" PRId64 ":", model->trace->devices.items[shown->device].id);
    render_strip(model->trace, &strip);
    render_strip_axis(model->trace, &strip);
    strip_free(&strip);
    free(scope);
}

static struct words gain_of(int64_t gain_ns, int64_t span_ns)
{
    return words_of("%s (%s)", words_duration(gain_ns).text, words_share(gain_ns, span_ns).text);
}

static struct words cost_of(const struct finding *finding)
{
    if (finding->standing == STANDING_MASKED)
        return words_of("; with the other fixes, this one gains about %s",
                        gain_of(finding->joint_gain_ns, finding->span_ns).text);
    if (finding->standing == STANDING_LIMIT)
        return words_of(", for %s in all", words_duration(finding->evidence.waited_ns).text);
    return words_of(", costing about %s", gain_of(finding->gain_ns, finding->span_ns).text);
}

static struct words cost_per_step(const struct overlap *overlap, const struct finding *finding)
{
    array_each (device, &overlap->devices)
        if (device->device == finding->device && device->steps.all.count &&
            finding->standing == STANDING_OF_NOTE)
            return words_of(", or %s a step",
                            words_duration((int64_t)((double)device->steps.median_ns *
                                                     (double)finding->gain_ns /
                                                     (double)max64(finding->span_ns, 1)))
                                .text);
    return words_of("%s", "");
}

char *finding_headline(const struct trace *trace, const struct overlap *overlap,
                       const struct finding *finding)
{
    struct words place =
        overlap->devices.count > 1
            ? words_of("on GPU %" PRId64 ", ", trace->devices.items[finding->device].id)
            : words_of("%s", "");
    return text_format("%s%s%s %s%s%s%s", place.text,
                       finding->standing == STANDING_ONE_OFF ? "outside the steady state, " : "",
                       words_op_count(finding->evidence.ops).text,
                       cause_info(finding->cause)->headline, cost_of(finding).text,
                       cost_per_step(overlap, finding).text,
                       finding->evidence.example.is_inferred ? " [inferred]" : "");
}

struct words finding_tracer_note(const struct finding *finding)
{
    return words_of("about %s to %s of that cost is the tracer's own",
                    words_share(finding->tracer_low_ns, finding->gain_ns).text,
                    words_share(finding->tracer_high_ns, finding->gain_ns).text);
}

static void print_finding(const struct subject *subject, const struct overlap *overlap, size_t rank)
{
    const struct finding *finding = &overlap->findings.items[rank];
    const struct trace *trace = subject->model->trace;
    const struct wait *example = &finding->evidence.example;
    char *headline = finding_headline(trace, overlap, finding);
    text_wrapped(STYLE_STRONG,
                 words_of("%zu. %s: ", rank + 1, cause_info(finding->cause)->name).text, "%s",
                 headline);
    free(headline);
    render_finding_places(subject->model, finding,
                          rank || finding->standing == STANDING_ONE_OFF ? 1 : SHOWN_SITES);
    char *note = note_of_wait(subject->model, example);
    char *help = help_for_wait(subject->model, example);
    text_wrapped(STYLE_FAINT, "   note: ", "%s", note);
    if (finding->tracer_high_ns)
        text_wrapped(STYLE_FAINT, "   note: ", "%s", finding_tracer_note(finding).text);
    text_wrapped(STYLE_FAINT, "   help: ", "%s", help);
    text_styled(stdout, STYLE_FAINT, "   more: ");
    text_line("ktrace why %s %" PRId64, subject->path, trace->ops.items[example->op].id);
    free(note);
    free(help);
}

static void print_names(const struct overlap *overlap, const char *label, size_t from, size_t to)
{
    char *list = text_copy("");
    for (size_t rank = from; rank < to; rank++) {
        const struct finding *finding = &overlap->findings.items[rank];
        int64_t gain_ns = max64(finding->gain_ns, finding->joint_gain_ns);
        char *longer = text_format("%s%s%s (%s%s)", list, rank > from ? ", " : "",
                                   cause_info(finding->cause)->name,
                                   words_share(gain_ns, finding->span_ns).text,
                                   finding->standing == STANDING_ONE_OFF ? ", one-off" : "");
        free(list);
        list = longer;
    }
    if (from < to)
        text_wrapped(STYLE_FAINT, label, "%s", list);
    free(list);
}

static void print_together(const struct trace *trace, const struct overlap *overlap)
{
    array_each (device, &overlap->devices) {
        int fixes = 0;
        array_each (finding, &overlap->findings)
            fixes += finding->device == device->device && (finding->standing == STANDING_OF_NOTE ||
                                                           finding->standing == STANDING_MASKED);
        if (fixes > 1)
            text_line("All fixes together gain about %s on GPU %" PRId64 ".",
                      gain_of(device->together_gain_ns, device->steady.span_ns).text,
                      trace->devices.items[device->device].id);
    }
}

const char *no_findings_meaning(const struct health *health)
{
    return health->is_complete ? "Nothing to fix: no cause costs 2% of the time."
                               : "No finding, but what the trace lacks could hide one.";
}

void render_overlap_text(const struct subject *subject, const struct overlap *overlap,
                         size_t most_findings)
{
    render_health_text(subject->health);
    if (!overlap->devices.count) {
        render_no_work(subject);
        return;
    }
    array_each (device, &overlap->devices)
        print_device(subject->model->trace, overlap, device);
    text_blank();
    print_strip(subject, overlap);
    text_blank();

    size_t major = 0;
    while (major < overlap->findings.count &&
           overlap->findings.items[major].standing != STANDING_MINOR)
        major++;
    size_t shown =
        (size_t)min64((int64_t)major, most_findings ? (int64_t)most_findings : USUAL_FINDINGS);
    /* Start-up gets one place at most, unless more were asked for. */
    while (!most_findings && shown > 1 &&
           overlap->findings.items[shown - 1].standing == STANDING_ONE_OFF &&
           overlap->findings.items[shown - 2].standing == STANDING_ONE_OFF)
        shown--;
    if (major && overlap->findings.items[0].standing == STANDING_ONE_OFF)
        text_line("Nothing in the steady state costs 2%% of its time.");
    for (size_t rank = 0; rank < shown; rank++)
        print_finding(subject, overlap, rank);
    if (!major)
        text_line("%s", no_findings_meaning(subject->health));
    else if (shown < overlap->findings.count || major > 1)
        text_blank();
    print_names(overlap, "Also (see --top): ", shown, major);
    print_names(overlap, "Not worth fixing: ", major, overlap->findings.count);
    print_together(subject->model->trace, overlap);
}

static void finding_json(const struct model *model, const struct finding *finding)
{
    const struct trace *trace = model->trace;
    const struct wait *example = &finding->evidence.example;
    char *note = note_of_wait(model, example);
    char *help = help_for_wait(model, example);
    json_object(NULL);
    json_text("cause", cause_info(finding->cause)->name);
    json_text("confidence", example->is_inferred ? "inferred" : "observed");
    json_int("device", trace->devices.items[finding->device].id);
    json_int("count", evidence_count(&finding->evidence));
    json_int("gain_ns", finding->gain_ns);
    json_int_if("joint_gain_ns", finding->standing == STANDING_MASKED, finding->joint_gain_ns);
    json_int("waited_ns", finding->evidence.waited_ns);
    json_bool("of_note", finding_is_of_note(finding));
    json_bool("one_off", finding->standing == STANDING_ONE_OFF);
    render_op_id_json(trace, "op", example->op);
    render_op_id_json(trace, "blocker", example->blocker);
    json_text("call", example->held_by == NONE ? NULL : words_call(trace, example->held_by).text);
    render_finding_places_json(model, finding);
    if (finding->cause == CAUSE_GPU_FULL)
        json_text("limiter", limiter_name(example->limiter));
    if (finding->cause == CAUSE_LAUNCH_BOUND) {
        json_int("tracer_low_ns", finding->tracer_low_ns);
        json_int("tracer_high_ns", finding->tracer_high_ns);
    }
    json_text("note", note);
    json_text("help", help);
    json_object_end();
    free(note);
    free(help);
}

void render_overlap_json(const struct subject *subject, const struct overlap *overlap)
{
    json_begin();
    render_health_json(subject->health);
    json_array("devices");
    array_each (device, &overlap->devices) {
        json_object(NULL);
        render_device_json(subject->model->trace, device->device, &device->whole);
        json_text("verdict", verdict_name(device->verdict));
        json_int("steady_start_ns", device->steady.first_ns);
        json_int("steady_span_ns", device->steady.span_ns);
        render_steps_field(subject->model->trace, &device->steps, false);
        json_int("communication_ns", device->communication.total_ns);
        json_int("hidden_communication_ns", device->communication.hidden_ns);
        json_int("steady_replayed_ns", device->replayed_ns);
        json_int("together_gain_ns", device->together_gain_ns);
        json_object_end();
    }
    json_array_end();
    json_array("findings");
    array_each (finding, &overlap->findings)
        finding_json(subject->model, finding);
    json_array_end();
    json_end();
}
