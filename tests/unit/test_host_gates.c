/* Operations that the host issued late: what held the thread, and what the fix gains. */
#include "tests/unit/scene.h"

static void assert_call_holds(const char *name, struct call_spec spec, enum cause cause)
{
    struct scene scene = {0};
    uint32_t first = kernel(&scene, .stream = 1, .issued_us = -2, .start_us = 0, .end_us = 1000);
    call(&scene, "cuEventRecord", .stream = 1, .event = 9);
    spec.start_us = 5;
    spec.end_us = 1010;
    scene_call(&scene, name, spec);
    uint32_t second = kernel(&scene, .stream = 2, .start_us = 1015, .end_us = 2015);
    assert_wait(&scene, second, cause, first);
    assert_gain(&scene, cause, 1000, 20);
    scene_free(&scene);
}

TEST(each_kind_of_synchronization_holds_the_thread)
{
    assert_call_holds("cuCtxSynchronize_v2", (struct call_spec){0}, CAUSE_HOST_SYNC);
    assert_call_holds("cuStreamSynchronize_ptsz", (struct call_spec){.stream = 1}, CAUSE_HOST_SYNC);
    assert_call_holds("cuEventSynchronize", (struct call_spec){.event = 9}, CAUSE_HOST_SYNC);
    assert_call_holds("cuEventQuery", (struct call_spec){.event = 9, .polled = true},
                      CAUSE_HOST_SYNC);
}

TEST(a_free_waits_for_running_kernels)
{
    assert_call_holds("cuMemFree_v2", (struct call_spec){0}, CAUSE_ALLOCATION);
}

TEST(an_allocation_beside_running_work_is_innocent)
{
    struct scene scene = {0};
    kernel(&scene, .stream = 1, .issued_us = -2, .start_us = 0, .end_us = 20000);
    call(&scene, "cuMemAlloc_v2", .start_us = 5, .end_us = 200);
    kernel(&scene, .stream = 2, .start_us = 205, .end_us = 20205);
    enum verdict verdict;
    assert_int_equal(scene_finding(&scene, &verdict).cause, CAUSE_NONE);
    assert_int_equal(verdict, VERDICT_OVERLAPPED);
    scene_free(&scene);
}

static void assert_download_holds(const char *name, bool is_pageable, enum cause cause)
{
    struct scene scene = {0};
    kernel(&scene, .stream = 1, .issued_us = -2, .start_us = 0, .end_us = 1000);
    uint32_t download = copy(&scene, .stream = 1, .call = name, .is_pageable = is_pageable,
                             .called_us = 1, .issued_us = 1015, .start_us = 1003, .end_us = 1005);
    uint32_t second = kernel(&scene, .stream = 2, .start_us = 1020, .end_us = 2020);
    assert_wait(&scene, second, cause, download);
    assert_gain(&scene, cause, 1010, 20);
    scene_free(&scene);
}

TEST(a_synchronous_copy_holds_the_thread)
{
    assert_download_holds("cuMemcpyDtoH_v2", false, CAUSE_BLOCKING_COPY);
}

TEST(an_asynchronous_copy_to_pageable_memory_does_too)
{
    assert_download_holds("cuMemcpyDtoHAsync_v2", true, CAUSE_PAGEABLE_COPY);
}

static void upload_and_compute(struct scene *scene, int64_t start_us)
{
    copy(scene, .stream = 1, .direction = COPY_TO_DEVICE, .is_pageable = true, .bytes = 50000000,
         .called_us = start_us - 5, .issued_us = start_us + 4950, .start_us = start_us,
         .end_us = start_us + 5000);
    kernel(scene, .stream = 1, .start_us = start_us + 5003, .end_us = start_us + 6003);
}

TEST(a_pinned_copy_runs_at_the_assumed_speed)
{
    struct scene scene = {0};
    for (int64_t round = 0; round < 10; round++) {
        upload_and_compute(&scene, round * 6015);
        call(&scene, "cuCtxSynchronize", .start_us = round * 6015 + 4960,
             .end_us = round * 6015 + 6005);
    }
    assert_gain(&scene, CAUSE_PAGEABLE_COPY, 40000, 200);
    scene_free(&scene);
}

TEST(pinning_for_one_copy_costs_more_than_it_gains)
{
    struct scene scene = {0};
    upload_and_compute(&scene, 0);
    scene_model(&scene);
    struct forecast forecast = forecast_start(&scene.model, scene.all, NULL);
    struct scenario scenario = {.removed = CAUSE_BIT(CAUSE_PAGEABLE_COPY)};
    assert_near(forecast_try(&forecast, &scenario).gain_ns, (4 - 19) * MILLISECOND_NS,
                20 * MICROSECOND_NS);
    forecast_free(&forecast);
    scene_free(&scene);
}

