#include "tests/unit/scene.h"

#include "schema/reader_load.h"
#include "schema/writer.h"
#include "viewer-cli/model/explain/model_build.h"

#include <string.h>

enum {
    FIRST_CALL_US = -400,
    FIRST_THREAD = 100,
    CONTEXT = 1,
};

static int64_t ns_of(int64_t us)
{
    return SECOND_NS + us * MICROSECOND_NS;
}

static void add_to(struct scene *scene, uint32_t process, struct record record)
{
    array_push(&scene->records, (struct scene_record){process, record});
}

void scene_add(struct scene *scene, struct record record)
{
    add_to(scene, 0, record);
}

static uint16_t number_of(struct scene *scene, const char *name)
{
    return (uint16_t)(intern_text(&scene->names, name, NULL) + 1);
}

uint32_t scene_call(struct scene *scene, const char *name, struct call_spec spec)
{
    int64_t *free_us = &scene->thread_free_us[spec.process][spec.thread];
    if (!spec.start_us)
        spec.start_us = spec.end_us ? spec.end_us - CALL_US : FIRST_CALL_US + *free_us;
    if (!spec.end_us)
        spec.end_us = spec.start_us + CALL_US;
    *free_us = spec.end_us - FIRST_CALL_US;
    struct record_call call = {.start_ns = ns_of(spec.start_us),
                               .end_ns = ns_of(spec.end_us),
                               .event = spec.event,
                               .correlation = ++scene->correlation,
                               .thread = FIRST_THREAD + spec.thread,
                               .context = CONTEXT,
                               .stream = spec.stream,
                               .result = spec.result,
                               .name = number_of(scene, name),
                               .flags = spec.polled ? CALL_POLLED : 0};
    add_to(scene, spec.process, (struct record){.type = RECORD_CALL, .as.call = call});
    return call.correlation;
}

static uint32_t or_else(uint32_t value, uint32_t otherwise)
{
    return value ? value : otherwise;
}

static struct record kernel_of(struct scene *scene, struct record_op op, struct op_spec spec)
{
    struct record_kernel kernel = {.op = op,
                                   .name = number_of(scene, spec.name ? spec.name : "work"),
                                   .grid = {or_else(spec.blocks, 1), 1, 1},
                                   .block = {or_else(spec.threads, 128), 1, 1},
                                   .registers = or_else(spec.registers, 16),
                                   .dynamic_shared_bytes = spec.shared_bytes,
                                   .shared_config_bytes = spec.config_bytes,
                                   .local_total_bytes = spec.local_total_bytes,
                                   .cluster_blocks = spec.cluster_blocks,
                                   .most_clusters = spec.most_clusters};
    return (struct record){.type = RECORD_KERNEL, .as.kernel = kernel};
}

static struct record copy_of(struct record_op op, struct op_spec spec)
{
    uint16_t host = spec.is_pageable ? MEMORY_PAGEABLE : MEMORY_PINNED;
    bool is_upload = spec.direction == COPY_TO_DEVICE;
    struct record_transfer copy = {.op = op,
                                   .bytes = spec.bytes ? spec.bytes : 4,
                                   .direction = is_upload ? COPY_TO_DEVICE : COPY_TO_HOST,
                                   .source = is_upload ? host : MEMORY_DEVICE,
                                   .destination = is_upload ? MEMORY_DEVICE : host};
    return (struct record){.type = RECORD_COPY, .as.transfer = copy};
}

uint32_t scene_op(struct scene *scene, enum op_kind kind, struct op_spec spec)
{
    const char *usual_call = kind == OP_KERNEL ? "cuLaunchKernel" : "cuMemcpyAsync";
    uint32_t correlation =
        spec.has_no_call
            ? ++scene->correlation
            : call(scene, spec.call ? spec.call : usual_call, .start_us = spec.called_us,
                   .end_us = spec.issued_us, .process = spec.process, .thread = spec.thread);
    uint32_t own_channel = spec.stream + (kind == OP_KERNEL ? 0 : SCENE_STREAMS);
    struct record_op op = {.start_ns = ns_of(spec.start_us),
                           .end_ns = ns_of(spec.end_us),
                           .correlation = correlation,
                           .context = CONTEXT,
                           .stream = spec.stream,
                           .channel = or_else(spec.channel, own_channel)};
    add_to(scene, spec.process, kind == OP_KERNEL ? kernel_of(scene, op, spec) : copy_of(op, spec));
    return correlation;
}

void overhead(struct scene *scene, enum overhead_kind kind, int64_t start_us, int64_t end_us)
{
    struct record_overhead body = {
        .start_ns = ns_of(start_us), .end_ns = ns_of(end_us), .kind = kind, .thread = FIRST_THREAD};
    scene_add(scene, (struct record){.type = RECORD_OVERHEAD, .as.overhead = body});
}

void range(struct scene *scene, const char *name, int64_t start_us, int64_t end_us)
{
    struct record_range body = {
        .start_ns = ns_of(start_us), .end_ns = ns_of(end_us), .thread = FIRST_THREAD};
    scene_add(scene, (struct record){.type = RECORD_RANGE, .as.range = body, .text = name});
}

