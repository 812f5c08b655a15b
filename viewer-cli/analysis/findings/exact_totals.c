#include "viewer-cli/analysis/findings/exact_totals.h"

static void mend(int64_t *steady, int64_t exact, int64_t estimate)
{
    *steady = max64(0, *steady + exact - estimate);
}

static void mend_usage(struct usage *steady, const struct usage *exact,
                       const struct usage *estimate)
{
    for (int kind = 0; kind < OP_KIND_COUNT; kind++)
        mend(&steady->ops[kind], exact->ops[kind], estimate->ops[kind]);
    mend(&steady->span_ns, exact->span_ns, estimate->span_ns);
    mend(&steady->busy_ns, exact->busy_ns, estimate->busy_ns);
    mend(&steady->overlap_ns, exact->overlap_ns, estimate->overlap_ns);
    mend(&steady->no_work_ns, exact->no_work_ns, estimate->no_work_ns);
    mend(&steady->paused_ns, exact->paused_ns, estimate->paused_ns);
    mend(&steady->summed_ns, exact->summed_ns, estimate->summed_ns);
}

static void mend_copies(struct copy_load *steady, const struct copy_load *exact,
                        struct copy_load estimate)
{
    mend(&steady->copying_ns, exact->copying_ns, estimate.copying_ns);
    mend(&steady->computing_ns, exact->computing_ns, estimate.computing_ns);
    for (int way = 0; way < COPY_DIRECTION_COUNT; way++) {
        mend(&steady->by_direction[way].ns, exact->by_direction[way].ns,
             estimate.by_direction[way].ns);
        steady->by_direction[way].bytes +=
            exact->by_direction[way].bytes - estimate.by_direction[way].bytes;
    }
}

static void mend_communication(struct communication *steady, const struct communication *exact,
                               struct communication estimate)
{
    mend(&steady->kernels, exact->kernels, estimate.kernels);
    mend(&steady->total_ns, exact->total_ns, estimate.total_ns);
    mend(&steady->hidden_ns, exact->hidden_ns, estimate.hidden_ns);
}

static void count_wait(const struct model *model, void *tally, struct wait wait)
{
    wait_tally_add(tally, model, &wait);
}

static void mend_evidence(struct evidence *evidence, const struct wait_count *exact,
                          const struct wait_count *estimate)
{
    struct evidence mended = *evidence;
    for (int doubtful = 0; doubtful <= data_is_doubtful(evidence->data); doubtful++) {
        for (int kind = 0; kind < OP_KIND_COUNT; kind++)
            mend(&mended.ops[kind], exact[doubtful].ops[kind], estimate[doubtful].ops[kind]);
        mend(&mended.waited_ns, exact[doubtful].waited_ns, estimate[doubtful].waited_ns);
    }
    if (evidence_count(&mended))
        *evidence = mended;
}

void exact_totals_apply(struct device_overlap *device, finding_list *findings,
                        const struct model *model, const bool *whole, struct phases phases,
                        const struct device_census *known)
{
    struct usage estimate = usage_measure(model, NULL, whole);
    mend_usage(&device->steady, &known->usage, &estimate);
    mend(&device->replayed_ns, known->usage.span_ns, estimate.span_ns);
    device->steady.first_ns = phases.steady_from_ns;
    device->steady.last_ns = phases.steady_to_ns;
    mend_copies(&device->copies, &known->copies.load, copies_measure(model, whole));
    mend_communication(&device->communication, &known->communication,
                       collectives_measure(model, whole));

    struct wait_tally waits = {0};
    evidence_visit(model, whole, count_wait, &waits);
    array_each (finding, findings)
        if (finding->device == device->device && finding->standing != STANDING_ONE_OFF)
            mend_evidence(&finding->evidence, known->waits.of[finding->cause],
                          waits.of[finding->cause]);
}
