/* Rows into a struct trace. Each query has a function that takes its columns from left to right. */
#include "schema/reader_rows.h"

#include "base/number.h"
#include "schema/reader_collectives.h"
#include "schema/reader_data.h"
#include "schema/reader_readings.h"
#include "schema/reader_stacks.h"
#include "schema/reader_stalls.h"

#include <string.h>

static uint32_t context_of(struct loader *loader, uint32_t process, int64_t id)
{
    uint32_t index = map_number(&loader->contexts, pair_key(process, (uint32_t)id));
    if (index == loader->trace->contexts.count)
        array_push(&loader->trace->contexts,
                   (struct trace_context){.process = process, .parent = NONE});
    return index;
}

static void load_header(struct loader *loader)
{
    loader->trace->format = take_integer(loader);
    loader->trace->start_unix_ns = take_integer(loader);
    loader->trace->host = take_text(loader);
    loader->trace->writer = take_text(loader);
}

static void load_device(struct loader *loader)
{
    struct trace_device device = {.id = take_integer(loader)};
    map_put(&loader->devices, (uint64_t)device.id, (uint32_t)loader->trace->devices.count);
    device.name = take_text(loader);
    int32_t *const limits[] = {&device.arch.major,
                               &device.arch.minor,
                               &device.arch.max_threads,
                               &device.arch.max_blocks,
                               &device.arch.registers,
                               &device.arch.shared_bytes,
                               &device.arch.block_registers,
                               &device.arch.block_shared_bytes,
                               &device.arch.reserved_shared_bytes,
                               &device.sms,
                               &device.copy_engines};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        *limits[i] = (int32_t)min64(take_count(loader), 1 << 24);
    device.memory_bytes = take_integer(loader);
    device.has_watchdog = take_integer(loader);
    device.is_mps = take_integer(loader);
    device.is_mig = take_integer(loader);
    device.memory_gb_per_s = take_count(loader);
    device.pcie_generation = take_count(loader);
    device.pcie_lanes = take_count(loader);
    device.has_c2c = take_integer(loader);
    device.max_sm_mhz = take_count(loader);
    device.power_limit_w = take_count(loader);
    device.default_power_limit_w = take_count(loader);
    array_push(&loader->trace->devices, device);
}

static void load_process(struct loader *loader)
{
    struct trace_process process = {.id = take_integer(loader)};
    map_put(&loader->processes, (uint64_t)process.id, (uint32_t)loader->trace->processes.count);
    process.pid = take_integer(loader);
    process.command = take_text(loader);
    process.cupti_version = take_integer(loader);
    process.driver_version = take_integer(loader);
    process.is_partial = take_integer(loader);
    process.cores = take_count(loader);
    process.length_ns = take_integer(loader);
    process.rank = next_is_null(loader) ? -1 : take_count(loader);
    array_push(&loader->trace->processes, process);
}

static void load_setting(struct loader *loader)
{
    struct trace_setting setting = {.process = take_reference(loader, &loader->processes)};
    setting.name = take_text(loader);
    setting.value = take_text(loader);
    array_push(&loader->trace->settings, setting);
}

static void load_problem(struct loader *loader)
{
    struct trace_problem problem = {.process = take_optional(loader, &loader->processes)};
    problem.kind = take_text(loader);
    problem.message = take_text(loader);
    problem.count = clamp64(take_integer(loader), 0, INT64_C(1) << 48);
    array_push(&loader->trace->problems, problem);
    array_each (process, &loader->trace->processes) {
        if (problem.process != NONE && process != &loader->trace->processes.items[problem.process])
            continue;
        process->dropped_records |= problem_weight_of(problem.kind) == PROBLEM_DROPS;
        process->is_partial |= problem_weight_of(problem.kind) == PROBLEM_LOSS ||
                               strcmp(problem.kind, problem_kind_of(HEALTH_TRIMMED)->name) == 0;
        process->is_imported |= strcmp(problem.kind, problem_kind_of(HEALTH_IMPORTED)->name) == 0;
        process->is_sampled |= strcmp(problem.kind, problem_kind_of(HEALTH_SAMPLED)->name) == 0;
    }
}

