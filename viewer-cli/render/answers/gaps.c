#include "viewer-cli/render/answers/gaps.h"

#include "viewer-cli/render/answers/steps.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/parts.h"
#include "viewer-cli/render/phrases/sites.h"

#include <inttypes.h>

enum {
    SHOWN_RANGES = 15,
    SHOWN_PARTS = 5,
};

static bool has_one_off_phase(const struct device_totals *device)
{
    return device->phases.steady_from_ns > device->whole.usage.first_ns ||
           device->phases.steady_to_ns < device->whole.usage.last_ns;
}

static void print_parts(const struct device_totals *device, int64_t idle_ns)
{
    bool has_one_off = has_one_off_phase(device);
    struct table_text table = {.alignment = "lr"};
    table_row(&table, "cause", "idle", "share", "gaps", has_one_off ? "in steady state" : "");
    array_each (part, &device->parts)
        table_row(&table, cause_info(part->cause)->name, words_duration(part->idle_ns).text,
                  words_share(part->idle_ns, idle_ns).text, words_of("%" PRId64, part->gaps).text,
                  has_one_off ? words_duration(part->idle_ns - part->one_off_ns).text : "");
    table_print(&table, 2);
}

static void print_ranges(const struct trace *trace, const struct device_totals *device)
{
    struct table_text table = {.alignment = "lr"};
    table_row(&table, has_one_off_phase(device) ? "range, in the steady state" : "range",
              "host-busy", "all idle");
    for (size_t i = 0; i < device->ranges.count && i < SHOWN_RANGES; i++) {
        const struct range_part *part = &device->ranges.items[i];
        table_row(&table,
                  part->name == NONE ? "(outside any)"
                                     : words_cut(trace->names.items[part->name].text, 60).text,
                  words_duration(part->host_busy_ns).text, words_duration(part->idle_ns).text);
    }
    table_print(&table, 2);
    if (device->ranges.count > SHOWN_RANGES)
        text_line("  (and %zu more; see --json)", device->ranges.count - SHOWN_RANGES);
    if (device->ranges.count == 1 && device->ranges.items->name == NONE)
        text_line("  No idle time is in an NVTX range: mark the host's phases, and record with "
                  "\"ktrace run\".");
    text_blank();
}

static void print_longest(const struct trace *trace, const struct device_totals *device)
{
    struct table_text table = {.alignment = "rrlrl"};
    table_row(&table, "longest gaps", "at", "mostly", "op", "that ended it");
    array_each (gap, &device->longest) {
        const struct idle_stretch *stretch = &gap->stretch;
        table_row(
            &table, words_duration(stretch->end_ns - stretch->start_ns).text,
            words_moment(stretch->start_ns).text,
            words_of("%s%s", cause_info(gap->cause)->name, gap->is_one_off ? ", one-off" : "").text,
            words_of("%" PRId64, gap->next.id).text,
            words_cut(words_op_row(trace, &gap->next).text, 40).text);
    }
    table_print(&table, 2);
}

/* How much a gap would tell about the host. */
static int telling(const struct gap *gap)
{
    return 2 * (gap->parts.all.count > 0) + !gap->is_one_off;
}

static void print_host_in_longest(const struct model *model, const struct device_totals *device)
{
    const struct gap *gap = device->longest.items;
    array_each (other, &device->longest)
        if (telling(other) > telling(gap))
            gap = other;
    if (!gap->parts.all.count && gap->outside.site == NONE)
        return;
    text_blank();
    text_line("In the gap before op %" PRId64 ", the host was:", gap->next.id);
    if (gap->parts.all.count)
        render_parts_text(model->trace, &gap->parts, SHOWN_PARTS, 0, "  ");
    else
        render_place_of_wait(model->trace, gap->outside, "  ");
}

static void print_device(const struct subject *subject, const struct device_totals *device)
{
    const struct trace *trace = subject->model->trace;
    int64_t idle_ns = device->whole.usage.span_ns - device->whole.usage.busy_ns;
    text_styled(stdout, STYLE_STRONG, words_device(trace, device->device).text);
    text_line(": this %s left it idle for %s of %s (%s)",
              subject->is_filtered ? "selection" : "program", words_duration(idle_ns).text,
              words_duration(device->whole.usage.span_ns).text,
              words_share(idle_ns, device->whole.usage.span_ns).text);
    if (has_one_off_phase(device))
        text_line("steady state: %s from %s",
                  words_duration(device->phases.steady_to_ns - device->phases.steady_from_ns).text,
                  words_moment(device->phases.steady_from_ns).text);
    render_steps_line(trace, &device->steps);
    if (!idle_ns)
        return;
    text_blank();
    print_parts(device, idle_ns);
    text_blank();
    if (device->ranges.count)
        print_ranges(trace, device);
    print_longest(trace, device);
    print_host_in_longest(subject->model, device);
    text_blank();
    text_line("more: ktrace why %s %" PRId64, subject->path, device->longest.items->next.id);
}

void render_gaps_text(const struct subject *subject)
{
    render_health_text(subject->health);
    if (!subject->totals->devices.count)
        render_no_work(subject);
    array_each (device, &subject->totals->devices) {
        if (device != subject->totals->devices.items)
            text_blank();
        print_device(subject, device);
    }
}

static void device_json(const struct trace *trace, const struct device_totals *device)
{
    json_object(NULL);
    render_device_json(trace, device->device, &device->whole.usage);
    json_array("causes");
    array_each (part, &device->parts) {
        json_object(NULL);
        json_text("cause", cause_info(part->cause)->name);
        json_int("idle_ns", part->idle_ns);
        json_int("one_off_ns", part->one_off_ns);
        json_int("count", part->gaps);
        json_object_end();
    }
    json_array_end();
    render_steps_field(trace, &device->steps, false);
    json_array("ranges");
    array_each (part, &device->ranges) {
        json_object(NULL);
        json_text("range", part->name == NONE ? NULL : trace->names.items[part->name].text);
        json_int("host_busy_ns", part->host_busy_ns);
        json_int("idle_ns", part->idle_ns);
        json_object_end();
    }
    json_array_end();
    json_array("gaps");
    array_each (gap, &device->longest) {
        json_object(NULL);
        json_int("start_ns", gap->stretch.start_ns);
        json_int("duration_ns", gap->stretch.end_ns - gap->stretch.start_ns);
        json_text("cause", cause_info(gap->cause)->name);
        json_bool("one_off", gap->is_one_off);
        json_int("op", gap->next.id);
        render_parts_json(trace, &gap->parts, false);
        json_object_end();
    }
    json_array_end();
    json_object_end();
}

void render_gaps_json(const struct subject *subject)
{
    json_begin();
    render_health_json(subject->health);
    json_array("devices");
    array_each (device, &subject->totals->devices)
        device_json(subject->model->trace, device);
    json_array_end();
    json_end();
}
