#include "viewer-cli/render/answers/overlap.h"

#include "viewer-cli/analysis/measure/selection.h"
#include "viewer-cli/render/answers/steps.h"
#include "viewer-cli/render/answers/verdict.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/data.h"
#include "viewer-cli/render/phrases/gain.h"
#include "viewer-cli/render/phrases/note.h"
#include "viewer-cli/render/phrases/parts.h"
#include "viewer-cli/render/phrases/sites.h"
#include "viewer-cli/render/phrases/strip.h"

#include <inttypes.h>
#include <string.h>

enum {
    USUAL_FINDINGS = 3,
    STRIP_ROWS = 8,
    SHOWN_SITES = 3, /* of the first finding */
};

/* One timeline keeps the report on a screen: that of the first finding's device. */
static void print_strip(const struct subject *subject, const struct overlap *overlap)
{
    const struct model *model = subject->model;
    const struct finding *first = overlap->findings.count ? overlap->findings.items : NULL;
    const struct device_overlap *shown = overlap->devices.items;
    array_each (device, &overlap->devices)
        if (first && device->device == first->device)
            shown = device;
    bool is_one_off = first && first->rank_class == CLASS_ONE_OFF && !shown->steps.all.count;
    const struct usage *usage = is_one_off ? &shown->whole : &shown->steady;

    bool *scope = selection_on_device(model, subject->selected, shown->device);
    uint32_t example = first ? first->evidence.example.op : NONE;
    if (!first || (first->rank_class == CLASS_ONE_OFF && !is_one_off))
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

static bool is_certain(const struct model *model, const struct finding *finding)
{
    return finding->rank_class != CLASS_UNCERTAIN && !finding_may_deadlock(model, finding);
}

static struct words cost_of(const struct model *model, const struct finding *finding)
{
    if (finding->rank_class == CLASS_MASKED)
        return words_of("; with the other fixes, this one gains %s",
                        words_gain(&finding->joint_gain, finding->span_ns).text);
    if (finding->rank_class == CLASS_LIMIT)
        return words_of(cause_has(finding->cause, CAUSE_IN_KERNEL) ? ", by %s in all"
                                                                   : ", for %s in all",
                        words_duration(finding->evidence.waited_ns).text);
    if (!is_certain(model, finding))
        return words_of("; the gain is unknown: %s",
                        words_gain_range(&finding->gain, finding->span_ns).text);
    return words_of(", costing %s", words_gain(&finding->gain, finding->span_ns).text);
}

static struct words cost_per_step(const struct overlap *overlap, const struct finding *finding)
{
    array_each (device, &overlap->devices)
        if (device->device == finding->device && device->steps.all.count > 1 &&
            finding->rank_class == CLASS_OF_NOTE)
            return words_of(
                ", or %s a step",
                words_duration(steps_share_of(&device->steps,
                                              finding->gain.is_ceiling ? finding->gain.high_ns
                                                                       : finding->gain.ns,
                                              finding->span_ns))
                    .text);
    return words_of("%s", "");
}

static char *finding_headline(const struct model *model, const struct overlap *overlap,
                              const struct finding *finding)
{
    char *text = text_copy("");
    if (overlap->devices.count > 1)
        text_append(&text, "on GPU %" PRId64 ", ", model->trace->devices.items[finding->device].id);
    if (finding->rank_class == CLASS_ONE_OFF)
        text_append(&text, "outside the steady state, ");
    text_append(&text, "%s %s%s", words_op_count(finding->evidence.ops).text,
                cause_info(finding->cause)->headline, cost_of(model, finding).text);
    if (is_certain(model, finding))
        text_append(&text, "%s", cost_per_step(overlap, finding).text);
    if (finding->evidence.example.is_inferred)
        text_append(&text, " [inferred]");
    return text;
}

static struct words finding_caveat(const struct finding *finding)
{
    if (finding->rank_class == CLASS_UNCERTAIN)
        return words_of("the trace does not show how these kernels slow each other; to find out, "
                        "run them side by side once while recording");
    if (finding->rank_class != CLASS_MASKED && 100 * finding->tracer_high_ns > finding->gain.ns)
        return words_of("about %s to %s of that cost is the tracer's own",
                        words_share(finding->tracer_low_ns, finding->gain.ns).text,
                        words_share(finding->tracer_high_ns, finding->gain.ns).text);
    if (finding->only_closes_steps)
        return words_of("this wait only closes each step; most of the gain is from running one "
                        "step into the next");
    return words_of("%s", "");
}

/* Only where it says more than the headline does. */
static struct words advice_gain_of(const struct finding *finding)
{
    const struct gain *gain = &finding->fix.gain;
    const struct gain *cost =
        finding->rank_class == CLASS_MASKED ? &finding->joint_gain : &finding->gain;
    if (strcmp(words_gain_range(gain, finding->span_ns).text,
               words_gain_range(cost, finding->span_ns).text) == 0)
        return words_of("%s", "");
    bool is_more = 20 * (gain->ns - cost->high_ns) > finding->span_ns;
    return words_of(" (gains %s%s)", words_gain_range(gain, finding->span_ns).text,
                    is_more ? ", with the other calls that go with it" : "");
}

void render_finding_text(const struct subject *subject, const struct overlap *overlap, size_t rank)
{
    const struct finding *finding = &overlap->findings.items[rank];
    const struct trace *trace = subject->model->trace;
    const struct wait *example = &finding->evidence.example;
    char *headline = finding_headline(subject->model, overlap, finding);
    text_wrapped(STYLE_STRONG,
                 words_of("%zu. %s: ", rank + 1, cause_info(finding->cause)->name).text, "%s",
                 headline);
    free(headline);
    render_finding_places(subject->model, finding,
                          rank || finding->rank_class == CLASS_ONE_OFF ? 1 : SHOWN_SITES);
    char *note = note_of_wait(subject->model, example);
    char *help = help_of_fix(subject->model, &finding->fix);
    char *data = data_of_finding(subject->model, finding);
    text_wrapped(STYLE_FAINT, "   note: ", "%s", note);
    if (*finding_caveat(finding).text)
        text_wrapped(STYLE_FAINT, "   note: ", "%s", finding_caveat(finding).text);
    if (data && (!rank || trace->touch_sets.count))
        text_wrapped(STYLE_FAINT, "   data: ", "%s", data);
    free(data);
    text_wrapped(STYLE_FAINT, "   help: ", "%s%s", help, advice_gain_of(finding).text);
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
        const struct gain *gain =
            finding->rank_class == CLASS_MASKED ? &finding->joint_gain : &finding->gain;
        text_append(&list, "%s%s (%s%s)", rank > from ? ", " : "", cause_info(finding->cause)->name,
                    words_gain_range(gain, finding->span_ns).text,
                    finding->rank_class == CLASS_ONE_OFF ? ", one-off" : "");
    }
    if (from < to)
        text_wrapped(STYLE_FAINT, label, "%s", list);
    free(list);
}

