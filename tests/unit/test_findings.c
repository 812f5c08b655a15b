/* From waits to findings: ranks, masks and phases. */
#include "tests/unit/scene.h"
#include "viewer-cli/analysis/findings/ranking.h"

static struct overlap overlap_of(struct scene *scene)
{
    struct overlap overlap;
    overlap_analyse(&overlap, scene_totals(scene));
    return overlap;
}

TEST(causes_that_mask_each_other_gain_together)
{
    struct scene scene = {0};
    kernel(&scene, .stream = BLOCKING_STREAM, .issued_us = -2, .start_us = 0, .end_us = 1000);
    call(&scene, "cuCtxSynchronize", .start_us = 1, .end_us = 1005);
    kernel(&scene, .stream = LEGACY_STREAM, .start_us = 1010, .end_us = 2010);
    struct overlap overlap = overlap_of(&scene);
    assert_int_equal(overlap.findings.count, 2);
    array_each (finding, &overlap.findings) {
        assert_int_equal(finding->rank_class, CLASS_MASKED);
        assert_near(finding->joint_gain.ns, 1000 * MICROSECOND_NS, 20 * MICROSECOND_NS);
    }
    assert_near(overlap.devices.items[0].together.all.ns, 1000 * MICROSECOND_NS,
                20 * MICROSECOND_NS);
    assert_int_equal(overlap.devices.items[0].verdict, VERDICT_SERIALIZED);
    overlap_free(&overlap);
    scene_free(&scene);
}

static struct finding finding_of(enum cause cause, enum rank_class rank_class, int64_t gain_ns,
                                 bool is_ceiling)
{
    struct gain gain = {.ns = gain_ns, .high_ns = gain_ns, .is_ceiling = is_ceiling};
    return (struct finding){
        .cause = cause, .rank_class = rank_class, .gain = gain, .span_ns = 1000, .fix.gain = gain};
}

TEST(findings_rank_by_their_fix_s_gain_in_the_time_that_repeats)
{
    finding_list findings = {0};
    array_push(&findings, finding_of(CAUSE_LAZY_LOAD, CLASS_ONE_OFF, 900, false));
    array_push(&findings, finding_of(CAUSE_HOST_BUSY, CLASS_OF_NOTE, 800, true));
    array_last(&findings)->fix.gain = (struct gain){.ns = 100, .high_ns = 100, .is_ceiling = true};
    array_push(&findings, finding_of(CAUSE_HOST_SYNC, CLASS_OF_NOTE, 500, true));
    array_push(&findings, finding_of(CAUSE_LAUNCH_BOUND, CLASS_OF_NOTE, 300, false));
    array_push(&findings, finding_of(CAUSE_SMALL_GRID, CLASS_REWRITE, 960, true));
    findings_rank(&findings);
    const enum cause expected[] = {CAUSE_LAUNCH_BOUND, CAUSE_HOST_SYNC, CAUSE_SMALL_GRID,
                                   CAUSE_HOST_BUSY, CAUSE_LAZY_LOAD};
    for (size_t rank = 0; rank < COUNT_OF(expected); rank++)
        assert_int_equal(findings.items[rank].cause, expected[rank]);
    findings_free(&findings);
}

TEST(start_up_does_not_bury_what_repeats)
{
    struct scene scene = {0};
    kernel(&scene, .name = "init", .stream = 1, .issued_us = -2, .start_us = 0, .end_us = 50);
    call(&scene, "cuModuleLoadData", .start_us = 100, .end_us = 499990);
    for (int64_t step = 0, at = 500000; step < 10; step++, at += 1020) {
        uint32_t stream = step % 2 ? 2 : 1;
        kernel(&scene, .stream = stream, .issued_us = at, .start_us = at + 2, .end_us = at + 1002);
        call(&scene, "cuStreamSynchronize", .stream = stream, .start_us = at + 1,
             .end_us = at + 1010);
    }
    struct overlap overlap = overlap_of(&scene);
    assert_int_equal(overlap.findings.items[0].cause, CAUSE_HOST_SYNC);
    assert_int_equal(overlap.findings.items[1].cause, CAUSE_SLOW_CALL);
    assert_int_equal(overlap.findings.items[1].rank_class, CLASS_ONE_OFF);
    assert_int_equal(overlap.devices.items[0].verdict, VERDICT_SERIALIZED);
    overlap_free(&overlap);
    scene_free(&scene);
}

