/* A record's first word is its header. The queue is zero wherever it is free, so that word is zero
 * while the record is only reserved, has the type WRITING while it is filled, and is stored for
 * the last time once all else is in place. */
#include "transport/ring.h"

#include "schema/codec.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define RING_MAGIC (0x4b524700U + RECORD_VERSION)
#define WRITING UINT16_MAX

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

union header_word {
    struct record_header header;
    uint64_t word;
};

static struct ring *map_ring(int descriptor, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static void init_presence(pthread_mutex_t *presence)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(presence, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

struct ring *ring_create(enum ring_role role, size_t capacity, int *descriptor, struct error *error)
{
    size_t size = sizeof(struct ring) + capacity;
    struct ring *ring = NULL;
    /* Going past the limit raises a signal that would end the program. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) {
        error_set(error, "\"ulimit -f\" is below the %zu MiB of shared memory that recording needs",
                  (size >> 20) + 1);
        return NULL;
    }
    *descriptor = memfd_create("ktrace-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (*descriptor >= 0 && ftruncate(*descriptor, (off_t)size) == 0)
        ring = map_ring(*descriptor, size);
    if (!ring) {
        error_set(error, "cannot create shared memory: %s", strerror(errno));
        if (*descriptor >= 0)
            close(*descriptor);
        return NULL;
    }
    fcntl(*descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW);
    ring->magic = RING_MAGIC;
    ring->role = role;
    ring->capacity = capacity;
    init_presence(&ring->producer_alive);
    init_presence(&ring->collector_alive);
    return ring;
}

void ring_prefault(struct ring *ring)
{
    /* In steps, because each one holds the process's address-space lock. */
    const size_t step = (size_t)1 << 18;
    for (size_t offset = 0; offset + step <= ring->capacity; offset += step)
        if (madvise((char *)ring + offset, step, MADV_POPULATE_WRITE) != 0)
            return;
}

static void store_header(_Atomic uint64_t *slot, struct record_header header)
{
    atomic_store_explicit(slot, (union header_word){.header = header}.word, memory_order_release);
}

bool ring_publish(struct ring *ring, const struct record *record)
{
    struct record_header header = record_measure(record);
    uint64_t capacity = ring->capacity; /* 0 once the ring has been retired */
    uint64_t mask = capacity - 1;
    uint64_t start;
    uint64_t padding;
    do {
        /* Read in this order, the consumer is never seen ahead of the producers. */
        uint64_t consumed = atomic_load_explicit(&ring->consumed, memory_order_acquire);
        start = atomic_load_explicit(&ring->reserved, memory_order_relaxed);
        uint64_t until_wrap = capacity - (start & mask);
        padding = until_wrap < header.size ? until_wrap : 0;
        if (start + padding + header.size - consumed > capacity) {
            atomic_fetch_add_explicit(&ring->dropped, 1, memory_order_relaxed);
            return false;
        }
    } while (!atomic_compare_exchange_weak(&ring->reserved, &start, start + padding + header.size));

    if (padding)
        store_header(&ring->words[(start & mask) / RECORD_ALIGNMENT],
                     (struct record_header){
                         .size = (uint32_t)padding, .type = RECORD_PADDING, .body_size = 0});
    _Atomic uint64_t *slot = &ring->words[((start + padding) & mask) / RECORD_ALIGNMENT];
    store_header(slot,
                 (struct record_header){.size = header.size, .type = WRITING, .body_size = 0});
    atomic_signal_fence(memory_order_seq_cst); /* no payload before the size, should we be killed */
    record_encode(record, header, (void *)(slot + 1));
    store_header(slot, header);
    return true;
}

void ring_conclude(struct ring *ring, enum ring_state state, const char *message)
{
    snprintf(ring->message, sizeof ring->message, "%s", message);
    atomic_store(&ring->state, state);
}

bool ring_side_is_alive(pthread_mutex_t *presence)
{
    int status = pthread_mutex_trylock(presence);
    if (status == EOWNERDEAD)
        pthread_mutex_consistent(presence);
    if (status == 0 || status == EOWNERDEAD)
        pthread_mutex_unlock(presence);
    return status == EBUSY;
}

bool ring_reader_open(struct ring_reader *reader, int descriptor, struct error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || (size_t)status.st_size <= sizeof(struct ring))
        return fail(error, "the descriptor is no ring");
    struct ring *ring = map_ring(descriptor, (size_t)status.st_size);
    if (!ring)
        return fail(error, "cannot map the ring: %s", strerror(errno));
    uint64_t capacity = (size_t)status.st_size - sizeof *ring;
    *reader = (struct ring_reader){.ring = ring, .capacity = capacity};
    if (ring->magic == RING_MAGIC && ring->capacity == capacity && !(capacity & (capacity - 1)))
        return true;
    ring_reader_close(reader);
    return fail(error, "the agent and the collector are of different versions");
}

void ring_reader_close(struct ring_reader *reader)
{
    munmap(reader->ring, sizeof *reader->ring + reader->capacity);
    reader->ring = NULL;
}

static void consume(struct ring_reader *reader, _Atomic uint64_t *slot, uint32_t size)
{
    memset((void *)slot, 0, size);
    reader->position += size;
    atomic_store_explicit(&reader->ring->consumed, reader->position, memory_order_release);
}

bool ring_take(struct ring_reader *reader, bool producer_is_gone, void *scratch,
               struct record *record)
{
    while (!reader->broken) {
        uint64_t offset = reader->position & (reader->capacity - 1);
        _Atomic uint64_t *slot = &reader->ring->words[offset / RECORD_ALIGNMENT];
        union header_word first = {.word = atomic_load_explicit(slot, memory_order_acquire)};
        struct record_header header = first.header;
        if (!producer_is_gone && (!first.word || header.type == WRITING))
            return false;
        if (!first.word) {
            uint64_t pending = atomic_load(&reader->ring->reserved) - reader->position;
            if (!pending || pending > reader->capacity)
                return false;
            consume(reader, slot, RECORD_ALIGNMENT);
            continue;
        }
        if (!record_header_is_valid(header) || offset + header.size > reader->capacity) {
            reader->broken = true;
            reader->torn++;
            break;
        }
        memcpy(scratch, (void *)(slot + 1), header.size - sizeof header);
        consume(reader, slot, header.size);
        if (header.type == WRITING)
            continue; /* the producer died here, like one that died just before */
        if (!record_decode(header, scratch, record))
            reader->torn++;
        else if (header.type != RECORD_PADDING)
            return true;
    }
    return false;
}
