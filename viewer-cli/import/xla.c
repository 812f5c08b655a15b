/* The trace.json.gz of JAX's profiler. Its events have no categories: a GPU is a process, a stream
 * is a thread, and a call has the same correlation as its operation. */
#include "base/number.h"
#include "viewer-cli/import/chrome_json.h"
#include "viewer-cli/import/foreign.h"
#include "viewer-cli/import/foreign_stacks.h"
#include "viewer-cli/import/foreign_write.h"
#include "viewer-cli/import/import.h"

#include <fnmatch.h>
#include <string.h>

#define READ_BACK "np.asarray(jax.Array)"

/* The most that the profiler writes as JSON. */
enum {
    MOST_EVENTS = 5000000,
    MOST_EVENTS_ONCE = 1000000, /* in older releases */
};

/* Events that have a correlation, before the names of their rows tell which are calls. */
struct event {
    uint32_t pid, name;
    struct foreign_op op; /* its stream is the row */
};

struct xla {
    struct foreign foreign;
    ARRAY(struct event) events;
    struct map gpus;        /* pid -> ordinal */
    struct map derived;     /* pid and row, for the rows that repeat a stream's work */
    struct map other_chips; /* by pid */
    uint32_t other_chip;    /* the name of one */
    uint64_t spans, impossible_events;
};

/* From details such as "regs:32 grid:400,1,1 kind_src:pinned". */
static const char *detail(const struct chrome_object *event, const char *name)
{
    const char *found = strstr(event->texts[TEXT_DETAILS], name);
    return found ? found + strlen(name) : "";
}

static void take_numbers(const char *text, uint32_t *numbers, size_t count)
{
    for (char *end; count--; text = end + (*end == ','))
        *numbers++ = (uint32_t)strtoul(text, &end, 10);
}

static struct foreign_op op_of(struct xla *xla, const struct chrome_object *event)
{
    const char *name = event->texts[TEXT_NAME];
    struct record_op op = {.start_ns = event->numbers[NUMBER_START],
                           .end_ns = chrome_end_ns(event),
                           .correlation = chrome_id(event, NUMBER_CORRELATION),
                           .context = 1,
                           .stream = chrome_id(event, NUMBER_THREAD),
                           .channel = CHANNEL_UNKNOWN,
                           .graph = chrome_id(event, NUMBER_GRAPH)};
    struct record_transfer transfer = {.op = op,
                                       .bytes = strtoull(detail(event, "size:"), NULL, 10),
                                       .direction = foreign_copy_direction_in(name),
                                       .source = foreign_memory_named(detail(event, "kind_src:")),
                                       .destination =
                                           foreign_memory_named(detail(event, "kind_dst:"))};
    if (fnmatch("Memcpy*", name, 0) == 0)
        return (struct foreign_op){.pid = 0, .type = RECORD_COPY, .as.transfer = transfer};
    if (fnmatch("Memset*", name, 0) == 0) {
        transfer.bytes = strtoull(detail(event, "num_bytes:"), NULL, 10);
        transfer.destination = foreign_memory_named(detail(event, "kind:"));
        return (struct foreign_op){.pid = 0, .type = RECORD_FILL, .as.transfer = transfer};
    }
    struct record_kernel kernel = {.op = op,
                                   .name = foreign_text(&xla->foreign, name),
                                   .flags = KERNEL_LACKS_LOCAL |
                                            (*detail(event, "shared:") ? 0 : KERNEL_LACKS_SHARED)};
    take_numbers(detail(event, "grid:"), kernel.grid, 3);
    take_numbers(detail(event, "block:"), kernel.block, 3);
    take_numbers(detail(event, "regs:"), &kernel.registers, 1);
    take_numbers(detail(event, "static_shared:"), &kernel.static_shared_bytes, 1);
    take_numbers(detail(event, "dynamic_shared:"), &kernel.dynamic_shared_bytes, 1);
    return (struct foreign_op){.pid = 0, .type = RECORD_KERNEL, .as.kernel = kernel};
}

