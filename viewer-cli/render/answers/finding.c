#include "viewer-cli/render/answers/finding.h"

#include "viewer-cli/analysis/kernels/kernels.h"
#include "viewer-cli/model/flaws/slow_kernels.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/data.h"
#include "viewer-cli/render/phrases/flaws.h"
#include "viewer-cli/render/phrases/gain.h"
#include "viewer-cli/render/phrases/note.h"
#include "viewer-cli/render/phrases/parts.h"
#include "viewer-cli/render/phrases/sites.h"
#include "viewer-cli/render/phrases/stalls.h"
#include "viewer-cli/render/phrases/try.h"

#include <inttypes.h>

enum {
    SHOWN_SITES = 3, /* of the first finding */
};

/* "at most 22% (16.7 ms a step)". */
static struct words gain_of(const struct overlap *overlap, const struct finding *finding)
{
    const struct gain *gain = &finding->fix.gain;
    const struct steps *steps = &overlap_device_of(overlap, finding)->steps;
    bool is_per_step = steps->all.count > 1 && finding->rank_class != CLASS_ONE_OFF &&
                       steps_stand_for(steps, finding->span_ns) &&
                       10 * evidence_count(&finding->evidence) >= (int64_t)steps->all.count;
    int64_t ns = gain->is_ceiling ? gain->high_ns : gain->ns;
    return words_of(
        "%s (%s%s%s)", words_gain_range(gain, finding->span_ns).text,
        gain->is_ceiling ? "" : "about ",
        words_duration(is_per_step ? steps_share_of_usual(steps, ns, finding->span_ns) : ns).text,
        is_per_step ? " a step" : "");
}

static struct words cost_of(const struct model *model, const struct overlap *overlap,
                            const struct finding *finding)
{
    if (finding->rank_class == CLASS_MASKED)
        return words_of("%s, together with the other fixes", gain_of(overlap, finding).text);
    if (finding->rank_class == CLASS_LIMIT)
        return words_of("none is known; %s lost %s in all",
                        words_op_count(finding->evidence.ops).text,
                        words_duration(finding->evidence.waited_ns).text);
    if (finding->rank_class == CLASS_UNCERTAIN || finding_may_deadlock(model, finding))
        return words_of("unknown: %s", words_gain_range(&finding->gain, finding->span_ns).text);
    return gain_of(overlap, finding);
}

static void print_headline(const struct model *model, const struct overlap *overlap,
                           const struct finding *finding, size_t number)
{
    const struct cause_info *info = cause_info(finding->cause);
    struct words device =
        overlap->devices.count > 1
            ? words_of("on GPU %" PRId64 ", ", model->trace->devices.items[finding->device].id)
            : words_of("%s", "");
    text_wrapped(STYLE_STRONG, words_of("%zu. %s: ", number, info->name).text, "%s%s%s%s",
                 device.text,
                 finding->rank_class == CLASS_ONE_OFF ? "outside the steady state, " : "",
                 info->problem, finding->evidence.example.is_inferred ? " [inferred]" : "");
}

static struct words finding_caveat(const struct finding *finding)
{
    if (finding->rank_class == CLASS_UNCERTAIN)
        return words_of("the trace does not show how these kernels slow each other; to find out, "
                        "run them side by side once while recording");
    if (finding->rank_class != CLASS_MASKED && 100 * finding->tracer_high_ns > finding->gain.ns)
        return words_of(
            "about %s of that cost is the tracer's own",
            words_share_range(finding->tracer_low_ns, finding->tracer_high_ns, finding->gain.ns)
                .text);
    if (finding->new_idle_ns)
        return words_of("the host could then not keep up, so the step would become launch-bound: "
                        "that takes back %s, which the gain allows for",
                        words_share(finding->new_idle_ns, finding->span_ns).text);
    if (finding->only_closes_steps)
        return words_of("this wait only closes each step; most of the gain is from running one "
                        "step into the next");
    return words_of("%s", "");
}

/* Where the host receives data, the help says all that there is to say. */
static void print_data(const struct model *model, const struct finding *finding)
{
    enum data data = finding->evidence.data;
    char *text = data == DATA_READ_BACK ? NULL : data_of_finding(model, finding);
    if (text)
        text_wrapped(STYLE_FAINT, "   data: ", "%s", text);
    free(text);
}

