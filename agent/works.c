#include "agent/works.h"

#include "agent/publish.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum {
    SETS = 2048,
    WAYS = 8,
};

struct entry {
    struct work work; /* of an unknown kind if it has none */
    uint32_t number;  /* 0 until it is published */
    bool is_ambiguous, is_pinned;
};

static _Alignas(64) _Atomic uint64_t identities[SETS][WAYS];

/* The lock guards these, and changes of the identities. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry entries[WAYS][SETS]; /* the first ways lie together, on few pages */
static uint8_t added[SETS];
static uint32_t last_number;

/* Returns WAYS if it is not there. */
static size_t way_of(uint64_t identity)
{
    size_t way = 0;
    while (way < WAYS && atomic_load_explicit(&identities[identity % SETS][way],
                                              memory_order_relaxed) != identity)
        way++;
    return way;
}

static struct entry *entry_of(uint64_t identity)
{
    size_t way = way_of(identity);
    return way < WAYS ? &entries[way][identity % SETS] : NULL;
}

static struct entry *add_entry(uint64_t identity)
{
    size_t set = identity % SETS;
    size_t way = added[set]++ % WAYS;
    for (int tries = 0; tries < WAYS && entries[way][set].is_pinned; tries++)
        way = added[set]++ % WAYS;
    atomic_store_explicit(&identities[set][way], identity, memory_order_relaxed);
    entries[way][set] = (struct entry){0};
    return &entries[way][set];
}

bool works_know(uint64_t identity)
{
    return way_of(identity) < WAYS;
}

static bool are_same(const struct work *a, const struct work *b)
{
    return memcmp(&a->sizes, &b->sizes, sizeof a->sizes) == 0 && strcmp(a->detail, b->detail) == 0;
}

static struct entry *learn(uint64_t identity, const struct work *work)
{
    struct entry *entry = entry_of(identity);
    if (!entry)
        entry = add_entry(identity);
    if (work && work->sizes.kind && !are_same(work, &entry->work)) {
        entry->is_ambiguous |=
            entry->work.sizes.kind && entry->work.sizes.flops != work->sizes.flops;
        entry->work = *work;
        entry->number = 0;
    }
    return entry;
}

bool works_learn(uint64_t identity, const struct work *work)
{
    pthread_mutex_lock(&lock);
    bool is_new = !works_know(identity);
    learn(identity, work);
    pthread_mutex_unlock(&lock);
    return is_new;
}

void works_carry_over(uint64_t from, uint64_t to)
{
    pthread_mutex_lock(&lock);
    const struct entry *found = entry_of(from);
    if (found) {
        struct entry known = *found; /* learning may overwrite it */
        learn(to, &known.work)->is_ambiguous |= known.is_ambiguous;
    }
    pthread_mutex_unlock(&lock);
}

void works_pin(uint64_t identity)
{
    pthread_mutex_lock(&lock);
    struct entry *entry = entry_of(identity);
    if (entry)
        entry->is_pinned = true;
    pthread_mutex_unlock(&lock);
}

uint32_t works_number(uint64_t identity)
{
    if (!identity)
        return 0;
    pthread_mutex_lock(&lock);
    struct entry *entry = entry_of(identity);
    uint32_t number = 0;
    if (entry && entry->work.sizes.kind && !entry->is_ambiguous) {
        if (!entry->number) {
            struct record record = {
                .type = RECORD_WORK, .as.work = entry->work.sizes, .text = entry->work.detail};
            record.as.work.work = last_number + 1;
            entry->number = publish(&record) ? ++last_number : 0;
        }
        number = entry->number;
    }
    pthread_mutex_unlock(&lock);
    return number;
}

void works_forget_numbers(void)
{
    pthread_mutex_lock(&lock);
    for (size_t way = 0; last_number && way < WAYS; way++)
        for (size_t set = 0; set < SETS; set++)
            if (entries[way][set].number)
                entries[way][set].number = 0;
    pthread_mutex_unlock(&lock);
}
