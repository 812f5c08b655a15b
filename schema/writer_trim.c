#include "schema/writer_trim.h"

#include "base/number.h"
#include "schema/writer_state.h"

#include <inttypes.h>
#include <string.h>

/* An operation arrives up to this long after its call, which must stay for as long as it does. */
#define CALL_LEAD_NS SECOND_NS
/* A choice: so much of a time without operations counts as work. */
#define LONGEST_LULL_NS SECOND_NS

enum {
    MARKS_IN_WINDOW = 32,
    LARGE_DICTIONARY =
        4096, /* only programs that never stop inventing names or op configs get here */
};

static void delete_where(struct writer *writer, const char *table, const char *condition,
                         int64_t id)
{
    char *sql = text_format("DELETE FROM %s WHERE %s %" PRId64, table, condition, id);
    rows_execute(&writer->rows, sql);
    free(sql);
}

static void delete_ops_through(struct writer *writer, const struct writer_mark *mark)
{
    series_delete_through(&writer->series[SERIES_OPS], mark->last_ids[SERIES_OPS]);
    if (!writer->was_trimmed && mark->last_ids[SERIES_OPS]) {
        writer->was_trimmed = true;
        writer_note(writer, HEALTH_TRIMMED, 0, "");
    }
}

/* Each row holds until the next, so the last one before that time stays. */
static void delete_reserves_before(struct writer *writer, int64_t at_ns)
{
    char *condition =
        text_format("rowid NOT IN (SELECT max(rowid) FROM reserve WHERE at_ns < %" PRId64
                    " GROUP BY process, device) AND at_ns <",
                    at_ns);
    delete_where(writer, "reserve", condition, at_ns);
    free(condition);
}

static void delete_the_rest_through(struct writer *writer, const struct writer_mark *mark)
{
    for (enum series series = SERIES_CALLS; series < SERIES_COUNT; series++)
        series_delete_through(&writer->series[series], mark->last_ids[series]);
    delete_where(writer, "name", "id < 0 AND id >",
                 -1 - (int64_t)mark->first_ids[DICTIONARY_RANGE_NAMES]);
    delete_where(writer, "lane", "id <", mark->first_ids[DICTIONARY_PLACEMENTS]);
    delete_where(writer, "shape", "id <", mark->first_ids[DICTIONARY_OP_CONFIGS]);
    delete_where(writer, "call_info", "id <", mark->first_ids[DICTIONARY_CALL_INFOS]);
    delete_where(writer, "region", "id <", mark->first_ids[DICTIONARY_REGIONS]);
    delete_where(writer, "touch_set", "id <", mark->first_ids[DICTIONARY_TOUCH_SETS]);
    if (!writer->has_origin)
        return;
    int64_t at_ns = writer_time(writer, mark->at_ns);
    delete_where(writer, "buffer", "ifnull(end_ns, lost_ns) <", at_ns);
    delete_where(writer, "backing", "end_ns <", at_ns);
    delete_where(writer, "refusal", "NOT uncaught AND at_ns <", at_ns);
    delete_where(writer, "memory_reading", "at_ns <", at_ns);
    delete_reserves_before(writer, at_ns);
    delete_where(writer, "call_span", "last_ns <", at_ns - CALL_LEAD_NS);
}

/* A dictionary starts afresh only once its last such start has left the window. */
static void add_mark(struct writer *writer, int64_t now_ns)
{
    struct writer_mark mark = {.at_ns = now_ns, .work_ns = writer->worked.work_ns};
    for (enum series series = 0; series < SERIES_COUNT; series++)
        mark.last_ids[series] = writer->series[series].last_id;
    for (enum dictionary_kind kind = 0; kind < DICTIONARY_COUNT; kind++) {
        struct dictionary *dictionary = &writer->dictionaries[kind];
        if (dictionary->known.entries.count >= LARGE_DICTIONARY && writer->marks.count &&
            writer->marks.items[0].first_ids[kind] == dictionary->first_id)
            writer_forget(writer, kind);
        mark.first_ids[kind] = dictionary->first_id;
    }
    array_push(&writer->marks, mark);
}

/* Returns false if the clock of work stands still. */
static bool advance_work(struct writer *writer, int64_t now_ns, int64_t longest_ns)
{
    struct writer_mark *worked = &writer->worked;
    if (worked->last_ids[SERIES_OPS] == writer->series[SERIES_OPS].last_id)
        return false;
    worked->last_ids[SERIES_OPS] = writer->series[SERIES_OPS].last_id;
    worked->last_ids[SERIES_READINGS] = writer->series[SERIES_READINGS].last_id;
    worked->work_ns += min64(now_ns - worked->at_ns, longest_ns);
    worked->at_ns = now_ns;
    return true;
}

/* Readings go on while the work stands still. The latest are kept, since they may be those of a
 * kernel that has yet to end. */
static void delete_idle_readings(struct writer *writer, int64_t before_ns)
{
    int64_t last_busy_id = writer->worked.last_ids[SERIES_READINGS];
    if (last_busy_id == writer->series[SERIES_READINGS].last_id)
        return;
    char *condition = text_format("id > %" PRId64 " AND start_ns <", last_busy_id);
    delete_where(writer, "reading", condition, writer_time(writer, before_ns));
    free(condition);
    condition = text_format("at_ns > %" PRId64 " AND at_ns <",
                            writer_time(writer, writer->worked.at_ns) + CALL_LEAD_NS);
    delete_where(writer, "memory_reading", condition, writer_time(writer, before_ns));
    free(condition);
}

void writer_keep_last(struct writer *writer, int64_t now_ns, int64_t keep_ns, int64_t rest_ns)
{
    if (!advance_work(writer, now_ns, min64(LONGEST_LULL_NS + rest_ns, keep_ns / 2))) {
        delete_idle_readings(writer, now_ns - keep_ns - CALL_LEAD_NS);
        return;
    }
    int64_t work_ns = writer->worked.work_ns;
    if (writer->marks.count &&
        work_ns - array_last(&writer->marks)->work_ns < keep_ns / MARKS_IN_WINDOW)
        return;
    size_t expired = 0;
    array_each (mark, &writer->marks) {
        if (work_ns - mark->work_ns >= keep_ns)
            delete_ops_through(writer, mark);
        if (work_ns - mark->work_ns >= keep_ns + CALL_LEAD_NS) {
            delete_the_rest_through(writer, mark);
            expired++;
        }
    }
    /* This reads all the rows that can name a stack, so it is done once in a window. */
    if (expired && work_ns - writer->shelved_work_ns >= keep_ns) {
        shelf_take_unused(&writer->shelf, &writer->rows);
        writer->shelved_work_ns = work_ns;
    }
    writer->marks.count -= expired;
    if (expired)
        memmove(writer->marks.items, writer->marks.items + expired,
                writer->marks.count * sizeof *writer->marks.items);
    add_mark(writer, now_ns);
}
