#include "viewer-cli/analysis/memory/snapshot.h"

static int64_t sum_of(const int64_t *bytes, size_t count)
{
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += bytes[i];
    return sum;
}

/* What a graph has allocated and not freed looks like any allocation from a pool. So what the pools
 * cannot hold is taken to lie in the graphs' memory. */
static void take_off_allocations(int64_t reserve_bytes[RESERVE_KIND_COUNT], int64_t pool_bytes)
{
    int64_t spare_bytes = reserve_bytes[RESERVE_POOLS] - pool_bytes;
    reserve_bytes[RESERVE_POOLS] = max64(spare_bytes, 0);
    reserve_bytes[RESERVE_GRAPHS] = max64(reserve_bytes[RESERVE_GRAPHS] + min64(spare_bytes, 0), 0);
}

/* A pool may have given memory back since the agent asked. */
static void drop_refuted(struct snapshot *snapshot, int64_t room_bytes)
{
    for (enum reserve_kind kind = 0; kind < RESERVE_KIND_COUNT; kind++) {
        if (snapshot->reserve_bytes[kind] > room_bytes) {
            snapshot->reserve_bytes[kind] = 0;
            snapshot->lacks_pools |= kind == RESERVE_POOLS;
        }
        room_bytes -= snapshot->reserve_bytes[kind];
    }
}

bool snapshot_take(struct snapshot *snapshot, const struct memory_reading *reading,
                   const struct held *held)
{
    int64_t most_bytes =
        reading->used_bytes - max64(reading->reserved_bytes, 0) - max64(reading->other_bytes, 0);
    int64_t own_bytes = reading->own_bytes < 0 ? most_bytes : reading->own_bytes;
    int64_t room_bytes = own_bytes - sum_of(held->owned_bytes, OWNER_COUNT);
    /* The figures are read one after another, and an allocation can come in between. */
    if (own_bytes > most_bytes || room_bytes < 0)
        return false;
    *snapshot = (struct snapshot){.reading = *reading,
                                  .lacks_pools = held->has_used_pools && !held->knows_pools};
    memcpy(snapshot->owned_bytes, held->owned_bytes, sizeof snapshot->owned_bytes);
    memcpy(snapshot->reserve_bytes, held->reserve_bytes, sizeof snapshot->reserve_bytes);
    take_off_allocations(snapshot->reserve_bytes, held->pool_bytes);
    drop_refuted(snapshot, room_bytes);
    return true;
}

/* The agent's figures lag a little. So of equal readings, the better is the one of which more is
 * known, and then the one with more allocated. */
bool snapshot_is_fuller(const struct snapshot *snapshot, const struct snapshot *other)
{
    if (snapshot->reading.used_bytes != other->reading.used_bytes)
        return snapshot->reading.used_bytes > other->reading.used_bytes;
    int64_t more_bytes =
        sum_of(snapshot->owned_bytes, OWNER_COUNT) - sum_of(other->owned_bytes, OWNER_COUNT);
    int64_t more_known_bytes = more_bytes + sum_of(snapshot->reserve_bytes, RESERVE_KIND_COUNT) -
                               sum_of(other->reserve_bytes, RESERVE_KIND_COUNT);
    return more_known_bytes ? more_known_bytes > 0 : more_bytes > 0;
}
