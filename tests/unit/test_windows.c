/* A window of a trace says of each wait what the whole trace says. Near its ends it may be in doubt
 * instead, but nowhere does it say `none` unless the whole does. */
#include "schema/catalog.h"
#include "schema/reader_load.h"
#include "schema/reader_order.h"
#include "schema/touch_text.h"
#include "tests/unit/scene.h"
#include "viewer-cli/analysis/waits/evidence.h"
#include "viewer-cli/import/import.h"
#include "viewer-cli/model/explain/ancestry.h"
#include "viewer-cli/model/explain/model_build.h"

#include <glob.h>
#include <stdio.h>

/* A trace that is read whole, and again in windows. It must not move. */
struct comparison {
    char name[256];
    sqlite3 *database;
    struct trace trace;
    struct model model;
    struct row_chunks row_chunks;
    struct catalog catalog;
    int64_t needless_waits; /* that were `none` both ways */
};

static void comparison_start(struct comparison *whole, sqlite3 *database)
{
    struct error error;
    whole->database = database;
    assert_true(reader_load(database, &whole->trace, &error));
    model_build(&whole->model, &whole->trace, DEPTH_GATES);
    row_chunks_read(&whole->row_chunks, database);
    assert_true(catalog_load(&whole->catalog, database, &whole->row_chunks, false, &error));
}

static void comparison_free(struct comparison *whole)
{
    catalog_free(&whole->catalog);
    row_chunks_free(&whole->row_chunks);
    model_free(&whole->model);
    trace_free(&whole->trace);
    sqlite3_close(whole->database);
}

/* What is read, and the time in it where the answers must be the same. */
struct view {
    struct catalog_window window;
    int64_t exact_from_ns, exact_to_ns;
};

static void compare_data(struct comparison *whole, struct view view, const char *what,
                         int64_t at_ns, enum data expected, enum data found)
{
    bool is_exact = at_ns >= view.exact_from_ns && at_ns < view.exact_to_ns;
    whole->needless_waits += expected == DATA_NONE && found == DATA_NONE;
    if (found != expected && (is_exact || found == DATA_NONE))
        fail_msg("%s, read from %lld to %lld: %s at %lld has data %d, not %d", whole->name,
                 (long long)view.window.from_ns, (long long)view.window.to_ns, what,
                 (long long)at_ns, found, expected);
}

/* A window cannot tell such a wait from one whose event was recorded before the window. */
static bool awaits_unrecorded_event(const struct model *model, uint32_t wait)
{
    if (model_role(model, wait) != ROLE_EVENT_WAIT)
        return false;
    for (uint32_t call = wait; call-- > 0;)
        if (model_role(model, call) == ROLE_EVENT_RECORD &&
            trace_event_key(model->trace, call) == trace_event_key(model->trace, wait))
            return false;
    return true;
}

static void compare_calls(struct comparison *whole, const struct model *part, struct view view)
{
    const struct trace_call *calls = whole->trace.calls.items;
    for (uint32_t call = 0; call < part->trace->calls.count; call++) {
        const struct trace_call *row = &part->trace->calls.items[call];
        uint32_t same =
            (uint32_t)FIRST_NOT(i, whole->trace.calls.count, calls[i].start_ns < row->start_ns);
        while (calls[same].correlation != row->correlation || calls[same].info != row->info)
            same++;
        struct view inexact = {.window = view.window};
        if (ancestry_is_host_wait(part, call) || model_role(part, call) == ROLE_EVENT_WAIT)
            compare_data(whole, awaits_unrecorded_event(&whole->model, same) ? inexact : view,
                         trace_call_info_of(part->trace, call)->name, row->start_ns,
                         whole->model.calls[same].data, part->calls[call].data);
    }
}

static void compare_ops(struct comparison *whole, const struct model *part, struct view view)
{
    for (uint32_t op = 0; op < part->trace->ops.count; op++) {
        const struct trace_op *row = &part->trace->ops.items[op];
        uint32_t same = trace_first_op_from(&whole->trace, row->start_ns);
        while (whole->trace.ops.items[same].id != row->id)
            same++;
        struct wait expected = wait_of(&whole->model, same);
        struct wait found = wait_of(part, op);
        if (found.cause == expected.cause &&
            (found.cause == CAUSE_STREAM_ORDER || found.cause == CAUSE_DEFAULT_STREAM))
            compare_data(whole, view, cause_info(found.cause)->name, row->start_ns,
                         wait_data(&whole->model, &expected), wait_data(part, &found));
    }
}

