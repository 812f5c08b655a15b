#include "viewer-cli/render/answers/steps.h"

#include "viewer-cli/render/answers/drift.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"

#include <inttypes.h>
#include <string.h>

static const char *range_name(const struct trace *trace, const struct steps *steps)
{
    return steps->range_name == NONE ? NULL : trace->names.items[steps->range_name].text;
}

static const char *const apart_names[APART_KIND_COUNT] = {"evaluation", "checkpoint",
                                                          "compilation"};

static struct words line_of(const struct trace *trace, uint32_t index)
{
    const struct trace_frame *frame = &trace->frames.items[index];
    return frame->line
               ? words_of("%s:%" PRId64, words_cut(basename(frame->file), 60).text, frame->line)
               : words_cut(frame->function, 60);
}

static struct words kind_of(const struct trace *trace, const struct steps *steps)
{
    const char *name = range_name(trace, steps);
    bool is_one = steps_steady_count(steps) == 1;
    if (name)
        return words_of("like `%s`", words_cut(name, 30).text);
    if (steps->are_requests)
        return words_of(is_one ? "request" : "requests");
    if (steps->loop != NONE)
        return words_of("from %s", line_of(trace, steps->loop).text);
    return words_of(steps->all.count == 1 ? "pass"
                    : is_one              ? "repeat of the launches"
                                          : "repeats of the launches");
}

void render_steps_line(const struct trace *trace, const struct steps *steps)
{
    if (!steps->all.count && steps->bursts)
        text_line("steps: none is whole in any of %" PRId64
                  " bursts; record with a longer --duration",
                  steps->bursts);
    if (!steps->all.count)
        return;
    char *text =
        text_format("%" PRId64 " %s", steps_steady_count(steps), kind_of(trace, steps).text);
    if (steps->micro_steps)
        text_append(&text, ", of %" PRId64 " micro-steps", steps->micro_steps);
    if (steps->layers)
        text_append(&text, "%s %" PRId64 " layers", steps->micro_steps ? " through" : ", of",
                    steps->layers);
    if (steps->bursts)
        text_append(&text, ", whole in %" PRId64 " bursts", steps->bursts);
    if (steps->warm_up)
        text_append(&text, ", after %zu of warm-up", steps->warm_up);
    if (steps->all.count == 1)
        text_append(&text, ", in %s", words_duration(steps->median_ns).text);
    else
        text_append(&text, ", each about %s (%s to %s)", words_duration(steps->median_ns).text,
                    words_duration(steps->shortest_ns).text,
                    words_duration(steps->longest_ns).text);
    int64_t epoch = steps_in_epoch(steps);
    if (epoch)
        text_append(&text, ", in %" PRId64 " epochs of %" PRId64,
                    ((int64_t)steps->all.count + steps->omitted) / epoch, epoch);
    text_wrapped(STYLE_PLAIN, "steps: ", "%s", text);
    free(text);
    for (const struct apart *apart = steps->apart; apart < steps->apart + APART_KIND_COUNT; apart++)
        if (apart->count)
            text_line("  apart from them: %s%s, %s, %s in all", apart_names[apart - steps->apart],
                      apart->frame == NONE
                          ? ""
                          : words_of(" at %s", line_of(trace, apart->frame).text).text,
                      words_count(apart->count, "time", "times").text,
                      words_duration(apart->time_ns).text);
}

static void apart_json(const struct trace *trace, const struct steps *steps)
{
    json_array("apart");
    for (const struct apart *apart = steps->apart; apart < steps->apart + APART_KIND_COUNT;
         apart++) {
        if (!apart->count)
            continue;
        json_object(NULL);
        json_text("kind", apart_names[apart - steps->apart]);
        json_text("site", apart->frame == NONE ? NULL : line_of(trace, apart->frame).text);
        json_int("count", apart->count);
        json_int("time_ns", apart->time_ns);
        json_object_end();
    }
    json_array_end();
}

