#include "schema/catalog.h"

#include "schema/reader_order.h"
#include "schema/reader_queries.h"
#include "schema/reader_stalls.h"

bool catalog_load(struct catalog *catalog, sqlite3 *database, const struct row_chunks *row_chunks,
                  bool skips_host, struct error *error)
{
    struct row_chunk extent = row_chunks_extent(row_chunks);
    *catalog = (struct catalog){
        .trace = {.host = "", .writer = "", .first_ns = extent.start_ns, .last_ns = extent.end_ns},
        .loader = {.trace = &catalog->trace, .skips_host = skips_host, .fetches_data = !skips_host},
        .row_chunks = row_chunks};
    if (!queries_run(&catalog->loader, database, NULL, 0, FIRST_SERIES_QUERY, error))
        return false;
    loader_add_green_op_configs(&catalog->loader);
    reader_order_edges(&catalog->trace);
    reader_order_stalls(&catalog->trace);
    return true;
}

void catalog_free(struct catalog *catalog)
{
    loader_free(&catalog->loader);
    trace_free(&catalog->trace);
}

/* Gives a part its own copy of the rows that it may add to. */
static void take_copies(struct trace *part)
{
    array_unshare(&part->threads);
    array_unshare(&part->buffers);
    array_unshare(&part->regions);
    array_unshare(&part->touch_sets);
    array_unshare(&part->touches);
    part->texts = (struct intern){0};
    part->is_part = true;
}

bool catalog_read(const struct catalog *catalog, sqlite3 *database,
                  const struct catalog_window *windows, size_t count, bool skips_host,
                  struct trace *part, struct error *error)
{
    *part = catalog->trace;
    take_copies(part);
    if (count == 1)
        part->window = (struct trace_window){.is_set = true,
                                             .from_ns = windows->from_ns,
                                             .to_ns = windows->to_ns,
                                             .host_from_ns = windows->host_from_ns};
    struct loader loader = catalog->loader;
    loader.trace = part;
    loader.skips_host |= skips_host;
    struct map *const own[] = {&loader.threads, &loader.buffers, &loader.regions,
                               &loader.touch_sets};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        *own[i] = map_copy(own[i]);

    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        loader.after_ns = i ? windows[i - 1].to_ns : INT64_MIN;
        loader.from_ns = windows[i].from_ns;
        loader.to_ns = windows[i].to_ns;
        ok = queries_run(&loader, database, catalog->row_chunks, FIRST_SERIES_QUERY,
                         FIRST_SERIES_QUERY + 1, error);
        loader.from_ns = loader.skips_host ? windows[i].from_ns : windows[i].host_from_ns;
        ok = ok && queries_run(&loader, database, catalog->row_chunks, FIRST_SERIES_QUERY + 1,
                               QUERY_COUNT, error);
    }
    reader_order_readings(part);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        map_free(own[i]);
    return ok;
}
