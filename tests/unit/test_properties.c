/* What must hold for any timeline. Random programs are run by a plain simulator, which notes each
 * ordering that it obeys; random noise stands for traces that contradict themselves. */
#include "tests/unit/scene.h"

#include <string.h>

enum {
    SEEDS = 150,
    STEPS = 60,
    EVENTS = 3,
};

static const uint32_t streams[] = {1, 2, LEGACY_STREAM, BLOCKING_STREAM, BLOCKING_STREAM + 1};

struct ordering {
    uint32_t earlier, later;
    enum cause cause;
};

typedef ARRAY(struct ordering) ordering_list;

struct work {
    uint32_t op; /* 0 for none */
    int64_t end_us;
};

struct program {
    struct scene *scene;
    uint64_t seed;
    int64_t now_us;
    struct work tails[COUNT_OF(streams)], events[EVENTS];
    struct work awaited[COUNT_OF(streams)]; /* through an event, by the stream's next kernel */
    struct work host_awaited;
    ordering_list orderings;
};

static void obey(struct program *program, int64_t *ready_us, struct work earlier, enum cause cause)
{
    if (!earlier.op)
        return;
    *ready_us = max64(*ready_us, earlier.end_us);
    array_push(&program->orderings, (struct ordering){.earlier = earlier.op,
                                                      .later = program->scene->correlation + 1,
                                                      .cause = cause});
}

static bool fences(uint32_t one, uint32_t other)
{
    return (one == LEGACY_STREAM && other >= BLOCKING_STREAM) ||
           (other == LEGACY_STREAM && one >= BLOCKING_STREAM);
}

static void launch(struct program *program, size_t index)
{
    int64_t issued_us = program->now_us += CALL_US;
    int64_t ready_us = issued_us;
    obey(program, &ready_us, program->tails[index], CAUSE_STREAM_ORDER);
    obey(program, &ready_us, program->awaited[index], CAUSE_EVENT_WAIT);
    obey(program, &ready_us, program->host_awaited, CAUSE_HOST_SYNC);
    for (size_t other = 0; other < COUNT_OF(streams); other++)
        if (fences(streams[index], streams[other]))
            obey(program, &ready_us, program->tails[other], CAUSE_DEFAULT_STREAM);
    int64_t end_us = ready_us + 4 + random_below(&program->seed, 400);
    uint32_t op = kernel(program->scene, .stream = streams[index], .issued_us = issued_us,
                         .start_us = ready_us + 2, .end_us = end_us);
    program->tails[index] = (struct work){op, end_us};
    program->awaited[index] = (struct work){0};
}

/* Each record and wait is next to a launch, so that what it covers is that one kernel. */
static void take_step(struct program *program)
{
    size_t index = random_below(&program->seed, COUNT_OF(streams));
    uint32_t event = random_below(&program->seed, EVENTS);
    uint32_t choice = random_below(&program->seed, 10);
    program->now_us += 1 + random_below(&program->seed, choice == 9 ? 3000 : 30);
    if (choice < 2) {
        call(program->scene, "cuStreamWaitEvent", .end_us = program->now_us += CALL_US,
             .stream = streams[index], .event = event + 1);
        program->awaited[index] = program->events[event];
    }
    launch(program, index);
    if (choice >= 2 && choice < 5) {
        call(program->scene, "cuEventRecord", .end_us = program->now_us += CALL_US,
             .stream = streams[index], .event = event + 1);
        program->events[event] = program->tails[index];
    } else if (choice == 5) {
        call(program->scene, "cuStreamSynchronize", .start_us = program->now_us,
             .end_us = program->tails[index].end_us + 5, .stream = streams[index]);
        program->now_us = program->tails[index].end_us + 5;
        program->host_awaited = program->tails[index];
    }
}

static ordering_list add_program(struct scene *scene, uint64_t seed)
{
    struct program program = {.scene = scene, .seed = seed};
    for (int step = 0; step < STEPS; step++)
        take_step(&program);
    return program.orderings;
}

