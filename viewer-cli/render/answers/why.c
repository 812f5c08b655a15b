#include "viewer-cli/render/answers/why.h"

#include "viewer-cli/analysis/kernels/kernels.h"
#include "viewer-cli/analysis/waits/fix_choice.h"
#include "viewer-cli/analysis/waits/sites.h"
#include "viewer-cli/model/frames.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/data.h"
#include "viewer-cli/render/phrases/note.h"
#include "viewer-cli/render/phrases/parts.h"
#include "viewer-cli/render/phrases/places.h"
#include "viewer-cli/render/phrases/sites.h"

#include <inttypes.h>

enum {
    SHOWN_PARTS = 5,
    SHOWN_CALLERS = 3,
    SHOWN_FRACTION = 50, /* of a gap, that a cause must have */
};

static const char *gate_name(const struct why_gate *gate)
{
    return gate->is_host ? "host" : cause_info(gate->gate.cause)->name;
}

static struct words opener_of(const struct trace *trace, uint32_t op, const struct why_gate *gate)
{
    if (gate->is_host)
        return words_call(trace, trace->ops.items[op].call);
    if (gate->gate.blocker != NONE)
        return words_op_in_full(trace, gate->gate.blocker);
    return words_of("%s", gate->gate.cause == CAUSE_HOST_CALLBACK ? "a host function" : "");
}

static const char *range_name(const struct trace *trace, const struct why *why)
{
    return trace->names.items[trace->ranges.items[why->range].name].text;
}

static void print_op(const struct model *model, uint32_t op)
{
    const struct trace *trace = model->trace;
    const struct trace_op *row = &trace->ops.items[op];
    const struct trace_op_config *op_config = trace_op_config_of(trace, op);
    const struct footprint *footprint = model_footprint(model, op);
    text_styled(stdout, STYLE_STRONG, words_op_in_full(trace, op).text);
    text_line(" ran on GPU %" PRId64 " for %s from %s",
              trace->devices.items[model_device_of(model, op)].id,
              words_duration(row->end_ns - row->start_ns).text, words_moment(row->start_ns).text);
    if (footprint->occupancy.is_exact)
        text_line(
            "%s of %" PRId64 " threads, %" PRId64 " registers, %s shared; %" PRId64
            " blocks fit at once",
            words_count(op_config->blocks, "block", "blocks").text, op_config->threads,
            op_config->registers,
            words_bytes(op_config->static_shared_bytes + op_config->dynamic_shared_bytes).text,
            footprint->wave_blocks);
}

static void print_origin(const struct model *model, uint32_t op)
{
    const struct trace *trace = model->trace;
    struct trace_place place = trace_place_of(trace, op);
    if (place.site == NONE)
        return;
    struct origin origin = origin_of(model, place.frame, NONE);
    struct trace_site line = place_line(trace, &trace->sites.items[place.site], &origin);
    line.source = "";
    origin.via = origin.caller = NONE; /* the callers follow */
    char *text = place_text(trace, &line, &origin);
    text_wrapped(STYLE_FAINT, "issued at ", "%s", text);
    free(text);
    uint32_t frame = frames_own(trace, place.frame);
    for (int shown = 0; frame != NONE && shown < SHOWN_CALLERS; shown++) {
        frame = frames_own(trace, trace->frames.items[frame].parent);
        text = frame == NONE ? NULL : site_text_of_frame(&trace->frames.items[frame]);
        if (text)
            text_wrapped(STYLE_FAINT, "  from ", "%s", text);
        free(text);
    }
    if (place.frame != NONE && *trace->frames.items[place.frame].shapes)
        text_wrapped(STYLE_FAINT, "operator ", "%s, on inputs of the shapes %s",
                     trace->frames.items[place.frame].function,
                     trace->frames.items[place.frame].shapes);
    render_missing_line(trace, &line);
}

static void stack_json(const struct trace *trace, uint32_t op)
{
    json_array("stack");
    for (uint32_t frame = trace_place_of(trace, op).frame; frame != NONE;
         frame = trace->frames.items[frame].parent) {
        char *text = site_text_of_frame(&trace->frames.items[frame]);
        json_text(NULL, text);
        free(text);
    }
    json_array_end();
}

