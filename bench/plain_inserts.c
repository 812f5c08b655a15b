/* plain_inserts FILE LAUNCHES: times batched inserts of as many rows as the collector would write,
 * with a write-ahead log and with no journal. Prints the two, in seconds. */
#include "base/clock.h"
#include "base/error.h"

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BATCH_ROWS = 64
};

static sqlite3_stmt *prepare(sqlite3 *database, const char *table, const char *row)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "INSERT INTO %s VALUES %s", table, row);
    for (int i = 1; i < BATCH_ROWS; i++)
        sqlite3_str_appendf(sql, ",%s", row);
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database, sqlite3_str_value(sql), -1, &statement, NULL);
    sqlite3_free(sqlite3_str_finish(sql));
    return statement;
}

/* In one transaction. Only with the write-ahead log could a reader come in, or a crash be survived.
 */
static bool insert_plainly(const char *path, bool has_log, uint32_t launches, struct error *error)
{
    sqlite3 *database;
    int64_t start_ns = clock_now_ns();
    sqlite3_open_v2(path, &database,
                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_exec(database, has_log ? "PRAGMA journal_mode = WAL" : "PRAGMA journal_mode = OFF",
                 NULL, NULL, NULL);
    sqlite3_exec(database,
                 "PRAGMA synchronous = OFF; BEGIN; CREATE TABLE op (a, b, c, d, e, f); CREATE "
                 "TABLE call (a, b, c, d, e)",
                 NULL, NULL, NULL);
    sqlite3_stmt *const statements[] = {prepare(database, "op", "(?,?,?,?,?,NULL)"),
                                        prepare(database, "call", "(?,?,?,?,NULL)")};
    bool ok = true;
    for (int64_t first = 0; ok && first < launches; first += BATCH_ROWS) {
        for (int table = 0; table < 2; table++) {
            for (int row = 0, cell = 0; row < BATCH_ROWS; row++) {
                const int64_t values[] = {6000 * (first + row), 4000, 2 * (first + row), 3, row};
                for (int column = 0; column < 5 - table; column++)
                    sqlite3_bind_int64(statements[table], ++cell, values[column]);
            }
            ok &= sqlite3_step(statements[table]) == SQLITE_DONE;
            sqlite3_reset(statements[table]);
        }
    }
    ok = (ok && sqlite3_exec(database, "COMMIT", NULL, NULL, NULL) == SQLITE_OK) ||
         fail(error, "%s: %s", path, sqlite3_errmsg(database));
    sqlite3_finalize(statements[0]);
    sqlite3_finalize(statements[1]);
    sqlite3_close(database);
    printf("%f ", (double)(clock_now_ns() - start_ns) / SECOND_NS);
    unlink(path);
    return ok;
}

int main(int argc, char **argv)
{
    struct error error = {"usage: plain_inserts FILE LAUNCHES"};
    uint32_t launches = argc == 3 ? (uint32_t)strtoul(argv[2], NULL, 10) : 0;
    bool ok = launches && insert_plainly(argv[1], true, launches, &error) &&
              insert_plainly(argv[1], false, launches, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.text);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
