/* The JSON of PyTorch's profiler, from 2021 on. */
#include "base/arch.h"
#include "viewer-cli/import/chrome_json.h"
#include "viewer-cli/import/foreign.h"
#include "viewer-cli/import/import.h"
#include "viewer-cli/import/kineto_collectives.h"
#include "viewer-cli/import/kineto_stacks.h"

#include <string.h>
#include <strings.h>

/* Times beyond this count from 1970. */
#define EPOCH_TIMES_NS INT64_C(1000000000000000000)

enum {
    LEGACY_STREAM = 7 /* in a process's first context */
};

struct kineto {
    struct foreign foreign;
    struct kineto_groups groups;
    int64_t impossible_events;
    bool has_sync_events, has_stacks;
};

static uint32_t id_of(const struct chrome_object *event, enum chrome_number number)
{
    return (uint32_t)event->numbers[number];
}

/* For ids in which -1 stands for none. */
static uint32_t known_id_of(const struct chrome_object *event, enum chrome_number number)
{
    return id_of(event, number) == UINT32_MAX ? 0 : id_of(event, number);
}

static int64_t end_of(const struct chrome_object *event)
{
    return (int64_t)((uint64_t)event->numbers[NUMBER_START] +
                     (uint64_t)event->numbers[NUMBER_DURATION]);
}

static struct record_op op_of(const struct chrome_object *event)
{
    return (struct record_op){
        event->numbers[NUMBER_START],
        end_of(event),
        id_of(event, NUMBER_CORRELATION),
        id_of(event, chrome_has(event, NUMBER_DEVICE) ? NUMBER_DEVICE : NUMBER_PID),
        chrome_has(event, NUMBER_CONTEXT) ? id_of(event, NUMBER_CONTEXT) : 1,
        id_of(event, chrome_has(event, NUMBER_STREAM) ? NUMBER_STREAM : NUMBER_THREAD),
        CHANNEL_UNKNOWN,
        id_of(event, NUMBER_GRAPH)};
}

static void add_kernel(struct kineto *kineto, const struct chrome_object *event)
{
    struct record_kernel kernel = {op_of(event),
                                   foreign_text(&kineto->foreign, event->texts[TEXT_NAME]),
                                   .registers = id_of(event, NUMBER_REGISTERS),
                                   .static_shared_bytes = id_of(event, NUMBER_SHARED_BYTES)};
    for (unsigned axis = 0; axis < 3; axis++) {
        kernel.grid[axis] = id_of(event, NUMBER_GRID + axis);
        kernel.block[axis] = id_of(event, NUMBER_BLOCK + axis);
    }
    array_push(&kineto->foreign.ops, (struct foreign_op){0, RECORD_KERNEL, .as.kernel = kernel});
    kineto_add_collective(&kineto->foreign, &kineto->groups, event, true);
}

/* Names read "Memcpy HtoD (Pageable -> Device)" and "Memset (Device)". */
static uint16_t memory_after(const char *name, const char *mark)
{
    const char *word = strstr(name, mark);
    for (unsigned kind = 1; word && kind < memory_kinds.count; kind++)
        if (strncasecmp(word + strlen(mark), memory_kinds.words[kind],
                        strlen(memory_kinds.words[kind])) == 0)
            return (uint16_t)kind;
    return MEMORY_UNKNOWN;
}

static void add_copy(struct kineto *kineto, const struct chrome_object *event)
{
    static const char *const kinds[] = {"HtoD", "DtoH", "HtoA", "AtoH", "AtoA",
                                        "AtoD", "DtoA", "DtoD", "HtoH", "PtoP"};
    const char *name = event->texts[TEXT_NAME];
    struct record_transfer copy = {op_of(event), (uint64_t)event->numbers[NUMBER_BYTES],
                                   COPY_UNKNOWN, memory_after(name, "("),
                                   memory_after(name, "-> ")};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strstr(name, kinds[i]))
            copy.direction = foreign_copy_direction((int64_t)i + 1);
    array_push(&kineto->foreign.ops, (struct foreign_op){0, RECORD_COPY, .as.transfer = copy});
}

