#include "viewer-cli/analysis/kernels/buffer_probe.h"

#include "schema/catalog.h"
#include "schema/reader_order.h"

enum {
    STRETCHES = 4 /* each of one row chunk of operations */
};

/* A library's kernels get parts of its allocator's blocks, whose sizes say nothing. */
static bool is_of_use(const struct kernel_facts *facts, const struct trace *trace,
                      const struct op_config_time *times)
{
    if (trace->processes.count && trace->processes.items->is_imported)
        return false;
    for (size_t index = 0; index < trace->op_configs.count; index++)
        if (times[index].count && trace->op_configs.items[index].kind == OP_KERNEL &&
            !(facts[index].traits & TRAIT_EAGER) && !trace->op_configs.items[index].work.kind)
            return true;
    return false;
}

static size_t choose_windows(struct catalog_window *windows, const struct row_chunks *row_chunks)
{
    const struct row_chunk *chunks = row_chunks->of[SERIES_OPS].items;
    size_t count = row_chunks->of[SERIES_OPS].count;
    if (count <= 2 * (size_t)STRETCHES) {
        *windows = (struct catalog_window){
            .from_ns = INT64_MIN, .to_ns = INT64_MAX, .host_from_ns = INT64_MIN};
        return 1;
    }
    size_t chosen = 0;
    for (size_t i = 0; i < STRETCHES; i++) {
        size_t at = i * (count - 1) / (STRETCHES - 1);
        if (!chosen || chunks[at].start_ns > windows[chosen - 1].to_ns)
            windows[chosen++] =
                (struct catalog_window){.from_ns = chunks[at].start_ns,
                                        .to_ns = chunks[at].end_ns,
                                        .host_from_ns = at ? chunks[at - 1].start_ns : INT64_MIN};
    }
    return chosen;
}

void buffer_probe(struct kernel_facts *facts, const struct trace *trace,
                  const struct op_config_time *times, sqlite3 *database)
{
    if (trace->calls.count || !is_of_use(facts, trace, times))
        return;
    struct row_chunks row_chunks = {0};
    row_chunks_read(&row_chunks, database);
    struct catalog_window windows[STRETCHES];
    size_t count = choose_windows(windows, &row_chunks);
    struct catalog catalog;
    struct error error;
    if (row_chunks.of[SERIES_OPS].count &&
        catalog_load(&catalog, database, &row_chunks, false, &error)) {
        struct trace part;
        if (catalog_read(&catalog, database, windows, count, false, &part, &error)) {
            reader_order(&part);
            kernel_facts_add_buffers(facts, trace->op_configs.count, &part);
        }
        trace_free(&part);
    }
    if (row_chunks.of[SERIES_OPS].count)
        catalog_free(&catalog);
    row_chunks_free(&row_chunks);
}