static void add_name(struct xla *xla, const struct chrome_object *event)
{
    const char *name = event->texts[TEXT_ARGUMENT_NAME];
    uint32_t pid = chrome_id(event, NUMBER_PID);
    const char *gpu = strstr(name, "/device:GPU:");
    if (strcmp(event->texts[TEXT_NAME], "thread_name") == 0 &&
        fnmatch("@(XLA|Steps|Framework|TensorFlow|Source|Launch Stats)*", name, FNM_EXTMATCH) == 0)
        map_put(&xla->derived, pair_key(pid, chrome_id(event, NUMBER_THREAD)), 0);
    if (strcmp(event->texts[TEXT_NAME], "process_name") != 0)
        return;
    if (gpu)
        map_put(&xla->gpus, pid, (uint16_t)strtoul(gpu + strlen("/device:GPU:"), NULL, 10));
    else if (strstr(name, "/device:"))
        map_put(&xla->other_chips, pid, xla->other_chip = foreign_text(&xla->foreign, name));
}

static void add_span(struct xla *xla, const struct chrome_object *event)
{
    const char *name = event->texts[TEXT_NAME];
    uint32_t pid = chrome_id(event, NUMBER_PID);
    uint32_t thread = chrome_id(event, NUMBER_THREAD);
    int64_t start_ns = event->numbers[NUMBER_START];
    if (chrome_has(event, NUMBER_CORRELATION) || *event->texts[TEXT_DETAILS])
        array_push(&xla->events, (struct event){.pid = pid,
                                                .name = foreign_text(&xla->foreign, name),
                                                .op = op_of(xla, event)});
    else if (chrome_has(event, NUMBER_STEP))
        foreign_add(&xla->foreign, 0,
                    (struct record){.type = RECORD_RANGE,
                                    .as.range = {.start_ns = start_ns,
                                                 .end_ns = chrome_end_ns(event),
                                                 .thread = thread},
                                    .text = name});
    else if (strcmp(name, READ_BACK) == 0 || strcmp(name, "BlockHostUntilReady") == 0 ||
             fnmatch("cu*Synchronize*", name, 0) == 0)
        array_push(&xla->foreign.calls,
                   (struct foreign_call){.start_ns = start_ns,
                                         .end_ns = chrome_end_ns(event),
                                         .pid = 0,
                                         .thread = thread,
                                         .name = foreign_text(&xla->foreign, name),
                                         .stack = foreign_stack(
                                             &xla->foreign, 0, &(struct frame){.function = name})});
}

static void add_object(void *context, enum chrome_kind kind, const struct chrome_object *event)
{
    struct xla *xla = context;
    if (kind != CHROME_EVENT)
        return;
    if (*event->texts[TEXT_PHASE] == 'M')
        add_name(xla, event);
    if (*event->texts[TEXT_PHASE] != 'X')
        return;
    xla->spans++;
    if (chrome_has_times(event))
        add_span(xla, event);
    else
        xla->impossible_events++;
}

/* A call bears the name of its kernel or copy, unless it launched a graph. */
static uint32_t call_name_of(struct xla *xla, const struct event *event)
{
    const char *name = intern_get(&xla->foreign.texts, event->name);
    return foreign_text(&xla->foreign, event->op.type == RECORD_COPY   ? "cuMemcpyAsync"
                                       : event->op.type == RECORD_FILL ? "cuMemsetAsync"
                                       : strstr(name, "GraphLaunch")   ? "cuGraphLaunch"
                                       : fnmatch("cu[A-Z]*([a-zA-Z0-9_])", name, FNM_EXTMATCH) == 0
                                           ? name
                                           : "cuLaunchKernel");
}