static void add_fill(struct kineto *kineto, const struct chrome_object *event)
{
    struct record_transfer fill = {op_of(event), (uint64_t)event->numbers[NUMBER_BYTES],
                                   .destination = memory_after(event->texts[TEXT_NAME], "(")};
    array_push(&kineto->foreign.ops, (struct foreign_op){0, RECORD_FILL, .as.transfer = fill});
}

static void add_call(struct kineto *kineto, const struct chrome_object *event)
{
    struct foreign_call call = {event->numbers[NUMBER_START],
                                end_of(event),
                                0,
                                id_of(event, NUMBER_THREAD),
                                id_of(event, NUMBER_CORRELATION),
                                foreign_text(&kineto->foreign, event->texts[TEXT_NAME])};
    /* Operations do not name their process, so a file is taken to hold one. */
    call.pid = kineto->foreign.calls.count ? 0 : id_of(event, NUMBER_PID);
    array_push(&kineto->foreign.calls, call);
}

/* Event numbers are reused, so each recording of one goes by its call's number instead. */
static void add_sync(struct kineto *kineto, const struct chrome_object *event)
{
    uint32_t record_call = known_id_of(event, NUMBER_AWAITED_CALL);
    uint32_t record_stream = known_id_of(event, NUMBER_AWAITED_STREAM);
    uint64_t awaited = record_stream ? record_call : 0;
    kineto->has_sync_events = true;
    array_push(&kineto->foreign.targets,
               (struct foreign_target){0, id_of(event, NUMBER_CORRELATION),
                                       id_of(event, NUMBER_CONTEXT),
                                       known_id_of(event, NUMBER_STREAM), awaited});
    if (awaited)
        array_push(&kineto->foreign.targets,
                   (struct foreign_target){0, record_call, 0, record_stream, awaited});
}

static void add_range(struct kineto *kineto, const struct chrome_object *event)
{
    struct record_range range = {event->numbers[NUMBER_START], end_of(event),
                                 id_of(event, NUMBER_THREAD)};
    foreign_add(&kineto->foreign, 0,
                (struct record){RECORD_RANGE, .as.range = range, .text = event->texts[TEXT_NAME]});
}

static struct foreign_scope scope_of(const struct chrome_object *event)
{
    return (struct foreign_scope){event->numbers[NUMBER_START], end_of(event), 0,
                                  id_of(event, NUMBER_THREAD)};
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
    kineto->has_stacks |= *event->texts[TEXT_STACK] != '\0';
    kineto_add_operator(&kineto->foreign, scope_of(event), event->texts[TEXT_NAME],
                        event->texts[TEXT_SHAPES], event->texts[TEXT_STACK]);
}

static void add_overhead(struct kineto *kineto, const struct chrome_object *event)
{
    struct record_overhead overhead = {event->numbers[NUMBER_START], end_of(event),
                                       foreign_overhead_kind(event->texts[TEXT_NAME])};
    foreign_add(&kineto->foreign, 0, (struct record){RECORD_OVERHEAD, .as.overhead = overhead});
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
};

static void add_event(struct kineto *kineto, const struct chrome_object *event)
{
    const char *category = event->texts[TEXT_CATEGORY];
    for (size_t i = 0; *event->texts[TEXT_PHASE] == 'X' && i < COUNT_OF(categories); i++) {
        if (*category != *categories[i].name || strcmp(category, categories[i].name) != 0)
            continue;
        if (chrome_has(event, NUMBER_START) && chrome_has(event, NUMBER_DURATION) &&
            event->numbers[NUMBER_DURATION] >= 0 && event->numbers[NUMBER_START] >= 0 &&
            end_of(event) >= 0)
            categories[i].add(kineto, event);
        else
            kineto->impossible_events +=
                categories[i].add != add_operator && categories[i].add != add_function;
        return;
    }
}

