/* From waits to findings: ranks, masks and phases. */
#include "tests/unit/scene.h"

static struct overlap overlap_of(struct scene *scene)
{
    const struct model *model = scene_model(scene);
    struct overlap overlap;
    overlap_analyse(&overlap, model, scene->all);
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
        assert_int_equal(finding->standing, STANDING_MASKED);
        assert_near(finding->joint_gain_ns, 1000 * MICROSECOND_NS, 20 * MICROSECOND_NS);
    }
    assert_near(overlap.devices.items[0].together_gain_ns, 1000 * MICROSECOND_NS,
                20 * MICROSECOND_NS);
    assert_int_equal(overlap.devices.items[0].verdict, VERDICT_SERIALIZED);
    overlap_free(&overlap);
    scene_free(&scene);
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
    assert_int_equal(overlap.findings.items[1].standing, STANDING_ONE_OFF);
    assert_int_equal(overlap.devices.items[0].verdict, VERDICT_SERIALIZED);
    overlap_free(&overlap);
    scene_free(&scene);
}

TEST(stream_order_comes_last_among_the_findings_of_note)
{
    struct scene scene = {0};
    for (int64_t at = 0; at < 8800; at += 1100) {
        kernel(&scene, .stream = 1, .issued_us = at - 2, .start_us = at, .end_us = at + 500);
        kernel(&scene, .stream = 1, .start_us = at + 501, .end_us = at + 1000);
        call(&scene, "cuCtxSynchronize", .start_us = at + 5, .end_us = at + 1090);
    }
    struct overlap overlap = overlap_of(&scene);
    const struct finding *findings = overlap.findings.items;
    assert_int_equal(findings[0].cause, CAUSE_HOST_SYNC);
    assert_int_equal(findings[1].cause, CAUSE_STREAM_ORDER);
    assert_true(findings[1].gain_ns > findings[0].gain_ns);
    assert_int_equal(overlap.devices.items[0].verdict, VERDICT_ONE_STREAM);
    overlap_free(&overlap);
    scene_free(&scene);
}
