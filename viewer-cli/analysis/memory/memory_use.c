#include "viewer-cli/analysis/memory/memory_use.h"

/* A choice: the part of the room that a larger batch may take. The rest is for fragmentation,
 * which took 15% of a full GPU under PyTorch's own allocator. */
#define USABLE_ROOM 0.75

const struct device_totals *memory_totals_on(const struct totals *totals, uint32_t device)
{
    for (size_t i = 0; totals && i < totals->devices.count; i++)
        if (totals->devices.items[i].device == device)
            return &totals->devices.items[i];
    return NULL;
}

static const struct steps *steps_of(const struct totals *totals, uint32_t device)
{
    static const struct steps none;
    const struct device_totals *own = memory_totals_on(totals, device);
    return own ? &own->steps : &none;
}

static const char *phase_of(const struct trace *trace, uint32_t frame)
{
    unsigned roles = 0;
    for (; frame != NONE; frame = trace->frames.items[frame].parent)
        roles |= frame_roles(&trace->frames.items[frame],
                             FRAME_FORWARD | FRAME_BACKWARD | FRAME_OPTIMIZER);
    /* A backward pass can run a forward one again, and an optimizer both through its closure. */
    if (roles & FRAME_BACKWARD)
        return "backward";
    if (roles & FRAME_FORWARD)
        return "forward";
    return roles ? "optimizer" : NULL;
}

static int64_t local_bytes_of(const struct trace *trace, uint32_t device)
{
    int64_t bytes = 0;
    array_each (op_config, &trace->op_configs)
        if (op_config->kind == OP_KERNEL && op_config->device == device)
            bytes = max64(bytes, op_config->local_total_bytes);
    return bytes;
}

static void split_reading(const struct trace *trace, struct device_memory *memory)
{
    const struct snapshot *fullest = &memory->level->fullest;
    const struct memory_reading *reading = &fullest->reading;
    int64_t *parts = memory->parts;
    int64_t allocated_bytes = 0;
    for (enum owner owner = 0; owner < OWNER_COUNT; owner++)
        allocated_bytes += parts[owner] = fullest->owned_bytes[owner];
    parts[PART_DRIVER] = max64(reading->reserved_bytes, 0);
    parts[PART_OTHERS] = max64(reading->other_bytes, 0);
    int64_t rest_bytes =
        reading->used_bytes - allocated_bytes - parts[PART_DRIVER] - parts[PART_OTHERS];
    int64_t own_rest_bytes = reading->own_bytes < 0 ? 0 : reading->own_bytes - allocated_bytes;
    int64_t named_bytes = 0;
    for (enum reserve_kind kind = 0; kind < RESERVE_KIND_COUNT; kind++)
        named_bytes += parts[PART_RESERVES + kind] = fullest->reserve_bytes[kind];
    /* Local memory may not yet have grown to its largest. */
    int64_t local_bytes = local_bytes_of(trace, memory->device);
    if (named_bytes + local_bytes <= (reading->own_bytes < 0 ? rest_bytes : own_rest_bytes))
        named_bytes += parts[PART_LOCAL] = local_bytes;
    parts[PART_CONTEXT] = max64(own_rest_bytes - named_bytes, 0);
    parts[PART_UNKNOWN] = rest_bytes - named_bytes - parts[PART_CONTEXT];
}

static bool pools_hold_most_of(const struct level *level, int64_t peak_bytes)
{
    return 2 * level->pool_bytes >= peak_bytes;
}

/* Such a pool's size says nothing of the tensors in it. It is the cap of a run on JAX's own
 * allocator. */
static bool stays_in_primed_pool(const struct level *level)
{
    return level->primed_bytes > level->pool_bytes && pools_hold_most_of(level, level->peak_bytes);
}

/* Readings are far apart, and can miss a peak. */
static int64_t room_at(const struct device_memory *memory, int64_t allocated_bytes)
{
    const struct level *level = memory->level;
    if (stays_in_primed_pool(level))
        return level->primed_bytes - level->pool_bytes + level->peak_bytes - allocated_bytes;
    int64_t used_bytes = allocated_bytes + max64(level->least_extra_bytes, 0);
    if (allocated_bytes == level->peak_bytes)
        used_bytes = max64(used_bytes, level->fullest.reading.used_bytes);
    return memory->total_bytes ? max64(memory->total_bytes - used_bytes, 0) : -1;
}

