#include "agent/stacks.h"

#include "agent/publish.h"
#include "agent/python.h"
#include "agent/python_layout.h"
#include "agent/seen.h"
#include "agent/thread_memory.h"
#include "agent/unwind.h"

#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PYTHON_FRAMES = 200, /* the user's own can lie under those of a deep model */
};

/* Innermost first. It has frames of one kind. */
struct stack {
    struct peek *peek;
    size_t count;
    const struct python_frame *frames;
    const uintptr_t *addresses;
};

struct search {
    uintptr_t address;
    FILE *text;
};

static char program_path[PATH_MAX];

/* The thread that made the latest call from Python, and how many such calls there have been. */
static _Atomic uintptr_t latest_caller;
static atomic_uint python_calls;

void stacks_prepare(void)
{
    unwind_prepare();
    if (!*program_path && readlink("/proc/self/exe", program_path, sizeof program_path - 1) < 0)
        *program_path = '\0';
    python_calls++;
    const char *unknown = python_find();
    if (unknown) {
        char version[32];
        snprintf(version, sizeof version, "%.*s", (int)strcspn(unknown, " "), unknown);
        publish_health(HEALTH_UNKNOWN_PYTHON, 0, version);
    }
}

static int print_if_inside(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    const struct search *search = context;
    uintptr_t offset = search->address - module->dlpi_addr;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || offset - segment->p_vaddr >= segment->p_memsz)
            continue;
        const char *name = *module->dlpi_name ? module->dlpi_name : program_path;
        char *absolute = *name == '/' ? NULL : realpath(name, NULL);
        fprintf(search->text, "N\t%" PRIuPTR "\t%s", offset, absolute ? absolute : name);
        free(absolute);
        return 1;
    }
    return 0;
}

static uint64_t key_under(uint64_t parent, const struct stack *stack, size_t index)
{
    return seen_mix(parent, stack->frames ? python_frame_key(stack->peek, stack->frames[index])
                                          : stack->addresses[index]);
}

static bool publish_frame(struct record_raw_frame frame, const struct stack *stack, size_t index)
{
    char *line = NULL;
    size_t size;
    FILE *text = open_memstream(&line, &size);
    if (!text)
        return false;
    /* One byte back from where it returns to is inside the call. */
    if (stack->frames)
        python_print(stack->peek, text, stack->frames[index]);
    else
        dl_iterate_phdr(print_if_inside, &(struct search){stack->addresses[index] - 1, text});
    bool ok =
        fclose(text) == 0 &&
        publish(&(struct record){.type = RECORD_RAW_FRAME, .as.raw_frame = frame, .text = line});
    free(line);
    return ok;
}

static uint64_t key_of(const struct stack *stack)
{
    uint64_t key = 0;
    for (size_t i = stack->count; i-- > 0;)
        key = key_under(key, stack, i);
    return key;
}

/* Each counts as seen only once it is in the ring, so that no thread names it before that. */
static bool publish_frames(const struct stack *stack)
{
    struct record_raw_frame frame = {0};
    for (size_t i = stack->count; i-- > 0;) {
        frame =
            (struct record_raw_frame){.key = key_under(frame.key, stack, i), .parent = frame.key};
        if (!seen_before(frame.key) && !publish_frame(frame, stack, i))
            return false;
        seen_first_time(frame.key);
    }
    return true;
}

static uint64_t publish_end(uint64_t key)
{
    if (publish(&(struct record){.type = RECORD_STACK, .as.site = {.stack = key}}))
        seen_first_time(~key);
    return key;
}

static uint64_t publish_stack(uint64_t key, const struct stack *stack)
{
    if (!key || seen_before(~key))
        return key;
    return publish_frames(stack) ? publish_end(key) : 0;
}

/* Many lines call one operator, so its native frames are published once, as a stack apart. */
static uint64_t publish_with_native(uint64_t python_key, const struct stack *stack,
                                    struct native_stack native)
{
    if (!native.key)
        return publish_stack(python_key, stack);
    struct record_raw_frame joint = {
        .key = seen_mix(python_key, native.key), .parent = python_key, .native = native.key};
    if (seen_before(~joint.key))
        return joint.key;
    bool ok =
        publish_frames(stack) &&
        publish_frames(&(struct stack){.count = native.count, .addresses = native.addresses}) &&
        publish(&(struct record){.type = RECORD_RAW_FRAME, .as.raw_frame = joint});
    return ok ? publish_end(joint.key) : 0;
}

uint64_t stacks_take_python(uintptr_t thread)
{
    struct python_frame frames[PYTHON_FRAMES];
    struct peek peek;
    peek.block = 0;
    struct stack stack = {.peek = &peek,
                          .count = python_frames(&peek, thread, frames, PYTHON_FRAMES),
                          .frames = frames};
    return publish_stack(key_of(&stack), &stack);
}

/* PyTorch runs a backward pass on a thread of its own, while the thread that asked for it waits. */
uint64_t stacks_take_backward_pass(void)
{
    uintptr_t caller = latest_caller;
    struct python_frame top;
    struct peek peek;
    peek.block = 0;
    bool waits = python_frames(&peek, caller, &top, 1) &&
                 (python_is_named(&peek, top, "backward") || python_is_named(&peek, top, "grad"));
    return waits ? stacks_take_python(caller) : 0;
}

static uint64_t stack_of_backward_pass(struct borrowed_stack *borrowed)
{
    unsigned calls = atomic_load_explicit(&python_calls, memory_order_relaxed);
    if (borrowed->python_calls != calls)
        *borrowed =
            (struct borrowed_stack){.stack = stacks_take_backward_pass(), .python_calls = calls};
    return borrowed->stack;
}

/* Two threads may lose a count, which is harmless. */
static void note_caller(uintptr_t thread)
{
    atomic_store_explicit(&latest_caller, thread, memory_order_relaxed);
    atomic_store_explicit(&python_calls,
                          atomic_load_explicit(&python_calls, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

static uint64_t take(uint64_t hint, bool if_cheap)
{
    struct thread_memory *memory = python.layout ? thread_memory() : NULL;
    uintptr_t thread = memory ? python_own_thread() : 0;
    struct python_frame frames[PYTHON_FRAMES];
    struct stack own = {.count = python_frames(NULL, thread, frames, PYTHON_FRAMES),
                        .frames = frames};
    /* A hook in the backward pass is no new caller. */
    if (memory && own.count && !memory->borrowed.stack)
        note_caller(thread);
    uint64_t key = memory && !own.count ? stack_of_backward_pass(&memory->borrowed) : key_of(&own);
    if (key && !UNWIND_RECOGNIZES)
        return publish_stack(key, &own);
    struct native_stack native = unwind_stack((struct unwind_request){
        .hint = hint, .if_cheap = if_cheap || key, .is_under_python = key != 0});
    return key ? publish_with_native(key, &own, native)
               : publish_stack(native.key, &(struct stack){.count = native.count,
                                                           .addresses = native.addresses});
}

uint64_t stacks_take(uint64_t hint)
{
    return take(hint, false);
}

uint64_t stacks_take_if_cheap(uint64_t hint)
{
    return take(hint, true);
}
