/* Appends to a table that grows with the run. Rows go in many to a statement, which takes a
 * fraction of the time, and the table of row chunks follows them. */
#pragma once

#include "schema/batch.h"
#include "schema/format.h"

struct series_writer {
    struct rows *rows;
    enum series series;
    sqlite3_stmt *insert;
    struct batch batch;
    int64_t last_id;
    int64_t row_chunk_first_id, row_chunk_start_ns, row_chunk_end_ns;
    bool row_chunk_has_grown;
};

void series_start(struct series_writer *writer, struct rows *rows, enum series series);
void series_finish(struct series_writer *writer);

/* `cells` has every column but the id. A text must last until the next flush. */
void series_add(struct series_writer *writer, int64_t start_ns, int64_t duration_ns,
                const struct cell *cells);
void series_flush(struct series_writer *writer);

void series_delete_through(struct series_writer *writer, int64_t id);
