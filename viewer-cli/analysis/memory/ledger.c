#include "viewer-cli/analysis/memory/ledger.h"

#define SEVERAL (NONE - 1)

static void note_device(uint32_t *only, uint32_t device)
{
    if (device != NONE)
        *only = *only == NONE || *only == device ? device : SEVERAL;
}

static void forget_several(uint32_t *devices, size_t count)
{
    for (size_t i = 0; i < count; i++)
        devices[i] = devices[i] == SEVERAL ? NONE : devices[i];
}

/* Older traces name no GPU in an allocation, but the streams and the calls' contexts show it. */
static void find_devices(struct ledger *ledger)
{
    const struct trace *trace = ledger->trace;
    uint32_t *context_devices = indices_of_none(trace->contexts.count);
    ledger->process_devices = indices_of_none(trace->processes.count);
    ledger->site_devices = indices_of_none(trace->sites.count);
    array_each (stream, &trace->streams) {
        note_device(&ledger->process_devices[stream->process], stream->device);
        if (stream->context != NONE)
            context_devices[stream->context] = stream->device;
    }
    array_each (info, &trace->call_infos)
        if (info->site != NONE && info->context != NONE)
            note_device(&ledger->site_devices[info->site], context_devices[info->context]);
    for (size_t process = 0; trace->devices.count == 1 && process < trace->processes.count;
         process++)
        ledger->process_devices[process] = 0;
    forget_several(ledger->process_devices, trace->processes.count);
    forget_several(ledger->site_devices, trace->sites.count);
    free(context_devices);
}

static enum owner owner_of(const struct trace_frame *frame)
{
    static const char *const libraries[] = {"libcublas", "libcudnn",    "libcufft",
                                            "libcurand", "libcusolver", "libcusparse"};
    if (strstr(frame->module, "libnccl") || strncmp(frame->function, "nccl", strlen("nccl")) == 0)
        return OWNER_NCCL;
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (strstr(frame->module, libraries[i]))
            return OWNER_LIBRARY;
    return OWNER_PROGRAM;
}

static void find_owners(struct ledger *ledger)
{
    const struct trace *trace = ledger->trace;
    ledger->owners = memory_zeroed(trace->frames.count, sizeof *ledger->owners);
    for (size_t at = 0; at < trace->frames.count; at++) {
        const struct trace_frame *frame = &trace->frames.items[at];
        enum owner above = frame->parent == NONE ? OWNER_PROGRAM : ledger->owners[frame->parent];
        if (!frame->is_own)
            ledger->owners[at] = (uint8_t)(above == OWNER_PROGRAM ? owner_of(frame) : above);
    }
}

bool ledger_open(struct ledger *ledger, sqlite3 *database, const struct filter *filter)
{
    struct segments *segments = &ledger->segments;
    *ledger = (struct ledger){.trace = &segments->catalog.trace,
                              .reader = {.database = database, .catalog = &segments->catalog},
                              .process = NONE};
    segments_plan(segments, database, filter);
    if (!segments_open(segments, DEPTH_GATES)) {
        ledger->reader.error = segments->error;
        return false;
    }
    origins_index(&segments->op_configs);
    find_devices(ledger);
    find_owners(ledger);
    ledger->jax_starts = frames_under(ledger->trace, FRAME_JAX_START);
    ledger->process = selection_process(ledger->trace, filter);
    ledger->extent = reader_memory_extent(&ledger->reader);
    return !*ledger->reader.error.text;
}

void ledger_close(struct ledger *ledger)
{
    free(ledger->process_devices);
    free(ledger->site_devices);
    free(ledger->owners);
    free(ledger->jax_starts);
    segments_free(&ledger->segments);
}

static uint32_t device_of(const struct ledger *ledger, const struct allocation *allocation)
{
    uint32_t device = allocation->device;
    if (device == NONE && allocation->stream != NONE)
        device = ledger->trace->streams.items[allocation->stream].device;
    if (device == NONE)
        device = ledger->process_devices[allocation->process];
    if (device == NONE && allocation->place.site != NONE)
        device = ledger->site_devices[allocation->place.site];
    return device;
}

enum location ledger_locate(const struct ledger *ledger, const struct allocation *allocation,
                            uint32_t *device)
{
    *device = device_of(ledger, allocation);
    if (allocation->kind == BUFFER_IMPORTED ||
        (ledger->process != NONE && allocation->process != ledger->process))
        return LOCATION_NONE;
    if (allocation->kind == BUFFER_POOL && allocation->place.frame != NONE &&
        ledger->jax_starts[allocation->place.frame] != NONE)
        return LOCATION_PRIMING;
    if (allocation->kind == BUFFER_PINNED)
        return LOCATION_PINNED;
    if (allocation->kind == BUFFER_MANAGED)
        return LOCATION_MANAGED;
    if (allocation->kind == BUFFER_VIRTUAL)
        return LOCATION_VIRTUAL;
    if (*device == NONE)
        return LOCATION_SOME_GPU;
    /* The driver gives a whole reserved range for an address that is mapped into it. */
    int64_t most_bytes = ledger->trace->devices.items[*device].memory_bytes;
    return allocation->was_found && most_bytes && llabs(allocation->bytes) >= most_bytes
               ? LOCATION_VIRTUAL
               : LOCATION_GPU;
}

