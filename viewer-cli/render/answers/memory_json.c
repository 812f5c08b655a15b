#include "viewer-cli/render/answers/memory_json.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/phrases/common.h"
#include "viewer-cli/render/phrases/holdings.h"
#include "viewer-cli/render/phrases/shortage.h"

#include <math.h>

static void stacks_json(const struct trace *trace, const holding_list *stacks)
{
    json_array("stacks");
    array_each (stack, stacks) {
        frame_texts frames = holding_frames(trace, stack->place);
        json_object(NULL);
        json_array("frames");
        array_each (frame, &frames)
            json_text(NULL, *frame);
        json_array_end();
        json_int("bytes", stack->bytes);
        json_int("allocations", stack->count);
        json_object_end();
        frame_texts_free(&frames);
    }
    json_array_end();
}

static void reading_json(const struct device_memory *memory)
{
    const struct memory_reading *reading = &memory->level->fullest.reading;
    if (!reading->total_bytes) {
        json_null("driver");
        return;
    }
    json_object("driver");
    json_int("at_ns", reading->at_ns);
    json_int("used_bytes", reading->used_bytes);
    json_array("parts");
    for (unsigned part = 0; part < MEMORY_PART_COUNT; part++) {
        json_object(NULL);
        json_text("kind", memory_part_words(part)->key);
        json_int("bytes", memory->parts[part]);
        json_object_end();
    }
    json_array_end();
    json_object_end();
}

static void device_json(const struct memory_report *report, const struct device_memory *memory)
{
    const struct trace *trace = report->use->ledger.trace;
    const struct level *level = memory->program;
    const struct growth *growth = &memory->growth;
    json_object(NULL);
    json_int("id", trace->devices.items[memory->device].id);
    json_text("name", trace->devices.items[memory->device].name);
    json_int("peak_bytes", level->peak_bytes);
    json_int_if("peak_ns", level->peak_bytes, level->peak_ns);
    json_int_if("total_bytes", memory->total_bytes, memory->total_bytes);
    json_int_if("room_bytes", memory->room_bytes >= 0, memory->room_bytes);
    json_int_if("step", memory->step, memory->step);
    json_text("phase", memory->phase);
    json_text("range", memory->range);
    json_bool("hides_tensors", memory->hides_tensors);
    int64_t chart[CHART_COLUMNS];
    level_chart(level, chart);
    json_ints("chart", chart, CHART_COLUMNS);
    render_holdings_json(trace, "lines", &memory->lines, 1);
    if (report->is_by_stack)
        stacks_json(trace, &memory->stacks);
    render_holdings_json(trace, "library_lines", &memory->library_lines, 1);
    reading_json(memory);
    json_int_if("growth_bytes", growth->steps > 0, growth->step_bytes);
    render_holdings_json(trace, "growth_lines", &growth->lines, growth->steps);
    json_int_if("runs_out_at_step", memory->last_step, memory->last_step);
    json_int_if("lasting_bytes", memory->step_bytes, memory->lasting_bytes);
    json_int_if("step_bytes", memory->step_bytes, memory->step_bytes);
    json_real("batch_factor", memory->batch_factor > 0 ? memory->batch_factor : NAN);
    render_shortage_json("failure",
                         memory_report_has_failure(report, memory) ? report->shortage : NULL);
    json_object_end();
}

void render_memory_json(const struct memory_report *report)
{
    const struct memory_use *use = report->use;
    json_begin();
    render_health_json(report->subject->health);
    json_int("from_ns", use->levels.from_ns);
    json_int("to_ns", use->levels.to_ns);
    json_bool("is_partial", memory_use_is_partial(use));
    json_array("devices");
    array_each (memory, &use->devices)
        device_json(report, memory);
    json_array_end();
    json_object("pinned");
    json_int("peak_bytes", use->levels.elsewhere[LOCATION_PINNED].peak_bytes);
    render_holdings_json(use->ledger.trace, "lines", &use->pinned_lines, 1);
    json_object_end();
    json_int("managed_bytes", use->levels.elsewhere[LOCATION_MANAGED].peak_bytes);
    json_int("refusals", use->refusals.count);
    json_end();
}

void render_least_room_json(const struct least_room *least)
{
    if (!least->devices) {
        json_null("least_room");
        return;
    }
    json_object("least_room");
    json_text("trace", least->trace);
    json_int("device", least->device);
    json_int_if("rank", least->rank >= 0, least->rank);
    json_int("room_bytes", least->room_bytes);
    json_object_end();
}