static void add_device(struct kineto *kineto, const struct chrome_object *properties)
{
    struct record_device device = {.memory_bytes =
                                       (uint64_t)properties->numbers[NUMBER_MEMORY_BYTES],
                                   .device = id_of(properties, NUMBER_ID)};
    /* AMD's GPUs have numbers that look like compute capabilities. */
    if (properties->numbers[NUMBER_WARP_THREADS] <= WARP_THREADS &&
        !strstr(properties->texts[TEXT_NAME], "AMD")) {
        device.major = (int32_t)id_of(properties, NUMBER_MAJOR);
        device.minor = (int32_t)id_of(properties, NUMBER_MINOR);
        device.sms = (int32_t)id_of(properties, NUMBER_SMS);
    }
    foreign_add_device(&kineto->foreign, 0, device, properties->texts[TEXT_NAME]);
}

static void add_file(struct kineto *kineto, const struct chrome_object *file)
{
    struct foreign *foreign = &kineto->foreign;
    kineto_add_groups(foreign, &kineto->groups, file);
    foreign->process = (struct record_process){.driver_version = id_of(file, NUMBER_DRIVER_VERSION),
                                               .has_rank = chrome_has(file, NUMBER_RANK),
                                               .rank = id_of(file, NUMBER_RANK)};
    foreign->has_unix_times =
        chrome_has(file, NUMBER_BASE_TIME) ||
        (foreign->calls.count && foreign->calls.items[0].start_ns > EPOCH_TIMES_NS);
    foreign->unix_offset_ns = file->numbers[NUMBER_BASE_TIME];
    array_each (op, &foreign->ops) {
        if (op->as.transfer.op.stream == LEGACY_STREAM) {
            foreign_add(
                foreign, 0,
                (struct record){RECORD_STREAM, .as.stream = {op->as.transfer.op.context,
                                                             LEGACY_STREAM, 0, STREAM_LEGACY}});
            break;
        }
    }
}

static void add_object(void *context, enum chrome_kind kind, const struct chrome_object *object)
{
    struct kineto *kineto = context;
    if (kind == CHROME_EVENT)
        add_event(kineto, object);
    else if (kind == CHROME_DEVICE)
        add_device(kineto, object);
    else
        add_file(kineto, object);
}

static void forget(void *context)
{
    struct kineto *kineto = context;
    foreign_free(&kineto->foreign);
    kineto_groups_free(&kineto->groups);
    *kineto = (struct kineto){0};
}

static bool read_trace(const char *path, struct writer *writer, struct error *error)
{
    struct kineto kineto = {0};
    struct error damage;
    bool ok = chrome_json_read(path, add_object, forget, &kineto, &damage, error);
    if (ok) {
        foreign_write(&kineto.foreign, writer);
        char *lacks = text_format("it lacks %s, stream flags%s, which a ktrace recording would add",
                                  kineto.has_stacks ? "the lines within functions" : "call sites",
                                  kineto.has_sync_events ? " and channels"
                                                         : ", channels and what each wait was for");
        if (kineto.foreign.ops.count)
            writer_note(writer, HEALTH_IMPORTED, 0, lacks);
        free(lacks);
        if (damage.text[0])
            writer_note(writer, HEALTH_DAMAGED, 0, damage.text);
        if (kineto.impossible_events)
            writer_note(writer, HEALTH_DAMAGED, (uint64_t)kineto.impossible_events,
                        "events have missing or impossible times");
    }
    forget(&kineto);
    return ok;
}

static bool matches(const void *head, size_t size)
{
    const char *text = head;
    text += size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    text += strspn(text, " \t\r\n");
    int next = text[0] ? (unsigned char)text[1 + strspn(text + 1, " \t\r\n")] : 0;
    return *text == '{' || (*text == '[' && strchr("{[]", next));
}

const struct importer kineto_importer = {"PyTorch profiler", matches, read_trace};