enum owner ledger_owner(const struct ledger *ledger, struct trace_place place)
{
    return place.frame == NONE ? OWNER_PROGRAM : ledger->owners[place.frame];
}

static int compare_holdings(const void *left, const void *right)
{
    const struct holding *a = left;
    const struct holding *b = right;
    if (a->bytes != b->bytes)
        return compare64(b->bytes, a->bytes);
    return a->place.site != b->place.site ? compare64(a->place.site, b->place.site)
                                          : compare64(a->place.frame, b->place.frame);
}

struct stack_tally {
    const struct ledger *ledger;
    uint32_t device;
    struct map numbers;
    holding_list stacks;
};

static void add_to_stack(void *context, int64_t at_ns, const struct allocation *allocation)
{
    (void)at_ns;
    struct stack_tally *tally = context;
    uint32_t device;
    enum location location = ledger_locate(tally->ledger, allocation, &device);
    if (tally->device == NONE ? location != LOCATION_PINNED
                              : location != LOCATION_GPU || device != tally->device)
        return;
    uint32_t number =
        map_number(&tally->numbers, pair_key(allocation->place.site, allocation->place.frame));
    if (number == tally->stacks.count)
        array_push(&tally->stacks, (struct holding){.place = allocation->place});
    tally->stacks.items[number].bytes += allocation->bytes;
    tally->stacks.items[number].count++;
}

holding_list ledger_stacks_through(struct ledger *ledger, uint32_t device, int64_t since_ns,
                                   int64_t at_ns)
{
    struct stack_tally tally = {.ledger = ledger, .device = device};
    reader_visit_live(&ledger->reader, since_ns, at_ns,
                      (struct memory_visitor){.change = add_to_stack, .context = &tally});
    map_free(&tally.numbers);
    array_sort(&tally.stacks, compare_holdings);
    return tally.stacks;
}

static bool is_header(const char *file)
{
    static const char *const endings[] = {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl"};
    const char *ending = strrchr(file, '.');
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++)
        if (strcmp(ending, endings[i]) == 0)
            return true;
    return false;
}

/* A header's helpers call one another, as a buffer's constructor calls its allocator. Every buffer
 * comes that way, so only a line outside the header tells them apart. */
static uint32_t caller_outside_header(const struct trace *trace, uint32_t frame, uint32_t caller)
{
    const struct trace_frame *frames = trace->frames.items;
    const char *file = caller == NONE ? "" : frames[frames_own(trace, frame)].file;
    for (uint32_t at = is_header(file) ? caller : NONE; at != NONE;
         at = frames_own(trace, frames[at].parent))
        if (frames[at].line && frames[at].file != file)
            return at;
    return caller;
}

struct holding ledger_line_of(const struct ledger *ledger, struct trace_place place)
{
    struct origin origin = origin_of(&ledger->segments.op_configs, place.frame, NONE);
    struct holding line = {.place = place, .origin = NO_ORIGIN};
    line.origin.library = origin.library;
    line.origin.caller = caller_outside_header(ledger->trace, place.frame, origin.caller);
    return line;
}

/* The trace keeps each text once, so equal texts have one address. */
static uint32_t number_of_line(const struct trace *trace, const struct holding *line,
                               struct intern *keys)
{
    const struct trace_site parts[] = {
        line->place.site == NONE ? (struct trace_site){0} : trace->sites.items[line->place.site],
        site_of_frame(trace, line->origin.library), site_of_frame(trace, line->origin.caller)};
    uintptr_t key[COUNT_OF(parts)][4];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        key[i][0] = (uintptr_t)parts[i].function;
        key[i][1] = (uintptr_t)parts[i].file;
        key[i][2] = (uintptr_t)parts[i].module;
        key[i][3] = (uintptr_t)(parts[i].line ? parts[i].line : parts[i].offset);
    }
    return intern_bytes(keys, key, sizeof key, NULL);
}

static void add_to_lines(const struct ledger *ledger, const holding_list *stacks, int sign,
                         struct intern *keys, holding_list *lines)
{
    array_each (stack, stacks) {
        struct holding line = ledger_line_of(ledger, stack->place);
        uint32_t number = number_of_line(ledger->trace, &line, keys);
        if (number == lines->count || !lines->items)
            array_push(lines, line);
        lines->items[number].bytes += sign * stack->bytes;
        lines->items[number].count += sign * stack->count;
    }
}

holding_list ledger_lines(const struct ledger *ledger, const holding_list *stacks,
                          const holding_list *earlier)
{
    holding_list lines = {0};
    struct intern keys = {0};
    add_to_lines(ledger, stacks, 1, &keys, &lines);
    if (earlier)
        add_to_lines(ledger, earlier, -1, &keys, &lines);
    intern_free(&keys);
    array_sort(&lines, compare_holdings);
    while (lines.count && array_last(&lines)->bytes <= 0)
        lines.count--;
    return lines;
}

int64_t holdings_bytes(const holding_list *holdings)
{
    int64_t bytes = 0;
    array_each (holding, holdings)
        bytes += holding->bytes;
    return bytes;
}
