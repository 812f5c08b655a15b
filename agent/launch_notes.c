#include "agent/launch_notes.h"

#include "agent/seen.h"
#include "agent/works.h"
#include "base/number.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    CALL_BITS = 17,
    CALLS = 1 << CALL_BITS,
    NODES = 1 << 18,
};

/* The high bits of a correlation, and then the identity. Its low bits give the place. */
static _Atomic uint64_t calls[CALLS];
static atomic_bool has_calls;

struct node_note {
    uint64_t id, identity, fingerprint;
};

static pthread_mutex_t node_lock = PTHREAD_MUTEX_INITIALIZER;
static struct node_note nodes[NODES];
static bool has_nodes;

/* Returns the node's note, or else the one to overwrite. A graph's nodes lie in a row, and a node
 * that finds its place taken tries that in another row. */
static struct node_note *note_of(uint64_t id)
{
    enum {
        ROWS = 8
    };
    struct node_note *spare = NULL;
    for (uint64_t row = 0; row < ROWS; row++) {
        struct node_note *note = &nodes[(seen_mix(id >> 32, row) + id) % NODES];
        if (note->id == id || !note->id)
            return note;
        if (!spare || note->id < spare->id)
            spare = note;
    }
    return spare;
}

static void put_node(struct node_note note)
{
    *note_of(note.id) = note;
    has_nodes = true;
}

void launch_notes_put(struct launch_name name, uint64_t identity)
{
    if (name.node) {
        pthread_mutex_lock(&node_lock);
        put_node((struct node_note){
            .id = name.node, .identity = identity, .fingerprint = name.fingerprint});
        pthread_mutex_unlock(&node_lock);
        return;
    }
    if (!atomic_load_explicit(&has_calls, memory_order_relaxed))
        has_calls = true;
    atomic_store_explicit(&calls[name.correlation % CALLS],
                          (uint64_t)(name.correlation >> CALL_BITS) << IDENTITY_BITS | identity,
                          memory_order_relaxed);
}

uint64_t launch_notes_take(uint32_t correlation)
{
    _Atomic uint64_t *place = &calls[correlation % CALLS];
    uint64_t note = atomic_load_explicit(place, memory_order_relaxed);
    if (!note || note >> IDENTITY_BITS != correlation >> CALL_BITS)
        return 0;
    /* Correlations come round again in a long run. */
    atomic_compare_exchange_strong(place, &(uint64_t){note}, 0);
    return note & ((UINT64_C(1) << IDENTITY_BITS) - 1);
}

uint64_t launch_notes_instantiate(uint64_t node, uint64_t fingerprint, uint32_t instance)
{
    pthread_mutex_lock(&node_lock);
    const struct node_note *note = note_of(node);
    uint64_t identity = note->id == node && note->fingerprint == fingerprint ? note->identity : 0;
    if (identity)
        put_node(
            (struct node_note){.id = pair_key(instance, (uint32_t)node), .identity = identity});
    pthread_mutex_unlock(&node_lock);
    return identity;
}

uint64_t launch_notes_of_node(uint32_t instance, uint32_t node)
{
    uint64_t id = pair_key(instance, node);
    pthread_mutex_lock(&node_lock);
    const struct node_note *note = has_nodes ? note_of(id) : NULL;
    uint64_t identity = note && note->id == id ? note->identity : 0;
    pthread_mutex_unlock(&node_lock);
    return identity;
}

void launch_notes_forget_graph(uint32_t instance)
{
    pthread_mutex_lock(&node_lock);
    for (size_t i = 0; has_nodes && i < NODES; i++)
        if (nodes[i].identity && nodes[i].id >> 32 == instance)
            nodes[i].identity = 0;
    pthread_mutex_unlock(&node_lock);
}

void launch_notes_forget_all(void)
{
    for (size_t i = 0; has_calls && i < CALLS; i++)
        atomic_store_explicit(&calls[i], 0, memory_order_relaxed);
    pthread_mutex_lock(&node_lock);
    for (size_t i = 0; has_nodes && i < NODES; i++)
        if (nodes[i].id)
            nodes[i] = (struct node_note){0};
    has_nodes = false;
    has_calls = false;
    pthread_mutex_unlock(&node_lock);
}
