#include "schema/rows.h"

#include "schema/format.h"

static const char *const statement_texts[TABLE_COUNT] = {
    [TABLE_PROCESS] =
        "INSERT OR REPLACE INTO process VALUES (?,?,?,?,?,NULL,?,?,?,NULL,NULL,NULL,NULL,?)",
    [TABLE_PROCESS_END] = "UPDATE process SET end_ns = ?2 WHERE id = ?1",
    [TABLE_PROCESS_ENDING] = ("UPDATE process SET exit_status = CASE WHEN ?3 IS NULL THEN "
                              "ifnull(?2, exit_status) END, signal = ifnull(?3, signal), exception "
                              "= ifnull(?4, exception) "
                              "WHERE id = ?1"),
    [TABLE_PROCESS_PAUSE] = "UPDATE process SET has_paused = 1 WHERE id = ?",
    [TABLE_TRACE_ENDING] = "UPDATE trace SET exit_status = ?, signal = ?",
    [TABLE_TRACE_START] = "UPDATE trace SET start_unix_ns = ?",
    [TABLE_SETTING] = "INSERT INTO setting VALUES (?,?,?)",
    [TABLE_PROBLEM] = ("INSERT INTO problem VALUES (?,?,?,?) ON CONFLICT (process, kind, message) "
                       "DO UPDATE SET count = count + excluded.count"),
    [TABLE_DEVICE] = ("INSERT OR REPLACE INTO device VALUES "
                      "(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,NULL,NULL,NULL,NULL)"),
    [TABLE_DEVICE_LIMITS] =
        ("UPDATE device SET max_sm_mhz = ?2, power_limit_w = ?3, default_power_limit_w = ?4, "
         "pcie_generation = ifnull(pcie_generation, ?5), pcie_lanes = ifnull(pcie_lanes, ?6), c2c "
         "= ?7 WHERE id = ?1"),
    [TABLE_CONTEXT] = "INSERT OR REPLACE INTO context VALUES (?,?,?,?,?,?,?)",
    [TABLE_STREAM] = "INSERT OR REPLACE INTO stream VALUES (?,?,?,?,?)",
    [TABLE_STREAM_SEEN] = "INSERT OR IGNORE INTO stream VALUES (?,?,?,'unknown',NULL)",
    [TABLE_LABEL] = "INSERT OR REPLACE INTO label VALUES (?,?,?,?)",
    [TABLE_GRAPH_EDGE] = "INSERT OR IGNORE INTO graph_edge VALUES (?,?,?,?)",
    [TABLE_SITE] = "INSERT OR REPLACE INTO site VALUES (?,?,?,?,?,?,?,?,?)",
    [TABLE_FRAME] = "INSERT OR REPLACE INTO frame VALUES (?,?,?,?,?,?,?,?,?,?)",
    [TABLE_NAME] = "INSERT INTO name VALUES (?,?,?)",
    [TABLE_FUNCTION] = "INSERT OR REPLACE INTO function VALUES (?,?,?,?,?)",
    [TABLE_PLACEMENT] = "INSERT INTO lane VALUES (?,?,?,?,?,?,?,?,NULL)",
    [TABLE_PLACEMENT_OPACITY] = "UPDATE lane SET has_opaque_work = 1 WHERE id = ?",
    [TABLE_OP_CONFIG] = ("INSERT INTO shape VALUES "
                         "(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)"),
    [TABLE_CALL_INFO] = "INSERT INTO call_info VALUES (?,?,?,?,?,?,?,?,?,?,?,?,NULL)",
    [TABLE_CALL_INFO_COUNT] = "UPDATE call_info SET count = ifnull(count, 0) + ?2 WHERE id = ?1",
    [TABLE_BUFFER] = ("INSERT INTO buffer VALUES "
                      "(?,?,?,?,?,?,?,?,NULL,NULL,NULL,?,NULL,NULL,NULL,NULL,NULL,NULL,?,NULL)"),
    [TABLE_BUFFER_LOSS] = "UPDATE buffer SET lost_ns = ?2 WHERE id = ?1",
    [TABLE_BACKING] = "INSERT INTO backing VALUES (?,?,?,?,?,?,NULL,?)",
    [TABLE_BACKING_END] = "UPDATE backing SET end_ns = ?2 WHERE id = ?1",
    [TABLE_REFUSAL] = "INSERT INTO refusal VALUES (?,?,?,?,?,?,?,?,?,?,?)",
    [TABLE_MEMORY_READING] = "INSERT INTO memory_reading VALUES (?,?,?,?,?,?,?)",
    [TABLE_RESERVE] = "INSERT INTO reserve VALUES (?,?,?,?,?,?,?)",
    [TABLE_BUFFER_END] = "UPDATE buffer SET end_ns = ?2, end_stream = ?3 WHERE id = ?1",
    [TABLE_BUFFER_EXPORT] = "UPDATE buffer SET exported = 1 WHERE id = ?",
    [TABLE_BUFFER_TABLE] = "UPDATE buffer SET holds_addresses = 1 WHERE id = ?",
    [TABLE_BUFFER_USE] = ("UPDATE buffer SET first_use_ns = ?2, last_use_ns = ?3, is_output = ?4, "
                          "has_inner_pointer = ?5, is_sliced = ?6 WHERE id = ?1"),
    [TABLE_REGION] = "INSERT INTO region VALUES (?,?,?,?,?)",
    [TABLE_REGION_WITHDRAWAL] = "UPDATE region SET buffer = NULL WHERE id = ?",
    [TABLE_TOUCH_SET] = "INSERT INTO touch_set VALUES (?,?,?)",
    [TABLE_GRAPH_NODE] = "INSERT OR REPLACE INTO graph_node VALUES (?,?,?,?,?,?)",
    [TABLE_COMMUNICATOR] = "INSERT OR REPLACE INTO communicator VALUES (?,?,?,?)",
    [TABLE_SOURCE_LINE] = "INSERT INTO source_line VALUES (?,?,?,?)",
    [TABLE_STALL] =
        ("INSERT INTO stall VALUES (?,?,?,?,?,?,?,?,?,?) ON CONFLICT (device, name, offset, "
         "blamed_offset, source_line, state, instruction, access_bytes) DO UPDATE SET samples = "
         "samples + excluded.samples, idle_samples = idle_samples + excluded.idle_samples"),
    [TABLE_SPAN] = "INSERT OR REPLACE INTO call_span VALUES (?,?,?,?)",
    [TABLE_ROW_CHUNK] = "INSERT OR REPLACE INTO block VALUES (?,?,?,?,?)",
};

