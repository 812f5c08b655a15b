#include "viewer-cli/render/answers/overlap.h"

#include "viewer-cli/analysis/measure/selection.h"
#include "viewer-cli/render/answers/finding.h"
#include "viewer-cli/render/answers/steps.h"
#include "viewer-cli/render/answers/time_split.h"
#include "viewer-cli/render/answers/verdict.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/data.h"
#include "viewer-cli/render/phrases/gain.h"
#include "viewer-cli/render/phrases/rates.h"
#include "viewer-cli/render/phrases/sites.h"
#include "viewer-cli/render/phrases/strip.h"

#include <inttypes.h>

enum {
    USUAL_FINDINGS = 3,
    STRIP_ROWS = 5,
};

/* Choices: kernels with this share of the time come before a fix that gains less than that. */
#define MOSTLY_KERNELS 0.7
#define SMALL_GAIN 0.1
/* A choice: the main kernels are those that take this share of all kernels' time. */
#define MAIN_KERNELS 0.6

/* One timeline keeps the report on a screen: that of the first finding's device. It is drawn only
 * where the answer is about streams. */
static void print_strip(const struct subject *subject, const struct overlap *overlap)
{
    const struct model *model = subject->model;
    const struct finding *first = overlap->findings.count ? overlap->findings.items : NULL;
    const struct device_overlap *shown =
        first ? overlap_device_of(overlap, first) : overlap->devices.items;
    const struct wait *wait = first ? &first->evidence.example : NULL;
    bool is_between_streams =
        wait && wait->blocker != NONE &&
        trace_stream_of(model->trace, wait->blocker) != trace_stream_of(model->trace, wait->op) &&
        !cause_has(wait->cause, CAUSE_ON_HOST);
    if (!is_between_streams && shown->verdict != VERDICT_SERIALIZED &&
        shown->verdict != VERDICT_OVERLAPPED &&
        (double)shown->steady.overlap_ns < SMALL_GAIN * (double)shown->steady.span_ns)
        return;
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
    text_blank();
    strip_free(&strip);
    free(scope);
}

static bool is_major(const struct finding *finding)
{
    return finding->rank_class != CLASS_MINOR && !finding->repeats_fix;
}

/* A change to kernels needs a larger gain to be of note, but may still be worth making. */
static bool is_not_worth_fixing(const struct finding *finding)
{
    return finding->rank_class == CLASS_MINOR &&
           (double)finding->fix.gain.high_ns < SMALL_GAIN / 2 * (double)finding->span_ns;
}

/* Of the steady state's findings from that rank on, either those worth fixing or the others. */
static void print_names(const struct overlap *overlap, const char *label, size_t from, bool minor)
{
    char *list = text_copy("");
    for (size_t rank = from; rank < overlap->findings.count; rank++) {
        const struct finding *finding = &overlap->findings.items[rank];
        if (!finding->repeats_fix && finding->rank_class != CLASS_ONE_OFF &&
            is_not_worth_fixing(finding) == minor)
            text_append(&list, "%s%s (%s)", *list ? ", " : "", cause_info(finding->cause)->name,
                        words_gain_range(&finding->fix.gain, finding->span_ns).text);
    }
    if (*list)
        text_wrapped(STYLE_FAINT, label, "%s", list);
    free(list);
}

static void print_together(const struct trace *trace, const struct overlap *overlap,
                           const struct device_overlap *device)
{
    int mending = 0;
    int fixes = 0;
    bool has_slow_kernel = false;
    struct words redesigns = words_of("%s", "");
    array_each (finding, &overlap->findings) {
        has_slow_kernel |= finding->device == device->device && finding_lacks_fix(finding);
        if (finding->device != device->device || finding->rank_class == CLASS_ONE_OFF ||
            finding->rank_class == CLASS_LIMIT || !is_major(finding) || finding_lacks_fix(finding))
            continue;
        fixes++;
        if (cause_has(finding->cause, CAUSE_REDESIGNS))
            redesigns = words_of("%s%s%s", redesigns.text, *redesigns.text ? " and " : "",
                                 cause_info(finding->cause)->name);
        else
            mending++;
    }
    int64_t span_ns = usage_recorded_span(&device->steady);
    struct words without =
        mending > 1 && fixes > mending &&
                100 * (device->together.all.high_ns - device->together.mending.high_ns) >= span_ns
            ? words_of(" Without %s, they gain %s.", redesigns.text,
                       words_gain_range(&device->together.mending, span_ns).text)
            : words_of("%s", "");
    if (fixes > 1)
        text_wrapped(
            STYLE_PLAIN, "", "All fixes together gain %s%s%s.%s",
            words_gain_range(&device->together.all, span_ns).text,
            overlap->devices.count > 1
                ? words_of(" on GPU %" PRId64, trace->devices.items[device->device].id).text
                : "",
            has_slow_kernel ? ", not counting slow-kernel" : "", without.text);
}