/* NULL unless it is about a slow kernel whose stalls were sampled. */
static const struct diagnosis *diagnosis_in(const struct model *model,
                                            const struct finding *finding)
{
    return finding->cause == CAUSE_SLOW_KERNEL
               ? diagnosis_of_op(model, finding->evidence.example.op)
               : NULL;
}

/* Returns a new string, or NULL. */
static char *guilty_line_of(const struct model *model, const struct finding *finding)
{
    const struct trace *trace = model->trace;
    const struct diagnosis *diagnosis = diagnosis_in(model, finding);
    uint32_t line =
        diagnosis ? diagnosis_guilty_line(diagnosis, trace,
                                          trace_op_config_of(trace, finding->evidence.example.op))
                  : NONE;
    return line == NONE ? NULL : stalls_line(trace, line);
}

static void print_more(const struct subject *subject, const struct finding *finding)
{
    const struct trace *trace = subject->model->trace;
    uint32_t op = finding->evidence.example.op;
    text_styled(stdout, STYLE_FAINT, "   more: ");
    if (diagnosis_in(subject->model, finding))
        text_line("ktrace kernels %s --stalls %s", subject->path,
                  words_plain_name(trace, trace_op_config_of(trace, op)).text);
    else
        text_line("ktrace why %s %" PRId64, subject->path, trace->ops.items[op].id);
}

void render_finding_text(const struct subject *subject, const struct overlap *overlap,
                         const struct finding *finding, size_t number, bool in_brief)
{
    const struct model *model = subject->model;
    const struct wait *example = &finding->evidence.example;
    char *note = note_of_wait(model, example);
    char *help = help_of_fix(model, &finding->fix);
    char *try = try_of_fix(subject, &finding->fix);
    print_headline(model, overlap, finding, number);
    render_finding_places(model, finding,
                          number > 1 || finding->rank_class == CLASS_ONE_OFF ? 1 : SHOWN_SITES);
    char *line = guilty_line_of(model, finding);
    if (line)
        text_wrapped(STYLE_STRONG, "   line: ", "%s", line);
    free(line);
    text_wrapped(STYLE_GOOD, "   help: ", "%s", help);
    text_wrapped(STYLE_GOOD, "   gain: ", "%s", cost_of(model, overlap, finding).text);
    if (try) {
        text_styled(stdout, STYLE_GOOD, "    try: ");
        text_line("%s", try);
    }
    /* Where a finding is about an operation, only its note names that. */
    if (cause_has(finding->cause, CAUSE_SHORTENS_KERNELS) || finding->cause == CAUSE_SLOW_KERNEL)
        text_wrapped(
            STYLE_FAINT, "   note: ", "such kernels take %s of the time. %s",
            words_share(min64(finding->evidence.running_ns, finding->span_ns), finding->span_ns)
                .text,
            note);
    else if (!in_brief || !cause_has(finding->cause, CAUSE_ON_HOST) || !finding->sites.count)
        text_wrapped(STYLE_FAINT, "   note: ", "%s", note);
    if (*finding_caveat(finding).text)
        text_wrapped(STYLE_FAINT, "   note: ", "%s", finding_caveat(finding).text);
    if (!in_brief && model->trace->touch_sets.count)
        print_data(model, finding);
    if (!in_brief)
        print_more(subject, finding);
    free(try);
    free(note);
    free(help);
}

void render_finding_json(const struct subject *subject, const struct finding *finding)
{
    const struct model *model = subject->model;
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
    json_text("kernel",
              example->flaw ? kernel_name(trace, trace_op_config_of(trace, example->op)) : NULL);
    if (finding->cause == CAUSE_SLOW_KERNEL) {
        char *line = guilty_line_of(model, finding);
        json_text("line", line);
        free(line);
        render_stalls_json(diagnosis_in(model, finding), trace,
                           trace_op_config_of(trace, example->op));
    }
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
    char *try = try_of_fix(subject, &finding->fix);
    json_text("try", try);
    free(try);
    render_gain_json("help_", &finding->fix.gain);
    if (cause_has_parts(finding->cause))
        render_parts_json(trace, &finding->parts, true);
    json_object_end();
    free(note);
    free(help);
}
