#include "schema/reader_memory.h"

#include "schema/live_allocations.h"
#include "schema/reader_file.h"

/* Larger than any GPU, and small enough that millions add up. */
#define MOST_BYTES (INT64_C(1) << 40)
#define MOST_REQUESTED_BYTES (INT64_C(1) << 56)
#define NEVER "36028797018963968" /* LATEST_NS */

#define ALLOCATIONS                                                                          \
    "(SELECT process, device, stream, site, kind, bytes, buffer.start_ns IS NULL AS found, " \
    "coalesce(buffer.start_ns, first_use_ns, owner.start_ns, 0) AS from_ns, "                \
    "coalesce(buffer.end_ns, lost_ns, owner.end_ns, " NEVER ") AS to_ns "                    \
    "FROM buffer LEFT JOIN process AS owner ON owner.id = buffer.process "                   \
    "UNION ALL SELECT process, device, NULL, site, kind, bytes, 0, backing.start_ns, "       \
    "coalesce(backing.end_ns, owner.end_ns, " NEVER ") "                                     \
    "FROM backing LEFT JOIN process AS owner ON owner.id = backing.process)"
#define ALLOCATION_COLUMNS "process, device, stream, site, kind, bytes, found"
#define MATCHING_RANGES                                                                          \
    "process, 0, 0, 0, 0, 0, 0, 0 FROM ranges WHERE ?3 NOT NULL AND (name = ?3 OR name GLOB ?3 " \
    "OR domain || ':' || name GLOB ?3)"
#define LATEST_CALLS \
    "FROM call CROSS JOIN call_info ON call_info.id = call.info WHERE process = ?1 AND "
#define ALLOCATES_ON_GPU                                                                          \
    "(name IN ('cuMemAlloc_v2', 'cuMemAllocPitch_v2', 'cuMemCreate', 'cudaMalloc') OR name GLOB " \
    "'cuMemAlloc*Async*' OR name GLOB 'cudaMallocAsync*')"
#define ASKS_FREE_MEMORY "name GLOB 'cuMemGetInfo*'"

/* In the order in which they count at one moment, after the allocations that end then. */
enum event {
    EVENT_RANGE_START = 1,
    EVENT_START,
    EVENT_RESERVE,
    EVENT_READING,
    EVENT_RANGE_END,
};

struct query {
    const char *sql;
    int64_t first, second; /* for ?1 and ?2 */
    const char *text;      /* for ?3 */
};

/* The loader only lends its maps and its way of taking columns. */
struct cursor {
    struct memory_reader *reader;
    sqlite3_stmt *statement;
    struct loader loader;
    sqlite3_value *values[MOST_QUERY_COLUMNS];
    int64_t allowance;
};

/* The cursor must not move. */
static void cursor_open(struct cursor *cursor, struct memory_reader *reader, struct query query)
{
    *cursor = (struct cursor){.reader = reader, .loader = reader->catalog->loader};
    reader_limit_work(reader->database, &cursor->allowance);
    if (*reader->error.text)
        return;
    if (sqlite3_prepare_v2(reader->database, query.sql, -1, &cursor->statement, NULL) !=
        SQLITE_OK) {
        reader_fail(reader->database, &reader->error);
        return;
    }
    int count = sqlite3_bind_parameter_count(cursor->statement);
    if (count >= 1)
        sqlite3_bind_int64(cursor->statement, 1, query.first);
    if (count >= 2)
        sqlite3_bind_int64(cursor->statement, 2, query.second);
    if (count >= 3)
        sqlite3_bind_text(cursor->statement, 3, query.text, -1, SQLITE_STATIC);
}

static void cursor_close(struct cursor *cursor)
{
    sqlite3_finalize(cursor->statement);
    cursor->statement = NULL;
    reader_limit_work(cursor->reader->database, NULL);
}

static bool cursor_next(struct cursor *cursor)
{
    int status = cursor->statement ? sqlite3_step(cursor->statement) : SQLITE_DONE;
    if (status == SQLITE_ROW)
        cursor->loader.values = values_of_row(cursor->statement, cursor->values);
    else if (status != SQLITE_DONE)
        reader_fail(cursor->reader->database, &cursor->reader->error);
    return status == SQLITE_ROW;
}

static int64_t take_time(struct loader *loader)
{
    return clamp64(take_integer(loader), -LATEST_NS, LATEST_NS);
}

/* Negative for NULL. */
static int64_t take_bytes(struct loader *loader, int64_t most)
{
    bool is_null = next_is_null(loader);
    int64_t bytes = clamp64(take_integer(loader), 0, most);
    return is_null ? -1 : bytes;
}