static bool may_hide_finding(const struct subject *subject, const struct overlap *overlap)
{
    bool is_idle = false;
    array_each (device, &overlap->devices) {
        is_idle |= device->verdict == VERDICT_IDLE || device->verdict == VERDICT_STARVED;
        is_idle |= subject->model->trace->ops_without_call &&
                   (double)device->steady.busy_ns < (1 - OF_NOTE) * (double)device->steady.span_ns;
    }
    return !subject->health->is_complete || is_idle;
}

size_t findings_major_count(const struct overlap *overlap)
{
    size_t major = 0;
    while (major < overlap->findings.count && is_major(&overlap->findings.items[major]))
        major++;
    return major;
}

/* Returns a new string, which is empty unless such copies take much of the time. */
static char *lone_copies_of(const struct trace *trace, const struct device_overlap *device)
{
    const struct lone_copies *lone = &device->lone_copies;
    char *text = text_copy("");
    if ((double)lone->copying_ns < 2 * SMALL_GAIN * (double)usage_recorded_span(&device->steady))
        return text;
    text_append(&text,
                "The large copies are made too seldom to repay pinning their memory, which would "
                "take about %s: copy less, if you can.",
                words_duration(lone->pinning_ns).text);
    if (lone->untouched != NONE)
        text_append(&text,
                    " The slowest, %s, took %s, as copies into untouched memory do: copy into a "
                    "buffer that is already in use.",
                    words_op_in_full(trace, lone->untouched).text,
                    words_duration(trace_length_of(trace, lone->untouched)).text);
    return text;
}

static bool is_near_limit(const struct time_split *split)
{
    return (double)split->near_limit_ns >= MAIN_KERNELS * (double)time_split_computing_ns(split);
}

/* For a GPU whose time is in its kernels, with no finding about them. */
static void append_kernels(char **text, const struct trace *trace, const struct time_split *split)
{
    bool is_near = is_near_limit(split);
    const struct kernel_time *kernel = split->kernels.items;
    while (kernel->is_near_limit != is_near && kernel < array_last(&split->kernels))
        kernel++;
    if (is_near && !rates_are_near_limit(&kernel->rates))
        text_append(text, "by their stalls, the main kernels' time goes to %s. ",
                    reason_info(kernel->reason)->words);
    else if (is_near)
        text_append(text, "the main kernels are near a limit of the hardware, %s%s. ",
                    words_limit(&kernel->rates).text,
                    kernel->rates.has_bound ? ", if they use all of their buffers" : "");
    else
        text_append(
            text,
            "the time is in the kernels, and the largest that is not known to be near a "
            "limit is %s. `ktrace kernels` lists them, and Nsight Compute looks inside one. ",
            words_kernel(trace, &trace->op_configs.items[kernel->op_config]).text);
}

