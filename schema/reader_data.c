#include "schema/reader_data.h"

/* Larger than any address, and small enough to add up. */
#define MOST_BYTES (INT64_C(1) << 56)

static uint32_t take_stream(struct loader *loader, uint32_t process)
{
    return map_get(&loader->streams, pair_key(process, (uint32_t)take_integer(loader)));
}

void load_buffer(struct loader *loader)
{
    struct trace_buffer buffer = {take_integer(loader)};
    map_put(&loader->buffers, (uint64_t)buffer.id, (uint32_t)loader->trace->buffers.count);
    buffer.process = take_reference(loader, &loader->processes);
    buffer.kind = vocabulary_value(&buffer_kinds, take_text(loader));
    buffer.bytes = clamp64(take_integer(loader), 0, MOST_BYTES);
    buffer.site = map_get(&loader->sites, (uint64_t)take_integer(loader));
    buffer.stream = take_stream(loader, buffer.process);
    buffer.end_stream = take_stream(loader, buffer.process);
    buffer.was_found = take_integer(loader);
    buffer.is_exported = take_integer(loader);
    array_push(&loader->trace->buffers, buffer);
}

void load_region(struct loader *loader)
{
    int64_t id = take_integer(loader);
    bool has_buffer = !next_is_null(loader);
    struct trace_region region = {.buffer =
                                      map_get(&loader->buffers, (uint64_t)take_integer(loader))};
    region.offset = clamp64(take_integer(loader), 0, MOST_BYTES);
    region.bytes = clamp64(take_integer(loader), 0, MOST_BYTES);
    region.access = vocabulary_value(&accesses, take_text(loader));
    if (has_buffer && region.buffer == NONE)
        return;
    map_put(&loader->regions, (uint64_t)id, (uint32_t)loader->trace->regions.count);
    array_push(&loader->trace->regions, region);
}

void load_touch_set(struct loader *loader)
{
    struct trace *trace = loader->trace;
    int64_t id = take_integer(loader);
    const char *at = (const char *)sqlite3_value_text(*loader->values++);
    struct trace_touch_set set = {(uint32_t)trace->touches.count};
    for (char *end; at && *at && *at != ']' && at[1] != ']'; at = end, set.count++) {
        uint32_t region = map_get(&loader->regions, strtoull(at + 1, &end, 10));
        if (end == at + 1 || region == NONE) {
            trace->touches.count = set.first;
            return;
        }
        array_push(&trace->touches, region);
    }
    map_put(&loader->touch_sets, (uint64_t)id, (uint32_t)trace->touch_sets.count);
    array_push(&trace->touch_sets, set);
}

uint32_t take_touch_set(struct loader *loader)
{
    bool is_known = !next_is_null(loader);
    int64_t id = take_integer(loader);
    return is_known ? map_get(&loader->touch_sets, (uint64_t)id) : NONE;
}