static void load_context(struct loader *loader)
{
    uint32_t process = take_reference(loader, &loader->processes);
    uint32_t context = context_of(loader, process, take_integer(loader));
    bool is_green = take_integer(loader);
    int64_t parent_id = take_integer(loader);
    int32_t sms = take_count(loader);
    if (!is_green)
        return;
    uint32_t parent = parent_id ? context_of(loader, process, parent_id) : NONE;
    loader->trace->contexts.items[context] =
        (struct trace_context){.process = process, .is_green = true, .parent = parent, .sms = sms};
}

static void load_stream(struct loader *loader)
{
    struct trace_stream stream = {.process = take_reference(loader, &loader->processes)};
    stream.id = take_integer(loader);
    stream.context = context_of(loader, stream.process, take_integer(loader));
    stream.device = take_optional(loader, &loader->devices);
    stream.kind = vocabulary_value(&stream_kinds, take_text(loader));
    stream.has_priority = !next_is_null(loader);
    stream.priority = (int32_t)take_integer(loader);
    stream.name = take_text(loader);
    map_put(&loader->streams, pair_key(stream.process, (uint32_t)stream.id),
            (uint32_t)loader->trace->streams.count);
    array_push(&loader->trace->streams, stream);
}

static uint32_t node_of(struct loader *loader, uint32_t process, int64_t graph, int64_t node)
{
    int64_t key[] = {process, graph, node};
    return intern_bytes(&loader->nodes, key, sizeof key, NULL);
}

static void load_edge(struct loader *loader)
{
    uint32_t process = take_reference(loader, &loader->processes);
    int64_t graph = take_integer(loader);
    struct trace_edge edge = {.node = node_of(loader, process, graph, take_integer(loader))};
    edge.follows = node_of(loader, process, graph, take_integer(loader));
    array_push(&loader->trace->edges, edge);
    loader->trace->node_count = (uint32_t)loader->nodes.entries.count;
}

static void load_placement(struct loader *loader)
{
    take_id(loader, &loader->placements, loader->trace->placements.count);
    uint32_t process = take_reference(loader, &loader->processes);
    uint32_t device = take_reference(loader, &loader->devices);
    struct trace_placement placement = {
        .stream = map_get(&loader->streams, pair_key(process, (uint32_t)take_integer(loader))),
        .channel = NONE};
    if (placement.stream == NONE) {
        loader->has_dangling_row = true;
        return;
    }
    struct trace_stream *stream = &loader->trace->streams.items[placement.stream];
    stream->device = device;
    /* CUPTI lists a green context's streams under the primary one, but not their operations. */
    uint32_t context =
        map_get(&loader->contexts, pair_key(process, (uint32_t)take_integer(loader)));
    if (context != NONE && loader->trace->contexts.items[context].is_green)
        stream->context = context;
    bool has_channel = !next_is_null(loader);
    placement.channel_id = take_integer(loader);
    if (has_channel)
        placement.channel = map_number(&loader->channels,
                                       pair_key(stream->context, (uint32_t)placement.channel_id));
    loader->trace->channel_count = (uint32_t)loader->channels.count;
    int64_t graph = take_integer(loader);
    placement.in_graph = graph;
    placement.node = node_of(loader, process, graph, take_integer(loader));
    if (placement.node >= loader->trace->node_count)
        placement.node = NONE;
    placement.touch_set = take_touch_set(loader);
    take_place(loader, &placement.site, &placement.frame);
    placement.captured_by = (uint32_t)take_integer(loader);
    placement.has_opaque_work = take_integer(loader);
    array_push(&loader->trace->placements, placement);
}

static void load_name(struct loader *loader)
{
    int64_t id = take_integer(loader);
    struct trace_name name = {.text = take_text(loader)};
    name.symbol = take_text(loader);
    bool is_new;
    map_put(&loader->names, (uint64_t)id,
            intern_bytes(&loader->distinct_names, &name, sizeof name, &is_new));
    if (is_new)
        array_push(&loader->trace->names, name);
}

static void load_thread_name(struct loader *loader)
{
    uint32_t process = take_reference(loader, &loader->processes);
    uint32_t thread = thread_of(loader, process, take_integer(loader));
    loader->trace->threads.items[thread].name = take_text(loader);
}

/* Returns the product of the three sizes. */
static int64_t take_dimensions(struct loader *loader, int64_t *sizes)
{
    double product = 1;
    for (int axis = 0; axis < 3; axis++) {
        sizes[axis] = take_count(loader);
        product *= (double)sizes[axis];
    }
    return product < (double)LATEST_NS ? (int64_t)product : LATEST_NS;
}