void render_findings_lead(const struct subject *subject, const struct overlap *overlap)
{
    const struct finding *first = NULL;
    bool pins = false;
    bool names_kernel = false;
    const char *amount = "Nothing";
    array_each (finding, &overlap->findings) {
        if (finding->rank_class == CLASS_MINOR && !is_not_worth_fixing(finding))
            amount = "Little";
        if (!is_major(finding) || finding->rank_class == CLASS_ONE_OFF)
            continue;
        first = first ? first : finding;
        names_kernel |= finding->cause == CAUSE_SLOW_KERNEL;
        pins |= finding_is_of_copy(finding) && !finding->fix.advice;
    }
    const struct device_overlap *device =
        first ? overlap_device_of(overlap, first) : overlap->devices.items;
    double span_ns = (double)usage_recorded_span(&device->steady);
    bool is_small = !first || (first->rank_class != CLASS_LIMIT &&
                               (double)first->fix.gain.high_ns < SMALL_GAIN * span_ns);
    bool is_in_kernels = is_small && !names_kernel && device->time.kernels.count &&
                         (double)time_split_computing_ns(&device->time) >= MOSTLY_KERNELS * span_ns;
    const char *next = is_in_kernels ? ":" : ".";
    char *text = text_copy("");
    if (!first && may_hide_finding(subject, overlap))
        text_append(&text, "No finding, but what the trace lacks could hide one%s ",
                    is_in_kernels ? ". As recorded," : ".");
    else if (!first)
        text_append(&text, "%s to fix%s%s ",
                    is_in_kernels && is_near_limit(&device->time) ? amount : "No waits",
                    device->steady.span_ns < device->whole.span_ns ? " in the steady state" : "",
                    next);
    else if (is_in_kernels)
        text_append(&text, "The fixes below gain little: ");
    if (is_in_kernels)
        append_kernels(&text, subject->model->trace, &device->time);
    char *copies = pins ? text_copy("") : lone_copies_of(subject->model->trace, device);
    text_append(&text, "%s", copies);
    if (*text)
        text_wrapped(STYLE_PLAIN, "", "%.*s", (int)strlen(text) - !*copies, text);
    free(copies);
    free(text);
}

void render_findings_close(const struct model *model, const struct overlap *overlap, size_t shown)
{
    array_each (device, &overlap->devices)
        render_kept_text(model, &device->kept);
    print_names(overlap, text_diversion() ? "Also: " : "Also (see --top): ", shown, false);
    print_names(overlap, "Not worth fixing: ", 0, true);
    array_each (device, &overlap->devices)
        print_together(model->trace, overlap, device);
}

/* Such a finding is only named: once the first is fixed, its share will be another. */
static bool is_dwarfed(const struct finding *finding, const struct finding *first)
{
    if (finding_lacks_fix(finding) && first->is_of_note &&
        (finding > first + 1 || finding->fix.gain.high_ns < first->fix.gain.high_ns))
        return true;
    return finding->rank_class == CLASS_OF_NOTE && first->rank_class != CLASS_ONE_OFF &&
           (double)finding->fix.gain.high_ns < SMALL_GAIN * (double)first->fix.gain.high_ns;
}

void render_overlap_text(const struct subject *subject, const struct overlap *overlap,
                         size_t most_findings)
{
    render_new_health_text(subject);
    if (!overlap->devices.count) {
        render_no_work(subject);
        return;
    }
    array_each (device, &overlap->devices) {
        render_verdict_text(subject->model, overlap, device);
        text_blank();
    }
    print_strip(subject, overlap);
    render_findings_lead(subject, overlap);
    size_t end = findings_major_count(overlap);
    while (most_findings && end < overlap->findings.count &&
           !is_not_worth_fixing(&overlap->findings.items[end]))
        end++;
    size_t rank = 0;
    bool has_one_off = false;
    for (size_t shown = 0; rank < end && shown < (most_findings ? most_findings : USUAL_FINDINGS);
         rank++) {
        const struct finding *finding = &overlap->findings.items[rank];
        if (finding->repeats_fix)
            continue;
        if (finding->rank_class == CLASS_ONE_OFF && !most_findings) {
            if (has_one_off ||
                !start_up_needs_finding(overlap, overlap_device_of(overlap, finding)))
                continue;
            has_one_off = true;
        }
        if (shown && !most_findings && is_dwarfed(finding, overlap->findings.items))
            break;
        shown++;
        render_finding_text(subject, overlap, finding, shown, shown > 1 && !most_findings);
    }
    render_findings_without_lines(subject->model, overlap->findings.items, rank);
    render_findings_close(subject->model, overlap, rank);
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
        render_time_split_json(subject->model->trace, device);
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
        render_finding_json(subject, finding);
    json_array_end();
    json_end();
}