static struct trace_place take_stack(struct loader *loader)
{
    uint64_t id = (uint64_t)take_integer(loader);
    return (struct trace_place){.site = map_get(&loader->sites, id),
                                .frame = map_get(&loader->site_frames, id)};
}

/* The catalog's texts are shared, and must not grow. */
static const char *take_borrowed_text(struct loader *loader)
{
    const char *text = (const char *)sqlite3_value_text(*loader->values++);
    return text ? text : "";
}

/* Returns it, whether or not it could be visited. */
static struct allocation visit_allocation(struct loader *loader, int64_t at_ns,
                                          struct memory_visitor visitor)
{
    struct allocation allocation = {.process = take_optional(loader, &loader->processes)};
    allocation.device = take_optional(loader, &loader->devices);
    allocation.stream =
        map_get(&loader->streams, pair_key(allocation.process, (uint32_t)take_integer(loader)));
    allocation.place = take_stack(loader);
    allocation.kind = vocabulary_value(&buffer_kinds, take_borrowed_text(loader));
    allocation.bytes = max64(take_bytes(loader, MOST_BYTES), 0);
    allocation.was_found = take_integer(loader);
    if (allocation.process != NONE)
        visitor.change(visitor.context, at_ns, &allocation);
    return allocation;
}

static void visit_ends(live_allocations *live, int64_t until_ns, struct memory_visitor visitor)
{
    for (struct live_allocation ended; live_allocations_take(live, until_ns, &ended);) {
        ended.allocation.bytes = -ended.allocation.bytes;
        visitor.change(visitor.context, ended.end_ns, &ended.allocation);
    }
}

static void visit_start(struct loader *loader, live_allocations *live, int64_t at_ns,
                        struct memory_visitor visitor)
{
    struct live_allocation begun = {.allocation = visit_allocation(loader, at_ns, visitor)};
    begun.end_ns = take_time(loader);
    if (begun.allocation.process != NONE && begun.end_ns < LATEST_NS)
        live_allocations_add(live, begun);
}

static void visit_reading(struct loader *loader, int64_t at_ns, struct memory_visitor visitor)
{
    struct memory_reading reading = {.at_ns = at_ns,
                                     .device = take_optional(loader, &loader->devices)};
    int64_t *const figures[] = {&reading.total_bytes, &reading.used_bytes, &reading.reserved_bytes,
                                &reading.own_bytes, &reading.other_bytes};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        *figures[i] = take_bytes(loader, MOST_BYTES);
    if (reading.device != NONE && reading.total_bytes > 0 && reading.used_bytes >= 0)
        visitor.read(visitor.context, &reading);
}

static void visit_reserve(struct loader *loader, int64_t at_ns, struct memory_visitor visitor)
{
    struct reserve reserve = {.at_ns = at_ns, .process = take_optional(loader, &loader->processes)};
    reserve.device = take_optional(loader, &loader->devices);
    for (enum reserve_kind kind = 0; kind < RESERVE_KIND_COUNT; kind++)
        reserve.bytes[kind] = max64(take_bytes(loader, MOST_BYTES), 0);
    if (reserve.process != NONE && reserve.device != NONE)
        visitor.reserve(visitor.context, &reserve);
}

/* SQLite sorts what does not fit its cache in temporary files. It gets only the starts, which
 * are nearly in order, since sorting the ends among them would take most of the time. */
void reader_sweep_memory(struct memory_reader *reader, const char *range,
                         struct memory_visitor visitor)
{
    struct cursor cursor;
    struct loader *loader = &cursor.loader;
    cursor_open(&cursor, reader,
                (struct query){
                    .sql =
                        "SELECT * FROM (SELECT from_ns AS at_ns, 2 AS event, " ALLOCATION_COLUMNS
                        ", to_ns FROM " ALLOCATIONS " WHERE to_ns > from_ns"
                        " UNION ALL SELECT start_ns, 1, " MATCHING_RANGES
                        " UNION ALL SELECT at_ns, 3, process, device, pool_bytes, graph_bytes, "
                        "code_bytes, tracing_bytes, 0, 0 FROM reserve"
                        " UNION ALL SELECT DISTINCT end_ns, 3, process, device, 0, 0, 0, 0, 0, 0 "
                        "FROM reserve JOIN process AS owner ON owner.id = reserve.process "
                        "WHERE end_ns NOT NULL"
                        " UNION ALL SELECT at_ns, 4, device, total_bytes, used_bytes, "
                        "reserved_bytes, own_bytes, other_bytes, 0, 0 FROM memory_reading"
                        " UNION ALL SELECT end_ns, 5, " MATCHING_RANGES
                        " LIMIT -1 OFFSET 0) ORDER BY at_ns, event",
                    .text = range});
    live_allocations live = {0};
    while (cursor_next(&cursor)) {
        int64_t at_ns = take_time(loader);
        int64_t event = take_integer(loader);
        visit_ends(&live, at_ns, visitor);
        if (event == EVENT_START)
            visit_start(loader, &live, at_ns, visitor);
        else if (event == EVENT_RESERVE)
            visit_reserve(loader, at_ns, visitor);
        else if (event == EVENT_READING)
            visit_reading(loader, at_ns, visitor);
        else
            visitor.cross_range(visitor.context, at_ns, take_optional(loader, &loader->processes),
                                event == EVENT_RANGE_START);
    }
    visit_ends(&live, LATEST_NS, visitor);
    array_free(&live);
    cursor_close(&cursor);
}

