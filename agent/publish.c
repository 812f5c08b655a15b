#include "agent/publish.h"

#include "agent/thread_memory.h"
#include "base/clock.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
    ROOM_WAIT_MS = 100
};

static struct ring *_Atomic current_ring;
static _Atomic int64_t first_ns;
static _Atomic int64_t closed_ns; /* 0 while the window is open */

void publish_to(struct ring *ring)
{
    closed_ns = 0;
    atomic_store(&current_ring, ring);
}

bool publish_is_on(void)
{
    return atomic_load_explicit(&current_ring, memory_order_acquire) != NULL;
}

void publish_window(enum window_state state)
{
    bool is_open = state == WINDOW_OPEN;
    int64_t now_ns = clock_now_ns();
    closed_ns = is_open ? 0 : now_ns;
    publish(&(struct record){
        .type = RECORD_WINDOW,
        .as.window = {.at_ns = now_ns, .is_open = is_open, .is_rest = state == WINDOW_RESTING}});
}

bool publish_covers(int64_t start_ns)
{
    int64_t since_ns = closed_ns;
    return !since_ns || start_ns < since_ns;
}

bool publish(const struct record *record)
{
    struct ring *ring = atomic_load_explicit(&current_ring, memory_order_acquire);
    return ring && ring_publish(ring, record);
}

void publish_health(enum health_kind kind, uint64_t count, const char *detail)
{
    publish(&(struct record){
        .type = RECORD_HEALTH, .as.health = {.count = count, .kind = kind}, .text = detail});
}

bool publish_await_room(void)
{
    struct ring *ring = atomic_load_explicit(&current_ring, memory_order_acquire);
    for (int waited_ms = 0; ring && waited_ms < ROOM_WAIT_MS; waited_ms++) {
        uint64_t consumed = ring->consumed;
        if (ring->reserved - consumed <= ring->capacity / 2)
            return true;
        clock_sleep(MILLISECOND_NS);
    }
    return false;
}

uint32_t publish_thread(void)
{
    struct thread_memory *memory = thread_memory();
    uint32_t id = memory && memory->id ? memory->id : (uint32_t)syscall(SYS_gettid);
    if (memory)
        memory->id = id;
    return id;
}

int64_t publish_start_ns(void)
{
    int64_t unset = 0;
    atomic_compare_exchange_strong(&first_ns, &unset, clock_now_ns());
    return atomic_load(&first_ns);
}

void publish_forget(void)
{
    publish_to(NULL);
}
