#include "viewer-cli/analysis/views/preview.h"

#include "viewer-cli/analysis/measure/selection.h"
#include "viewer-cli/analysis/measure/strip.h"

enum {
    FEW_OPS = 200,
    MOST_OPS = 20000,
};

struct search {
    const struct finding *finding;
    struct interval steady;
    uint32_t site; /* or NONE for any */
    ARRAY(struct wait) waits;
    double total_ns;
};

static void add_wait(const struct model *model, void *context, struct wait wait)
{
    struct search *search = context;
    const struct finding *finding = search->finding;
    int64_t start_ns = model->trace->ops.items[wait.op].start_ns;
    bool is_steady = start_ns > search->steady.start_ns && start_ns <= search->steady.end_ns;
    if (wait.cause != finding->cause || is_steady == (finding->rank_class == CLASS_ONE_OFF) ||
        (search->site != NONE && wait_site(model, &wait) != search->site) ||
        wait_data(model, &wait) != wait_data(model, &finding->evidence.example))
        return;
    array_push(&search->waits, wait);
    search->total_ns += (double)wait.waited_ns;
}

static int compare_waits(const void *left, const void *right)
{
    const struct wait *a = left;
    const struct wait *b = right;
    return a->waited_ns != b->waited_ns ? compare64(a->waited_ns, b->waited_ns)
                                        : compare64(a->op, b->op);
}

/* At the finding's chief site, half of the time is lost in shorter waits and half in longer ones.
 */
static struct wait typical_wait(const struct model *model, const bool *scope,
                                const struct device_overlap *device, const struct finding *finding)
{
    struct search search = {.finding = finding,
                            .steady = {device->steady.first_ns, device->steady.last_ns},
                            .site = finding->sites.count && !cause_has_parts(finding->cause)
                                        ? finding->sites.items->site
                                        : NONE};
    evidence_visit(model, scope, add_wait, &search);
    array_sort(&search.waits, compare_waits);
    struct wait typical = finding->evidence.example;
    double passed_ns = 0;
    for (size_t at = 0; at < search.waits.count && 2 * passed_ns < search.total_ns; at++) {
        typical = search.waits.items[at];
        passed_ns += (double)typical.waited_ns;
    }
    array_free(&search.waits);
    return typical;
}

static struct interval window_of(const struct model *model, const bool *scope,
                                 const struct device_overlap *device, const struct finding *finding,
                                 const struct wait *example)
{
    const struct usage *usage =
        finding->rank_class == CLASS_ONE_OFF ? &device->whole : &device->steady;
    struct interval whole = {usage->first_ns, usage->last_ns};
    if (usage_op_count(usage) <= FEW_OPS)
        return whole;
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
        if (finding->rank_class == CLASS_MASKED && other->device == finding->device &&
            (other->rank_class == CLASS_OF_NOTE || other->rank_class == CLASS_MASKED))
            causes |= CAUSE_BIT(other->cause);
    return causes;
}

static track_list predict(const struct model *model, const bool *scope, cause_set causes)
{
    uint32_t first = selection_first(model, scope);
    struct schedule schedule;
    replay_run(&schedule, model,
               &(struct scenario){.removed = causes, .scope = scope, .first_op = first});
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
    const struct device_overlap *device = overlap_device_of(overlap, finding);
    preview.example = typical_wait(model, scope, device, finding);
    preview.window = window_of(model, scope, device, finding, &preview.example);
    for (uint32_t op = 0; op < model->trace->ops.count; op++) {
        int64_t start_ns = model->trace->ops.items[op].start_ns;
        scope[op] &= start_ns >= preview.window.start_ns && start_ns <= preview.window.end_ns;
    }
    if ((finding->gain.ns || finding->joint_gain.ns) && selection_first(model, scope) != NONE)
        preview.predicted = predict(model, scope, causes_to_fix(overlap, finding));
    free(scope);
    return preview;
}
