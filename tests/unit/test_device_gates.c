/* Operations that were issued in time, and waited on the device. */
#include "tests/unit/scene.h"

enum {
    WAVE = SCENE_SMS * 16, /* blocks of 128 threads that fill the GPU */
};

TEST(a_stream_runs_in_order)
{
    struct scene scene = {0};
    uint32_t first = kernel(&scene, .stream = 1, .start_us = 0, .end_us = 1000);
    uint32_t second = kernel(&scene, .stream = 1, .start_us = 1001, .end_us = 2001);
    assert_wait(&scene, second, CAUSE_STREAM_ORDER, first);
    assert_gain(&scene, CAUSE_STREAM_ORDER, 1000, 10);
    scene_free(&scene);
}

TEST(a_stream_may_overlap_itself)
{
    struct scene scene = {0};
    kernel(&scene, .stream = 1, .start_us = 0, .end_us = 1000);
    kernel(&scene, .stream = 1, .start_us = 900, .end_us = 2000);
    const struct model *model = scene_model(&scene);
    struct usage usage = usage_measure(model, NULL, scene.all);
    assert_int_equal(usage.busy_ns, 2000 * MICROSECOND_NS);
    assert_int_equal(usage.overlap_ns, 0);
    scene_free(&scene);
}

TEST(a_stream_waits_for_the_latest_record_of_an_event)
{
    struct scene scene = {0};
    kernel(&scene, .stream = 3, .start_us = 0, .end_us = 500);
    call(&scene, "cuEventRecord", .stream = 3, .event = 9);
    uint32_t first = kernel(&scene, .stream = 1, .start_us = 0, .end_us = 1000);
    call(&scene, "cuEventRecord", .stream = 1, .event = 9);
    call(&scene, "cuStreamWaitEvent", .stream = 2, .event = 9);
    uint32_t second = kernel(&scene, .stream = 2, .start_us = 1003, .end_us = 2003);
    assert_wait(&scene, second, CAUSE_EVENT_WAIT, first);
    assert_gain(&scene, CAUSE_EVENT_WAIT, 1000, 10);
    scene_free(&scene);
}

TEST(the_default_stream_fences_both_ways)
{
    struct scene scene = {0};
    uint32_t first = kernel(&scene, .stream = BLOCKING_STREAM, .start_us = 0, .end_us = 1000);
    uint32_t fence = kernel(&scene, .stream = LEGACY_STREAM, .start_us = 1003, .end_us = 1010);
    uint32_t last = kernel(&scene, .stream = BLOCKING_STREAM + 1, .start_us = 1013, .end_us = 2013);
    assert_wait(&scene, fence, CAUSE_DEFAULT_STREAM, first);
    assert_wait(&scene, last, CAUSE_DEFAULT_STREAM, fence);
    assert_gain(&scene, CAUSE_DEFAULT_STREAM, 1010, 10);
    scene_free(&scene);
}

TEST(a_wait_beside_a_non_blocking_stream_is_not_the_fence)
{
    struct scene scene = {0};
    kernel(&scene, .stream = 1, .start_us = 0, .end_us = 1000);
    uint32_t late = kernel(&scene, .stream = LEGACY_STREAM, .start_us = 1003, .end_us = 1010);
    assert_wait(&scene, late, CAUSE_UNEXPLAINED, NONE);
    scene_free(&scene);
}

TEST(a_host_function_shows_in_the_wait_behind_it)
{
    struct scene scene = {0};
    kernel(&scene, .stream = 1, .start_us = 0, .end_us = 1000);
    call(&scene, "cuLaunchHostFunc", .stream = 1);
    uint32_t second = kernel(&scene, .stream = 1, .start_us = 3000, .end_us = 4000);
    assert_wait(&scene, second, CAUSE_HOST_CALLBACK, NONE);
    assert_gain(&scene, CAUSE_HOST_CALLBACK, 2000, 10);
    scene_free(&scene);
}

