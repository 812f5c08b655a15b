#include "viewer-cli/analysis/scan/segments.h"

#include "schema/reader_order.h"
#include "viewer-cli/model/explain/model_build.h"

typedef ARRAY(struct catalog_window) window_list;

void segments_plan(struct segments *segments, sqlite3 *database, const struct filter *filter)
{
    *segments = (struct segments){.database = database, .filter = *filter};
    row_chunks_read(&segments->row_chunks, database);
    segments->plan = segment_plan_make(&segments->row_chunks, filter->from_ns, filter->to_ns);
}

enum depth depth_for(enum depth wanted, const struct filter *filter)
{
    return wanted == DEPTH_OP_CONFIGS && filter->range ? DEPTH_GATES : wanted;
}

static bool skips_host(const struct segments *segments, enum depth depth)
{
    return depth_for(depth, &segments->filter) == DEPTH_OP_CONFIGS;
}

bool segments_open(struct segments *segments, enum depth depth)
{
    if (!catalog_load(&segments->catalog, segments->database, &segments->row_chunks,
                      skips_host(segments, depth), &segments->error))
        return false;
    model_build(&segments->op_configs, &segments->catalog.trace, DEPTH_OP_CONFIGS);
    health_of_trace_without(&segments->health, &segments->catalog.trace, segments->left_out);
    struct filter filter = segments->filter;
    filter.range = NULL;
    bool *selected = selection_from_filter(&segments->op_configs, &filter, &segments->error);
    segments->has_filter_error = !selected;
    free(selected);
    return !segments->has_filter_error;
}

void segments_free(struct segments *segments)
{
    health_free(&segments->health);
    model_free(&segments->op_configs);
    catalog_free(&segments->catalog);
    segment_plan_free(&segments->plan);
    row_chunks_free(&segments->row_chunks);
}

static window_list windows_of(const struct segment_plan *plan, const struct extract_order *order,
                              bool has_deep_queues)
{
    window_list windows = {0};
    for (size_t i = 0; i < order->count; i++) {
        struct catalog_window window =
            segment_plan_window(plan, order->pieces[i], order->lead_ns, has_deep_queues);
        if (windows.count && window.from_ns <= array_last(&windows)->to_ns)
            array_last(&windows)->to_ns = window.to_ns;
        else
            array_push(&windows, window);
    }
    return windows;
}

static bool read_windows(struct extract *extract, const struct segments *segments,
                         const struct extract_order *order, const struct catalog_window *windows,
                         size_t count)
{
    if (order->lock)
        pthread_mutex_lock(order->lock);
    bool ok = catalog_read(&segments->catalog, order->database, windows, count,
                           skips_host(segments, order->depth), &extract->trace, &extract->error);
    if (order->lock)
        pthread_mutex_unlock(order->lock);
    return ok;
}

/* The first piece that ends after that time, or NULL. */
static const struct piece *piece_from(const struct extract_order *order, int64_t ns)
{
    size_t index = FIRST_NOT(i, order->count, order->pieces[i].to_ns <= ns);
    return index < order->count ? &order->pieces[index] : NULL;
}

static double weight_at(const struct extract_order *order, int64_t start_ns)
{
    const struct piece *piece = piece_from(order, start_ns);
    return piece && start_ns >= piece->from_ns ? piece->weight : 0;
}

static bool read_ops_alone(struct extract *extract, const struct segments *segments,
                           const struct extract_order *order)
{
    struct trace *trace = &extract->trace;
    struct catalog_window window = {
        .from_ns = max64(order->pieces->from_ns, segments->plan.from_ns),
        .to_ns = min64(order->pieces[order->count - 1].to_ns, segments->plan.to_ns)};
    bool ok = read_windows(extract, segments, order, &window, 1);
    size_t kept = 0;
    array_each (op, &trace->ops)
        if (weight_at(order, op->start_ns) > 0)
            trace->ops.items[kept++] = *op;
    trace->ops.count = kept;
    return ok;
}

/* Each process counts as paused where its rows were left out, so no fix closes that gap. */
static void add_pauses(struct trace *trace, const window_list *windows)
{
    uint32_t *threads = indices_of_none(trace->processes.count);
    for (uint32_t thread = 0; thread < trace->threads.count; thread++)
        threads[trace->threads.items[thread].process] = thread;
    for (size_t i = 1; i < windows->count; i++)
        for (uint32_t process = 0; process < trace->processes.count; process++)
            if (threads[process] != NONE &&
                windows->items[i - 1].to_ns < windows->items[i].host_from_ns)
                array_push(&trace->overheads,
                           (struct trace_overhead){.start_ns = windows->items[i - 1].to_ns,
                                                   .end_ns = windows->items[i].host_from_ns,
                                                   .process = process,
                                                   .thread = threads[process],
                                                   .kind = OVERHEAD_PAUSED});
    free(threads);
}

static bool read_with_leads(struct extract *extract, const struct segments *segments,
                            const struct extract_order *order, bool has_deep_queues)
{
    struct trace *trace = &extract->trace;
    window_list windows = windows_of(&segments->plan, order, has_deep_queues);
    bool ok = read_windows(extract, segments, order, windows.items, windows.count);
    if (ok) {
        add_pauses(trace, &windows);
        reader_order(trace);
        array_each (op, &trace->ops)
            trace->ops_without_call += op->call == NONE && weight_at(order, op->start_ns) > 0 &&
                                       op->end_ns >= segments->plan.from_ns &&
                                       op->start_ns <= segments->plan.to_ns;
    }
    array_free(&windows);
    return ok;
}

/* A replay keeps an operation without a call at its recorded time. One in a lead would thus undo
 * what the pieces before it had gained. */
static void weigh(struct trace *trace, const struct extract_order *order)
{
    trace->weights = memory_zeroed(trace->ops.count, sizeof *trace->weights);
    size_t kept = 0;
    array_each (op, &trace->ops) {
        const struct piece *piece = piece_from(order, op->start_ns);
        if (op->call == NONE && !(piece && op->end_ns >= piece->from_ns))
            continue;
        trace->weights[kept] = (float)weight_at(order, op->start_ns);
        trace->ops.items[kept++] = *op;
    }
    trace->ops.count = kept;
}

bool extract_load(struct extract *extract, const struct segments *segments,
                  struct extract_order order)
{
    *extract = (struct extract){0};
    bool is_shallow = skips_host(segments, order.depth);
    bool ok = is_shallow ? read_ops_alone(extract, segments, &order)
                         : read_with_leads(extract, segments, &order, false);
    if (ok && extract->trace.ops_without_call && segments->plan.call_starts_ns.count) {
        trace_free(&extract->trace);
        ok = read_with_leads(extract, segments, &order, true);
    }
    if (!ok)
        return false;
    if (order.is_weighed)
        weigh(&extract->trace, &order);
    model_build(&extract->model, &extract->trace, depth_for(order.depth, &segments->filter));
    extract->visible = selection_from_filter(&extract->model, &segments->filter, &extract->error);
    extract->lacks_range = !extract->visible;
    if (extract->lacks_range)
        extract->visible = memory_zeroed(extract->trace.ops.count, sizeof *extract->visible);
    return true;
}

void extract_free(struct extract *extract)
{
    free(extract->visible);
    model_free(&extract->model);
    trace_free(&extract->trace);
    *extract = (struct extract){0};
}

bool segments_extract(struct segments *segments, struct extract *extract,
                      struct extract_order order)
{
    order.database = segments->database;
    return extract_load(extract, segments, order) ||
           fail(&segments->error, "%s", extract->error.text);
}