static struct trace_work take_work(struct loader *loader)
{
    struct trace_work work = {.kind = vocabulary_value(&work_kinds, take_text(loader))};
    work.type = vocabulary_value(&number_types, take_text(loader));
    int64_t *const sizes[] = {&work.batch, &work.m, &work.n, &work.k, &work.flops, &work.bytes};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        *sizes[i] = clamp64(take_integer(loader), 0, LATEST_NS);
    work.detail = take_text(loader);
    return work;
}

static void load_op_config(struct loader *loader)
{
    take_id(loader, &loader->op_configs, loader->trace->op_configs.count);
    struct trace_op_config op_config = {.kind = vocabulary_value(&op_kinds, take_text(loader))};
    op_config.direction = vocabulary_value(&copy_directions, take_text(loader));
    op_config.source = vocabulary_value(&memory_kinds, take_text(loader));
    op_config.destination = vocabulary_value(&memory_kinds, take_text(loader));
    op_config.device = take_optional(loader, &loader->devices);
    op_config.name = take_optional(loader, &loader->names);
    op_config.blocks = take_dimensions(loader, op_config.grid);
    op_config.threads = take_dimensions(loader, op_config.block);
    op_config.registers = take_count(loader);
    op_config.linked_registers = take_count(loader);
    op_config.function_flags = (uint32_t)take_integer(loader);
    op_config.lacks_shared = next_is_null(loader);
    op_config.static_shared_bytes = take_count(loader);
    op_config.dynamic_shared_bytes = take_count(loader);
    op_config.shared_config_bytes = take_count(loader);
    op_config.lacks_local = next_is_null(loader);
    op_config.local_bytes = take_count(loader);
    op_config.local_total_bytes = take_integer(loader);
    op_config.carveout_requested = take_integer(loader);
    op_config.is_cooperative =
        take_integer(loader) || op_config.function_flags & FUNCTION_COOPERATIVE;
    op_config.cluster_blocks = take_count(loader);
    op_config.most_clusters = take_count(loader);
    op_config.work = take_work(loader);
    array_push(&loader->trace->op_configs, op_config);
}

static void load_call_info(struct loader *loader)
{
    take_id(loader, &loader->call_infos, loader->trace->call_infos.count);
    uint32_t process = take_reference(loader, &loader->processes);
    struct trace_call_info info = {.thread = thread_of(loader, process, take_integer(loader))};
    info.name = take_text(loader);
    info.context = map_get(&loader->contexts, pair_key(process, (uint32_t)take_integer(loader)));
    info.stream = map_get(&loader->streams, pair_key(process, (uint32_t)take_integer(loader)));
    info.returned = !next_is_null(loader);
    info.result = take_integer(loader);
    info.polled = take_integer(loader);
    info.takes_event = take_integer(loader);
    take_place(loader, &info.site, &info.frame);
    info.effect = vocabulary_value(&call_effects, take_text(loader));
    info.has_priority = !next_is_null(loader);
    info.priority = (int32_t)take_integer(loader);
    info.count = take_integer(loader);
    array_push(&loader->trace->call_infos, info);
}

/* The same launch takes more waves in a green context, so there it counts as another op config. */
static uint32_t op_config_in_context(struct loader *loader, uint32_t index, uint32_t context)
{
    struct trace *trace = loader->trace;
    int32_t sms = trace->contexts.items[context].sms;
    if (!sms || trace->op_configs.items[index].kind != OP_KERNEL)
        return index;
    uint64_t key = pair_key(index, (uint32_t)sms);
    if (map_get(&loader->green_op_configs, key) == NONE) {
        struct trace_op_config op_config = trace->op_configs.items[index];
        op_config.context_sms = sms;
        map_put(&loader->green_op_configs, key, (uint32_t)trace->op_configs.count);
        array_push(&trace->op_configs, op_config);
    }
    return map_get(&loader->green_op_configs, key);
}

void loader_add_green_op_configs(struct loader *loader)
{
    size_t count = loader->trace->op_configs.count;
    for (uint32_t context = 0; context < loader->trace->contexts.count; context++)
        for (uint32_t op_config = 0; op_config < count; op_config++)
            op_config_in_context(loader, op_config, context);
}

