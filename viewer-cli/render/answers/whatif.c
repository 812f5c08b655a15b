#include "viewer-cli/render/answers/whatif.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/assumptions.h"
#include "viewer-cli/render/phrases/gain.h"
#include "viewer-cli/render/phrases/strip.h"

#include <inttypes.h>

enum {
    BAR_COLUMNS = 40
};

static struct words change_of(const struct whatif *whatif, int64_t span_ns)
{
    return words_change(whatif->recorded_ns - span_ns, whatif->recorded_ns - whatif->paused_ns,
                        whatif->is_ceiling);
}

static char *describe_next(const struct model *model, const struct whatif *whatif)
{
    const struct next_limit *next = &whatif->next;
    const struct trace_op_config *op_config = trace_op_config_of(model->trace, next->longest_op);
    if (next->cause)
        return text_format(
            "%s; removing that too would gain %s %s more", cause_info(next->cause)->name,
            cause_has(next->cause, CAUSE_IS_CEILING | CAUSE_REWRITES) ? "at most" : "about",
            words_duration(next->gain_ns).text);
    struct words share =
        words_share(min64(next->longest_ns, whatif->predicted_ns), whatif->predicted_ns);
    if (op_config->kind == OP_KERNEL)
        return text_format("the work itself; %s runs for %s of the time%s",
                           words_kernel(model->trace, op_config).text, share.text,
                           next->fills_gpu ? ", and fills the GPU" : "");
    return text_format("the work itself; %s %s run for %s of the time",
                       op_config->kind == OP_COPY
                           ? vocabulary_word(&copy_directions, op_config->direction)
                           : "the",
                       op_config->kind == OP_COPY ? "copies" : "fills", share.text);
}

static void print_steps(const struct whatif *whatif)
{
    int64_t longest_ns = 1;
    array_each (step, &whatif->steps)
        longest_ns = max64(longest_ns, step->predicted_ns);
    struct table_text table = {.alignment = "rrrl"};
    table_row(&table, "streams", "span", "gain", "");
    array_each (step, &whatif->steps) {
        static const char bar[BAR_COLUMNS + 1] = "========================================";
        int columns = (int)(BAR_COLUMNS * (double)step->predicted_ns / (double)longest_ns + 0.5);
        table_row(&table, words_of("%" PRIu32, step->streams).text,
                  words_duration(step->predicted_ns).text,
                  words_share(whatif->recorded_ns - step->predicted_ns, whatif->recorded_ns).text,
                  words_of("%.*s%s", columns, bar,
                           step->streams == whatif->levels_off_at ? "  levels off" : "")
                      .text);
    }
    text_blank();
    table_print(&table, 2);
}

void render_whatif_text(const struct subject *subject, const struct scenario *scenario,
                        const struct whatif *whatif)
{
    const struct model *model = subject->model;
    render_new_health_text(subject);
    text_line("recorded:  %s (%s in a replay with nothing changed)",
              words_duration(whatif->recorded_ns).text, words_duration(whatif->replayed_ns).text);
    text_wrapped(STYLE_STRONG, "predicted: ", "%s, between %s and %s; that %s",
                 words_duration(whatif->predicted_ns).text, words_duration(whatif->low_ns).text,
                 words_duration(whatif->high_ns).text,
                 change_of(whatif, whatif->predicted_ns).text);
    array_each (steady, &whatif->steady)
        text_wrapped(
            STYLE_STRONG, "steady state: ",
            "%s of that on GPU %" PRId64 ", which is what \"ktrace overlap\" covers, gains %s",
            words_duration(steady->span_ns).text, model->trace->devices.items[steady->device].id,
            words_gain(&steady->gain, steady->span_ns).text);
    if (whatif->flags)
        text_wrapped(STYLE_STRONG, "at best:   ",
                     "%s, with no cost at all for %s or for launching. No rewrite, on the host or "
                     "the device, gets below that: it %s",
                     words_duration(whatif->floor_ns).text,
                     words_count(whatif->flags, "small copy", "small copies").text,
                     change_of(whatif, whatif->floor_ns).text);
    char *next = describe_next(model, whatif);
    text_wrapped(STYLE_STRONG, "next limit: ", "%s", next);
    free(next);

    text_blank();
    text_line("before:");
    render_strip(model->trace, &whatif->before);
    text_line("after:");
    render_strip(model->trace, &whatif->after);
    render_strip_axis(model->trace, &whatif->before);
    if (whatif->steps.count)
        print_steps(whatif);

    text_blank();
    text_line("This assumes:");
    assumption_list assumptions = assumptions_of(model, scenario, whatif);
    array_each (assumption, &assumptions)
        text_wrapped(STYLE_PLAIN, "- ", "%s", *assumption);
    assumptions_free(&assumptions);
}

static void next_json(const struct model *model, const struct whatif *whatif)
{
    char *note = describe_next(model, whatif);
    json_object("next");
    json_text("cause", whatif->next.cause ? cause_info(whatif->next.cause)->name : NULL);
    json_int("gain_ns", whatif->next.gain_ns);
    json_text("note", note);
    json_object_end();
    free(note);
}

void render_whatif_json(const struct subject *subject, const struct scenario *scenario,
                        const struct whatif *whatif)
{
    json_begin();
    render_health_json(subject->health);
    json_int("recorded_ns", whatif->recorded_ns);
    json_int("replayed_ns", whatif->replayed_ns);
    json_int("predicted_ns", whatif->predicted_ns);
    json_int("low_ns", whatif->low_ns);
    json_int("high_ns", whatif->high_ns);
    json_bool("is_ceiling", whatif->is_ceiling);
    json_array("steady");
    array_each (steady, &whatif->steady) {
        json_object(NULL);
        json_int("device", subject->model->trace->devices.items[steady->device].id);
        json_int("start_ns", steady->start_ns);
        json_int("span_ns", steady->span_ns);
        render_gain_json("", &steady->gain);
        json_object_end();
    }
    json_array_end();
    json_int_if("floor_ns", whatif->flags, whatif->floor_ns);
    json_array("assumptions");
    assumption_list assumptions = assumptions_of(subject->model, scenario, whatif);
    array_each (assumption, &assumptions)
        json_text(NULL, *assumption);
    assumptions_free(&assumptions);
    json_array_end();
    if (whatif->before.rows.count)
        next_json(subject->model, whatif);
    else
        json_null("next");
    json_int_if("unit_ops", whatif->loop.iterations, whatif->loop.length);
    json_int_if("units", whatif->loop.iterations, whatif->loop.iterations);
    json_int_if("levels_off_at", whatif->steps.count, whatif->levels_off_at);
    json_array("streams");
    array_each (step, &whatif->steps) {
        json_object(NULL);
        json_int("streams", step->streams);
        json_int("predicted_ns", step->predicted_ns);
        json_object_end();
    }
    json_array_end();
    json_end();
}