void reader_visit_live(struct memory_reader *reader, int64_t since_ns, int64_t at_ns,
                       struct memory_visitor visitor)
{
    struct cursor cursor;
    cursor_open(&cursor, reader,
                (struct query){.sql = "SELECT " ALLOCATION_COLUMNS " FROM " ALLOCATIONS
                                      " WHERE from_ns <= ?1 AND to_ns > ?2",
                               .first = since_ns,
                               .second = at_ns});
    while (cursor_next(&cursor))
        visit_allocation(&cursor.loader, at_ns, visitor);
    cursor_close(&cursor);
}

/* The first column of the first row, as a time. */
static int64_t read_time(struct memory_reader *reader, struct query query, int64_t otherwise)
{
    struct cursor cursor;
    cursor_open(&cursor, reader, query);
    int64_t at_ns = cursor_next(&cursor) && !next_is_null(&cursor.loader)
                        ? take_time(&cursor.loader)
                        : otherwise;
    cursor_close(&cursor);
    return at_ns;
}

struct memory_extent reader_memory_extent(struct memory_reader *reader)
{
    static const char end[] =
        "SELECT max(at_ns) FROM (SELECT max(end_ns) AS at_ns FROM process UNION ALL SELECT "
        "max(end_ns) FROM block UNION ALL SELECT max(start_ns) + 1 FROM buffer UNION ALL SELECT "
        "max(start_ns) + 1 FROM backing UNION ALL SELECT max(at_ns) + 1 FROM refusal)";
    return (struct memory_extent){
        .end_ns = read_time(reader, (struct query){.sql = end}, 0),
        .has_backings = read_time(reader, (struct query){.sql = "SELECT 1 FROM backing"}, 0)};
}

static int64_t id_of(const struct memory_reader *reader, uint32_t process)
{
    return reader->catalog->trace.processes.items[process].id;
}

static void add_refusals(struct memory_reader *reader, uint32_t process, const char *sql,
                         struct refusals *refusals)
{
    struct cursor cursor;
    struct loader *loader = &cursor.loader;
    cursor_open(&cursor, reader, (struct query){.sql = sql, .first = id_of(reader, process)});
    while (cursor_next(&cursor)) {
        struct refusal refusal = {.at_ns = take_time(loader), .process = process};
        refusal.device = take_optional(loader, &loader->devices);
        refusal.place = take_stack(loader);
        refusal.is_uncaught = take_integer(loader);
        for (enum refusal_figure figure = 0; figure < REFUSAL_FIGURE_COUNT; figure++)
            refusal.bytes[figure] =
                take_bytes(loader, figure == REFUSAL_REQUESTED ? MOST_REQUESTED_BYTES : MOST_BYTES);
        if (refusal.is_uncaught)
            refusals->uncaught = refusal;
        else if (!refusals->count++ || refusal.at_ns >= refusals->last.at_ns)
            refusals->last = refusal;
    }
    cursor_close(&cursor);
}

struct refusals reader_refusals(struct memory_reader *reader, uint32_t process)
{
    struct refusals refusals = {0};
    add_refusals(reader, process,
                 "SELECT at_ns, device, site, uncaught, bytes, free_bytes, process_bytes, "
                 "tensor_bytes, cached_bytes, allowed_bytes FROM refusal WHERE process = ?1",
                 &refusals);
    struct query any = {
        .sql = "SELECT 1 FROM call_info WHERE process = ?1 AND result = 2 AND " ALLOCATES_ON_GPU,
        .first = id_of(reader, process)};
    if (!refusals.count && read_time(reader, any, 0))
        add_refusals(reader, process,
                     "SELECT start_ns, (SELECT device FROM context AS own WHERE own.process = ?1 "
                     "AND own.id = call_info.context), site, 0, argument, NULL, NULL, NULL, NULL, "
                     "NULL " LATEST_CALLS "result = 2 AND " ALLOCATES_ON_GPU,
                     &refusals);
    return refusals;
}

