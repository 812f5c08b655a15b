#include "viewer-cli/analysis/findings/ranking.h"

/* What the fix gains in the time that repeats, less what is surely the tracer's cost. A ceiling
 * counts for half. Moving kernels onto empty SMs, or rewriting one, must gain five times as much to
 * be of note, and so counts for a fifth. What is too small to be of note counts for nothing. */
static int64_t score_of(const struct finding *finding)
{
    const struct gain *gain = &finding->fix.gain;
    if (finding->rank_class == CLASS_ONE_OFF || finding->is_lone_copy ||
        (double)gain->ns < OF_NOTE * (double)finding->span_ns)
        return 0;
    /* Reading less often changes the algorithm, so only what the replay shows of it counts. */
    bool reads_less = finding->fix.advice && finding->fix.advice->reads_back;
    int64_t counted_ns = gain->is_ceiling && !reads_less ? gain->high_ns : gain->ns;
    double ns = (double)max64(counted_ns - finding->tracer_low_ns, 0) / (gain->is_ceiling ? 2 : 1);
    bool may_not_work =
        cause_has(finding->cause, CAUSE_FILLS_SMS | CAUSE_REWRITES) && !finding->dominates;
    return (int64_t)(may_not_work ? ns * OF_NOTE / LARGE_GAIN : ns);
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    const int orders[] = {
        compare64(a->rank_class == CLASS_MINOR, b->rank_class == CLASS_MINOR),
        compare64(a->repeats_fix, b->repeats_fix),
        compare64(score_of(b), score_of(a)),
        compare64(b->gain.ns, a->gain.ns),
        compare64(b->evidence.waited_ns, a->evidence.waited_ns),
        compare64(a->device, b->device),
        compare64(a->cause, b->cause),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

/* A slow kernel has no fix, only a ceiling. */
static bool says_more(const struct finding *finding, const struct finding *slow)
{
    return finding->device == slow->device && finding->rank_class != CLASS_MINOR &&
           finding->rank_class != CLASS_ONE_OFF && !finding->repeats_fix &&
           (!finding->fix.gain.is_ceiling || finding->cause == CAUSE_SMALL_GRID) &&
           4 * finding->fix.gain.ns >= slow->fix.gain.ns;
}

void findings_rank(finding_list *findings)
{
    array_sort(findings, compare_findings);
    for (size_t at = 0; at + 1 < findings->count; at++) {
        struct finding *pair = &findings->items[at];
        if (finding_lacks_fix(&pair[0]) && says_more(&pair[1], &pair[0])) {
            struct finding slow = pair[0];
            pair[0] = pair[1];
            pair[1] = slow;
        }
    }
}