static void compare(struct comparison *whole, struct view view)
{
    struct trace trace;
    struct model model;
    struct error error;
    assert_true(
        catalog_read(&whole->catalog, whole->database, &view.window, 1, false, &trace, &error));
    reader_order(&trace);
    model_build(&model, &trace, DEPTH_GATES);
    compare_calls(whole, &model, view);
    compare_ops(whole, &model, view);
    model_free(&model);
    trace_free(&trace);
}

static struct view view_of(int64_t from_ns, int64_t to_ns)
{
    return (struct view){.window = {.from_ns = from_ns, .to_ns = to_ns, .host_from_ns = from_ns}};
}

/* The start of the call that lies so far through them all. */
static int64_t time_at(const struct trace *trace, int64_t part, int64_t parts)
{
    if (part <= 0 || part >= parts)
        return part <= 0 ? INT64_MIN : INT64_MAX;
    return trace->calls.items[(int64_t)trace->calls.count * part / parts].start_ns;
}

static void compare_random_windows(struct comparison *whole, uint64_t seed, int count)
{
    const int64_t parts = 1000;
    for (int i = 0; i < count; i++) {
        int64_t from = (int64_t)random_below(&seed, 1100) - 100;
        int64_t to = max64(from, 0) + 1 + random_below(&seed, 500);
        struct view view =
            view_of(time_at(&whole->trace, from, parts), time_at(&whole->trace, to, parts));
        if (i % 3 == 0) /* as for deep queues */
            view.window.host_from_ns = time_at(&whole->trace, from - 50, parts);
        compare(whole, view);
    }
}

/* Each round of a recording ends in a device-wide wait. The margins are one round each. */
static void compare_rounds(struct comparison *whole)
{
    ARRAY(int64_t) ends_ns = {0};
    for (uint32_t call = 0; call < whole->trace.calls.count; call++)
        if (model_role(&whole->model, call) == ROLE_SYNC_CONTEXT &&
            whole->trace.calls.items[call].start_ns <= whole->trace.last_ns)
            array_push(&ends_ns, whole->trace.calls.items[call].end_ns);
    const size_t margin = ends_ns.count / 8 + 1;
    for (size_t round = 2 * margin; round + 2 * margin < ends_ns.count; round += margin) {
        struct view view = view_of(ends_ns.items[round - margin] - SKEW_NS,
                                   ends_ns.items[round + 1 + margin] + SKEW_NS);
        view.exact_from_ns = ends_ns.items[round];
        view.exact_to_ns = ends_ns.items[round + 1];
        compare(whole, view);
    }
    array_free(&ends_ns);
}

TEST(windows_of_the_recordings_agree_with_the_whole)
{
    glob_t paths;
    assert_int_equal(glob(SOURCE_FOLDER
                          "/{samples/recordings,tests/recordings,tests/recordings/*}/*.krec",
                          GLOB_BRACE, NULL, &paths),
                     0);
    int64_t needless_waits = 0;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        struct comparison whole = {0};
        struct error error;
        const char *format;
        snprintf(whole.name, sizeof whole.name, "%s", paths.gl_pathv[i]);
        sqlite3 *database = import_open(paths.gl_pathv[i], &format, &error);
        assert_non_null(database);
        comparison_start(&whole, database);
        if (whole.trace.calls.count)
            compare_random_windows(&whole, i, whole.trace.calls.count < 2000 ? 12 : 2);
        if (whole.trace.processes.count == 1)
            compare_rounds(&whole);
        needless_waits += whole.needless_waits;
        comparison_free(&whole);
    }
    globfree(&paths);
    assert_true(needless_waits > 1000);
}

/* Made-up programs. Each use of a buffer is ordered with those before it, by a wait that is added
 * where it is needed, and other waits are strewn in. */

enum {
    SEEDS = 150,
    STREAMS = 4,
    BUFFERS = 12,
    PINNED = 0,     /* the buffer in the host's memory */
    REGISTERED = 1, /* one that may have other addresses */
    FIRST_PLAIN = 2,
    PLAIN_KERNEL = 1,
    OPAQUE_KERNEL = 2,
    BUFFER_BYTES = 4096,
};