static int compare_starts(const void *left, const void *right)
{
    return compare64(((const struct foreign_call *)left)->start_ns,
                     ((const struct foreign_call *)right)->start_ns);
}

/* A thread that reads an array waits while another thread copies it, which makes the wait itself
 * the copy's call. The first `waits` calls are the waits. Returns whether one took the copy. */
static bool give_to_wait(struct xla *xla, size_t waits, const struct foreign_op *op)
{
    struct foreign_call *calls = xla->foreign.calls.items;
    const struct record_transfer *copy = &op->as.transfer;
    size_t past = FIRST_NOT(i, waits, calls[i].start_ns <= copy->op.start_ns);
    struct foreign_call *wait = past ? &calls[past - 1] : NULL;
    if (op->type != RECORD_COPY || copy->direction != COPY_TO_HOST || !wait || wait->correlation ||
        wait->end_ns < copy->op.end_ns || wait->name != foreign_text(&xla->foreign, READ_BACK))
        return false;
    wait->correlation = copy->op.correlation;
    return true;
}

static void sort_events(struct xla *xla)
{
    size_t waits = xla->foreign.calls.count;
    array_sort(&xla->foreign.calls, compare_starts);
    array_each (event, &xla->events) {
        struct record_op *op = &event->op.as.transfer.op;
        op->device = map_get(&xla->gpus, event->pid);
        if (op->device != NONE && map_get(&xla->derived, pair_key(event->pid, op->stream)) == NONE)
            array_push(&xla->foreign.ops, event->op);
        else if (op->device == NONE && map_get(&xla->other_chips, event->pid) == NONE &&
                 !give_to_wait(xla, waits, &event->op))
            array_push(&xla->foreign.calls,
                       (struct foreign_call){.start_ns = op->start_ns,
                                             .end_ns = op->end_ns,
                                             .pid = 0,
                                             .thread = op->stream,
                                             .correlation = op->correlation,
                                             .name = call_name_of(xla, event)});
    }
}

static void forget(void *context)
{
    struct xla *xla = context;
    foreign_free(&xla->foreign);
    array_free(&xla->events);
    map_free(&xla->gpus);
    map_free(&xla->derived);
    map_free(&xla->other_chips);
    *xla = (struct xla){0};
}

static bool read_trace(const char *path, struct writer *writer, struct error *error)
{
    struct xla xla = {0};
    bool ok = chrome_json_read(path, add_object, forget, &xla, writer, error);
    sort_events(&xla);
    if (ok && !xla.foreign.ops.count && xla.other_chips.count)
        ok = fail(error, "a profile of %.60s, which ktrace does not read; open it with XProf",
                  (const char *)intern_get(&xla.foreign.texts, xla.other_chip));
    else if (ok && !xla.foreign.ops.count && (xla.gpus.count || xla.events.count))
        ok = fail(error, "a profile of JAX or TensorFlow with no GPU stream that ktrace can read; "
                         "record the program with \"ktrace run\"");
    if (ok) {
        foreign_write(&xla.foreign, writer);
        foreign_note_lacks(&xla.foreign, writer,
                           "call sites, the GPU's limits, channels and the waits between streams");
        chrome_note_impossible(writer, xla.impossible_events);
        if (xla.spans == MOST_EVENTS || xla.spans == MOST_EVENTS_ONCE)
            writer_note(writer, HEALTH_DAMAGED, 0,
                        "the profiler stopped at its limit of events; profile fewer steps");
    }
    forget(&xla);
    return ok;
}

static bool matches(const void *head, size_t size)
{
    static const char *const marks[] = {"\"highres-ticks\"", "/device:", "/host:CPU\"",
                                        "\"kernel_details\""};
    for (size_t i = 0; chrome_json_matches(head, size) && i < COUNT_OF(marks); i++)
        if (strstr(head, marks[i]))
            return true;
    return false;
}

const struct importer xla_importer = {
    .name = "JAX profiler", .matches = matches, .read = read_trace};
