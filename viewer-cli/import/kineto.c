/* The JSON of PyTorch's profiler, from 2021 on. */
#include "base/arch.h"
#include "viewer-cli/import/chrome_json.h"
#include "viewer-cli/import/foreign.h"
#include "viewer-cli/import/foreign_write.h"
#include "viewer-cli/import/import.h"
#include "viewer-cli/import/kineto_collectives.h"
#include "viewer-cli/import/kineto_rocm.h"
#include "viewer-cli/import/kineto_stacks.h"
#include "viewer-cli/import/kineto_work.h"

#include <string.h>

/* Times beyond this count from 1970. */
#define EPOCH_TIMES_NS INT64_C(1000000000000000000)

enum {
    LEGACY_STREAM = 7 /* in a process's first context */
};

struct kineto {
    struct foreign foreign;
    struct kineto_groups groups;
    struct kineto_operators operators;
    struct map priorities; /* by stream: that of its first kernel, in `streams` */
    ARRAY(struct record_stream) streams;
    struct map rocm_launches;
    uint64_t impossible_events, known_events, other_events;
    uint64_t unread_events; /* of those others, the ones that ran on a device */
    uint32_t unread_name;   /* the category of one */
    bool has_sync_events, has_stacks, has_channels;
};

/* For ids in which -1 stands for none. */
static uint32_t known_id_of(const struct chrome_object *event, enum chrome_number number)
{
    return chrome_id(event, number) == UINT32_MAX ? 0 : chrome_id(event, number);
}

static struct record_op op_of(const struct chrome_object *event)
{
    return (struct record_op){
        .start_ns = event->numbers[NUMBER_START],
        .end_ns = chrome_end_ns(event),
        .correlation = chrome_id(event, NUMBER_CORRELATION),
        .device = chrome_id(event, chrome_has(event, NUMBER_DEVICE) ? NUMBER_DEVICE : NUMBER_PID),
        .context = chrome_has(event, NUMBER_CONTEXT) ? chrome_id(event, NUMBER_CONTEXT) : 1,
        .stream =
            chrome_id(event, chrome_has(event, NUMBER_STREAM) ? NUMBER_STREAM : NUMBER_THREAD),
        .channel =
            chrome_has(event, NUMBER_CHANNEL) ? chrome_id(event, NUMBER_CHANNEL) : CHANNEL_UNKNOWN,
        .graph = chrome_id(event, NUMBER_GRAPH)};
}

/* The file gives each kernel's priority. A stream is taken to have that of its first. */
static void add_priority(struct kineto *kineto, const struct record_op *op, int32_t priority)
{
    uint32_t index = map_number(&kineto->priorities, op->stream);
    if (index == kineto->streams.count)
        array_push(&kineto->streams, (struct record_stream){.context = op->context,
                                                            .stream = op->stream,
                                                            .priority = priority});
    if (kineto->streams.items[index].priority != priority && !op->graph)
        array_push(&kineto->foreign.targets, (struct foreign_target){.pid = 0,
                                                                     .correlation = op->correlation,
                                                                     .has_priority = true,
                                                                     .priority = priority});
}

static void add_kernel(struct kineto *kineto, const struct chrome_object *event)
{
    struct record_transfer transfer = {.op = op_of(event),
                                       .bytes = (uint64_t)event->numbers[NUMBER_BYTES]};
    enum record_type type = kineto_rocm_type_of(event->texts[TEXT_NAME], &transfer.direction);
    if (type != RECORD_KERNEL) {
        array_push(&kineto->foreign.ops,
                   (struct foreign_op){.pid = 0, .type = type, .as.transfer = transfer});
        return;
    }
    struct record_kernel kernel = {.op = transfer.op,
                                   .name = foreign_text(&kineto->foreign, event->texts[TEXT_NAME]),
                                   .registers = chrome_id(event, NUMBER_REGISTERS),
                                   .static_shared_bytes = chrome_id(event, NUMBER_SHARED_BYTES)};
    kernel.flags =
        KERNEL_LACKS_LOCAL | (chrome_has(event, NUMBER_SHARED_BYTES) ? 0 : KERNEL_LACKS_SHARED);
    kineto->has_channels |= chrome_has(event, NUMBER_CHANNEL);
    if (chrome_has(event, NUMBER_PRIORITY))
        add_priority(kineto, &kernel.op, (int32_t)chrome_id(event, NUMBER_PRIORITY));
    for (unsigned axis = 0; axis < 3; axis++) {
        kernel.grid[axis] = chrome_id(event, NUMBER_GRID + axis);
        kernel.block[axis] = chrome_id(event, NUMBER_BLOCK + axis);
    }
    array_push(&kineto->foreign.ops,
               (struct foreign_op){.pid = 0, .type = RECORD_KERNEL, .as.kernel = kernel});
    kineto_add_collective(&kineto->foreign, &kineto->groups, event, true);
}

