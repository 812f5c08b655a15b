#include "agent/unwind.h"

#include "agent/libraries.h"
#include "agent/peek.h"
#include "agent/seen.h"
#include "agent/thread_memory.h"
#include "base/clock.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

/* A choice: a program meets most of its stacks at once, in its first step. */
#define CREDIT_NS (2 * SECOND_NS)

enum {
    SETS = 128,
    WAYS = 8,
    TIME_PER_UNWINDING = 50, /* so unwinding takes at most 2% of the time */
};

/* A stack is the same again if it has the same depth, and the same return addresses in the same
 * places. */
struct known_stack {
    const uintptr_t *base; /* NULL if the places are not known */
    uint32_t count;
    uint32_t places[UNWIND_FRAMES]; /* in words above the base */
    uintptr_t addresses[UNWIND_FRAMES];
};

struct known_stacks {
    int64_t
        paid_until_ns; /* the time by which the unwinding so far will have been only its share */
    uint8_t added[SETS];
    struct known_stack sets[SETS][WAYS];
};

static struct {
    _Unwind_Reason_Code (*backtrace)(_Unwind_Trace_Fn visit, void *context);
    _Unwind_Ptr (*get_address)(struct _Unwind_Context *frame);
    _Unwind_Word (*get_stack_pointer)(struct _Unwind_Context *frame);
    pthread_key_t key;
    bool is_ready;
} unwinder;

void unwind_prepare(void)
{
    /* This is the library that backtrace() loads, which does not give the places. */
    void *library = unwinder.is_ready ? NULL : dlopen("libgcc_s.so.1", RTLD_NOW);
    if (library)
        unwinder.is_ready =
            libraries_resolve(library, "_Unwind_Backtrace", &unwinder.backtrace) &&
            libraries_resolve(library, "_Unwind_GetIP", &unwinder.get_address) &&
            libraries_resolve(library, "_Unwind_GetCFA", &unwinder.get_stack_pointer) &&
            pthread_key_create(&unwinder.key, free) == 0;
    dlerror();
}

struct walk {
    struct known_stack *stack;
    const uintptr_t *base;
    uintptr_t last_pointer;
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
    if (!address || stack->count == UNWIND_FRAMES)
        return _URC_END_OF_STACK;
    if (!stack->count && pointer <= (uintptr_t)walk->base)
        return _URC_NO_REASON;
    uintptr_t place = (pointer - (uintptr_t)walk->base) / sizeof address - 1;
    if (pointer <= walk->last_pointer || place > UINT32_MAX ||
        !peek_is_on_own_stack(walk->base, (place + 1) * sizeof address) ||
        walk->base[place] != address)
        stack->base = NULL;
    walk->last_pointer = pointer;
    stack->places[stack->count] = (uint32_t)place;
    stack->addresses[stack->count++] = address;
    return _URC_NO_REASON;
}

/* Innermost first, so that each word is read only once the frames under it have matched. */
__attribute__((no_sanitize("address", "thread"))) static bool
is_same(const struct known_stack *stack, const uintptr_t *base)
{
    if (stack->base != base)
        return false;
    for (uint32_t i = 0; i < stack->count; i++)
        if (base[stack->places[i]] != stack->addresses[i])
            return false;
    return true;
}

__attribute__((noinline)) size_t unwind_stack(uintptr_t addresses[UNWIND_FRAMES], uint64_t hint,
                                              bool if_cheap)
{
    struct known_stacks *known =
        unwinder.is_ready ? thread_memory_under(unwinder.key, sizeof *known) : NULL;
    if (!known)
        return 0;
    const uintptr_t *base = __builtin_frame_address(0);
    size_t home = seen_mix(hint, (uintptr_t)base) % SETS;
    struct known_stack *set = known->sets[home];
    struct known_stack *stack = set;
    while (stack < set + WAYS && !is_same(stack, base))
        stack++;
    if (stack == set + WAYS) {
        int64_t start_ns = clock_now_ns();
        if (if_cheap && known->paid_until_ns > start_ns + CREDIT_NS)
            return 0;
        stack = &set[known->added[home]++ % WAYS];
        *stack = (struct known_stack){.base = base};
        unwinder.backtrace(add_frame, &(struct walk){.stack = stack, .base = base});
        known->paid_until_ns = max64(known->paid_until_ns, start_ns) +
                               TIME_PER_UNWINDING * (clock_now_ns() - start_ns);
    }
    memcpy(addresses, stack->addresses, stack->count * sizeof *addresses);
    return stack->count;
}