/* For each stream, the end of its latest work that something comes after. */
struct clock {
    int64_t us[STREAMS];
};

struct program {
    struct scene scene;
    uint32_t streams[STREAMS];
    int64_t now_us;
    struct clock of_stream[STREAMS], of_host;
    struct clock written[BUFFERS], read[BUFFERS];
};

static uint64_t address_of(uint32_t buffer)
{
    return (UINT64_C(0x7f00) << 32) + ((uint64_t)buffer << 20);
}

static void add_buffer(struct program *program, uint32_t buffer, enum buffer_event event)
{
    struct record_buffer body = {.at_ns = SECOND_NS + program->now_us * MICROSECOND_NS,
                                 .address = address_of(buffer),
                                 .bytes = BUFFER_BYTES,
                                 .kind = buffer == PINNED ? BUFFER_PINNED : BUFFER_DEVICE,
                                 .event = (uint16_t)event,
                                 .is_registered = buffer == REGISTERED};
    scene_add(&program->scene, (struct record){.type = RECORD_BUFFER, .as.buffer = body});
}

static void program_start(struct program *program, bool has_fences)
{
    *program = (struct program){
        .streams = {1, 2, has_fences ? LEGACY_STREAM : 3, has_fences ? BLOCKING_STREAM : 4},
        .now_us = 10};
    for (uint64_t key = PLAIN_KERNEL; key <= OPAQUE_KERNEL; key++) {
        struct record_function function = {
            .flags = FUNCTION_WAS_EXAMINED | (key == OPAQUE_KERNEL ? FUNCTION_HAS_GLOBALS : 0),
            .key = key};
        scene_add(&program->scene, (struct record){.type = RECORD_FUNCTION,
                                                   .as.function = function,
                                                   .text = "_Z4workPKfPf"});
    }
    for (uint32_t buffer = 0; buffer < BUFFERS; buffer++)
        add_buffer(program, buffer, BUFFER_ALLOCATED);
}

static int64_t follow(struct clock *clock, const struct clock *other)
{
    int64_t latest_us = 0;
    for (size_t i = 0; i < STREAMS; i++) {
        clock->us[i] = max64(clock->us[i], other->us[i]);
        latest_us = max64(latest_us, clock->us[i]);
    }
    return latest_us;
}

static void host_call(struct program *program, const char *name, uint32_t stream, uint32_t event,
                      int64_t awaited_us)
{
    int64_t start_us = program->now_us + 1;
    program->now_us = max64(start_us, awaited_us) + CALL_US;
    call(&program->scene, name, .start_us = start_us, .end_us = program->now_us, .stream = stream,
         .event = event);
}

/* The legacy stream and the blocking one wait for each other. */
static void pass_fence(struct program *program, uint32_t stream)
{
    if (program->streams[2] == LEGACY_STREAM && stream >= 2)
        follow(&program->of_stream[stream], &program->of_stream[5 - stream]);
}

static void sync_device(struct program *program)
{
    int64_t awaited_us = 0;
    for (size_t i = 0; i < STREAMS; i++)
        awaited_us = follow(&program->of_host, &program->of_stream[i]);
    host_call(program, "cuCtxSynchronize", 0, 0, awaited_us);
}

enum way {
    BY_STREAM_SYNC,
    BY_EVENT_SYNC,
    BY_EVENT_WAIT,
    WAY_COUNT,
};

static void order(struct program *program, uint32_t from, uint32_t to, enum way way)
{
    if (way == BY_STREAM_SYNC) {
        if (program->streams[from] == LEGACY_STREAM)
            follow(&program->of_host, &program->of_stream[from + 1]);
        host_call(program, "cuStreamSynchronize", program->streams[from], 0,
                  follow(&program->of_host, &program->of_stream[from]));
        return;
    }
    pass_fence(program, from);
    host_call(program, "cuEventRecord", program->streams[from], from + 1, 0);
    if (way == BY_EVENT_SYNC) {
        host_call(program, "cuEventSynchronize", 0, from + 1,
                  follow(&program->of_host, &program->of_stream[from]));
        return;
    }
    pass_fence(program, to);
    follow(&program->of_stream[to], &program->of_stream[from]);
    host_call(program, "cuStreamWaitEvent", program->streams[to], from + 1, 0);
}