static void load_op(struct loader *loader)
{
    struct trace_op op = {.id = take_integer(loader), .call = NONE};
    bool ok = take_times(loader, &op.start_ns, &op.end_ns);
    op.correlation = (uint32_t)take_integer(loader);
    op.placement = take_reference(loader, &loader->placements);
    op.op_config = take_reference(loader, &loader->op_configs);
    op.bytes = clamp64(take_integer(loader), 0, LATEST_NS);
    if (!ok || loader->has_dangling_row)
        return;
    struct trace *trace = loader->trace;
    op.op_config = op_config_in_context(
        loader, op.op_config,
        trace->streams.items[trace->placements.items[op.placement].stream].context);
    array_push(&trace->ops, op);
}

static void load_call(struct loader *loader)
{
    struct trace_call call;
    bool ok = take_times(loader, &call.start_ns, &call.end_ns);
    call.correlation = (uint32_t)take_integer(loader);
    call.info = take_reference(loader, &loader->call_infos);
    call.argument = take_integer(loader);
    call.touch_set = take_touch_set(loader);
    call.tracer_ns = take_count(loader);
    if (ok)
        array_push(&loader->trace->calls, call);
}

static void load_overhead(struct loader *loader)
{
    struct trace_overhead overhead;
    bool ok = take_times(loader, &overhead.start_ns, &overhead.end_ns);
    overhead.process = take_reference(loader, &loader->processes);
    overhead.thread = thread_of(loader, overhead.process, take_integer(loader));
    overhead.kind = vocabulary_value(&overhead_kinds, take_text(loader));
    if (ok)
        array_push(&loader->trace->overheads, overhead);
}

static void load_range(struct loader *loader)
{
    struct trace_range range;
    bool ok = take_times(loader, &range.start_ns, &range.end_ns);
    uint32_t process = take_reference(loader, &loader->processes);
    range.thread = thread_of(loader, process, take_integer(loader));
    range.name = take_reference(loader, &loader->names);
    range.domain = take_optional(loader, &loader->names);
    range.is_pushed = next_is_null(loader);
    if (ok)
        array_push(&loader->trace->ranges, range);
}

static void load_migration(struct loader *loader)
{
    struct trace_migration migration;
    bool ok = take_times(loader, &migration.start_ns, &migration.end_ns);
    migration.process = take_reference(loader, &loader->processes);
    migration.device = take_reference(loader, &loader->devices);
    migration.was_requested = take_integer(loader);
    if (ok)
        array_push(&loader->trace->migrations, migration);
}

#define SERIES(table, columns) \
    "SELECT " LOADER_FUNCTION "(" columns ") FROM " table " WHERE id BETWEEN ? AND ?"

