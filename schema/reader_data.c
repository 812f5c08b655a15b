#include "schema/reader_data.h"

/* Larger than any address, and small enough to add up. */
#define MOST_BYTES (INT64_C(1) << 56)

bool fetchers_prepare(struct loader *loader, sqlite3 *database, const struct loader_query *queries)
{
    loader->data_queries = queries;
    bool ok = true;
    for (enum data_table table = 0; ok && table < DATA_TABLE_COUNT; table++) {
        char *sql = text_format("%s WHERE id = ?", queries[table].sql);
        ok = sqlite3_prepare_v2(database, sql, -1, &loader->fetchers[table], NULL) == SQLITE_OK;
        free(sql);
    }
    return ok;
}

void fetchers_finalize(struct loader *loader)
{
    for (enum data_table table = 0; table < DATA_TABLE_COUNT; table++) {
        sqlite3_finalize(loader->fetchers[table]);
        loader->fetchers[table] = NULL;
    }
}

static uint32_t find_row(struct loader *loader, enum data_table table, const struct map *ids,
                         int64_t id)
{
    sqlite3_stmt *fetcher = loader->fetchers[table];
    uint32_t index = map_get(ids, (uint64_t)id);
    if (index != NONE || !fetcher)
        return index;
    sqlite3_bind_int64(fetcher, 1, id);
    if (sqlite3_step(fetcher) == SQLITE_ROW) {
        sqlite3_value *values[MOST_QUERY_COLUMNS];
        sqlite3_value **outer = loader->values;
        loader->values = values_of_row(fetcher, values);
        loader->data_queries[table].load(loader);
        loader->values = outer;
    }
    sqlite3_reset(fetcher);
    return map_get(ids, (uint64_t)id);
}

static uint32_t take_stream(struct loader *loader, uint32_t process)
{
    return map_get(&loader->streams, pair_key(process, (uint32_t)take_integer(loader)));
}

static int64_t take_integer_or(struct loader *loader, int64_t otherwise)
{
    bool is_null = next_is_null(loader);
    int64_t value = take_integer(loader);
    return is_null ? otherwise : value;
}

void load_buffer(struct loader *loader)
{
    struct trace_buffer buffer = {.id = take_integer(loader)};
    map_put(&loader->buffers, (uint64_t)buffer.id, (uint32_t)loader->trace->buffers.count);
    buffer.process = take_reference(loader, &loader->processes);
    buffer.kind = vocabulary_value(&buffer_kinds, take_text(loader));
    buffer.bytes = clamp64(take_integer(loader), 0, MOST_BYTES);
    buffer.site = map_get(&loader->sites, (uint64_t)take_integer(loader));
    buffer.stream = take_stream(loader, buffer.process);
    buffer.end_stream = take_stream(loader, buffer.process);
    buffer.was_found = take_integer(loader);
    buffer.is_exported = take_integer(loader);
    buffer.is_registered = take_integer(loader);
    buffer.holds_addresses = take_integer(loader);
    buffer.end_ns = take_integer_or(loader, INT64_MAX);
    buffer.is_output = take_integer(loader);
    buffer.has_inner_pointer = take_integer(loader);
    buffer.is_sliced = take_integer(loader);
    buffer.first_use_ns = take_integer_or(loader, INT64_MIN);
    buffer.last_use_ns = take_integer_or(loader, INT64_MAX);
    array_push(&loader->trace->buffers, buffer);
}

void load_region(struct loader *loader)
{
    int64_t id = take_integer(loader);
    bool has_buffer = !next_is_null(loader);
    struct trace_region region = {
        .buffer = find_row(loader, DATA_BUFFERS, &loader->buffers, take_integer(loader))};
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
    struct trace_touch_set set = {.id = id,
                                  .first = (uint32_t)trace->touches.count,
                                  .opacity = vocabulary_value(&opacities, take_text(loader))};
    for (char *end; at && *at && *at != ']' && at[1] != ']'; at = end) {
        uint32_t region =
            find_row(loader, DATA_REGIONS, &loader->regions, strtoll(at + 1, &end, 10));
        if (end == at + 1 || region == NONE) {
            trace->touches.count = set.first;
            return;
        }
        if (trace->regions.items[region].buffer == NONE && !trace->regions.items[region].bytes)
            continue;
        array_push(&trace->touches, region);
        set.count++;
    }
    map_put(&loader->touch_sets, (uint64_t)id, (uint32_t)trace->touch_sets.count);
    array_push(&trace->touch_sets, set);
}

void load_span(struct loader *loader)
{
    struct trace_span span = {.kind = vocabulary_value(&span_kinds, take_text(loader))};
    span.first_ns = take_integer(loader);
    span.last_ns = take_integer(loader);
    array_push(&loader->trace->spans, span);
}

uint32_t take_touch_set(struct loader *loader)
{
    bool is_known = !next_is_null(loader);
    int64_t id = take_integer(loader);
    return is_known ? find_row(loader, DATA_TOUCH_SETS, &loader->touch_sets, id) : NONE;
}
