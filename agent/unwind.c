#include "agent/unwind.h"

#include "agent/libraries.h"
#include "agent/peek.h"
#include "agent/python_layout.h"
#include "agent/seen.h"
#include "agent/thread_memory.h"
#include "base/clock.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unwind.h>

/* A choice: a program meets most of its stacks at once, in its first step. */
#define CREDIT_NS (2 * SECOND_NS)
#define PYTHON_CREDIT_NS (25 * SECOND_NS) /* a model has many more, and they are deeper */

enum {
    SETS = 128,
    WAYS = 16, /* an RNN makes one call from many places of the same depth */
    SPARES = 8,
    TIME_PER_UNWINDING = 50, /* so unwinding takes at most 2% of the time */
};

/* A stack is the same again if it has the same depth, and the same return addresses in the same
 * places. */
struct known_stack {
    size_t depth; /* of its base in the thread's stack; 0 if the places are not known */
    uint64_t key;
    uint32_t count;
    bool ends_in_interpreter; /* that frame shows where the stack ends, and is no part of it */
    uint32_t places[UNWIND_MOST_FRAMES]; /* in words above the base */
    uintptr_t addresses[UNWIND_MOST_FRAMES];
};

struct known_stacks {
    int64_t
        paid_until_ns; /* the time by which the unwinding so far will have been only its share */
    uint8_t added[SETS];
    uint32_t tags[SETS][WAYS]; /* of the requests, so that a search reads only likely stacks */
    struct known_stack sets[SETS][WAYS];
};

static struct {
    _Unwind_Reason_Code (*backtrace)(_Unwind_Trace_Fn visit, void *context);
    _Unwind_Ptr (*get_address)(struct _Unwind_Context *frame);
    _Unwind_Word (*get_stack_pointer)(struct _Unwind_Context *frame);
    pthread_key_t key;
    bool is_ready;
    _Atomic(struct known_stacks *) spares[SPARES];
} unwinder;

/* A server may start a thread for each request, which would otherwise unwind every stack anew. */
static void hand_on(void *known)
{
    for (size_t i = 0; i < SPARES; i++)
        if (atomic_compare_exchange_strong(&unwinder.spares[i], &(struct known_stacks *){NULL},
                                           known))
            return;
    free(known);
}

static struct known_stacks *own_known_stacks(void)
{
    struct known_stacks *known = pthread_getspecific(unwinder.key);
    if (known)
        return known;
    for (size_t i = 0; i < SPARES && !known; i++)
        known = atomic_exchange(&unwinder.spares[i], NULL);
    if (known && pthread_setspecific(unwinder.key, known) != 0)
        hand_on(known);
    return thread_memory_under(unwinder.key, sizeof *known);
}

/* Returns 0 on a stack that is not the thread's own. */
static size_t depth_of(const uintptr_t *base)
{
    return peek_is_on_own_stack(base, 0) ? thread_memory()->stack.high - (uintptr_t)base : 0;
}

void unwind_prepare(void)
{
    /* This is the library that backtrace() loads, which does not give the places. */
    void *library = unwinder.is_ready ? NULL : dlopen("libgcc_s.so.1", RTLD_NOW);
    if (library)
        unwinder.is_ready =
            libraries_resolve(library, "_Unwind_Backtrace", &unwinder.backtrace) &&
            libraries_resolve(library, "_Unwind_GetIP", &unwinder.get_address) &&
            libraries_resolve(library, "_Unwind_GetCFA", &unwinder.get_stack_pointer) &&
            pthread_key_create(&unwinder.key, hand_on) == 0;
    dlerror();
}

struct walk {
    struct known_stack *stack;
    const uintptr_t *base;
    uintptr_t last_pointer;
    bool is_under_python;
};

/* On x86-64 a return address lies just under its frame. Where it does not, as in a signal handler
 * or on another processor, and in a coroutine, whose stack may be unmapped later, the stack is
 * unwound each time. */
__attribute__((no_sanitize("address", "thread"))) static _Unwind_Reason_Code
add_frame(struct _Unwind_Context *frame, void *context)
{
    struct walk *walk = context;
    struct known_stack *stack = walk->stack;
    uintptr_t address = unwinder.get_address(frame);
    uintptr_t pointer = unwinder.get_stack_pointer(frame);
    if (!address || stack->ends_in_interpreter ||
        stack->count == (walk->is_under_python ? UNWIND_MOST_FRAMES : UNWIND_FRAMES))
        return _URC_END_OF_STACK;
    if (!stack->count && pointer <= (uintptr_t)walk->base)
        return _URC_NO_REASON;
    uintptr_t place = (pointer - (uintptr_t)walk->base) / sizeof address - 1;
    if (pointer <= walk->last_pointer || place > UINT32_MAX ||
        !peek_is_on_own_stack(walk->base, (place + 1) * sizeof address) ||
        walk->base[place] != address)
        stack->depth = 0;
    walk->last_pointer = pointer;
    stack->places[stack->count] = (uint32_t)place;
    stack->addresses[stack->count++] = address;
    stack->ends_in_interpreter = walk->is_under_python && python_has_code_at(address);
    return _URC_NO_REASON;
}

/* Innermost first, so that each word is read only once the frames under it have matched. */
__attribute__((no_sanitize("address", "thread"))) static bool
is_same(const struct known_stack *stack, const uintptr_t *base, size_t depth)
{
    if (!depth || stack->depth != depth)
        return false;
    for (uint32_t i = 0; i < stack->count; i++)
        if (base[stack->places[i]] != stack->addresses[i])
            return false;
    return true;
}

static struct native_stack frames_of(const struct known_stack *stack)
{
    return (struct native_stack){.key = stack->key,
                                 .count = stack->count - stack->ends_in_interpreter,
                                 .addresses = stack->addresses};
}

__attribute__((noinline)) struct native_stack unwind_stack(struct unwind_request request)
{
    struct known_stacks *known = unwinder.is_ready ? own_known_stacks() : NULL;
    if (!known)
        return (struct native_stack){0};
    const uintptr_t *base = __builtin_frame_address(0);
    size_t depth = depth_of(base);
    uint64_t hash = seen_mix(request.hint, depth);
    size_t home = hash % SETS;
    uint32_t tag = (uint32_t)(hash >> 33) << 1 | request.is_under_python;
    for (size_t way = 0; way < WAYS; way++)
        if (known->tags[home][way] == tag && is_same(&known->sets[home][way], base, depth))
            return frames_of(&known->sets[home][way]);

    int64_t start_ns = clock_now_ns();
    if (request.if_cheap &&
        known->paid_until_ns > start_ns + (request.is_under_python ? PYTHON_CREDIT_NS : CREDIT_NS))
        return (struct native_stack){0};
    size_t way = known->added[home]++ % WAYS;
    struct known_stack *stack = &known->sets[home][way];
    known->tags[home][way] = tag;
    *stack = (struct known_stack){.depth = depth};
    unwinder.backtrace(
        add_frame,
        &(struct walk){.stack = stack, .base = base, .is_under_python = request.is_under_python});
    for (uint32_t i = frames_of(stack).count; i-- > 0;)
        stack->key = seen_mix(stack->key, stack->addresses[i]);
    known->paid_until_ns =
        max64(known->paid_until_ns, start_ns) + TIME_PER_UNWINDING * (clock_now_ns() - start_ns);
    return frames_of(stack);
}