TEST(growing_local_memory_drains_the_device)
{
    struct scene scene = {0};
    uint32_t first = kernel(&scene, .stream = 1, .local_total_bytes = 100, .issued_us = -2,
                            .start_us = 0, .end_us = 1000);
    uint32_t second = kernel(&scene, .stream = 2, .local_total_bytes = 900, .called_us = 1,
                             .issued_us = 1100, .start_us = 1102, .end_us = 2102);
    assert_wait(&scene, second, CAUSE_LOCAL_MEMORY, first);
    assert_gain(&scene, CAUSE_LOCAL_MEMORY, 1100, 20);
    scene_free(&scene);
}

TEST(blocking_launches_need_the_setting)
{
    struct scene scene = {0};
    scene_add(&scene, (struct record){.type = RECORD_SETTING, .text = "CUDA_LAUNCH_BLOCKING=1"});
    uint32_t first = kernel(&scene, .stream = 1, .called_us = -6, .issued_us = 1005, .start_us = 0,
                            .end_us = 1000);
    uint32_t second = kernel(&scene, .stream = 2, .called_us = 1006, .issued_us = 2017,
                             .start_us = 1012, .end_us = 2012);
    assert_wait(&scene, second, CAUSE_LAUNCH_BLOCKING, first);
    assert_gain(&scene, CAUSE_LAUNCH_BLOCKING, 1000, 20);
    scene_free(&scene);
}

TEST(a_full_queue_starves_another_stream)
{
    struct scene scene = {0};
    uint32_t first = kernel(&scene, .stream = 1, .issued_us = -2, .start_us = 0, .end_us = 1000);
    kernel(&scene, .stream = 1, .called_us = 1, .issued_us = 1004, .start_us = 1006,
           .end_us = 1100);
    overhead(&scene, OVERHEAD_QUEUE_FULL, 2, 1002);
    uint32_t other = kernel(&scene, .stream = 2, .start_us = 1009, .end_us = 3009);
    assert_wait(&scene, other, CAUSE_QUEUE_FULL, first);
    assert_gain(&scene, CAUSE_QUEUE_FULL, 1000, 20);
    scene_free(&scene);
}

/* Two kernels, with the thread and the GPU idle for 5 ms in between. */
static uint32_t host_work_between_kernels(struct scene *scene)
{
    kernel(scene, .stream = 1, .issued_us = -2, .start_us = 0, .end_us = 100);
    return kernel(scene, .stream = 1, .issued_us = 5100, .start_us = 5102, .end_us = 5202);
}

TEST(a_long_time_outside_cuda_is_host_work)
{
    struct scene scene = {0};
    assert_wait(&scene, host_work_between_kernels(&scene), CAUSE_HOST_BUSY, NONE);
    assert_gain(&scene, CAUSE_HOST_BUSY, 5000, 10);
    scene_free(&scene);
}

TEST(time_outside_that_the_tracer_fills_is_not)
{
    struct scene scene = {0};
    overhead(&scene, OVERHEAD_PROFILER_BUFFER, 100, 5000);
    assert_wait(&scene, host_work_between_kernels(&scene), CAUSE_PROFILER, NONE);
    scene_free(&scene);
}

TEST(dropped_records_are_not_blamed_on_the_host)
{
    struct scene scene = {0};
    scene_add(&scene, (struct record){.type = RECORD_HEALTH,
                                      .as.health = {.count = 40, .kind = HEALTH_DROPPED}});
    assert_wait(&scene, host_work_between_kernels(&scene), CAUSE_UNEXPLAINED, NONE);
    scene_free(&scene);
}

TEST(any_other_long_call_is_slow)
{
    struct scene scene = {0};
    call(&scene, "cuGraphInstantiateWithFlags", .start_us = 10, .end_us = 5090);
    assert_wait(&scene, host_work_between_kernels(&scene), CAUSE_SLOW_CALL, NONE);
    assert_gain(&scene, CAUSE_SLOW_CALL, 5000, 10);
    scene_free(&scene);
}

TEST(short_times_outside_are_launching)
{
    struct scene scene = {0};
    uint32_t last = NONE;
    for (int64_t at = 30; at <= 3000; at += 30)
        last = kernel(&scene, .stream = 1, .issued_us = at, .start_us = at + 2, .end_us = at + 7);
    assert_wait(&scene, last, CAUSE_LAUNCH_BOUND, NONE);
    assert_gain(&scene, CAUSE_LAUNCH_BOUND, INT64_C(99) * 25, 20);
    enum verdict verdict;
    assert_int_equal(scene_finding(&scene, &verdict).cause, CAUSE_LAUNCH_BOUND);
    assert_int_equal(verdict, VERDICT_STARVED);
    scene_free(&scene);
}

TEST(a_thread_that_was_handed_work_was_not_busy)
{
    struct scene scene = {0};
    kernel(&scene, .thread = 1, .stream = 1, .issued_us = -2, .start_us = 0, .end_us = 10);
    for (int64_t at = 100; at <= 5000; at += 100)
        kernel(&scene, .stream = 1, .issued_us = at, .start_us = at + 2, .end_us = at + 12);
    uint32_t backward = kernel(&scene, .thread = 1, .stream = 1, .issued_us = 5100,
                               .start_us = 5102, .end_us = 5112);
    assert_wait(&scene, backward, CAUSE_LAUNCH_BOUND, NONE);
    scene_free(&scene);
}