/* Names read "Memcpy HtoD (Pageable -> Device)" and "Memset (Device)". */
static uint16_t memory_after(const char *name, const char *mark)
{
    const char *word = strstr(name, mark);
    return word ? foreign_memory_named(word + strlen(mark)) : MEMORY_UNKNOWN;
}

static void add_copy(struct kineto *kineto, const struct chrome_object *event)
{
    const char *name = event->texts[TEXT_NAME];
    struct record_transfer copy = {.op = op_of(event),
                                   .bytes = (uint64_t)event->numbers[NUMBER_BYTES],
                                   .direction = foreign_copy_direction_in(name),
                                   .source = memory_after(name, "("),
                                   .destination = memory_after(name, "-> ")};
    array_push(&kineto->foreign.ops,
               (struct foreign_op){.pid = 0, .type = RECORD_COPY, .as.transfer = copy});
}

static void add_fill(struct kineto *kineto, const struct chrome_object *event)
{
    struct record_transfer fill = {.op = op_of(event),
                                   .bytes = (uint64_t)event->numbers[NUMBER_BYTES],
                                   .destination = memory_after(event->texts[TEXT_NAME], "(")};
    array_push(&kineto->foreign.ops,
               (struct foreign_op){.pid = 0, .type = RECORD_FILL, .as.transfer = fill});
}

static void add_call(struct kineto *kineto, const struct chrome_object *event)
{
    struct foreign_call call = {.start_ns = event->numbers[NUMBER_START],
                                .end_ns = chrome_end_ns(event),
                                .pid = 0,
                                .thread = chrome_id(event, NUMBER_THREAD),
                                .correlation = chrome_id(event, NUMBER_CORRELATION),
                                .name = foreign_text(&kineto->foreign, event->texts[TEXT_NAME])};
    /* Operations do not name their process, so a file is taken to hold one. */
    call.pid = kineto->foreign.calls.count ? 0 : chrome_id(event, NUMBER_PID);
    array_push(&kineto->foreign.calls, call);
    kineto_rocm_note_call(&kineto->rocm_launches, event);
}

/* Event numbers are reused, so each recording of one goes by its call's number instead. */
static void add_sync(struct kineto *kineto, const struct chrome_object *event)
{
    uint32_t record_call = known_id_of(event, NUMBER_AWAITED_CALL);
    uint32_t record_stream = known_id_of(event, NUMBER_AWAITED_STREAM);
    uint64_t awaited = record_stream ? record_call : 0;
    kineto->has_sync_events = true;
    array_push(&kineto->foreign.targets,
               (struct foreign_target){.pid = 0,
                                       .correlation = chrome_id(event, NUMBER_CORRELATION),
                                       .context = chrome_id(event, NUMBER_CONTEXT),
                                       .stream = known_id_of(event, NUMBER_STREAM),
                                       .event = awaited});
    if (awaited)
        array_push(&kineto->foreign.targets, (struct foreign_target){.pid = 0,
                                                                     .correlation = record_call,
                                                                     .context = 0,
                                                                     .stream = record_stream,
                                                                     .event = awaited});
}

static void add_range(struct kineto *kineto, const struct chrome_object *event)
{
    struct record_range range = {.start_ns = event->numbers[NUMBER_START],
                                 .end_ns = chrome_end_ns(event),
                                 .thread = chrome_id(event, NUMBER_THREAD)};
    foreign_add(
        &kineto->foreign, 0,
        (struct record){.type = RECORD_RANGE, .as.range = range, .text = event->texts[TEXT_NAME]});
}

static struct foreign_scope scope_of(const struct chrome_object *event)
{
    return (struct foreign_scope){.start_ns = event->numbers[NUMBER_START],
                                  .end_ns = chrome_end_ns(event),
                                  .pid = 0,
                                  .thread = chrome_id(event, NUMBER_THREAD)};
}

static void add_function(struct kineto *kineto, const struct chrome_object *event)
{
    kineto->has_stacks = true;
    kineto_add_function(&kineto->foreign, scope_of(event), event->texts[TEXT_NAME]);
}