void render_steps_field(const struct trace *trace, const struct steps *steps, bool with_each)
{
    if (!steps->all.count) {
        json_null("steps");
        return;
    }
    json_object("steps");
    json_text("range", range_name(trace, steps));
    json_int("count", steps_steady_count(steps));
    json_int("warm_up", (int64_t)steps->warm_up);
    json_int("median_ns", steps->median_ns);
    json_int("shortest_ns", steps->shortest_ns);
    json_int("longest_ns", steps->longest_ns);
    json_text("site", steps->loop == NONE ? NULL : line_of(trace, steps->loop).text);
    json_bool("are_requests", steps->are_requests);
    json_int_if("layers", steps->layers, steps->layers);
    json_int_if("micro_steps", steps->micro_steps, steps->micro_steps);
    json_int_if("in_epoch", steps_in_epoch(steps), steps_in_epoch(steps));
    json_int_if("bursts", steps->bursts, steps->bursts);
    apart_json(trace, steps);
    if (with_each) {
        json_int("omitted", steps->omitted);
        json_array("each");
        array_each (step, &steps->all) {
            json_object(NULL);
            json_int("start_ns", step->start_ns);
            json_int("duration_ns", step->end_ns - step->start_ns);
            json_int("busy_ns", step->busy_ns);
            json_int("operations", step->ops);
            json_int("apart_ns", step->apart_ns);
            json_object_end();
        }
        json_array_end();
    }
    json_object_end();
}

static int compare_longer(const void *left, const void *right)
{
    return compare64(*(const int64_t *)right, *(const int64_t *)left);
}

static int64_t shortest_shown(const struct steps *steps, size_t most_rows)
{
    if (steps->all.count <= most_rows)
        return 0;
    int64_t *lengths = memory_zeroed(steps->all.count, sizeof *lengths);
    for (size_t i = 0; i < steps->all.count; i++)
        lengths[i] = steps->all.items[i].end_ns - steps->all.items[i].start_ns;
    qsort(lengths, steps->all.count, sizeof *lengths, compare_longer);
    int64_t shortest_ns = lengths[most_rows - 1];
    free(lengths);
    return shortest_ns;
}

static void print_each(const struct steps *steps, size_t most_rows)
{
    struct table_text table = {.alignment = "rrrrrl"};
    table_row(&table, "step", "at", "time", "idle", "operations", "");
    int64_t shortest_ns = shortest_shown(steps, most_rows);
    size_t shown = 0;
    for (size_t i = 0; i < steps->all.count && shown < most_rows; i++) {
        const struct step *step = &steps->all.items[i];
        int64_t length_ns = step->end_ns - step->start_ns;
        if (length_ns < shortest_ns)
            continue;
        table_row(
            &table, words_of("%zu", i + 1).text, words_moment(step->start_ns).text,
            words_duration(length_ns).text, words_share(length_ns - step->busy_ns, length_ns).text,
            words_of("%" PRId64, step->ops).text,
            i < steps->warm_up ? "warm-up"
            : step->apart_ns ? words_of("%s of it apart", words_duration(step->apart_ns).text).text
                             : "");
        shown++;
    }
    table_print(&table, 2);
    if (shown < steps->all.count)
        text_line("  (and %zu quicker ones; see --top)", steps->all.count - shown);
    if (steps->omitted)
        text_line("  (of the first %zu; --from shows later ones)", steps->all.count);
}

static void print_idle(const struct device_totals *device)
{
    struct table_text table = {.alignment = "lr"};
    table_row(&table, "idle in a step", "mean");
    array_each (part, &device->parts)
        if (part->idle_ns > part->one_off_ns)
            table_row(
                &table, cause_info(part->cause)->name,
                words_duration(steps_share_of(&device->steps, part->idle_ns - part->one_off_ns,
                                              device->whole.usage.span_ns))
                    .text);
    table_print(&table, 2);
}

void render_steps_text(const struct subject *subject, size_t most_rows)
{
    const struct trace *trace = subject->model->trace;
    render_health_text(subject->health);
    if (!subject->totals->devices.count)
        render_no_work(subject);
    array_each (device, &subject->totals->devices) {
        if (device != subject->totals->devices.items)
            text_blank();
        text_styled(stdout, STYLE_STRONG, words_device(trace, device->device).text);
        text_line(
            "%s",
            device->steps.all.count ? ""
            : device->steps.bursts
                ? ": no burst holds whole steps; record with a longer --duration"
                : ": nothing repeats as steps do; mark them with an NVTX range called `step`");
        if (!device->steps.all.count)
            continue;
        render_steps_line(trace, &device->steps);
        text_blank();
        print_each(&device->steps, most_rows);
        text_blank();
        print_idle(device);
        render_drift_text(device, 2 * usage_op_count(&device->whole.usage) > LONG_TRACE_ROWS ||
                                      device->steps.bursts);
    }
}

void render_steps_json(const struct subject *subject)
{
    json_begin();
    render_health_json(subject->health);
    json_array("devices");
    array_each (device, &subject->totals->devices) {
        json_object(NULL);
        render_device_json(subject->model->trace, device->device, &device->whole.usage);
        render_steps_field(subject->model->trace, &device->steps, true);
        render_drift_json(device);
        json_object_end();
    }
    json_array_end();
    json_end();
}
