/* What real applications add: captures, steps and collectives. */
#include "tests/unit/scene.h"

TEST(an_event_in_a_capture_orders_no_real_work)
{
    struct scene scene = {0};
    kernel(&scene, .stream = 1, .issued_us = -2, .start_us = 0, .end_us = 1000);
    call(&scene, "cuStreamBeginCapture_v2", .stream = 1);
    call(&scene, "cuLaunchKernel", .stream = 0);
    call(&scene, "cuEventRecord", .stream = 1, .event = 5);
    call(&scene, "cuStreamWaitEvent", .stream = 2, .event = 5);
    call(&scene, "cuLaunchHostFunc", .stream = 2);
    call(&scene, "cuStreamEndCapture", .stream = 1);
    uint32_t later =
        kernel(&scene, .stream = 2, .issued_us = 1000, .start_us = 1002, .end_us = 1100);
    const struct model *model = scene_model(&scene);
    for (uint32_t index = 0; index < scene.trace.calls.count; index++)
        assert_int_equal(model->calls[index].is_captured, index >= 2 && index <= 6);
    assert_wait(&scene, later, CAUSE_LAUNCH_BOUND, NONE);
    scene_free(&scene);
}

TEST(steps_are_found_in_the_launches_and_a_slow_first_one_is_warm_up)
{
    struct scene scene = {0};
    const char *const names[] = {"forward", "backward", "update"};
    for (int64_t i = 0, at = 0; i < 30; at += i < 3 ? 900 : 100, i++)
        kernel(&scene, .name = names[i % 3], .stream = 1, .issued_us = at - 2, .start_us = at,
               .end_us = at + 90);
    struct steps steps = scene_totals(&scene)->devices.items->steps;
    assert_int_equal(steps.all.count, 10);
    assert_int_equal(steps.warm_up, 1);
    assert_int_equal(steps.median_ns, 300 * MICROSECOND_NS);
    assert_int_equal(steps.all.items[4].busy_ns, 270 * MICROSECOND_NS);
    scene_free(&scene);
}

TEST(only_the_process_s_own_compute_hides_its_communication)
{
    struct scene scene = {0};
    kernel(&scene, .stream = 1, .issued_us = -5, .start_us = 0, .end_us = 300);
    kernel(&scene, .name = "ncclDevKernel_AllReduce", .stream = 2, .start_us = 100, .end_us = 1100);
    kernel(&scene, .process = 1, .stream = 1, .issued_us = 498, .start_us = 500, .end_us = 900);
    struct communication communication = scene_totals(&scene)->devices.items->whole.communication;
    assert_int_equal(communication.total_ns, 1000 * MICROSECOND_NS);
    assert_int_equal(communication.hidden_ns, 200 * MICROSECOND_NS);
    scene_free(&scene);
}