static void add_noise(struct scene *scene, uint64_t seed)
{
    static const char *const names[] = {
        "cuCtxSynchronize",  "cuStreamSynchronize", "cuEventSynchronize", "cuEventRecord",
        "cuStreamWaitEvent", "cuLaunchHostFunc",    "cuMemFree",          "cuModuleLoad"};
    for (int step = 0; step < STEPS; step++) {
        uint32_t draws[10];
        for (size_t i = 0; i < COUNT_OF(draws); i++)
            draws[i] = random_below(&seed, 5000);
        uint32_t stream = streams[draws[0] % COUNT_OF(streams)];
        call(scene, names[draws[1] % COUNT_OF(names)], .start_us = draws[2],
             .end_us = draws[2] + draws[3] / 8, .process = draws[4] % SCENE_PROCESSES,
             .thread = draws[5] % SCENE_THREADS, .stream = stream, .event = 1 + draws[6] % EVENTS);
        overhead(scene, draws[6] % OVERHEAD_KIND_COUNT, draws[7], draws[7] + draws[8] / 40);
        scene_op(scene, draws[1] % 3 ? OP_KERNEL : OP_COPY,
                 (struct op_spec){.start_us = draws[7],
                                  .end_us = draws[7] + draws[8] / 20,
                                  .stream = stream,
                                  .process = draws[3] % SCENE_PROCESSES,
                                  .thread = draws[2] % SCENE_THREADS,
                                  .called_us = draws[9],
                                  .issued_us = draws[9] + draws[0] / 20,
                                  .has_no_call = draws[9] % 10 == 0,
                                  .channel = draws[8] % 3,
                                  .blocks = draws[5],
                                  .registers = draws[4] % 255,
                                  .shared_bytes = draws[6] * 40,
                                  .is_pageable = draws[5] % 2,
                                  .bytes = (uint64_t)draws[4] * KIB});
    }
}

static void add_either(struct scene *scene, uint64_t seed)
{
    if (seed % 2) {
        add_noise(scene, seed);
        return;
    }
    ordering_list orderings = add_program(scene, seed);
    array_free(&orderings);
}

/* All times are whole microseconds, so looking at each is exact. */
static struct usage usage_by_counting(const struct trace *trace, const struct usage *bounds)
{
    struct usage usage = {0};
    for (int64_t at_ns = bounds->first_ns; at_ns < bounds->last_ns; at_ns += MICROSECOND_NS) {
        uint32_t running = NONE;
        bool overlaps = false;
        for (uint32_t op = 0; op < trace->ops.count; op++) {
            if (trace->ops.items[op].start_ns > at_ns || trace->ops.items[op].end_ns <= at_ns)
                continue;
            overlaps |= running != NONE && running != trace_placement_of(trace, op)->stream;
            running = trace_placement_of(trace, op)->stream;
        }
        usage.busy_ns += running != NONE ? MICROSECOND_NS : 0;
        usage.overlap_ns += overlaps ? MICROSECOND_NS : 0;
    }
    return usage;
}

TEST(the_parts_add_up)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct scene scene = {0};
        add_either(&scene, seed);
        const struct model *model = scene_model(&scene);
        struct device_totals totals = *scene_totals(&scene)->devices.items;
        struct usage counted = usage_by_counting(model->trace, &totals.whole.usage);
        assert_int_equal(totals.whole.usage.busy_ns, counted.busy_ns);
        assert_int_equal(totals.whole.usage.overlap_ns, counted.overlap_ns);
        int64_t idle_ns = 0;
        array_each (part, &totals.parts) {
            assert_true(part->cause != CAUSE_NONE && part->idle_ns > 0);
            idle_ns += part->idle_ns;
        }
        assert_int_equal(idle_ns, totals.whole.usage.span_ns - totals.whole.usage.busy_ns);
        scene_free(&scene);
    }
}