struct work {
    uint32_t stream, source, destination;
    uint64_t kernel; /* 0 for a copy */
    enum way way;    /* of the waits that it needs */
    bool stores_address;
};

static void await_users(struct program *program, struct work work)
{
    for (uint32_t other = 0; other < STREAMS; other++) {
        int64_t needed_us = max64(program->written[work.source].us[other],
                                  max64(program->written[work.destination].us[other],
                                        program->read[work.destination].us[other]));
        if (needed_us >
            max64(program->of_host.us[other], program->of_stream[work.stream].us[other]))
            order(program, other, work.stream, work.way);
    }
}

static void issue(struct program *program, struct work work)
{
    pass_fence(program, work.stream);
    await_users(program, work);
    struct clock *clock = &program->of_stream[work.stream];
    program->now_us += 1 + CALL_US;
    int64_t start_us = max64(program->now_us, follow(clock, &(struct clock){0})) + 2;
    clock->us[work.stream] = program->written[work.destination].us[work.stream] =
        program->read[work.source].us[work.stream] = start_us + 20;
    scene_op(&program->scene, work.kernel ? OP_KERNEL : OP_COPY,
             (struct op_spec){.start_us = start_us,
                              .end_us = start_us + 20,
                              .stream = program->streams[work.stream],
                              .issued_us = program->now_us,
                              .direction = work.source == PINNED ? COPY_TO_DEVICE : COPY_TO_HOST});
    struct touch_text text;
    touch_text_start(&text);
    touch_text_add(&text, work.kernel ? TOUCH_KERNEL : TOUCH_BYTES,
                   work.kernel ? work.kernel : BUFFER_BYTES);
    if (work.kernel)
        touch_text_add(&text, TOUCH_PARAMETERS, 2);
    touch_text_add(&text, work.kernel ? TOUCH_ARGUMENT : TOUCH_SOURCE, address_of(work.source));
    if (work.stores_address)
        touch_text_add(&text, TOUCH_STORED, address_of(BUFFERS - 1));
    touch_text_add(&text, work.kernel ? TOUCH_ARGUMENT + 1 : TOUCH_DESTINATION,
                   address_of(work.destination));
    struct intern *names = &program->scene.names;
    array_last(&program->scene.records)[-1].record.text =
        intern_get(names, intern_text(names, touch_text_finish(&text), NULL));
}

/* Loops keep to a few buffers in each stream, so that many of their waits are needless. */
static void take_step(struct program *program, uint64_t *seed, bool is_in_loop)
{
    uint32_t choice = random_below(seed, is_in_loop ? 90 : 104);
    uint32_t stream = random_below(seed, STREAMS);
    uint32_t other = (stream + 1 + random_below(seed, STREAMS - 1)) % STREAMS;
    uint32_t any = FIRST_PLAIN + random_below(seed, BUFFERS - FIRST_PLAIN);
    struct work work = {.stream = stream,
                        .source = FIRST_PLAIN + STREAMS + stream,
                        .destination = FIRST_PLAIN + stream,
                        .kernel = PLAIN_KERNEL,
                        .way = random_below(seed, WAY_COUNT)};
    if (choice < 30) {
        order(program, stream, other, work.way);
        return;
    }
    if (choice == 30 || choice >= 100) {
        sync_device(program);
        return;
    }
    if (choice < 40 || (!is_in_loop && choice < 60))
        work.source = any == work.destination ? work.source : any;
    if (choice >= 88 && choice < 93)
        work =
            (struct work){.stream = stream, .source = PINNED, .destination = any, .way = work.way};
    if (choice >= 93 && choice < 98)
        work =
            (struct work){.stream = stream, .source = any, .destination = PINNED, .way = work.way};
    work.kernel = choice == 98 ? OPAQUE_KERNEL : work.kernel;
    work.source = choice == 99 ? REGISTERED : work.source;
    issue(program, work);
}

static void take_steps(struct program *program, uint64_t seed, uint32_t count, bool is_in_loop)
{
    for (uint32_t step = 0; step < count; step++)
        take_step(program, &seed, is_in_loop);
}

