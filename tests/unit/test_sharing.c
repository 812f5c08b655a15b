/* Kernels that share the SMs: mixes, slowdowns, priorities, and what tracing adds to their blocks.
 */
#include "tests/unit/scene.h"
#include "viewer-cli/analysis/findings/whatif.h"
#include "viewer-cli/analysis/kernels/mixes.h"
#include "viewer-cli/analysis/kernels/pairing.h"
#include "viewer-cli/analysis/kernels/tracing_slowdown.h"

static struct mixes mixes_of(struct trace_op_config first, struct trace_op_config second)
{
    struct trace_device device = {.arch = *arch_find(9, 0), .sms = SCENE_SMS};
    struct mixes mixes;
    mixes_analyse(&mixes, &device, (const struct trace_op_config *[]){&first, &second},
                  (int64_t[]){1, 1});
    return mixes;
}

TEST(a_mix_asks_for_the_shared_memory_that_one_kernel_would_not_select)
{
    struct mixes mixes = mixes_of(
        (struct trace_op_config){
            .threads = 512, .registers = 32, .shared_config_bytes = INT64_C(8) * KIB},
        (struct trace_op_config){.threads = 256,
                                 .registers = 32,
                                 .dynamic_shared_bytes = INT64_C(99) * KIB,
                                 .shared_config_bytes = INT64_C(228) * KIB});
    assert_int_equal(mixes.fullest.count, 1);
    assert_int_equal(mixes.fullest.items[0].blocks[0], 3);
    assert_int_equal(mixes.fullest.items[0].blocks[1], 2);
    assert_int_equal(mixes.chosen.blocks[0], 2);
    assert_int_equal(mixes.chosen.carveout_percent, 89); /* 2 + 200 of 228 KiB */
    mixes_free(&mixes);
}

TEST(no_mix_fits_beside_a_block_that_takes_all_registers)
{
    struct mixes mixes = mixes_of((struct trace_op_config){.threads = 256, .registers = 255},
                                  (struct trace_op_config){.threads = 32, .registers = 16});
    assert_int_equal(mixes.fullest.count, 0);
    assert_int_equal(mixes.lacking, LIMITER_REGISTERS);
    mixes_free(&mixes);
}

/* Two kernels run side by side for `together_us`, or never for 0. Then they take 1 ms each, in
 * turn. */
static void add_pair(struct scene *scene, int64_t together_us)
{
    const char *const names[] = {"a", "b"};
    for (uint32_t side = 0; together_us && side < 2; side++)
        kernel(scene, .name = names[side], .stream = 1 + side, .blocks = SCENE_SMS, .threads = 256,
               .issued_us = 3 * (int64_t)side - 5, .start_us = side, .end_us = side + together_us);
    for (int64_t side = 0, at = 3000; side < 2; side++, at += 1010) {
        kernel(scene, .name = names[side], .stream = 1 + (uint32_t)side, .blocks = SCENE_SMS,
               .threads = 256, .issued_us = at - 2, .start_us = at, .end_us = at + 1000);
        call(scene, "cuCtxSynchronize", .start_us = at, .end_us = at + 1005);
    }
}

static struct whatif without_synchronizing(int64_t together_us)
{
    struct scene scene = {0};
    add_pair(&scene, together_us);
    scene_model(&scene);
    uint32_t first = together_us ? 2 : 0;
    scene.all[0] = scene.all[1] = !first;
    struct whatif whatif;
    whatif_analyse(&whatif, scene_totals(&scene),
                   &(struct scenario){.removed = CAUSE_BIT(CAUSE_HOST_SYNC),
                                      .scope = scene.all,
                                      .first_op = first});
    whatif_free(&whatif);
    scene_free(&scene);
    return whatif;
}

TEST(a_seen_slowdown_sets_the_prediction_and_narrows_its_range)
{
    assert_near(without_synchronizing(1000).predicted_ns, 1000 * MICROSECOND_NS,
                20 * MICROSECOND_NS);
    struct whatif seen = without_synchronizing(1900);
    assert_near(seen.predicted_ns, 1900 * MICROSECOND_NS, 20 * MICROSECOND_NS);
    struct whatif unseen = without_synchronizing(0);
    assert_true(unseen.low_ns < 1000 * MICROSECOND_NS && unseen.high_ns > 2000 * MICROSECOND_NS);
    assert_true(2 * (seen.high_ns - seen.low_ns) < unseen.high_ns - unseen.low_ns);
}

TEST(overlap_that_slows_both_as_much_as_turns_did_not_pay)
{
    for (int64_t together_us = 1250; together_us <= 2000; together_us += 750) {
        struct scene scene = {0};
        add_pair(&scene, together_us);
        const struct model *model = scene_model(&scene);
        const struct trace_op *ops = scene.trace.ops.items;
        struct pairing_survey survey = {.op_configs = {ops[0].op_config, ops[1].op_config}};
        struct segment segment = segment_whole(model, scene.all);
        pairing_add(&survey, &segment);
        struct pairing pairing = pairing_finish(&survey);
        assert_near((int64_t)(1000 * pairing.slowdowns[0]), together_us, 5);
        assert_int_equal(pairing.in_turn_ns, 2000 * MICROSECOND_NS);
        assert_int_equal(pairing.paid, together_us < 2000);
        scene_free(&scene);
    }
}

TEST(priority_lets_a_kernel_in_between_the_waves_of_another)
{
    struct scene scene = {0};
    kernel(&scene, .stream = 1, .blocks = 20 * SCENE_SMS, .threads = 1024, .issued_us = -2,
           .start_us = 0, .end_us = 1000);
    uint32_t small = kernel(&scene, .name = "small", .stream = 2, .start_us = 1001, .end_us = 1011);
    const struct model *model = scene_model(&scene);
    int32_t priorities[SCENE_PROCESSES * SCENE_STREAMS] = {0};
    priorities[trace_placement_of(&scene.trace, scene_index(&scene, small))->stream] = -1;
    struct schedule schedule;
    replay_run(&schedule, model, &(struct scenario){.priorities = priorities});
    assert_true(schedule.start_ns[scene_index(&scene, small)] <= 100 * MICROSECOND_NS);
    schedule_free(&schedule);
    scene_free(&scene);
}

static struct tracing_slowdown stretch_of(uint32_t waves, int64_t block_us, uint32_t registers)
{
    struct scene scene = {0};
    kernel(&scene, .stream = 1, .blocks = waves * SCENE_SMS * (256 / registers), .threads = 256,
           .registers = registers, .issued_us = -2, .start_us = 0, .end_us = waves * block_us);
    const struct model *model = scene_model(&scene);
    const struct op_config_time *times = scene_totals(&scene)->times;
    struct tracing_slowdown stretch = tracing_slowdown_find(model, times);
    scene_free(&scene);
    return stretch;
}

TEST(only_kernels_of_many_short_blocks_are_said_to_be_stretched)
{
    assert_true(stretch_of(100, 2, 64).any_work);
    assert_true(stretch_of(100, 66, 32).on_clock);
    assert_false(stretch_of(100, 66, 32).any_work);
    assert_int_equal(stretch_of(100, 66, 64).op_config, NONE);
    assert_int_equal(stretch_of(100, 500, 32).op_config, NONE);
    assert_int_equal(stretch_of(2, 2, 32).op_config, NONE);
}
