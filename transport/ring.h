/* The shared memory between one process and the collector: a bounded queue of records with many
 * producers and one consumer, and the few words by which the two sides talk.
 *
 * Neither side keeps a descriptor to the other. Each holds a robust mutex instead, which the kernel
 * marks when its owner dies or calls exec. Needs only libc, so the agent shares it. */
#pragma once

#include "base/error.h"
#include "schema/record.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>

enum ring_role {
    RING_AGENT,
    RING_RUN_COMMAND, /* `ktrace run`: publishes nothing, and keeps the trace open while it lives */
    RING_ATTACHER,    /* the same, but is answered only once the agents have left */
};

enum ring_state {
    RING_WAITING, /* for a collector */
    RING_DRAINING,
    RING_FAILED, /* `message` says why */
    RING_DONE,   /* all is in the trace; `message` is the closing line, or empty */
};

struct ring {
    uint32_t magic;
    uint32_t role;
    uint64_t capacity; /* a power of two */
    pthread_mutex_t producer_alive;
    pthread_mutex_t collector_alive;
    _Atomic uint32_t state;
    _Atomic uint32_t finished; /* the producer is exiting, and waits for RING_DONE */
    _Atomic uint64_t dropped;
    char message[2048];
    struct record_ending ending;           /* once finished: the producer's, or its command's */
    alignas(64) _Atomic uint64_t reserved; /* bytes ever handed to producers */
    alignas(64) _Atomic uint64_t consumed;
    alignas(64) _Atomic uint64_t words[];
};

/* Returns a new ring, and a descriptor by which another process can map it. */
struct ring *ring_create(enum ring_role role, size_t capacity, int *descriptor,
                         struct error *error);

/* Adds a record, or counts it as dropped if there is no room. Never waits. */
bool ring_publish(struct ring *ring, const struct record *record);

/* Faults the ring's pages in, so that producers do not pay for that. */
void ring_prefault(struct ring *ring);

/* Sets the state and its message together. */
void ring_conclude(struct ring *ring, enum ring_state state, const char *message);

/* Whether the thread that locked `presence` still exists. Once false, it stays false. */
bool ring_side_is_alive(pthread_mutex_t *presence);

/* The consumer's view. It keeps its own positions, as a faulty program may overwrite the ring. */
struct ring_reader {
    struct ring *ring;
    uint64_t capacity;
    uint64_t position;
    uint64_t torn; /* records that were unreadable */
    bool broken;   /* nothing further can be trusted */
};

bool ring_reader_open(struct ring_reader *reader, int descriptor, struct error *error);
void ring_reader_close(struct ring_reader *reader);

/* Takes the next record, copying its payload to `scratch` (RECORD_MAX_SIZE bytes). Returns false
 * when none is complete. With `producer_is_gone`, incomplete records are stepped over. */
bool ring_take(struct ring_reader *reader, bool producer_is_gone, void *scratch,
               struct record *record);
