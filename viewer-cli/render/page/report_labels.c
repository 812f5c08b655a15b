#include "viewer-cli/render/page/report_labels.h"

#include "base/demangle.h"
#include "viewer-cli/analysis/measure/time_split.h"
#include "viewer-cli/analysis/waits/parts.h"
#include "viewer-cli/analysis/waits/sites.h"
#include "viewer-cli/render/answers/kernels.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/page/report_row_key.h"
#include "viewer-cli/render/phrases/data.h"
#include "viewer-cli/render/phrases/labels.h"

#include <inttypes.h>

enum {
    NAME_WIDTH = 160
};

struct state_label {
    uint32_t state, holder, place;
};

uint32_t report_place_of(struct report_labels *labels, struct trace_place place)
{
    return intern_bytes(&labels->places, &place, sizeof place, NULL);
}

uint32_t report_label_of(struct report_labels *labels, enum track_kind kind, uint32_t item)
{
    const struct trace *trace = labels->model->trace;
    if (kind == TRACK_RANGES)
        return intern_text(&labels->ranges, trace->names.items[trace->ranges.items[item].name].text,
                           NULL);
    if (kind == TRACK_STATES) {
        const struct trace_sample *sample = &trace->samples.items[item];
        struct state_label label = {
            .state = sample->state,
            .holder = sample->holder,
            .place = report_place_of(labels, (struct trace_place){sample->site, sample->frame})};
        return intern_bytes(&labels->states, &label, sizeof label, NULL);
    }
    if (kind == TRACK_CALLS)
        return trace->calls.items[item].info;
    return kind == TRACK_STREAM ? trace->ops.items[item].op_config : item;
}

static void begin_label(const char *name, const char *detail)
{
    json_object(NULL);
    json_text("name", name);
    json_text("detail", detail);
}

static struct words words_launch(const struct trace_op_config *op_config)
{
    const int64_t *grid = op_config->grid;
    const int64_t *block = op_config->block;
    if (!grid[0] || !block[0])
        return words_of("the trace lacks its grid");
    return words_of(
        "grid %" PRId64 "x%" PRId64 "x%" PRId64 ", block %" PRId64 "x%" PRId64 "x%" PRId64 "%s%s%s",
        grid[0], grid[1], grid[2], block[0], block[1], block[2],
        op_config->registers ? words_of(", %" PRId64 " registers", op_config->registers).text : "",
        op_config->lacks_shared
            ? ""
            : words_of(", %s shared",
                       words_bytes(op_config->static_shared_bytes + op_config->dynamic_shared_bytes)
                           .text)
                  .text,
        op_config->local_bytes
            ? words_of(", %s local", words_bytes(op_config->local_bytes).text).text
            : "");
}

static void op_config_json(const struct model *model, uint32_t index)
{
    const struct trace_op_config *op_config = &model->trace->op_configs.items[index];
    const struct footprint *footprint = &model->footprints[index];
    if (op_config->kind == OP_KERNEL) {
        char *name = signature_shorten(kernel_name(model->trace, op_config));
        begin_label(words_cut(name, NAME_WIDTH).text, words_launch(op_config).text);
        free(name);
    } else {
        begin_label(label_of_transfer(op_config).text, "");
    }
    if (footprint->occupancy.is_exact)
        json_text("occupancy",
                  words_of("%.0f%%, limited by %s; %" PRId64 " blocks fit at once, so %s waves",
                           100 * footprint->occupancy.fraction,
                           words_limiter(footprint->occupancy.limiter), footprint->wave_blocks,
                           words_waves(footprint).text)
                      .text);
    json_text("kind", vocabulary_word(&op_kinds, op_config->kind));
    enum kernel_kind kind = model->kernels[index].kind;
    json_text("work", time_kind_name(op_config->kind != OP_KERNEL  ? TIME_COPY
                                     : model->is_collective[index] ? TIME_COLLECTIVE
                                                                   : (unsigned)kind));
    json_text("row", report_row_key(model->trace, op_config).text);
    json_real("fill", (double)footprint_first_wave(footprint) * (footprint->wave_blocks > 0) /
                          (double)max64(footprint->wave_blocks, 1));
    json_object_end();
}

static void host_labels_json(struct report_labels *labels)
{
    const struct trace *trace = labels->model->trace;
    json_array("calls");
    array_each (info, &trace->call_infos) {
        struct words name;
        api_display_name(info->name, name.text, sizeof name.text);
        begin_label(name.text, "");
        json_int("place", report_place_of(labels, (struct trace_place){info->site, info->frame}));
        json_object_end();
    }
    json_array_end();
    json_array("states");
    for (uint32_t at = 0; at < labels->states.entries.count; at++) {
        const struct state_label *label = intern_get(&labels->states, at);
        begin_label(thread_state_doing(label->state),
                    label->holder == NONE ? ""
                                          : words_of("thread %" PRId64 " holds the lock",
                                                     trace->threads.items[label->holder].id)
                                                .text);
        json_text("kind", vocabulary_word(&thread_states, label->state));
        json_int("place", label->place);
        json_object_end();
    }
    json_array_end();
    json_array("ranges");
    for (uint32_t at = 0; at < labels->ranges.entries.count; at++) {
        begin_label(words_cut(intern_get(&labels->ranges, at), NAME_WIDTH).text, "");
        json_object_end();
    }
    json_array_end();
}

static void places_json(const struct trace *trace, const struct intern *places)
{
    json_array("places");
    for (uint32_t at = 0; at < places->entries.count; at++) {
        const struct trace_place *place = intern_get(places, at);
        const struct trace_site *site =
            place->site == NONE ? NULL : &trace->sites.items[place->site];
        char *text = site ? site_text(site) : text_copy("");
        json_object(NULL);
        json_text("site", text);
        json_text("source", site ? site->source : "");
        json_int_if("frame", place->frame != NONE, place->frame);
        json_object_end();
        free(text);
    }
    json_array_end();
    json_array("frames");
    array_each (frame, &trace->frames) {
        char *text = site_text_of_frame(frame);
        json_object(NULL);
        json_text("text", text);
        json_text("shapes", frame->shapes);
        json_int_if("parent", frame->parent != NONE, frame->parent);
        json_bool("own", frame->is_own);
        json_object_end();
        free(text);
    }
    json_array_end();
}

static void touches_json(const struct trace *trace)
{
    json_array("regions");
    array_each (region, &trace->regions)
        json_text(NULL, data_of_region(trace, region).text);
    json_array_end();
    json_array("touches");
    array_each (set, &trace->touch_sets) {
        json_array(NULL);
        for (uint32_t at = set->first; at < set->first + set->count; at++)
            json_int(NULL, trace->touches.items[at]);
        json_array_end();
    }
    json_array_end();
}

void report_labels_json(struct report_labels *labels)
{
    const struct trace *trace = labels->model->trace;
    json_object("labels");
    json_array("stream");
    for (uint32_t op_config = 0; op_config < trace->op_configs.count; op_config++)
        op_config_json(labels->model, op_config);
    json_array_end();
    host_labels_json(labels);
    json_array("idle");
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        begin_label(cause ? cause_info(cause)->name : "", cause ? cause_info(cause)->summary : "");
        json_object_end();
    }
    json_array_end();
    json_object_end();
    places_json(trace, &labels->places);
    touches_json(trace);
    intern_free(&labels->places);
    intern_free(&labels->states);
    intern_free(&labels->ranges);
}