TEST(loading_code_waits_for_running_kernels)
{
    struct scene scene = {0};
    uint32_t first = kernel(&scene, .stream = 1, .issued_us = -2, .start_us = 0, .end_us = 1000);
    uint32_t second = kernel(&scene, .name = "new", .stream = 2, .called_us = 1, .issued_us = 40,
                             .start_us = 1008, .end_us = 2008);
    overhead(&scene, OVERHEAD_FUNCTION_LOAD, 3, 35);
    assert_wait(&scene, second, CAUSE_LAZY_LOAD, first);
    assert_gain(&scene, CAUSE_LAZY_LOAD, 980, 30);
    scene_free(&scene);
}

TEST(a_channel_moves_on_when_its_head_starts)
{
    struct scene scene = {0};
    kernel(&scene, .stream = 1, .channel = 1, .start_us = 0, .end_us = 1000);
    uint32_t head = kernel(&scene, .stream = 1, .channel = 1, .start_us = 1001, .end_us = 1101);
    uint32_t other = kernel(&scene, .stream = 2, .channel = 1, .start_us = 1003, .end_us = 2003);
    assert_wait(&scene, other, CAUSE_HARDWARE_QUEUE, head);
    assert_gain(&scene, CAUSE_HARDWARE_QUEUE, 900, 10);
    scene_free(&scene);
}

TEST(a_large_grid_lets_another_in_during_its_last_wave)
{
    struct scene scene = {0};
    uint32_t first =
        kernel(&scene, .stream = 1, .blocks = 10 * WAVE - 8, .start_us = 0, .end_us = 1000);
    uint32_t second =
        kernel(&scene, .stream = 2, .blocks = 10 * WAVE, .start_us = 905, .end_us = 2000);
    assert_wait(&scene, second, CAUSE_GPU_FULL, first);
    assert_gain(&scene, CAUSE_GPU_FULL, 0, 0);
    enum verdict verdict;
    assert_int_equal(scene_finding(&scene, &verdict).evidence.example.limiter, LIMITER_THREADS);
    assert_int_equal(verdict, VERDICT_FULL);
    scene_free(&scene);
}

TEST(sms_that_make_up_no_cluster_are_no_room)
{
    struct scene scene = {0};
    uint32_t first = kernel(&scene, .stream = 1, .blocks = 8, .shared_bytes = 150 * KIB,
                            .cluster_blocks = 4, .most_clusters = 2, .start_us = 0, .end_us = 1000);
    uint32_t second =
        kernel(&scene, .stream = 2, .blocks = 8, .shared_bytes = 150 * KIB, .cluster_blocks = 4,
               .most_clusters = 2, .start_us = 1002, .end_us = 2002);
    assert_wait(&scene, second, CAUSE_GPU_FULL, first);
    scene_free(&scene);
}

TEST(a_single_wave_can_make_room)
{
    struct scene scene = {0};
    uint32_t first = kernel(&scene, .stream = 1, .blocks = SCENE_SMS, .shared_bytes = 150 * KIB,
                            .start_us = 0, .end_us = 1000);
    uint32_t second = kernel(&scene, .stream = 2, .blocks = SCENE_SMS, .shared_bytes = 150 * KIB,
                             .start_us = 1002, .end_us = 2002);
    assert_wait(&scene, second, CAUSE_GPU_FULL, first);
    assert_int_equal(scene.model.ops[scene_index(&scene, second)].limiter, LIMITER_SHARED_MEMORY);
    assert_gain(&scene, CAUSE_GPU_FULL, 875, 10); /* side by side, each is a little slower */
    scene_free(&scene);
}

TEST(a_small_shared_memory_configuration_locks_a_kernel_out)
{
    struct scene scene = {0};
    uint32_t first = kernel(&scene, .stream = 1, .blocks = SCENE_SMS, .config_bytes = 32 * KIB,
                            .start_us = 0, .end_us = 1000);
    uint32_t second = kernel(&scene, .stream = 2, .blocks = SCENE_SMS, .shared_bytes = 150 * KIB,
                             .config_bytes = 164 * KIB, .start_us = 1002, .end_us = 2002);
    assert_wait(&scene, second, CAUSE_CARVEOUT, first);
    assert_gain(&scene, CAUSE_CARVEOUT, 875, 10);
    scene_free(&scene);
}

