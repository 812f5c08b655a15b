#include "viewer-cli/analysis/scan/markers.h"

enum {
    ENOUGH_STEPS = 16, /* a choice: a part with fewer may show only a loop inside the steps */
};

/* Returns whether a device that has work there needs a longer part. */
static bool learn_on(struct step_marker *markers, const struct model *model, const bool *selected,
                     bool is_whole_run)
{
    bool needs_more = false;
    for (uint32_t device = 0; device < model->trace->devices.count; device++) {
        struct step_marker *own = &markers[(size_t)device * LOG_COUNT];
        bool *scope = selection_on_device(model, selected, device);
        if (own[LOG_LEARNT].steps < ENOUGH_STEPS && selection_first(model, scope) != NONE) {
            step_marker_free(&own[LOG_LEARNT]);
            own[LOG_LEARNT] = step_marker_learn(model, scope, is_whole_run);
            own[LOG_OUTER] = is_whole_run || own[LOG_LEARNT].sign == SIGN_REQUESTS
                                 ? (struct step_marker){0}
                                 : step_marker_learn_outer(model, scope);
            needs_more |= own[LOG_LEARNT].steps < ENOUGH_STEPS;
        }
        free(scope);
    }
    return needs_more;
}

/* Sets `needs_more` as learn_on returns it. */
static bool learn_on_piece(struct step_marker *markers, struct source source, struct piece piece,
                           bool *needs_more)
{
    struct extract extract = {0};
    bool ok = !source.segments ||
              segments_extract(
                  source.segments, &extract,
                  (struct extract_order){.pieces = &piece, .count = 1, .depth = DEPTH_ORDER});
    if (ok) {
        const struct model *model = source.segments ? &extract.model : source.model;
        const struct trace *trace = model->trace;
        bool *selected = memory_copy(source.segments ? extract.visible : source.selected,
                                     trace->ops.count, sizeof *selected);
        for (uint32_t op = 0; op < trace->ops.count; op++)
            selected[op] &= trace->ops.items[op].start_ns >= piece.from_ns &&
                            trace->ops.items[op].start_ns < piece.to_ns;
        *needs_more = learn_on(markers, model, selected,
                               piece.from_ns == INT64_MIN && piece.to_ns == INT64_MAX);
        free(selected);
    }
    extract_free(&extract);
    return ok;
}

bool markers_learn(struct step_marker *markers, struct source source, double place)
{
    for (size_t index = 0; index < source.model->trace->devices.count * LOG_COUNT; index++)
        markers[index] = (struct step_marker){.range_name = NONE, .loop = NONE};
    const struct segment_plan *plan = source.plan;
    bool needs_more = true;
    if (!plan || plan->rows <= LONG_TRACE_ROWS)
        return learn_on_piece(
            markers, source, (struct piece){.from_ns = INT64_MIN, .to_ns = INT64_MAX}, &needs_more);
    int64_t count = (int64_t)segment_plan_count(plan);
    const int64_t lengths[] = {1, min64(count, LONG_TRACE_ROWS / plan->segment_rows)};
    bool ok = true;
    for (size_t i = 0; ok && needs_more && i < COUNT_OF(lengths); i++) {
        size_t first = (size_t)(place * (double)(count - lengths[i]));
        ok = learn_on_piece(markers, source,
                            segment_plan_piece(plan, first, first + (size_t)lengths[i]),
                            &needs_more);
    }
    return ok;
}
