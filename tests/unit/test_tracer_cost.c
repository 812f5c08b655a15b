#include "tests/unit/scene.h"
#include "viewer-cli/analysis/measure/tracer_cost.h"

enum {
    TAKEN_US = 20
};

/* The scene's cost, had the agent taken that long in each call. */
static struct tracer_cost cost_with(struct scene *scene, int32_t tracer_us)
{
    const struct model *model = scene_model(scene);
    array_each (call, &scene->trace.calls)
        call->tracer_ns = tracer_us * (int32_t)MICROSECOND_NS;
    return tracer_cost_of(model, scene->all);
}

/* Ten launches, 50 us apart, that queue behind the first and end at 1000 us. */
static void queue_ten(struct scene *scene)
{
    for (int64_t i = 0; i < 10; i++)
        kernel(scene, .stream = 1, .issued_us = 50 * i - 2, .start_us = 100 * i,
               .end_us = 100 * i + 100);
}

static void assert_calls_count(struct scene *scene, int64_t calls)
{
    struct tracer_cost cost = cost_with(scene, TAKEN_US);
    assert_in_range(cost.low_ns, calls * TAKEN_US * MICROSECOND_NS, cost.high_ns);
    assert_in_range(cost.high_ns, cost.low_ns, calls * (TAKEN_US + 2 * CALL_US) * MICROSECOND_NS);
    scene_free(scene);
}

TEST(every_call_before_a_late_launch_counts)
{
    struct scene scene = {0};
    queue_ten(&scene);
    kernel(&scene, .stream = 1, .issued_us = 1400, .start_us = 1402, .end_us = 1410);
    assert_calls_count(&scene, 11);
}

TEST(calls_that_the_gpu_never_waits_for_do_not)
{
    struct scene scene = {0};
    queue_ten(&scene);
    assert_calls_count(&scene, 1);
}

TEST(nor_do_those_before_a_wait_for_the_gpu)
{
    struct scene scene = {0};
    queue_ten(&scene);
    call(&scene, "cuCtxSynchronize", .start_us = 500, .end_us = 1005);
    kernel(&scene, .stream = 1, .issued_us = 1400, .start_us = 1402, .end_us = 1410);
    assert_calls_count(&scene, 2);
}

TEST(tracing_costs_no_more_than_the_gpu_waited)
{
    struct scene scene = {0};
    queue_ten(&scene);
    kernel(&scene, .stream = 1, .issued_us = 1030, .start_us = 1032, .end_us = 1040);
    scene_model(&scene);
    scene.all[0] = false;
    struct tracer_cost cost = cost_with(&scene, TAKEN_US);
    assert_int_equal(cost.low_ns, 30 * MICROSECOND_NS);
    assert_int_equal(cost.high_ns, 30 * MICROSECOND_NS);
    scene_free(&scene);
}

TEST(without_the_agent_s_times_the_range_is_wider)
{
    struct scene scene = {0};
    for (int64_t i = 0; i < 10; i++)
        kernel(&scene, .stream = 1, .issued_us = 50 * i - 2, .start_us = 50 * i,
               .end_us = 50 * i + 5);
    struct tracer_cost measured = cost_with(&scene, 1);
    struct tracer_cost older = cost_with(&scene, 0);
    assert_in_range(older.low_ns, 1, measured.low_ns - 1);
    assert_true(older.high_ns > measured.high_ns);
    scene.trace.processes.items[0].is_imported = true;
    assert_true(cost_with(&scene, 0).high_ns > older.high_ns);
    scene_free(&scene);
}