static void program_finish(struct program *program, struct comparison *whole)
{
    sync_device(program);
    for (uint32_t buffer = 0; buffer < BUFFERS; buffer++) {
        host_call(program, "cuMemFree", 0, 0, 0);
        add_buffer(program, buffer, BUFFER_FREED);
    }
    sqlite3 *database = scene_database(&program->scene);
    /* A scene has a second process, and with two contexts no call would wait for all work. */
    assert_int_equal(
        sqlite3_exec(database,
                     "DELETE FROM stream WHERE process = 2; DELETE FROM context WHERE process = 2",
                     NULL, NULL, NULL),
        SQLITE_OK);
    comparison_start(whole, database);
    assert_int_equal(whole->trace.contexts.count, 1);
    scene_free(&program->scene);
}

static int64_t now_ns(const struct program *program)
{
    return program->now_us * MICROSECOND_NS;
}

TEST(no_window_of_any_program_says_none_where_the_whole_does_not)
{
    int64_t needless_waits = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct program program;
        program_start(&program, seed % 2);
        for (uint64_t phase = 0; phase < 3; phase++) {
            take_steps(&program, 1000 * seed + phase, 8, false);
            for (int round = 0; round < 5; round++)
                take_steps(&program, 1000 * seed + 10 + phase, 10, true);
        }
        struct comparison whole = {0};
        snprintf(whole.name, sizeof whole.name, "seed %d", (int)seed);
        program_finish(&program, &whole);
        compare_random_windows(&whole, seed, 12);
        needless_waits += whole.needless_waits;
        comparison_free(&whole);
    }
    assert_true(needless_waits > 1000);
}

/* Where a search of the whole trace ran into its bound, a window may prove more; see docs/data.md.
 */
static bool gave_up(const struct model *model)
{
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        if (model->ops[op].opacity == OPACITY_UNNAMED)
            return true;
    return false;
}

TEST(a_window_in_a_loop_says_what_the_whole_does)
{
    enum {
        ROUNDS = 80 /* so that the spans of set-up and wind-down stay apart */
    };
    int64_t needless_waits = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct program program;
        int64_t starts_ns[ROUNDS];
        struct clock uploads = {0};
        program_start(&program, seed % 2);
        take_steps(&program, 1000 * seed, 10, false);
        for (uint32_t stream = 0; stream < STREAMS; stream++)
            order(&program, stream, stream, BY_STREAM_SYNC);
        for (int round = 0; round < ROUNDS; round++) {
            starts_ns[round] = now_ns(&program);
            uploads = round == ROUNDS / 2 ? program.read[PINNED] : uploads;
            take_steps(&program, 1000 * seed + 1, 12, true);
            /* A host that runs far ahead needs wider margins than these. */
            order(&program, 0, 0, BY_STREAM_SYNC);
            for (size_t stream = 0; stream < STREAMS; stream++)
                program.now_us = max64(program.now_us, program.of_stream[stream].us[stream] - 30);
        }
        bool awaits_uploads = true;
        for (size_t stream = 0; stream < STREAMS; stream++)
            awaits_uploads &= uploads.us[stream] <= program.of_host.us[stream];
        take_steps(&program, 1000 * seed + 2, 10, false);
        struct comparison whole = {0};
        snprintf(whole.name, sizeof whole.name, "seed %d", (int)seed);
        program_finish(&program, &whole);
        struct view view = view_of(starts_ns[15] + (int64_t)seed * 7919 % 100000, starts_ns[65]);
        view.exact_from_ns = starts_ns[30];
        view.exact_to_ns = starts_ns[42];
        /* The searches for an upload that nothing awaits run into their bound too. */
        if (awaits_uploads && !gave_up(&whole.model))
            compare(&whole, view);
        needless_waits += whole.needless_waits;
        comparison_free(&whole);
    }
    assert_true(needless_waits > 1000);
}

/* Two streams take turns at work of their own, and the host waits needlessly for each. */
static void run_jobs(struct program *program, int count)
{
    for (int job = 0; job < count; job++) {
        uint32_t stream = (uint32_t)job % 2;
        issue(program, (struct work){.stream = stream,
                                     .source = FIRST_PLAIN + STREAMS + stream,
                                     .destination = FIRST_PLAIN + stream,
                                     .kernel = PLAIN_KERNEL});
        order(program, stream, stream, BY_STREAM_SYNC);
    }
}