/* In 2021, annotations such as "ProfilerStep#3" were operators like any other. */
static void add_operator(struct kineto *kineto, const struct chrome_object *event)
{
    if (strchr(event->texts[TEXT_NAME], '#') && !strstr(event->texts[TEXT_NAME], "::"))
        add_range(kineto, event);
    kineto_add_collective(&kineto->foreign, &kineto->groups, event, false);
    kineto_operators_add(&kineto->operators, event);
    kineto->has_stacks |= *event->texts[TEXT_STACK] != '\0';
    kineto_add_operator(&kineto->foreign, scope_of(event), event->texts[TEXT_NAME],
                        event->texts[TEXT_SHAPES], event->texts[TEXT_STACK]);
}

static void add_overhead(struct kineto *kineto, const struct chrome_object *event)
{
    struct record_overhead overhead = {.start_ns = event->numbers[NUMBER_START],
                                       .end_ns = chrome_end_ns(event),
                                       .kind = foreign_overhead_kind(event->texts[TEXT_NAME])};
    foreign_add(&kineto->foreign, 0,
                (struct record){.type = RECORD_OVERHEAD, .as.overhead = overhead});
}

static const struct {
    const char *name;
    void (*add)(struct kineto *kineto, const struct chrome_object *event);
} categories[] = {
    {"cpu_op", add_operator},   {"cuda_runtime", add_call},     {"kernel", add_kernel},
    {"cuda_driver", add_call},  {"gpu_memcpy", add_copy},       {"gpu_memset", add_fill},
    {"cuda_sync", add_sync},    {"user_annotation", add_range}, {"overhead", add_overhead},
    {"Operator", add_operator}, {"Runtime", add_call},          {"Kernel", add_kernel},
    {"Memcpy", add_copy},       {"Memset", add_fill},           {"python_function", add_function},
    {"xpu_runtime", add_call},  {"xpu_driver", add_call},       {.name = "gpu_user_annotation"},
    {.name = "cuda_event"}, /* when an event was reached, which is no work */
    {.name = "Trace"},
};

static void add_unknown(struct kineto *kineto, const struct chrome_object *event)
{
    kineto->other_events++;
    if (!chrome_has(event, NUMBER_STREAM) && !chrome_has(event, NUMBER_DEVICE))
        return;
    kineto->unread_events++;
    kineto->unread_name = foreign_text(&kineto->foreign, event->texts[TEXT_CATEGORY]);
}

static void add_event(struct kineto *kineto, const struct chrome_object *event)
{
    const char *category = event->texts[TEXT_CATEGORY];
    for (size_t i = 0; i < COUNT_OF(categories); i++) {
        if (*category != *categories[i].name || strcmp(category, categories[i].name) != 0)
            continue;
        kineto->known_events++;
        if (categories[i].add && chrome_has_times(event))
            categories[i].add(kineto, event);
        else if (categories[i].add != add_operator && categories[i].add != add_function)
            kineto->impossible_events += categories[i].add != NULL;
        return;
    }
    add_unknown(kineto, event);
}

static void add_device(struct kineto *kineto, const struct chrome_object *properties)
{
    struct record_device device = {
        .memory_bytes = (uint64_t)properties->numbers[NUMBER_MEMORY_BYTES],
        .device = chrome_id(properties, NUMBER_ID),
        .sms = (int32_t)chrome_id(properties, NUMBER_SMS),
        .sm_threads = (int32_t)chrome_id(properties, NUMBER_SM_THREADS),
        .sm_registers = (int32_t)chrome_id(properties, NUMBER_SM_REGISTERS),
        .sm_shared_bytes = (int32_t)chrome_id(properties, NUMBER_SM_SHARED_BYTES),
        .block_registers = (int32_t)chrome_id(properties, NUMBER_BLOCK_REGISTERS),
        .block_shared_bytes = (int32_t)chrome_id(properties, NUMBER_BLOCK_SHARED_BYTES)};
    /* AMD's GPUs have numbers that look like compute capabilities. */
    if (properties->numbers[NUMBER_WARP_THREADS] <= WARP_THREADS &&
        !strstr(properties->texts[TEXT_NAME], "AMD")) {
        device.major = (int32_t)chrome_id(properties, NUMBER_MAJOR);
        device.minor = (int32_t)chrome_id(properties, NUMBER_MINOR);
    }
    foreign_add_device(&kineto->foreign, 0, device, properties->texts[TEXT_NAME]);
}

