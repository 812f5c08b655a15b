#include "viewer-cli/render/phrases/common.h"

#include "viewer-cli/job/notes.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"

enum {
    SHOWN_WARNINGS = 4
};

void render_failure_text(const struct health *health)
{
    if (*health->failure)
        text_wrapped(STYLE_BAD, "failed: ", "%s", health->failure);
}

void render_health_text(const struct health *health)
{
    render_failure_text(health);
    size_t count = health->warnings.count;
    size_t shown = count > SHOWN_WARNINGS ? SHOWN_WARNINGS - 1 : count;
    for (size_t i = 0; i < shown; i++)
        text_wrapped(STYLE_WARNING, "warning: ", "%s", health->warnings.items[i]);
    if (shown < count)
        text_wrapped(STYLE_WARNING, "warning: ", "%zu more, which \"ktrace info\" lists",
                     count - shown);
    if (count || *health->failure)
        text_blank();
}

void render_new_health_text(const struct subject *subject)
{
    struct health health = health_summary(subject->health);
    if (subject->reported_job)
        *health.failure = '\0';
    array_each (warning, &subject->health->warnings)
        if (!subject->reported_job || !notes_have_said(subject->reported_job, *warning))
            array_push(&health.warnings, *warning);
    render_health_text(&health);
    array_free(&health.warnings);
}

static void say_aside(enum style style, const char *label, const char *text)
{
    text_styled(stderr, style, label);
    text_styled(stderr, STYLE_PLAIN, text);
    fputc('\n', stderr);
}

void render_health_aside(const struct health *health)
{
    if (*health->failure)
        say_aside(STYLE_BAD, "failed: ", health->failure);
    array_each (warning, &health->warnings)
        say_aside(STYLE_WARNING, "warning: ", *warning);
}

void render_health_json(const struct health *health)
{
    json_object("health");
    json_bool("complete", health->is_complete);
    json_int("dropped_records", health->dropped_records);
    json_text("failure", *health->failure ? health->failure : NULL);
    json_array("warnings");
    array_each (warning, &health->warnings)
        json_text(NULL, *warning);
    json_array_end();
    json_object_end();
}

void render_no_work(const struct subject *subject)
{
    const struct trace *trace = subject->model->trace;
    const char *reason = "the program ran no kernel, copy or fill while it was being recorded";
    if (!subject->health->is_complete)
        reason = "recording failed or was cut short, or its work cannot be read";
    else if (!trace->processes.count)
        reason = "no process initialized CUDA";
    else if (!*trace->processes.items->command)
        reason =
            "the file holds no kernel, copy or fill; its profiler may not have recorded the GPU";
    if (trace->ops.count || subject->segments)
        text_line("No GPU work in this selection. The trace has work from %s to %s.",
                  words_moment(trace->first_ns).text, words_moment(trace->last_ns).text);
    else
        text_wrapped(STYLE_PLAIN, "", "No GPU work in this trace: %s.", reason);
}

void render_device_json(const struct trace *trace, uint32_t device, const struct usage *usage)
{
    json_int("id", trace->devices.items[device].id);
    json_text("name", trace->devices.items[device].name);
    json_int("kernels", usage->ops[OP_KERNEL]);
    json_int("copies", usage->ops[OP_COPY]);
    json_int("fills", usage->ops[OP_FILL]);
    json_int("streams", usage->streams);
    json_int("start_ns", usage->first_ns);
    json_int("span_ns", usage->span_ns);
    json_int("busy_ns", usage->busy_ns);
    json_int("idle_ns", usage->span_ns - usage->busy_ns);
    json_int("overlap_ns", usage->overlap_ns);
}

void render_op_id_json(const struct trace *trace, const char *key, uint32_t op)
{
    json_int_if(key, op != NONE, op == NONE ? 0 : trace->ops.items[op].id);
}

void render_error(const char *text, bool as_json)
{
    if (as_json) {
        json_begin();
        json_text("error", text);
        json_end();
    }
    fputs("ktrace: ", stderr);
    text_styled(stderr, STYLE_PLAIN, text);
    fputc('\n', stderr);
}
