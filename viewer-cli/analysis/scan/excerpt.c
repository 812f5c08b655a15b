#include "viewer-cli/analysis/scan/excerpt.h"

#include "viewer-cli/analysis/scan/excerpt_data.h"
#include "viewer-cli/analysis/scan/window_weights.h"

#include <inttypes.h>

/* A choice: an excerpt that is further off than this share of the span makes gains rough. */
#define ROUGH 0.01

static void weigh_alone(double *weights, const struct excerpt_windows *windows, int64_t at_ns)
{
    size_t past = FIRST_NOT(i, windows->all.count, windows->all.items[i].from_ns <= at_ns);
    weights[past ? past - 1 : 0] = 1;
}

/* Returns the mismatch. */
static double weigh_windows(double *weights, const struct excerpt_windows *windows,
                            const struct device_totals *devices, size_t device_count)
{
    /* The last window is no whole one. */
    weigh_alone(weights, windows, INT64_MAX);
    for (size_t index = 0; index < device_count; index++) {
        const struct device_totals *device = &devices[index];
        weigh_alone(weights, windows, device->steady.usage.first_ns);
        if (device->steady.usage.last_ns < device->whole.usage.last_ns)
            weigh_alone(weights, windows, device->steady.usage.last_ns);
    }
    double mismatch = 0;
    for (size_t first = 0, end = 0; first < windows->all.count; first = ++end) {
        while (end < windows->all.count && weights[end] == 0)
            end++;
        mismatch = greater(mismatch, window_weights_fit(windows, first, end, weights));
    }
    return mismatch;
}

static char *describe(const struct extract *excerpt, const struct device_totals *devices,
                      size_t device_count, size_t pieces, double mismatch)
{
    int64_t replayed = 0;
    int64_t all = 0;
    for (uint32_t op = 0; op < excerpt->trace.ops.count; op++)
        replayed += excerpt->visible[op] && excerpt->trace.weights[op] > 0;
    for (size_t device = 0; device < device_count; device++)
        all += usage_op_count(&devices[device].whole.usage);
    return text_format(
        "totals are exact, but gains come from replaying an excerpt: %" PRId64 " of %" PRId64
        " operations, in %zu pieces that match the run to %.1f%%%s; --read whole replays all",
        replayed, all, pieces, greater(100 * mismatch, 0.1),
        mismatch > ROUGH ? ", so gains are rough" : "");
}

bool excerpt_load(struct extract *excerpt, struct segments *segments,
                  const struct excerpt_windows *windows, const struct device_totals *devices,
                  size_t device_count)
{
    size_t count = windows->all.count;
    double *weights = memory_zeroed(count, sizeof *weights);
    double mismatch = weigh_windows(weights, windows, devices, device_count);
    ARRAY(struct piece) pieces = {0};
    for (size_t i = 0; i < count; i++)
        if (weights[i] > 0)
            array_push(&pieces,
                       (struct piece){.from_ns = windows->all.items[i].from_ns,
                                      .to_ns = i + 1 < count ? windows->all.items[i + 1].from_ns
                                                             : INT64_MAX,
                                      .weight = weights[i]});
    /* A fix can let one step run into the next, so a step leads up to each piece. */
    struct extract_order order = {.pieces = pieces.items,
                                  .count = pieces.count,
                                  .depth = DEPTH_ALL,
                                  .lead_ns = windows->step_ns,
                                  .is_weighed = true};
    bool ok =
        segments_extract(segments, excerpt, order) && excerpt_data_judge(excerpt, segments, order);
    if (ok && pieces.count)
        array_push(&segments->health.warnings,
                   describe(excerpt, devices, device_count, pieces.count, mismatch));
    array_free(&pieces);
    free(weights);
    return ok;
}