const struct loader_query loader_queries[QUERY_COUNT] = {
    {.sql = "SELECT user_version, start_unix_ns, host, writer FROM trace, pragma_user_version",
     .load = load_header},
    {.sql = "SELECT id, name, major, minor, sm_threads, sm_blocks, sm_registers, sm_shared_bytes, "
            "block_registers, block_shared_bytes, reserved_shared_bytes, sms, copy_engines, "
            "memory_bytes, "
            "watchdog, mps, mig, memory_gb_per_s, pcie_generation, pcie_lanes, c2c, max_sm_mhz, "
            "power_limit_w, default_power_limit_w FROM device ORDER BY id",
     .load = load_device},
    {.sql = "SELECT id, pid, command, cupti_version, driver_version, has_paused, cores, "
            "max(0, end_ns - start_ns), rank FROM process ORDER BY id",
     .load = load_process},
    {.sql = "SELECT process, name, value FROM setting", .load = load_setting},
    {.sql = "SELECT process, kind, message, count FROM health", .load = load_problem},
    {.sql = "SELECT process, id, green, parent, sms FROM context", .load = load_context},
    {.sql =
         "SELECT process, stream, context, device, kind, priority, name FROM streams ORDER BY 1, 2",
     .load = load_stream},
    {.sql = "SELECT process, graph, node, follows FROM graph_edge", .load = load_edge},
    {"SELECT id, parent, function, file, module, shapes, line, offset, own, class FROM frame ORDER "
     "BY id",
     load_frame, true},
    {"SELECT id, function, file, module, source, via, line, offset, frame FROM site", load_site,
     true},
    {"SELECT id, process, kind, bytes, site, stream, end_stream, start_ns IS NULL, exported, "
     "registered, holds_addresses, end_ns, is_output, has_inner_pointer, is_sliced, first_use_ns, "
     "last_use_ns "
     "FROM buffer",
     load_buffer, true},
    {"SELECT id, buffer, offset, bytes, access FROM region", load_region, true},
    {"SELECT id, regions, opacity FROM touch_set", load_touch_set, true},
    {.sql = "SELECT id, process, device, stream, context, channel, graph, node, "
            "CASE WHEN NOT EXISTS (SELECT 1 FROM graph_node AS other WHERE (other.process, "
            "other.graph, "
            "other.node) = (lane.process, lane.graph, -1)) THEN touch_set END, site, correlation, "
            "has_opaque_work "
            "FROM lane LEFT JOIN graph_node USING (process, graph, node)",
     .load = load_placement},
    {.sql = "SELECT id, text, symbol FROM name", .load = load_name},
    {.sql =
         "SELECT id, kind, direction, source, destination, device, name, grid_x, grid_y, grid_z, "
         "block_x, block_y, block_z, shape.registers, linked.registers, linked.flags, "
         "static_shared_bytes, "
         "dynamic_shared_bytes, shared_config_bytes, "
         "max(shape.local_bytes, ifnull(linked.local_bytes, 0)), local_total_bytes, "
         "carveout_requested, cooperative, cluster_blocks, most_clusters, "
         "work, type, batch, m, n, k, flops, operand_bytes, detail "
         "FROM shape LEFT JOIN shape_function AS linked ON linked.shape = shape.id",
     .load = load_op_config},
    {.sql = "SELECT id, process, thread, name, context, stream, result, polled, takes_event, site, "
            "effect, priority, count FROM call_info",
     .load = load_call_info},
    {.sql = "SELECT process, id, text FROM label WHERE NOT is_stream", .load = load_thread_name},
    {"SELECT process, id, size, place FROM communicator", load_group, true},
    {.sql = "SELECT kind, first_ns, last_ns FROM call_span", .load = load_span, .needs_host = true},
    {.sql = "SELECT id, file, line, text FROM source_line", .load = load_source_line},
    {.sql = "SELECT device, name, nullif(source_line, 0), state, instruction, access_bytes, "
            "total(samples), total(idle_samples) FROM stall GROUP BY 1, 2, 3, 4, 5, 6",
     .load = load_stall},
    {.sql = SERIES("op", "id, start_ns, duration_ns, correlation, lane, shape, bytes"),
     .load = load_op},
    {.sql =
         SERIES("call", "start_ns, duration_ns, correlation, info, argument, touch_set, tracer_ns"),
     .load = load_call,
     .needs_host = true},
    {.sql = SERIES("overhead", "start_ns, duration_ns, process, thread, kind"),
     .load = load_overhead,
     .needs_host = true},
    {.sql =
         SERIES("annotation", "start_ns, duration_ns, process, thread, name, domain, end_thread"),
     .load = load_range,
     .needs_host = true},
    {.sql = SERIES("migration", "start_ns, duration_ns, process, device, requested"),
     .load = load_migration,
     .needs_host = true},
    {.sql =
         SERIES("sample", "start_ns, duration_ns, process, thread, holder, state, waits_for, site"),
     .load = load_sample,
     .needs_host = true},
    {.sql = SERIES("collective",
                   "start_ns, 0, process, thread, correlation, kind, communicator, bytes, "
                   "ifnull(peer, -1), ifnull(sequence, -1)"),
     .load = load_collective,
     .needs_host = true},
    {.sql = SERIES("reading", "start_ns, duration_ns, device, sm_mhz, memory_mhz, power_w, "
                              "throttle_reasons, sm_activity, tensor_activity, memory_activity"),
     .load = load_reading},
};

void loader_free(struct loader *loader)
{
    struct map *const maps[] = {
        &loader->devices,     &loader->processes,   &loader->contexts,   &loader->streams,
        &loader->channels,    &loader->placements,  &loader->names,      &loader->op_configs,
        &loader->threads,     &loader->call_infos,  &loader->sites,      &loader->green_op_configs,
        &loader->buffers,     &loader->regions,     &loader->touch_sets, &loader->frames,
        &loader->site_frames, &loader->source_lines};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    intern_free(&loader->nodes);
    intern_free(&loader->distinct_names);
    intern_free(&loader->distinct_sites);
}