static void add_streams(struct kineto *kineto)
{
    array_each (op, &kineto->foreign.ops)
        if (op->as.transfer.op.stream == LEGACY_STREAM &&
            map_get(&kineto->priorities, LEGACY_STREAM) == NONE)
            add_priority(kineto, &op->as.transfer.op, 0);
    array_each (stream, &kineto->streams) {
        stream->kind = stream->stream == LEGACY_STREAM ? STREAM_LEGACY : STREAM_UNKNOWN;
        foreign_add(&kineto->foreign, 0,
                    (struct record){.type = RECORD_STREAM, .as.stream = *stream});
    }
}

static void add_file(struct kineto *kineto, const struct chrome_object *file)
{
    struct foreign *foreign = &kineto->foreign;
    kineto_add_groups(foreign, &kineto->groups, file);
    foreign->process =
        (struct record_process){.driver_version = chrome_id(file, NUMBER_DRIVER_VERSION),
                                .has_rank = chrome_has(file, NUMBER_RANK),
                                .rank = chrome_id(file, NUMBER_RANK)};
    foreign->has_unix_times =
        chrome_has(file, NUMBER_BASE_TIME) ||
        (foreign->calls.count && foreign->calls.items[0].start_ns > EPOCH_TIMES_NS);
    foreign->unix_offset_ns = file->numbers[NUMBER_BASE_TIME];
    add_streams(kineto);
}

static void add_object(void *context, enum chrome_kind kind, const struct chrome_object *object)
{
    struct kineto *kineto = context;
    if (kind == CHROME_FILE)
        add_file(kineto, object);
    else if (kind == CHROME_DEVICE)
        add_device(kineto, object);
    else if (*object->texts[TEXT_PHASE] == 'X')
        add_event(kineto, object);
    else
        kineto->other_events += *object->texts[TEXT_PHASE] == 'B';
}

static void forget(void *context)
{
    struct kineto *kineto = context;
    foreign_free(&kineto->foreign);
    kineto_groups_free(&kineto->groups);
    kineto_operators_free(&kineto->operators);
    map_free(&kineto->priorities);
    map_free(&kineto->rocm_launches);
    array_free(&kineto->streams);
    *kineto = (struct kineto){0};
}

static bool has_work_to_read(const struct kineto *kineto, struct error *error)
{
    if (!kineto->foreign.ops.count && kineto->unread_events)
        return fail(error,
                    "its work is of the category \"%.60s\", which ktrace does not read; it reads "
                    "that of NVIDIA's, AMD's and Intel's GPUs",
                    (const char *)intern_get(&kineto->foreign.texts, kineto->unread_name));
    return kineto->known_events || !kineto->other_events ||
           fail(error, "a Chrome trace, but with no event that ktrace reads; write one with "
                       "torch.profiler or JAX's profiler, or use \"ktrace run\"");
}

static void note_gaps(struct kineto *kineto, struct writer *writer)
{
    char *lacks = text_format(
        "%s%s%s%s", kineto->has_stacks ? "the lines within functions" : "call sites",
        kineto->has_channels && kineto->has_sync_events ? " and stream flags" : ", stream flags",
        kineto->has_channels      ? ""
        : kineto->has_sync_events ? " and channels"
                                  : ", channels",
        kineto->has_sync_events ? "" : " and what each wait was for");
    foreign_note_lacks(&kineto->foreign, writer, lacks);
    free(lacks);
    chrome_note_impossible(writer, kineto->impossible_events);
    if (!kineto->unread_events)
        return;
    char *unread =
        text_format("events of the category \"%.60s\"",
                    (const char *)intern_get(&kineto->foreign.texts, kineto->unread_name));
    writer_note(writer, HEALTH_UNREAD, kineto->unread_events, unread);
    free(unread);
}

static bool read_trace(const char *path, struct writer *writer, struct error *error)
{
    struct kineto kineto = {0};
    bool ok = chrome_json_read(path, add_object, forget, &kineto, writer, error) &&
              has_work_to_read(&kineto, error);
    if (ok) {
        kineto_rocm_count_blocks(&kineto.foreign, &kineto.rocm_launches);
        kineto_work_assign(&kineto.foreign, &kineto.operators);
        kineto_operators_free(&kineto.operators);
        foreign_write(&kineto.foreign, writer);
        note_gaps(&kineto, writer);
    }
    forget(&kineto);
    return ok;
}

const struct importer kineto_importer = {
    .name = "PyTorch profiler", .matches = chrome_json_matches, .read = read_trace};
