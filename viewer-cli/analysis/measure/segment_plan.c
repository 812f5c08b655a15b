#include "viewer-cli/analysis/measure/segment_plan.h"

enum {
    SEGMENT_ROWS = 1 << 17, /* about 20 MB with its model */
    FEWEST_SEGMENTS = 6,
    DEEP_QUEUE_ROW_CHUNKS = 16, /* of calls */
};

struct row_chunk_start {
    int64_t start_ns, rows;
    bool is_of_ops;
};

/* Serves whatever begins with a time. */
static int64_t possible(int64_t ns)
{
    return clamp64(ns, -LATEST_NS, LATEST_NS);
}

static time_list starts_of(const struct row_chunks *row_chunks, enum series series)
{
    time_list starts_ns = {0};
    array_each (row_chunk, &row_chunks->of[series])
        array_push(&starts_ns, possible(row_chunk->start_ns));
    array_sort(&starts_ns, compare_int64s);
    return starts_ns;
}

struct segment_plan segment_plan_make(const struct row_chunks *row_chunks, int64_t from_ns,
                                      int64_t to_ns)
{
    struct segment_plan plan = {.from_ns = from_ns,
                                .to_ns = to_ns,
                                .op_starts_ns = starts_of(row_chunks, SERIES_OPS),
                                .call_starts_ns = starts_of(row_chunks, SERIES_CALLS)};
    ARRAY(struct row_chunk_start) starts = {0};
    for (enum series series = 0; series < SERIES_COUNT; series++) {
        array_each (row_chunk, &row_chunks->of[series]) {
            /* Readings go on through idle time, and must not make a trace count as long. */
            if (series == SERIES_READINGS || row_chunk->end_ns < from_ns ||
                row_chunk->start_ns > to_ns)
                continue;
            array_push(&starts, (struct row_chunk_start){.start_ns = possible(row_chunk->start_ns),
                                                         .rows = row_chunk_rows(row_chunk),
                                                         .is_of_ops = series == SERIES_OPS});
            plan.rows += row_chunk_rows(row_chunk);
            plan.op_rows += series == SERIES_OPS ? row_chunk_rows(row_chunk) : 0;
        }
    }
    array_sort(&starts, compare_int64s);

    /* A cut where a row chunk of operations begins leaves the fewest row chunks to be read twice.
     */
    plan.segment_rows = clamp64(plan.rows / FEWEST_SEGMENTS, 1, SEGMENT_ROWS);
    int64_t rows = 0;
    int64_t last_ns = from_ns;
    array_each (start, &starts) {
        if (rows >= (start->is_of_ops ? 1 : 2) * plan.segment_rows && start->start_ns > last_ns) {
            array_push(&plan.cuts_ns, start->start_ns);
            rows = 0;
        }
        last_ns = max64(last_ns, start->start_ns);
        rows += start->rows;
    }
    array_free(&starts);
    return plan;
}

void segment_plan_free(struct segment_plan *plan)
{
    array_free(&plan->cuts_ns);
    array_free(&plan->op_starts_ns);
    array_free(&plan->call_starts_ns);
}

struct piece segment_plan_piece(const struct segment_plan *plan, size_t first, size_t end)
{
    return (struct piece){.from_ns = first ? plan->cuts_ns.items[first - 1] : INT64_MIN,
                          .to_ns =
                              end <= plan->cuts_ns.count ? plan->cuts_ns.items[end - 1] : INT64_MAX,
                          .weight = 1};
}

/* The start of the row chunk that lies so many before the last to begin by then. */
static int64_t row_chunks_before(const time_list *starts_ns, int64_t ns, size_t row_chunks)
{
    size_t past = FIRST_NOT(i, starts_ns->count, starts_ns->items[i] <= ns);
    return past > row_chunks + 1 ? starts_ns->items[past - 1 - row_chunks] : INT64_MIN;
}

/* The rows that the row chunks of one series hold in a time can be few, where those of another are
 * many. So a lead is a row chunk of operations, but no more than a few of calls. */
struct catalog_window segment_plan_window(const struct segment_plan *plan, struct piece piece,
                                          int64_t lead_ns, bool has_deep_queues)
{
    const time_list *ops = &plan->op_starts_ns;
    int64_t from_ns = max64(piece.from_ns, plan->from_ns);
    int64_t to_ns = min64(piece.to_ns, plan->to_ns);
    size_t next = FIRST_NOT(i, ops->count, ops->items[i] < to_ns) + 1;
    struct catalog_window window = {
        .from_ns = max64(row_chunks_before(ops, from_ns, 1),
                         row_chunks_before(&plan->call_starts_ns, from_ns, DEEP_QUEUE_ROW_CHUNKS)),
        .to_ns = INT64_MAX};
    const time_list *calls = &plan->call_starts_ns;
    size_t next_call = FIRST_NOT(i, calls->count, calls->items[i] < to_ns) + DEEP_QUEUE_ROW_CHUNKS;
    window.to_ns = min64(next < ops->count ? ops->items[next] : INT64_MAX,
                         next_call < calls->count ? calls->items[next_call] : INT64_MAX);
    window.from_ns = min64(window.from_ns, possible(from_ns) - lead_ns);
    window.host_from_ns =
        has_deep_queues
            ? min64(window.from_ns, row_chunks_before(calls, from_ns, DEEP_QUEUE_ROW_CHUNKS))
            : window.from_ns;
    return window;
}