static void print_together(const struct trace *trace, const struct overlap *overlap,
                           const struct device_overlap *device)
{
    int mending = 0;
    int fixes = 0;
    struct words redesigns = words_of("%s", "");
    array_each (finding, &overlap->findings) {
        if (finding->device != device->device || finding->rank_class == CLASS_ONE_OFF ||
            finding->rank_class == CLASS_LIMIT || finding->rank_class == CLASS_MINOR)
            continue;
        fixes++;
        if (cause_has(finding->cause, CAUSE_REDESIGNS))
            redesigns = words_of("%s%s%s", redesigns.text, *redesigns.text ? " and " : "",
                                 cause_info(finding->cause)->name);
        else
            mending++;
    }
    int64_t span_ns = usage_recorded_span(&device->steady);
    struct words without = mending > 1 && fixes > mending
                               ? words_of(" Without %s, they gain %s.", redesigns.text,
                                          words_gain(&device->together.mending, span_ns).text)
                               : words_of("%s", "");
    if (fixes > 1)
        text_wrapped(STYLE_PLAIN, "", "All fixes together gain %s %s GPU %" PRId64 ".%s",
                     words_gain(&device->together.all, span_ns).text,
                     device->steady.span_ns < device->whole.span_ns ? "in the steady state of"
                                                                    : "on",
                     trace->devices.items[device->device].id, without.text);
}

static const char *no_findings_meaning(const struct subject *subject, const struct overlap *overlap)
{
    bool is_idle = false;
    bool copies = false;
    array_each (device, &overlap->devices) {
        is_idle |= device->verdict == VERDICT_IDLE || device->verdict == VERDICT_STARVED;
        is_idle |= subject->model->trace->ops_without_call &&
                   (double)device->steady.busy_ns < (1 - OF_NOTE) * (double)device->steady.span_ns;
        copies |= device->verdict == VERDICT_COPY_BOUND;
    }
    if (!subject->health->is_complete || is_idle)
        return "No finding, but what the trace lacks could hide one.";
    return copies ? "No wait costs 2% of the time."
                  : "Nothing to fix: no cause costs 2% of the time.";
}

