#include "schema/reader.h"

#include "schema/upgrade.h"

#include <inttypes.h>
#include <string.h>

enum {
    STEPS_AT_A_TIME = 1000,
    STEPS_FOR_A_BYTE = 20, /* a real trace takes less than one */
};

bool reader_matches(const void *head, size_t size)
{
    static const char magic[] = "SQLite format 3";
    return size >= sizeof magic && memcmp(head, magic, sizeof magic) == 0;
}

static bool read_number(sqlite3 *database, const char *sql, int64_t *number)
{
    sqlite3_stmt *statement = NULL;
    bool ok = sqlite3_prepare_v2(database, sql, -1, &statement, NULL) == SQLITE_OK &&
              sqlite3_step(statement) == SQLITE_ROW;
    *number = ok ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return ok;
}

static int spend(void *allowance)
{
    return (*(int64_t *)allowance -= STEPS_AT_A_TIME) < 0;
}

void reader_limit_work(sqlite3 *database, int64_t *allowance)
{
    if (allowance) {
        int64_t pages = 0;
        int64_t page_bytes = 0;
        if (read_number(database, "PRAGMA page_count", &pages))
            read_number(database, "PRAGMA page_size", &page_bytes);
        *allowance = STEPS_FOR_A_BYTE * (pages + 1) * page_bytes;
    }
    sqlite3_progress_handler(database, STEPS_AT_A_TIME, allowance ? spend : NULL, allowance);
}

bool reader_owns(sqlite3 *database)
{
    int64_t application;
    return read_number(database, "PRAGMA application_id", &application) &&
           application == TRACE_APPLICATION_ID;
}

bool reader_check(sqlite3 *database, struct error *error)
{
    int64_t format;
    if (!reader_owns(database))
        return fail(error, reader_lacks_log(database)
                               ? "an SQLite database that was copied while it was being written, "
                                 "without its -wal file; copy that beside it"
                               : "an SQLite database, but not a ktrace trace, nor one of Nsight "
                                 "Systems or nvprof");
    if (!read_number(database, "PRAGMA user_version", &format))
        return reader_fail(database, error);
    if (format > TRACE_FORMAT)
        return fail(error,
                    "trace format %" PRId64 " is newer than this ktrace, which reads "
                    "up to format %d; upgrade ktrace",
                    format, TRACE_FORMAT);
    if (format < 1)
        return fail(error, "the trace is damaged: it has no format number");
    return upgrade_connection(database, format) || reader_fail(database, error);
}

static sqlite3 *checked(sqlite3 *database, struct error *error)
{
    if (!database || reader_check(database, error))
        return database;
    sqlite3_close(database);
    return NULL;
}

sqlite3 *reader_open(const char *path, struct error *error)
{
    return checked(reader_open_database(path, error), error);
}

sqlite3 *reader_open_again(sqlite3 *database)
{
    return checked(reader_reopen_database(database), &(struct error){0});
}

int64_t reader_start_of_op(sqlite3 *database, int64_t id)
{
    char *sql = text_format("SELECT start_ns FROM op WHERE id = %" PRId64, id);
    int64_t allowance;
    int64_t start_ns;
    reader_limit_work(database, &allowance);
    read_number(database, sql, &start_ns);
    reader_limit_work(database, NULL);
    free(sql);
    return start_ns;
}

static void free_catalog_rows(struct trace *trace)
{
    array_free(&trace->devices);
    array_free(&trace->processes);
    array_free(&trace->settings);
    array_free(&trace->problems);
    array_free(&trace->contexts);
    array_free(&trace->streams);
    array_free(&trace->placements);
    array_free(&trace->edges);
    array_free(&trace->sites);
    array_free(&trace->frames);
    array_free(&trace->names);
    array_free(&trace->op_configs);
    array_free(&trace->call_infos);
    array_free(&trace->groups);
    array_free(&trace->spans);
    array_free(&trace->source_lines);
    array_free(&trace->stalls);
}

void trace_free(struct trace *trace)
{
    if (!trace->is_part)
        free_catalog_rows(trace);
    array_free(&trace->threads);
    array_free(&trace->buffers);
    array_free(&trace->regions);
    array_free(&trace->touch_sets);
    array_free(&trace->touches);
    array_free(&trace->ops);
    array_free(&trace->calls);
    array_free(&trace->overheads);
    array_free(&trace->ranges);
    array_free(&trace->migrations);
    array_free(&trace->samples);
    array_free(&trace->collectives);
    array_free(&trace->readings);
    intern_free(&trace->texts);
    free(trace->weights);
    trace->weights = NULL;
}