static void launch_apart(struct program *program, uint64_t kernel, uint32_t source)
{
    issue(
        program,
        (struct work){.stream = 2, .source = source, .destination = BUFFERS - 1, .kernel = kernel});
    order(program, 2, 2, BY_STREAM_SYNC);
}

static void launch_opaque_kernel(struct program *program)
{
    launch_apart(program, OPAQUE_KERNEL, BUFFERS - 2);
}

static void use_registered_memory(struct program *program)
{
    launch_apart(program, PLAIN_KERNEL, REGISTERED);
}

static void export_after_use(struct program *program)
{
    launch_apart(program, PLAIN_KERNEL, BUFFERS - 2);
    add_buffer(program, BUFFERS - 2, BUFFER_EXPORTED);
}

static void queue_host_function(struct program *program)
{
    host_call(program, "cuLaunchHostFunc", program->streams[2], 0, 0);
}

static void launch_without_touches(struct program *program)
{
    program->now_us += 10;
    kernel(&program->scene, .stream = program->streams[2], .issued_us = program->now_us,
           .start_us = program->now_us + 1, .end_us = program->now_us + 2);
}

static void lose_call(struct program *program)
{
    kernel(&program->scene, .stream = program->streams[2], .has_no_call = true,
           .start_us = program->now_us + 1, .end_us = program->now_us + 2);
}

static void upload_table(struct program *program)
{
    issue(program, (struct work){.stream = 0,
                                 .source = PINNED,
                                 .destination = FIRST_PLAIN + STREAMS,
                                 .stores_address = true});
    order(program, 0, 0, BY_STREAM_SYNC);
}

static void start_timer(struct program *program)
{
    host_call(program, "cuEventRecord", program->streams[2], STREAMS + 1, 0);
}

static void read_timer(struct program *program)
{
    host_call(program, "cuEventElapsedTime", 0, STREAMS + 1, 0);
}

static void do_nothing(struct program *program)
{
    (void)program;
}

typedef void program_part(struct program *program);

/* Returns what a wait in the middle of the jobs carries, which a window there must agree with. */
static enum data data_between(program_part *set_up, program_part *wind_down, bool has_syncs)
{
    struct program program;
    program_start(&program, false);
    set_up(&program);
    if (has_syncs)
        sync_device(&program);
    run_jobs(&program, 2 * SPAN_GAP_CALLS);
    if (has_syncs)
        sync_device(&program);
    wind_down(&program);
    struct comparison whole = {.name = "jobs"};
    program_finish(&program, &whole);
    struct view view = view_of(time_at(&whole.trace, 1, 10), time_at(&whole.trace, 9, 10));
    view.exact_from_ns = time_at(&whole.trace, 4, 10);
    view.exact_to_ns = time_at(&whole.trace, 6, 10);
    compare(&whole, view);
    uint32_t call = (uint32_t)whole.trace.calls.count / 2;
    call += !ancestry_is_host_wait(&whole.model, call);
    enum data data = whole.model.calls[call].data;
    comparison_free(&whole);
    return data;
}

TEST(opaque_work_outside_a_window_counts_up_to_the_next_device_wide_wait)
{
    program_part *const parts[] = {launch_opaque_kernel, use_registered_memory, export_after_use,
                                   queue_host_function, launch_without_touches};
    assert_int_equal(data_between(do_nothing, do_nothing, false), DATA_NONE);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        assert_int_equal(data_between(parts[i], do_nothing, false), DATA_UNKNOWN);
        assert_int_equal(data_between(do_nothing, parts[i], false), DATA_UNKNOWN);
        assert_int_equal(data_between(parts[i], parts[i], true), DATA_NONE);
    }
}

TEST(a_window_knows_what_holds_for_the_whole_run)
{
    assert_int_equal(data_between(upload_table, do_nothing, true), DATA_UNKNOWN);
    assert_int_equal(data_between(lose_call, do_nothing, true), DATA_UNKNOWN);
    assert_int_equal(data_between(start_timer, read_timer, true), DATA_READ_BACK);
    assert_int_equal(data_between(start_timer, do_nothing, true), DATA_NONE);
}