TEST(an_unknown_configuration_is_blamed_though_the_blocker_s_end_is_stamped_late)
{
    struct scene scene = {0};
    uint32_t first =
        kernel(&scene, .stream = 1, .blocks = SCENE_SMS, .start_us = 0, .end_us = 1002);
    uint32_t second = kernel(&scene, .stream = 2, .blocks = SCENE_SMS, .shared_bytes = 150 * KIB,
                             .start_us = 1000, .end_us = 2000);
    assert_wait(&scene, second, CAUSE_CARVEOUT, first);
    scene_free(&scene);
}

TEST(a_synchronization_between_full_kernels_gains_nothing)
{
    struct scene scene = {0};
    kernel(&scene, .stream = 1, .blocks = 20 * WAVE, .issued_us = -2, .start_us = 0,
           .end_us = 10000);
    call(&scene, "cuCtxSynchronize", .start_us = 1, .end_us = 10010);
    kernel(&scene, .stream = 2, .blocks = 20 * WAVE, .start_us = 10015, .end_us = 20015);
    enum verdict verdict;
    struct finding finding = scene_finding(&scene, &verdict);
    assert_int_equal(finding.cause, CAUSE_HOST_SYNC);
    assert_false(finding.is_of_note);
    assert_int_equal(verdict, VERDICT_FULL);
    scene_free(&scene);
}

TEST(copies_in_one_direction_take_turns)
{
    struct scene scene = {0};
    uint32_t large = copy(&scene, .stream = 1, .bytes = 50000000, .start_us = 0, .end_us = 1000);
    uint32_t small = copy(&scene, .stream = 2, .start_us = 1002, .end_us = 1005);
    kernel(&scene, .stream = 2, .start_us = 1008, .end_us = 3008);
    assert_wait(&scene, small, CAUSE_COPY_ENGINE, large);
    assert_gain(&scene, CAUSE_COPY_ENGINE, 1000, 10);
    scene_free(&scene);
}

TEST(dispatch_adds_up_on_tiny_kernels)
{
    struct scene scene = {0};
    for (int64_t at = 0; at < 300; at += 3)
        kernel(&scene, .stream = 1, .blocks = WAVE, .start_us = at, .end_us = at + 2);
    assert_gain(&scene, CAUSE_DISPATCH, 99, 1);
    scene_free(&scene);
}

TEST(another_process_can_have_the_device)
{
    struct scene scene = {0};
    uint32_t foreign = kernel(&scene, .process = 1, .stream = 1, .start_us = 0, .end_us = 2000);
    uint32_t own = kernel(&scene, .stream = 1, .start_us = 2100, .end_us = 3000);
    assert_wait(&scene, own, CAUSE_OTHER_PROCESS, foreign);
    scene_free(&scene);
}

TEST(a_late_start_with_every_gate_open_is_unexplained)
{
    struct scene scene = {0};
    kernel(&scene, .stream = 1, .start_us = 0, .end_us = 100);
    uint32_t late = kernel(&scene, .stream = 1, .start_us = 900, .end_us = 1000);
    assert_wait(&scene, late, CAUSE_UNEXPLAINED, NONE);
    scene_free(&scene);
}

TEST(an_operation_without_its_call_is_not_blamed_on_the_host)
{
    struct scene scene = {0};
    kernel(&scene, .stream = 1, .start_us = 0, .end_us = 100);
    uint32_t late =
        kernel(&scene, .stream = 1, .has_no_call = true, .start_us = 5000, .end_us = 5100);
    assert_wait(&scene, late, CAUSE_UNEXPLAINED, NONE);
    scene_free(&scene);
}