static void look_ahead(struct memory_use *use, struct device_memory *memory,
                       const struct steps *steps)
{
    const struct level *level = memory->level;
    const struct stretch *last = &level->stretches[STRETCH_COUNT - 1];
    if (memory->growth.steps <= 0)
        return;
    /* The last stretch ends where the last step begins. */
    if (memory->growth.step_bytes && !memory_grows_by_caching(memory) && memory->total_bytes &&
        !steps->bursts && !use->is_trimmed)
        memory->last_step = (int64_t)steps->all.count + steps->omitted +
                            room_at(memory, last->top_bytes) / memory->growth.step_bytes;
    if (memory->growth.step_bytes || !pools_hold_most_of(level, memory->program->peak_bytes))
        return;
    /* What one step hands to the next, such as its outputs, grows with the batch too. */
    holding_list lasting = ledger_stacks_through(&use->ledger, memory->device,
                                                 level->stretches->floor_ns, last->floor_ns);
    memory->lasting_bytes = holdings_bytes(&lasting);
    memory->step_bytes = last->top_bytes - memory->lasting_bytes;
    array_free(&lasting);
    /* The gaps between the tensors grow with them. */
    int64_t top_bytes = level->peak_bytes;
    if (!stays_in_primed_pool(level))
        top_bytes = max64(top_bytes, level->fullest.reading.used_bytes - level->least_extra_bytes);
    /* The batch itself can be among what lasts, so a step that takes little gets no estimate. */
    if (level->least_extra_bytes >= 0 && !memory_use_is_partial(use) &&
        10 * memory->step_bytes >= memory->lasting_bytes && memory->step_bytes)
        memory->batch_factor = 1 + USABLE_ROOM * (double)memory->room_bytes /
                                       (double)(top_bytes - memory->lasting_bytes);
}

static holding_list stacks_of(const struct ledger *ledger, const holding_list *all, bool of_program)
{
    holding_list stacks = {0};
    array_each (stack, all)
        if ((ledger_owner(ledger, stack->place) == OWNER_PROGRAM) == of_program)
            array_push(&stacks, *stack);
    return stacks;
}

/* Each query reads all the allocations, and the two peaks mostly coincide. */
static void find_lines(struct ledger *ledger, struct device_memory *memory)
{
    const struct level *level = memory->level;
    const struct level *program = memory->program;
    holding_list live = {0};
    if (program->peak_bytes) {
        live = ledger_stacks_at(ledger, memory->device, program->peak_ns);
        memory->stacks = stacks_of(ledger, &live, true);
        memory->lines = ledger_lines(ledger, &memory->stacks, NULL);
    }
    if (level->peak_bytes > program->peak_bytes) {
        if (!program->peak_bytes || level->peak_ns != program->peak_ns) {
            array_free(&live);
            live = ledger_stacks_at(ledger, memory->device, level->peak_ns);
        }
        holding_list stacks = stacks_of(ledger, &live, false);
        memory->library_lines = ledger_lines(ledger, &stacks, NULL);
        array_free(&stacks);
    }
    array_free(&live);
}

static void describe_peak(struct ledger *ledger, struct device_memory *memory,
                          const struct steps *steps)
{
    const struct level *level = memory->program;
    memory->step = growth_step_at(ledger, steps, level->peak_ns);
    memory->phase = level->last.bytes ? phase_of(ledger->trace, level->last.place.frame) : NULL;
    memory->range = reader_range_at(&ledger->reader, level->last.process, level->peak_ns);
    memory->hides_tensors = !pools_hold_most_of(level, level->peak_bytes) &&
                            frames_have_role(ledger->trace, FRAME_TORCH | FRAME_JAX | FRAME_CUPY);
}

static void describe(struct memory_use *use, struct device_memory *memory,
                     const struct steps *steps)
{
    struct ledger *ledger = &use->ledger;
    const struct trace *trace = ledger->trace;
    const struct level *level = memory->level;
    memory->total_bytes = level->fullest.reading.total_bytes
                              ? level->fullest.reading.total_bytes
                              : max64(trace->devices.items[memory->device].memory_bytes, 0);
    memory->room_bytes = room_at(memory, level->peak_bytes);
    if (level->fullest.reading.total_bytes)
        split_reading(trace, memory);
    if (!level->peak_bytes)
        return;
    if (memory->program->peak_bytes)
        describe_peak(ledger, memory, steps);
    find_lines(ledger, memory);
    growth_measure(&memory->growth, ledger, memory->device, level);
    look_ahead(use, memory, steps);
}