size_t findings_major_count(const struct overlap *overlap)
{
    size_t major = 0;
    while (major < overlap->findings.count &&
           overlap->findings.items[major].rank_class != CLASS_MINOR)
        major++;
    return major;
}

void render_findings_lead(const struct subject *subject, const struct overlap *overlap)
{
    size_t major = findings_major_count(overlap);
    bool has_steady = false;
    bool has_wait = false;
    for (size_t rank = 0; rank < major; rank++) {
        enum rank_class rank_class = overlap->findings.items[rank].rank_class;
        has_steady |= rank_class != CLASS_ONE_OFF;
        has_wait |= rank_class != CLASS_REWRITE;
    }
    if (!major)
        text_line("%s", no_findings_meaning(subject, overlap));
    else if (!has_steady)
        text_line("Nothing in the steady state costs 2%% of its time.");
    else if (!has_wait)
        text_line("No wait costs 2%% of the time.");
}

void render_findings_close(const struct model *model, const struct overlap *overlap, size_t shown)
{
    size_t major = findings_major_count(overlap);
    array_each (device, &overlap->devices)
        render_kept_text(model, &device->kept);
    print_names(overlap, text_diversion() ? "Also: " : "Also (see --top): ", shown, major);
    print_names(overlap, "Not worth fixing: ", major, overlap->findings.count);
    array_each (device, &overlap->devices)
        print_together(model->trace, overlap, device);
}

void render_overlap_text(const struct subject *subject, const struct overlap *overlap,
                         size_t most_findings)
{
    render_new_health_text(subject);
    if (!overlap->devices.count) {
        render_no_work(subject);
        return;
    }
    array_each (device, &overlap->devices)
        render_verdict_text(subject->model->trace, overlap, device);
    text_blank();
    print_strip(subject, overlap);
    text_blank();

    size_t shown = (size_t)min64((int64_t)findings_major_count(overlap),
                                 most_findings ? (int64_t)most_findings : USUAL_FINDINGS);
    /* Start-up gets one of the first two places at most, unless more were asked for. */
    while (!most_findings && shown > 1 &&
           overlap->findings.items[shown - 1].rank_class == CLASS_ONE_OFF &&
           (shown > 2 || overlap->findings.items[0].rank_class == CLASS_ONE_OFF))
        shown--;
    render_findings_lead(subject, overlap);
    for (size_t rank = 0; rank < shown; rank++)
        render_finding_text(subject, overlap, rank);
    render_findings_close(subject->model, overlap, shown);
}

static void finding_json(const struct model *model, const struct finding *finding)
{
    const struct trace *trace = model->trace;
    const struct wait *example = &finding->evidence.example;
    char *note = note_of_wait(model, example);
    char *help = help_of_fix(model, &finding->fix);
    json_object(NULL);
    json_text("cause", cause_info(finding->cause)->name);
    json_text("confidence", example->is_inferred ? "inferred" : "observed");
    json_int("device", trace->devices.items[finding->device].id);
    json_int("count", evidence_count(&finding->evidence));
    render_gain_json("", &finding->gain);
    json_int_if("joint_gain_ns", finding->rank_class == CLASS_MASKED, finding->joint_gain.ns);
    json_int_if("joint_low_ns", finding->rank_class == CLASS_MASKED, finding->joint_gain.low_ns);
    json_int_if("joint_high_ns", finding->rank_class == CLASS_MASKED, finding->joint_gain.high_ns);
    json_int("waited_ns", finding->evidence.waited_ns);
    json_bool("of_note", finding->is_of_note);
    json_bool("one_off", finding->rank_class == CLASS_ONE_OFF);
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
    render_data_json(model, finding->evidence.data ? &finding->evidence.data_example : example,
                     finding->evidence.data);
    json_text("note", note);
    json_text("help", help);
    render_gain_json("help_", &finding->fix.gain);
    if (cause_has_parts(finding->cause))
        render_parts_json(trace, &finding->parts, true);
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
        json_int("no_work_ns", device->steady.no_work_ns);
        render_steps_field(subject->model->trace, &device->steps, false);
        json_int("communication_ns", device->communication.total_ns);
        json_int("hidden_communication_ns", device->communication.hidden_ns);
        json_int("steady_replayed_ns", device->replayed_ns);
        json_int("copying_ns", device->copies.copying_ns);
        render_gain_json("together_", &device->together.all);
        render_gain_json("mending_", &device->together.mending);
        render_kept_json(subject->model, &device->kept);
        json_object_end();
    }
    json_array_end();
    json_array("findings");
    array_each (finding, &overlap->findings)
        finding_json(subject->model, finding);
    json_array_end();
    json_end();
}