static void read_last_question(struct memory_reader *reader, int64_t id,
                               struct process_ending *ending)
{
    struct cursor cursor;
    struct loader *loader = &cursor.loader;
    cursor_open(&cursor, reader,
                (struct query){.sql = "SELECT start_ns, site, " ASKS_FREE_MEMORY
                                      ", name = 'cuMemFree_v2' " LATEST_CALLS
                                      "name NOT GLOB '*Unload' AND name NOT GLOB '*Ctx*' ORDER BY "
                                      "call.id DESC LIMIT 2",
                               .first = id});
    struct trace_place places[2];
    int64_t times_ns[2];
    int fitting = 0;
    for (int row = 0; row < 2 && cursor_next(&cursor); row++) {
        times_ns[row] = take_time(loader);
        places[row] = take_stack(loader);
        fitting += sqlite3_value_int(loader->values[row]) != 0;
    }
    cursor_close(&cursor);
    if (fitting == 2 && places[0].frame != NONE && places[0].site == places[1].site) {
        ending->asked_ns = times_ns[0];
        ending->asked_at = places[0];
    }
}

struct process_ending reader_process_ending(struct memory_reader *reader, uint32_t process)
{
    struct process_ending ending = {0};
    int64_t id = id_of(reader, process);
    struct cursor cursor;
    cursor_open(&cursor, reader,
                (struct query){.sql = "SELECT exit_status NOT NULL OR signal NOT NULL, exit_status "
                                      "OR signal IN (6, 11), signal NOT NULL, exception = "
                                      "'OutOfMemoryError' FROM process WHERE id = ?1",
                               .first = id});
    if (cursor_next(&cursor)) {
        ending.is_known = take_integer(&cursor.loader);
        ending.has_failed = take_integer(&cursor.loader);
        ending.was_signalled = take_integer(&cursor.loader);
        ending.has_memory_error = take_integer(&cursor.loader);
    }
    cursor_close(&cursor);
    ending.last_launch_ns = read_time(reader,
                                      (struct query){.sql = "SELECT start_ns " LATEST_CALLS
                                                            "name GLOB '*Launch*' AND result = 0 "
                                                            "ORDER BY call.id DESC LIMIT 1",
                                                     .first = id},
                                      0);
    ending.last_allocation_ns =
        read_time(reader,
                  (struct query){.sql = "SELECT max(from_ns) FROM " ALLOCATIONS
                                        " WHERE process = ?1 AND NOT found AND kind != 'pinned'",
                                 .first = id},
                  0);
    if (!ending.is_known)
        read_last_question(reader, id, &ending);
    return ending;
}

bool reader_may_have_run_out(sqlite3 *database)
{
    static const struct catalog no_catalog;
    struct memory_reader reader = {.database = database, .catalog = &no_catalog};
    return read_time(
        &reader,
        (struct query){
            .sql = "SELECT 1 FROM process WHERE CASE WHEN exit_status OR signal THEN exception = "
                   "'OutOfMemoryError' OR id IN (SELECT process FROM refusal UNION SELECT process "
                   "FROM call_info WHERE result = 2) WHEN exit_status IS NULL THEN id IN (SELECT "
                   "process FROM call_info JOIN site ON site.id = call_info.site "
                   "WHERE " ASKS_FREE_MEMORY " AND via GLOB 'torch/*') END"},
        0);
}

int64_t reader_issue_time(struct memory_reader *reader, int64_t start_ns)
{
    static const char sql[] =
        "WITH issued AS (SELECT correlation, process FROM block CROSS JOIN op ON op.id BETWEEN "
        "first_id AND last_id CROSS JOIN lane ON lane.id = op.lane WHERE series = 0 AND ?1 BETWEEN "
        "block.start_ns AND block.end_ns AND op.start_ns = ?1 LIMIT 1) "
        "SELECT call.start_ns FROM block CROSS JOIN call ON call.id BETWEEN first_id AND last_id "
        "WHERE series = 1 AND block.start_ns <= ?1 AND call.correlation = (SELECT correlation FROM "
        "issued) AND (SELECT process FROM call_info WHERE id = call.info) = (SELECT process FROM "
        "issued) ORDER BY first_id DESC LIMIT 1";
    return min64(read_time(reader, (struct query){.sql = sql, .first = start_ns}, start_ns),
                 start_ns);
}

char *reader_range_at(struct memory_reader *reader, uint32_t process, int64_t at_ns)
{
    struct cursor cursor;
    cursor_open(&cursor, reader,
                (struct query){.sql = "SELECT name FROM ranges WHERE process = ?1 AND ?2 BETWEEN "
                                      "start_ns AND end_ns ORDER BY duration_ns LIMIT 1",
                               .first = id_of(reader, process),
                               .second = at_ns});
    char *name = cursor_next(&cursor) ? text_copy(take_borrowed_text(&cursor.loader)) : NULL;
    cursor_close(&cursor);
    return name;
}