static void introduce(struct scene *scene, struct writer *writer, uint32_t process)
{
    writer_add(writer, process,
               &(struct record){.type = RECORD_PROCESS,
                                .as.process = {.start_ns = ns_of(0), .pid = 50 + process}});
    for (uint32_t name = 0; name < scene->names.entries.count; name++) {
        struct record record = {.type = RECORD_CALL_NAME,
                                .as.name = {.name = name + 1},
                                .text = intern_get(&scene->names, name)};
        writer_add(writer, process, &record);
        record.type = RECORD_KERNEL_NAME;
        writer_add(writer, process, &record);
    }
    const struct arch *arch = arch_find(9, 0);
    struct record_device device = {.uuid = {1},
                                   .major = arch->major,
                                   .sms = SCENE_SMS,
                                   .sm_threads = arch->max_threads,
                                   .sm_blocks = arch->max_blocks,
                                   .sm_registers = arch->registers,
                                   .sm_shared_bytes = arch->shared_bytes,
                                   .block_registers = arch->block_registers,
                                   .block_shared_bytes = arch->block_shared_bytes,
                                   .reserved_shared_bytes = arch->reserved_shared_bytes,
                                   .pcie_generation = 5,
                                   .pcie_lanes = 16};
    writer_add(writer, process,
               &(struct record){.type = RECORD_DEVICE, .as.device = device, .text = "GPU"});

    add_to(scene, process,
           (struct record){
               .type = RECORD_CONTEXT,
               .as.context = {.context = CONTEXT, .device = 0, .legacy_stream = LEGACY_STREAM}});
    for (uint32_t stream = 1; stream < SCENE_STREAMS; stream++) {
        uint32_t kind = stream >= BLOCKING_STREAM ? STREAM_BLOCKING : STREAM_NON_BLOCKING;
        add_to(
            scene, process,
            (struct record){
                .type = RECORD_STREAM,
                .as.stream = {.context = CONTEXT, .stream = stream, .priority = 0, .kind = kind}});
    }
}

static void write_records(struct scene *scene, sqlite3 *database)
{
    struct writer *writer = writer_create(database, NULL);
    for (uint32_t process = 0; process < SCENE_PROCESSES; process++)
        introduce(scene, writer, process);
    struct scene_record *records = scene->records.items;
    for (uint32_t left = (uint32_t)scene->records.count; scene->shuffle_seed && left > 1; left--) {
        uint32_t chosen = random_below(&scene->shuffle_seed, left);
        struct scene_record last = records[left - 1];
        records[left - 1] = records[chosen];
        records[chosen] = last;
    }
    array_each (entry, &scene->records)
        writer_add(writer, entry->process, &entry->record);
    struct error error;
    assert_true(writer_close(writer, &error));
}

sqlite3 *scene_database(struct scene *scene)
{
    sqlite3 *database;
    assert_int_equal(sqlite3_open(":memory:", &database), SQLITE_OK);
    write_records(scene, database);
    return database;
}

const struct model *scene_model(struct scene *scene)
{
    if (scene->all)
        return &scene->model;
    sqlite3 *database = scene_database(scene);
    struct error error;
    assert_true(reader_load(database, &scene->trace, &error));
    sqlite3_close(database);
    model_build(&scene->model, &scene->trace, DEPTH_ALL);
    scene->all = memory_zeroed(scene->trace.ops.count, sizeof *scene->all);
    memset(scene->all, true, scene->trace.ops.count);
    return &scene->model;
}

uint32_t scene_index(struct scene *scene, uint32_t op)
{
    const struct trace *trace = scene_model(scene)->trace;
    for (uint32_t index = 0; index < trace->ops.count; index++)
        if (trace->ops.items[index].correlation == op)
            return index;
    assert_int_equal(op, NONE);
    return NONE;
}

static int64_t replayed_span_ns(struct scene *scene, const struct scenario *scenario)
{
    struct schedule schedule;
    replay_run(&schedule, scene_model(scene), scenario);
    int64_t span_ns = usage_measure(&scene->model, &schedule, scene->all).span_ns;
    schedule_free(&schedule);
    return span_ns;
}

int64_t scene_gain_us(struct scene *scene, struct scenario scenario)
{
    return (replayed_span_ns(scene, &(struct scenario){0}) - replayed_span_ns(scene, &scenario)) /
           MICROSECOND_NS;
}

const struct totals *scene_totals(struct scene *scene)
{
    const struct model *model = scene_model(scene);
    totals_free(&scene->totals);
    assert_true(totals_take(&scene->totals, (struct source){.model = model, .selected = scene->all},
                            (struct totals_order){.has_replays = true}));
    return &scene->totals;
}

struct finding scene_finding(struct scene *scene, enum verdict *verdict)
{
    struct overlap overlap;
    overlap_analyse(&overlap, scene_totals(scene));
    struct finding first = {0};
    array_each (finding, &overlap.findings)
        if (!first.cause && finding->cause != CAUSE_SLOW_KERNEL)
            first = *finding;
    *verdict = overlap.devices.items[0].verdict;
    overlap_free(&overlap);
    return first;
}

void scene_free(struct scene *scene)
{
    if (scene->all) {
        totals_free(&scene->totals);
        model_free(&scene->model);
        trace_free(&scene->trace);
    }
    free(scene->all);
    array_free(&scene->records);
    intern_free(&scene->names);
}
