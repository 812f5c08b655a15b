#include "viewer-cli/analysis/preview.h"

#include "viewer-cli/analysis/selection.h"
#include "viewer-cli/analysis/strip.h"

enum {
    FEW_OPS = 200,
    MOST_OPS = 20000,
};

static struct interval window_of(const struct model *model, const bool *scope,
                                 const struct device_overlap *device, const struct finding *finding)
{
    const struct usage *usage =
        finding->standing == STANDING_ONE_OFF ? &device->whole : &device->steady;
    struct interval whole = {usage->first_ns, usage->last_ns};
    if (usage_op_count(usage) <= FEW_OPS)
        return whole;
    const struct wait *example = &finding->evidence.example;
    struct interval window = strip_window_around(model, scope, whole, example->op);
    if (example->blocker != NONE && example->blocker + MOST_OPS > example->op)
        window.start_ns =
            min64(window.start_ns, model->trace->ops.items[example->blocker].start_ns);
    return window;
}

/* One that gains only with the others is shown with them. */
static cause_set causes_to_fix(const struct overlap *overlap, const struct finding *finding)
{
    cause_set causes = CAUSE_BIT(finding->cause);
    array_each (other, &overlap->findings)
        if (finding->standing == STANDING_MASKED && other->device == finding->device &&
            (other->standing == STANDING_OF_NOTE || other->standing == STANDING_MASKED))
            causes |= CAUSE_BIT(other->cause);
    return causes;
}

static track_list predict(const struct model *model, const bool *scope, cause_set causes)
{
    uint32_t first = selection_first(model, scope);
    struct schedule schedule;
    replay_run(&schedule, model, &(struct scenario){causes, .scope = scope, .first_op = first});
    track_list tracks = tracks_of_schedule(model, &schedule, scope);
    int64_t drift_ns =
        usage_measure(model, &schedule, scope).first_ns - model->trace->ops.items[first].start_ns;
    array_each (track, &tracks) {
        array_each (span, &track->spans) {
            span->start_ns -= drift_ns;
            span->end_ns -= drift_ns;
        }
    }
    schedule_free(&schedule);
    return tracks;
}

struct preview preview_of(const struct model *model, const bool *selected,
                          const struct overlap *overlap, const struct finding *finding)
{
    struct preview preview = {0};
    bool *scope = selection_on_device(model, selected, finding->device);
    array_each (device, &overlap->devices)
        if (device->device == finding->device)
            preview.window = window_of(model, scope, device, finding);
    for (uint32_t op = 0; op < model->trace->ops.count; op++) {
        int64_t start_ns = model->trace->ops.items[op].start_ns;
        scope[op] &= start_ns >= preview.window.start_ns && start_ns <= preview.window.end_ns;
    }
    if ((finding->gain.ns || finding->joint_gain.ns) && selection_first(model, scope) != NONE)
        preview.predicted = predict(model, scope, causes_to_fix(overlap, finding));
    free(scope);
    return preview;
}
