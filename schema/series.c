#include "schema/series.h"

#include "base/number.h"

#include <inttypes.h>

enum {
    ROW_CHUNK_ROWS = 4096
};

static const struct {
    const char *name, *batch;
    int columns; /* beside the id */
} tables[SERIES_COUNT] = {{"op", "new_ops", 6},
                          {"call", "new_calls", 7},
                          {"overhead", "new_overheads", 6},
                          {"annotation", "new_annotations", 7},
                          {"migration", "new_migrations", 7},
                          {"sample", "new_samples", 8},
                          {"collective", "new_collectives", 9},
                          {"reading", "new_readings", 10}};

void series_start(struct series_writer *writer, struct rows *rows, enum series series)
{
    *writer = (struct series_writer){.rows = rows, .series = series};
    batch_expose(&writer->batch, rows->database, tables[series].batch);
    /* With OR IGNORE, SQLite keeps no journal for undoing half a statement. */
    char *sql =
        text_format("INSERT OR IGNORE INTO %s SELECT id%.*s FROM %s", tables[series].name,
                    2 * tables[series].columns, ",a,b,c,d,e,f,g,h,i,j", tables[series].batch);
    writer->insert = rows_prepare(rows, sql);
    free(sql);
}

void series_finish(struct series_writer *writer)
{
    sqlite3_finalize(writer->insert);
    batch_expose(NULL, writer->rows->database, tables[writer->series].batch);
}

static void store_batch(struct series_writer *writer)
{
    writer->batch.first_id = writer->last_id - writer->batch.count + 1;
    if (writer->batch.count)
        rows_run(writer->rows, writer->insert, NULL, 0);
    writer->batch.count = 0;
}

static void store_row_chunk(struct series_writer *writer)
{
    if (writer->row_chunk_has_grown)
        rows_insert(writer->rows, TABLE_ROW_CHUNK, cell_int(writer->series),
                    cell_int(writer->row_chunk_first_id), cell_int(writer->last_id),
                    cell_int(writer->row_chunk_start_ns), cell_int(writer->row_chunk_end_ns));
    writer->row_chunk_has_grown = false;
}

void series_add(struct series_writer *writer, int64_t start_ns, int64_t duration_ns,
                const struct cell *cells)
{
    int64_t end_ns = (int64_t)((uint64_t)start_ns + (uint64_t)duration_ns);
    bool starts_row_chunk = writer->last_id++ % ROW_CHUNK_ROWS == 0;
    writer->row_chunk_first_id = starts_row_chunk ? writer->last_id : writer->row_chunk_first_id;
    writer->row_chunk_start_ns =
        starts_row_chunk ? start_ns : min64(writer->row_chunk_start_ns, start_ns);
    writer->row_chunk_end_ns = starts_row_chunk ? end_ns : max64(writer->row_chunk_end_ns, end_ns);
    writer->row_chunk_has_grown = true;
    if (writer->last_id % ROW_CHUNK_ROWS == 0)
        store_row_chunk(writer);

    for (int column = 0; column < tables[writer->series].columns; column++)
        writer->batch.cells[writer->batch.count][column] = cells[column];
    if (++writer->batch.count == BATCH_ROWS)
        store_batch(writer);
}

void series_flush(struct series_writer *writer)
{
    store_batch(writer);
    store_row_chunk(writer);
}

void series_delete_through(struct series_writer *writer, int64_t id)
{
    series_flush(writer);
    char *sql = text_format("DELETE FROM %s WHERE id <= %" PRId64
                            "; DELETE FROM block WHERE series = %d AND last_id <= %" PRId64,
                            tables[writer->series].name, id, writer->series, id);
    rows_execute(writer->rows, sql);
    free(sql);
}
