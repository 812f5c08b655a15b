/* Stands in for a framework's native code, which Python calls. Its symbols are those of C++. */
#include "base/clock.h"
#include "tests/double/runtime.h"

#include <pthread.h>

/* Keeps a call from becoming a jump, which would leave no frame. */
static volatile int returns;

#define FUNCTION(name, symbol, ...)                            \
    __attribute__((noinline)) void name(void) __asm__(symbol); \
    void name(void)                                            \
    {                                                          \
        __VA_ARGS__;                                           \
        returns++;                                             \
    }

/* Deeper in the stack than a native program's samples reach. */
static void search(void)
{
    volatile char room[20000];
    int64_t end_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + 200 * MILLISECOND_NS;
    while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
        for (size_t at = 0; at < sizeof room; at++)
            room[at] = 0;
}

/* void at::native::(anonymous namespace)::fill<float>(float)::{lambda()#1}::operator()() const */
FUNCTION(lambda, "_ZZN2at6native12_GLOBAL__N_14fillIfEEvT_ENKUlvE_clEv", runtime_launch())
FUNCTION(fill, "_ZN2at6native12_GLOBAL__N_14fillIfEEvT_", lambda())
FUNCTION(dispatch, "_ZN3c1010Dispatcher4callEv", fill())
FUNCTION(mm, "_ZN2at4_ops2mm4callEv", dispatch())
FUNCTION(add, "_ZN2at4_ops3add4callEv", dispatch())
FUNCTION(node, "_ZN5torch8autograd9generated11MmBackward05applyEv", mm())
FUNCTION(plan, "plan", search())
FUNCTION(await, "await", clock_sleep(200 * MILLISECOND_NS))

static void *run_nodes(void *unused)
{
    node();
    return unused;
}

static void run_on_a_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_nodes, NULL) == 0)
        pthread_join(thread, NULL);
}

FUNCTION(engine, "engine", run_on_a_thread())