static void print_gates(const struct trace *trace, const struct why *why)
{
    struct table_text table = {.alignment = "lrll"};
    table_row(&table, "gate", "before its start", "", "opened by");
    array_each (gate, &why->gates)
        table_row(&table, gate_name(gate),
                  words_duration(trace->ops.items[why->op].start_ns - gate->gate.opened_ns).text,
                  gate->is_last ? "last" : "", opener_of(trace, why->op, gate).text);
    table_print(&table, 2);
}

static void print_entry(const struct model *model, const struct chain_entry *entry)
{
    char *note = note_of_wait(model, &entry->wait);
    struct words label = words_of("  op %" PRId64 ": ", model->trace->ops.items[entry->wait.op].id);
    if (entry->wait.cause)
        text_wrapped(STYLE_STRONG, label.text, "%s%s: %s", cause_info(entry->wait.cause)->name,
                     entry->wait.is_inferred ? " [inferred]" : "", note);
    else
        text_wrapped(STYLE_STRONG, label.text, "%s", note);
    render_wait_place(model, &entry->wait, NONE, "    ");
    if (entry->skipped)
        text_line("  (%s in that stream, each behind the one before)",
                  words_count(entry->skipped, "operation", "operations").text);
    free(note);
}

void render_why_wait(const struct why_index *index, const struct why *why)
{
    const struct model *model = index->model;
    const struct wait *wait = &why->chain.items[0].wait;
    if (why->range != NONE)
        text_line("issued in range `%s`", words_cut(range_name(model->trace, why), 70).text);
    array_each (delay, &why->delays) {
        char *note = note_of_wait(model, delay);
        text_wrapped(STYLE_WARNING, words_of("%s: ", cause_info(delay->cause)->name).text, "%s",
                     note);
        free(note);
    }
    bool has_call = model->trace->ops.items[why->op].call != NONE;
    if (!has_call)
        text_line("Its call is not in the trace, so its issue time is unknown, and so is how long "
                  "it waited.");
    else if (wait->cause)
        text_wrapped(STYLE_BAD, words_of("%s: ", cause_info(wait->cause)->name).text,
                     "it waited %s, because %s", words_duration(wait->waited_ns).text,
                     cause_info(wait->cause)->summary);
    render_parts_text(model->trace, &why->parts, SHOWN_PARTS, 0, "  ");
    char *data = data_of_wait(model, wait);
    if (data)
        text_wrapped(STYLE_FAINT, "data: ", "%s", data);
    free(data);
    if (why->gates.count) {
        text_blank();
        print_gates(model->trace, why);
    }
    text_blank();
    text_line("The chain of blockers, latest first:");
    array_each (entry, &why->chain)
        print_entry(model, entry);
    if (why->chain_goes_on)
        text_line(text_diversion() ? "  (it goes on)" : "  (it goes on; see --top)");
    /* Following its own stream is what most operations should do. */
    if (has_call && wait->cause && wait->cause != CAUSE_STREAM_ORDER) {
        const struct advice *advice = why->parts.all.count ? why->parts.all.items->advice : NULL;
        struct fix fix =
            fix_choose(&index->advisor, model,
                       &(struct fix_case){
                           .wait = *wait,
                           .data = wait_data(model, wait),
                           .of_part = advice,
                           .is_in_graphs = trace_placement_of(model->trace, wait->op)->in_graph});
        char *help = help_of_fix(model, &fix);
        text_blank();
        text_wrapped(STYLE_FAINT, "help: ", "%s", help);
        text_wrapped(STYLE_FAINT, "more: ", "ktrace explain %s", cause_info(wait->cause)->name);
        free(help);
    }
}

void render_gap_places(const struct trace *trace, const struct gap_cause *cause, const char *indent)
{
    if (cause->parts.all.count)
        render_parts_text(trace, &cause->parts, SHOWN_PARTS, 0, indent);
    else
        render_place_of_wait(trace, cause->place, indent);
}

/* The places of the operation's own cause follow with its wait. */
static void print_gap(const struct trace *trace, const struct why *why)
{
    const struct idle_stretch *stretch = &why->gap.stretch;
    int64_t length_ns = stretch->end_ns - stretch->start_ns;
    if (length_ns <= TOLERANCE_NS)
        return;
    text_wrapped(STYLE_STRONG, "gap: ", "the GPU was idle for %s before it, from %s",
                 words_duration(length_ns).text, words_moment(stretch->start_ns).text);
    array_each (cause, &why->gap.all) {
        if (cause->idle_ns < length_ns / SHOWN_FRACTION)
            break;
        const struct cause_info *info = cause_info(cause->cause);
        bool is_own = cause->cause == why->chain.items[0].wait.cause;
        text_wrapped(STYLE_BAD, words_of("  %s: ", info->name).text, "%s%s%s",
                     words_duration(cause->idle_ns).text, is_own ? "" : ", because ",
                     is_own ? "" : info->summary);
        if (!is_own)
            render_gap_places(trace, cause, "    ");
    }
}