static void check(struct rows *rows, bool ok)
{
    if (ok || rows->failed)
        return;
    rows->failed = true;
    error_set(&rows->failure, "%s", sqlite3_errmsg(rows->database));
}

void rows_execute(struct rows *rows, const char *sql)
{
    if (!rows->failed)
        check(rows, sqlite3_exec(rows->database, sql, NULL, NULL, NULL) == SQLITE_OK);
}

sqlite3_stmt *rows_prepare(struct rows *rows, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (!rows->failed)
        check(rows, sqlite3_prepare_v2(rows->database, sql, -1, &statement, NULL) == SQLITE_OK);
    return statement;
}

void rows_start(struct rows *rows, sqlite3 *database)
{
    *rows = (struct rows){.database = database};
    char *marks = text_format("BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d",
                              TRACE_APPLICATION_ID, TRACE_FORMAT);
    rows_execute(rows, marks);
    free(marks);
    rows_execute(rows, trace_tables_sql);
    rows_execute(rows, trace_views_sql);
    for (enum table table = 0; table < TABLE_COUNT; table++)
        rows->statements[table] = rows_prepare(rows, statement_texts[table]);
}

void rows_finish(struct rows *rows)
{
    for (enum table table = 0; table < TABLE_COUNT; table++)
        sqlite3_finalize(rows->statements[table]);
}

void rows_insert_cells(struct rows *rows, enum table table, const struct cell *cells, size_t count)
{
    rows_run(rows, rows->statements[table], cells, count);
}

void rows_run(struct rows *rows, sqlite3_stmt *statement, const struct cell *cells, size_t count)
{
    if (rows->failed)
        return;
    int columns = sqlite3_bind_parameter_count(statement);
    for (int i = 0; i < columns; i++) {
        int type = (size_t)i < count ? cells[i].type : SQLITE_NULL;
        if (type == SQLITE_INTEGER)
            sqlite3_bind_int64(statement, i + 1, cells[i].integer);
        else if (type == SQLITE_FLOAT)
            sqlite3_bind_double(statement, i + 1, cells[i].real);
        else if (type == SQLITE_TEXT)
            sqlite3_bind_text(statement, i + 1, cells[i].text, -1, SQLITE_STATIC);
        else
            sqlite3_bind_null(statement, i + 1);
    }
    check(rows, sqlite3_step(statement) == SQLITE_DONE);
    sqlite3_reset(statement);
}