TEST(a_wait_that_closes_each_step_does_not_make_one_stream_serialized)
{
    struct scene scene = {0};
    for (int64_t at = 0; at < 8800; at += 1100) {
        kernel(&scene, .stream = 1, .issued_us = at - 2, .start_us = at, .end_us = at + 500);
        kernel(&scene, .stream = 1, .start_us = at + 501, .end_us = at + 1000);
        call(&scene, "cuCtxSynchronize", .start_us = at + 5, .end_us = at + 1090);
    }
    struct overlap overlap = overlap_of(&scene);
    const struct finding *findings = overlap.findings.items;
    assert_int_equal(findings[0].cause, CAUSE_STREAM_ORDER);
    assert_int_equal(findings[1].cause, CAUSE_HOST_SYNC);
    assert_true(findings[0].gain.ns > 5 * findings[1].gain.ns);
    assert_int_equal(overlap.devices.items[0].verdict, VERDICT_ONE_STREAM);
    overlap_free(&overlap);
    scene_free(&scene);
}

static void pause_recording(struct scene *scene, uint32_t process, int64_t start_us, int64_t end_us)
{
    struct record_overhead pause = {.start_ns = SECOND_NS + start_us * MICROSECOND_NS,
                                    .end_ns = SECOND_NS + end_us * MICROSECOND_NS,
                                    .kind = OVERHEAD_PAUSED};
    array_push(&scene->records,
               (struct scene_record){process, {.type = RECORD_OVERHEAD, .as.overhead = pause}});
}

TEST(a_pause_in_one_process_hides_nothing_of_another)
{
    struct scene scene = {0};
    pause_recording(&scene, 1, 0, 30000);
    kernel(&scene, .stream = 1, .issued_us = -2, .start_us = 0, .end_us = 1000);
    uint32_t late =
        kernel(&scene, .stream = 1, .issued_us = 9998, .start_us = 10000, .end_us = 11000);
    uint32_t held = kernel(&scene, .stream = 1, .start_us = 20000, .end_us = 21000);
    assert_wait(&scene, late, CAUSE_HOST_BUSY, NONE);
    assert_wait(&scene, held, CAUSE_UNEXPLAINED, NONE);
    enum verdict verdict;
    struct finding finding = scene_finding(&scene, &verdict);
    assert_int_equal(finding.cause, CAUSE_HOST_BUSY);
    assert_int_equal(finding.span_ns, 21000 * MICROSECOND_NS);
    scene_free(&scene);
}

TEST(a_pause_in_its_own_process_is_left_out_of_the_span)
{
    struct scene scene = {0};
    pause_recording(&scene, 0, 1000, 9000);
    kernel(&scene, .stream = 1, .issued_us = -2, .start_us = 0, .end_us = 1000);
    uint32_t late =
        kernel(&scene, .stream = 1, .issued_us = 9998, .start_us = 10000, .end_us = 11000);
    assert_wait(&scene, late, CAUSE_PROFILER, NONE);
    assert_int_equal(usage_measure(&scene.model, NULL, scene.all).paused_ns, 8000 * MICROSECOND_NS);
    scene_free(&scene);
}

TEST(a_flush_in_another_process_hides_none_in_this_one)
{
    struct scene scene = {0};
    struct record_overhead flush = {.start_ns = SECOND_NS,
                                    .end_ns = 2 * SECOND_NS,
                                    .kind = OVERHEAD_PROFILER_FLUSH,
                                    .thread = 7};
    array_push(&scene.records,
               (struct scene_record){1, {.type = RECORD_OVERHEAD, .as.overhead = flush}});
    flush.start_ns += 100 * MICROSECOND_NS;
    scene_add(&scene, (struct record){.type = RECORD_OVERHEAD, .as.overhead = flush});
    kernel(&scene, .stream = 1, .issued_us = -2, .start_us = 0, .end_us = 50);
    uint32_t late = kernel(&scene, .stream = 1, .called_us = 100, .issued_us = 3000,
                           .start_us = 3002, .end_us = 3050);
    assert_wait(&scene, late, CAUSE_PROFILER, NONE);
    scene_free(&scene);
}

TEST(a_synchronization_that_outlasts_all_known_work_gains_only_its_known_part)
{
    struct scene scene = {0};
    kernel(&scene, .stream = 1, .issued_us = -2, .start_us = 0, .end_us = 100);
    call(&scene, "cuCtxSynchronize", .start_us = 1, .end_us = 20000);
    uint32_t late = kernel(&scene, .stream = 1, .start_us = 20005, .end_us = 20100);
    assert_wait(&scene, late, CAUSE_UNEXPLAINED, 1);
    assert_gain(&scene, CAUSE_HOST_SYNC, 1100, 20);
    scene_free(&scene);
}

TEST(each_ordering_gate_has_a_rank_of_its_own)
{
    int causes[ORDERING_GATE_COUNT + 1] = {0};
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        assert_in_range(cause_info(cause)->tie_rank, 0, ORDERING_GATE_COUNT);
        causes[cause_info(cause)->tie_rank]++;
    }
    for (int rank = 1; rank <= ORDERING_GATE_COUNT; rank++)
        assert_int_equal(causes[rank], 1);
}