void render_why_text(const struct subject *subject, const struct why_index *index,
                     const struct why *why)
{
    render_health_text(subject->health);
    print_op(subject->model, why->op);
    print_origin(subject->model, why->op);
    print_gap(subject->model->trace, why);
    render_why_wait(index, why);
}

static void wait_json(const struct model *model, const struct wait *wait)
{
    const struct trace *trace = model->trace;
    const struct trace_op_config *op_config = trace_op_config_of(trace, wait->op);
    char *note = note_of_wait(model, wait);
    render_op_id_json(trace, "op", wait->op);
    json_text("kind", vocabulary_word(&op_kinds, op_config->kind));
    json_text("name", op_config->kind == OP_KERNEL ? kernel_name(trace, op_config) : NULL);
    json_int("device", trace->devices.items[model_device_of(model, wait->op)].id);
    json_int("stream", trace_stream_of(trace, wait->op)->id);
    json_int("start_ns", trace->ops.items[wait->op].start_ns);
    json_int("end_ns", trace->ops.items[wait->op].end_ns);
    json_text("cause", wait->cause ? cause_info(wait->cause)->name : NULL);
    json_text("confidence", wait->is_inferred ? "inferred" : "observed");
    json_int_if("issued_ns", trace->ops.items[wait->op].call != NONE,
                model->ops[wait->op].issued_ns);
    json_int("waited_ns", wait->waited_ns);
    render_op_id_json(trace, "blocker", wait->blocker);
    json_text("call", wait->held_by == NONE ? NULL : words_call(trace, wait->held_by).text);
    render_site_json(trace, "site", wait_site(model, wait));
    if (wait->cause == CAUSE_GPU_FULL)
        json_text("limiter", limiter_name(wait->limiter));
    render_data_json(model, wait, wait_data(model, wait));
    json_text("note", note);
    free(note);
}

static void gap_json(const struct trace *trace, const struct gap_causes *gap)
{
    if (!gap->all.count) {
        json_null("gap");
        return;
    }
    json_object("gap");
    json_int("start_ns", gap->stretch.start_ns);
    json_int("duration_ns", gap->stretch.end_ns - gap->stretch.start_ns);
    json_array("causes");
    array_each (cause, &gap->all) {
        json_object(NULL);
        json_text("cause", cause_info(cause->cause)->name);
        json_int("idle_ns", cause->idle_ns);
        if (cause->parts.all.count)
            render_place_json("site", &cause->parts.all.items->place);
        else
            render_site_json(trace, "site", cause->place.site);
        render_parts_json(trace, &cause->parts, false);
        json_object_end();
    }
    json_array_end();
    json_object_end();
}

void render_why_json(const struct subject *subject, const struct why *why)
{
    json_begin();
    render_health_json(subject->health);
    wait_json(subject->model, &why->chain.items[0].wait);
    json_text("range", why->range == NONE ? NULL : range_name(subject->model->trace, why));
    stack_json(subject->model->trace, why->op);
    struct origin origin =
        origin_of(subject->model, trace_place_of(subject->model->trace, why->op).frame, NONE);
    render_origin_json(subject->model->trace, &origin);
    render_parts_json(subject->model->trace, &why->parts, false);
    gap_json(subject->model->trace, &why->gap);
    json_array("gates");
    array_each (gate, &why->gates) {
        json_object(NULL);
        json_text("gate", gate_name(gate));
        json_int("opened_ns", gate->gate.opened_ns);
        render_op_id_json(subject->model->trace, "blocker", gate->gate.blocker);
        json_bool("last", gate->is_last);
        json_object_end();
    }
    json_array_end();
    json_array("chain");
    array_each (entry, &why->chain) {
        json_object(NULL);
        wait_json(subject->model, &entry->wait);
        json_int("skipped", entry->skipped);
        json_object_end();
    }
    json_array_end();
    json_bool("chain_goes_on", why->chain_goes_on);
    json_array("delays");
    array_each (delay, &why->delays) {
        json_object(NULL);
        wait_json(subject->model, delay);
        json_object_end();
    }
    json_array_end();
    json_end();
}
