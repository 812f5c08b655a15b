#include "schema/reader.h"

#include "schema/upgrade.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    WRITE_VERSION_OFFSET = 18, /* in SQLite's header */
    WRITE_VERSION_WAL = 2,
    STEPS_AT_A_TIME = 1000,
    STEPS_FOR_A_BYTE = 20, /* a real trace takes less than one */
    LONGEST_VALUE_BYTES = 16 << 20,
};

bool reader_matches(const void *head, size_t size)
{
    static const char magic[] = "SQLite format 3";
    return size >= sizeof magic && memcmp(head, magic, sizeof magic) == 0;
}

bool reader_fail(sqlite3 *database, struct error *error)
{
    int code = sqlite3_errcode(database);
    if (code == SQLITE_NOMEM)
        memory_require(NULL);
    if (code == SQLITE_INTERRUPT)
        return fail(error, "the trace is damaged: reading it never ends");
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
        return fail(error, "the trace is damaged or cut short (%s); copy or record it again",
                    sqlite3_errmsg(database));
    return fail(error, "cannot read the trace: %s", sqlite3_errmsg(database));
}

/* SQLite would create a log beside such a file, or fail where it cannot. */
static bool lacks_its_log(const char *path)
{
    unsigned char header[WRITE_VERSION_OFFSET + 1] = {0};
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    bool uses_log = fread(header, sizeof header, 1, file) == 1 &&
                    header[WRITE_VERSION_OFFSET] == WRITE_VERSION_WAL;
    fclose(file);
    char *target = realpath(path, NULL);
    char *log = text_format("%s-wal", target ? target : path);
    bool lacks = uses_log && access(log, F_OK) != 0;
    free(log);
    free(target);
    return lacks;
}

static char *uri_of(const char *path, bool is_immutable)
{
    sqlite3_str *uri = sqlite3_str_new(NULL);
    sqlite3_str_appendall(uri, *path == '/' ? "file://" : "file:./");
    for (const char *at = path; *at; at++)
        sqlite3_str_appendf(uri, strchr("%?#", *at) ? "%%%02x" : "%c", (unsigned char)*at);
    sqlite3_str_appendall(uri, is_immutable ? "?immutable=1" : "");
    return memory_require(sqlite3_str_finish(uri));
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
        return fail(
            error,
            "an SQLite database, but not a ktrace trace, nor one of Nsight Systems or nvprof");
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

static sqlite3 *open_untrusted(const char *path, bool is_immutable, struct error *error)
{
    sqlite3 *database = NULL;
    char *uri = uri_of(path, is_immutable);
    int status = sqlite3_open_v2(
        uri, &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_free(uri);
    if (status == SQLITE_OK) {
        sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
        sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
        /* Otherwise the last reader of a live trace would fold its log into the file. */
        sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        sqlite3_limit(database, SQLITE_LIMIT_LENGTH, LONGEST_VALUE_BYTES);
        sqlite3_busy_timeout(database, 2000);
    }
    if (status == SQLITE_OK)
        return database;
    reader_fail(database, error);
    sqlite3_close(database);
    return NULL;
}

sqlite3 *reader_open_copy(const char *path, struct error *error)
{
    return open_untrusted(path, false, error);
}

static bool begin(sqlite3 *database, struct error *error)
{
    int64_t tables;
    return (sqlite3_exec(database, "BEGIN", NULL, NULL, NULL) == SQLITE_OK &&
            read_number(database, "SELECT count(*) FROM sqlite_master", &tables)) ||
           reader_fail(database, error);
}

bool reader_begin_copy(sqlite3 *database, int descriptor, struct error *error)
{
    /* A copy has no log, and no name to put one beside. */
    static const char without_log[2] = {1, 1};
    return (pwrite(descriptor, without_log, sizeof without_log, WRITE_VERSION_OFFSET) > 0 ||
            fail(error, "cannot write a temporary copy; set TMPDIR")) &&
           begin(database, error);
}

sqlite3 *reader_open_database(const char *path, struct error *error)
{
    sqlite3 *database = open_untrusted(path, lacks_its_log(path), error);
    if (!database || begin(database, error))
        return database;
    sqlite3_close(database);
    return NULL;
}

sqlite3 *reader_open(const char *path, struct error *error)
{
    sqlite3 *database = reader_open_database(path, error);
    if (!database || reader_check(database, error))
        return database;
    sqlite3_close(database);
    return NULL;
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

sqlite3 *reader_open_again(sqlite3 *database)
{
    const char *path = sqlite3_db_filename(database, "main");
    struct error ignored;
    sqlite3 *other = path && *path ? reader_open(path, &ignored) : NULL;
    int has_moved = true;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    if (!has_moved)
        return other;
    sqlite3_close(other);
    return NULL;
}

static void free_catalog_rows(struct trace *trace)
{
    array_free(&trace->devices);
    array_free(&trace->processes);
    array_free(&trace->settings);
    array_free(&trace->problems);
    array_free(&trace->contexts);
    array_free(&trace->streams);
    array_free(&trace->lanes);
    array_free(&trace->edges);
    array_free(&trace->sites);
    array_free(&trace->frames);
    array_free(&trace->names);
    array_free(&trace->shapes);
    array_free(&trace->call_infos);
    array_free(&trace->groups);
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
    intern_free(&trace->texts);
    free(trace->weights);
    trace->weights = NULL;
}