/* Any run can have a few such buffers, as the variables of its modules are. */
static bool began_late(const struct memory_use *use)
{
    const struct trace *trace = use->ledger.trace;
    int64_t peak_bytes = 0;
    for (size_t device = 0; device < trace->devices.count; device++)
        peak_bytes += use->levels.devices[device].peak_bytes;
    array_each (process, &trace->processes)
        if (process->is_partial && use->levels.found_bytes > peak_bytes / 100)
            return true;
    return false;
}

void memory_use_measure(struct memory_use *use, const struct filter *filter,
                        const struct totals *totals)
{
    struct ledger *ledger = &use->ledger;
    const struct trace *trace = ledger->trace;
    struct levels *levels = &use->levels;
    /* What was freed before the part that was kept is gone from the trace. */
    use->is_trimmed = trace_problem_of(trace, HEALTH_TRIMMED);
    levels->from_ns = clamp64(filter->from_ns, 0, LATEST_NS);
    if (use->is_trimmed)
        levels->from_ns = clamp64(trace->first_ns, levels->from_ns, LATEST_NS);
    levels->to_ns = min64(filter->to_ns, ledger->extent.end_ns);
    levels->range = filter->range;
    levels->devices = memory_zeroed(trace->devices.count, sizeof *levels->devices);
    levels->programs = memory_zeroed(trace->devices.count, sizeof *levels->programs);
    if (levels->from_ns >= levels->to_ns)
        return;
    struct growth *growths = memory_zeroed(trace->devices.count, sizeof *growths);
    for (uint32_t device = 0; device < trace->devices.count; device++)
        growths[device] = growth_plan(ledger, steps_of(totals, device), &levels->devices[device]);
    levels_follow(levels, ledger);
    use->lacks_earlier = began_late(use);
    use->lacks_backings =
        levels->elsewhere[LOCATION_VIRTUAL].peak_bytes && !ledger->extent.has_backings;
    for (uint32_t device = 0; device < trace->devices.count; device++) {
        struct level *level = &levels->devices[device];
        /* The readings are of all the processes together. */
        if (ledger->process != NONE && trace->processes.count > 1) {
            level->fullest = (struct snapshot){0};
            level->least_extra_bytes = -1;
        }
        if ((filter->has_device && trace->devices.items[device].id != filter->device) ||
            (!level->peak_bytes && !level->fullest.reading.total_bytes))
            continue;
        array_push(&use->devices, (struct device_memory){.device = device,
                                                         .level = level,
                                                         .program = &levels->programs[device],
                                                         .growth = growths[device]});
        describe(use, array_last(&use->devices), steps_of(totals, device));
    }
    free(growths);
    const struct level *pinned = &levels->elsewhere[LOCATION_PINNED];
    if (pinned->peak_bytes) {
        holding_list stacks = ledger_stacks_at(ledger, NONE, pinned->peak_ns);
        use->pinned_lines = ledger_lines(ledger, &stacks, NULL);
        array_free(&stacks);
    }
}

static void count_refusals(struct memory_use *use)
{
    struct ledger *ledger = &use->ledger;
    for (uint32_t process = 0; process < ledger->trace->processes.count; process++) {
        if (ledger->process != NONE && process != ledger->process)
            continue;
        struct refusals own = reader_refusals(&ledger->reader, process);
        if (own.count && (!use->refusals.count || own.last.at_ns > use->refusals.last.at_ns))
            use->refusals.last = own.last;
        use->refusals.count += own.count;
    }
}

bool memory_use_find(struct memory_use *use, struct memory_order order, struct error *error)
{
    *use = (struct memory_use){0};
    if (ledger_open(&use->ledger, order.database, &order.filter)) {
        memory_use_measure(use, &order.filter, order.totals);
        count_refusals(use);
    }
    return !*use->ledger.reader.error.text || fail(error, "%s", use->ledger.reader.error.text);
}

void memory_use_free(struct memory_use *use)
{
    array_each (memory, &use->devices) {
        free(memory->range);
        array_free(&memory->stacks);
        array_free(&memory->lines);
        array_free(&memory->library_lines);
        array_free(&memory->growth.lines);
    }
    array_free(&use->devices);
    array_free(&use->pinned_lines);
    free(use->levels.devices);
    free(use->levels.programs);
    ledger_close(&use->ledger);
}