TEST(a_program_that_follows_the_rules_is_fully_explained)
{
    for (uint64_t seed = 2; seed <= SEEDS; seed += 2) {
        struct scene scene = {0};
        add_either(&scene, seed);
        const struct model *model = scene_model(&scene);
        for (uint32_t op = 0; op < model->trace->ops.count; op++)
            assert_int_not_equal(model->ops[op].cause, CAUSE_UNEXPLAINED);
        scene_free(&scene);
    }
}

TEST(removing_causes_never_breaks_a_kept_gate)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct scene scene = {0};
        ordering_list orderings = add_program(&scene, seed);
        uint64_t draw = seed;
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
            struct scenario scenario = {.removed = CAUSE_BIT(cause) |
                                                   CAUSE_BIT(random_below(&draw, CAUSE_COUNT))};
            struct schedule schedule;
            replay_run(&schedule, scene_model(&scene), &scenario);
            /* Work that is dealt over new streams has left the default stream too. */
            cause_set gone = scenario.removed;
            gone |= gone & CAUSE_BIT(CAUSE_STREAM_ORDER) ? CAUSE_BIT(CAUSE_DEFAULT_STREAM) : 0;
            array_each (ordering, &orderings)
                if (!(gone & CAUSE_BIT(ordering->cause)) &&
                    schedule.start_ns[scene_index(&scene, ordering->later)] <
                        schedule.end_ns[scene_index(&scene, ordering->earlier)])
                    fail_msg("seed %d: removing %#llx broke a gate of %s", (int)seed,
                             (unsigned long long)scenario.removed,
                             cause_info(ordering->cause)->name);
            schedule_free(&schedule);
        }
        array_free(&orderings);
        scene_free(&scene);
    }
}

static cause_set random_causes(uint64_t *seed)
{
    cause_set causes = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        causes |= random_below(seed, 2) ? CAUSE_BIT(cause) : 0;
    return causes;
}

TEST(a_replay_runs_every_operation_once_whatever_the_trace)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct scene scene = {0};
        add_noise(&scene, seed);
        uint64_t draw = seed;
        struct schedule schedule;
        replay_run(&schedule, scene_model(&scene),
                   &(struct scenario){.removed = random_causes(&draw)});
        bool has_run[STEPS] = {0};
        for (uint32_t position = 0; position < STEPS; position++) {
            uint32_t op = schedule.order[position];
            assert_false(has_run[op]);
            has_run[op] = true;
            assert_true(schedule.end_ns[op] >= schedule.start_ns[op]);
            assert_true(schedule.start_ns[op] > -SECOND_NS && schedule.end_ns[op] < SECOND_NS);
        }
        schedule_free(&schedule);
        scene_free(&scene);
    }
}

TEST(the_order_of_records_does_not_matter)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct scene scenes[2] = {{.shuffle_seed = 0}, {.shuffle_seed = seed}};
        struct overlap overlaps[2];
        for (int i = 0; i < 2; i++) {
            add_either(&scenes[i], seed);
            overlap_analyse(&overlaps[i], scene_totals(&scenes[i]));
        }
        assert_int_equal(overlaps[0].devices.items[0].verdict,
                         overlaps[1].devices.items[0].verdict);
        assert_int_equal(overlaps[0].findings.count, overlaps[1].findings.count);
        for (size_t rank = 0; rank < overlaps[0].findings.count; rank++) {
            const struct finding *a = &overlaps[0].findings.items[rank];
            const struct finding *b = &overlaps[1].findings.items[rank];
            assert_int_equal(a->cause, b->cause);
            assert_int_equal(a->gain.ns, b->gain.ns);
            assert_int_equal(a->evidence.example.op, b->evidence.example.op);
        }
        for (int i = 0; i < 2; i++) {
            overlap_free(&overlaps[i]);
            scene_free(&scenes[i]);
        }
    }
}
