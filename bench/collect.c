/* collect KCOLLECT TRACE LAUNCHES STREAMS SITES: feeds a made-up program to the real collector as
 * fast as that takes it, and then times plain batched inserts of as many rows. Prints the three, in
 * seconds. */
#include "base/clock.h"
#include "base/memory.h"
#include "bench/workload.h"
#include "transport/launch.h"

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define RING_BYTES ((size_t)32 << 20)

enum {
    BATCH_ROWS = 64
};

static void publish(void *context, const struct record *record)
{
    struct ring *ring = context;
    while (ring->reserved - ring->consumed > RING_BYTES / 2)
        clock_sleep(MILLISECOND_NS);
    ring_publish(ring, record);
}

static bool collect(const char *collector, const char *path, struct workload workload,
                    struct error *error)
{
    int descriptor;
    struct ring *ring = ring_create(RING_AGENT, RING_BYTES, &descriptor, error);
    if (!ring)
        return false;
    pthread_mutex_lock(&ring->producer_alive);
    ring_prefault(ring);
    if (!launch_collector(collector, path, descriptor, error) ||
        !launch_await(ring, RING_DRAINING, SECOND_NS, error))
        return false;
    int64_t start_ns = clock_now_ns();
    workload_play(workload, publish, ring);
    ring->finished = 1;
    bool ok = launch_await(ring, RING_DONE, 60 * SECOND_NS, error);
    printf("%f ", (double)(clock_now_ns() - start_ns) / SECOND_NS);
    return ok;
}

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
    struct error error = {"usage: collect KCOLLECT TRACE LAUNCHES STREAMS SITES"};
    uint32_t numbers[3] = {0};
    for (int i = 0; argc == 6 && i < 3; i++)
        numbers[i] = (uint32_t)strtoul(argv[3 + i], NULL, 10);
    char *plain = text_format("%s-plain", argv[argc == 6 ? 2 : 0]);
    bool ok =
        numbers[1] && numbers[2] &&
        collect(argv[1], argv[2], (struct workload){numbers[0], numbers[1], numbers[2]}, &error) &&
        insert_plainly(plain, true, numbers[0], &error) &&
        insert_plainly(plain, false, numbers[0], &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.text);
    free(plain);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
