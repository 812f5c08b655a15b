#include "viewer-cli/analysis/scan/segment_visit.h"

#include "base/cores.h"
#include "base/progress.h"

#include <string.h>

enum {
    MOST_THREADS = 8 /* each holds a segment, so this bounds the memory */
};

struct visit {
    struct segments *segments;
    struct segment_visitor visitor;
    pthread_mutex_t database_lock;

    pthread_mutex_t lock;
    pthread_cond_t has_folded;
    size_t taken, folded;
    bool has_failed;

    /* For the thread whose turn it is. */
    struct warnings warnings;
    bool has_found_range, has_seen_ranges;
};

struct worker {
    struct visit *visit;
    sqlite3 *database; /* NULL to share the first one */
    pthread_t thread;
};

/* Returns false if there is none left. */
static bool take_next(struct visit *visit, size_t *index)
{
    pthread_mutex_lock(&visit->lock);
    *index = visit->taken++;
    bool has_one = !visit->has_failed && *index < segment_plan_count(&visit->segments->plan);
    pthread_mutex_unlock(&visit->lock);
    return has_one;
}

/* Returns false if an earlier segment has failed. */
static bool await_turn(struct visit *visit, size_t index)
{
    pthread_mutex_lock(&visit->lock);
    while (visit->folded != index)
        pthread_cond_wait(&visit->has_folded, &visit->lock);
    bool ok = !visit->has_failed;
    pthread_mutex_unlock(&visit->lock);
    return ok;
}

static void end_turn(struct visit *visit, bool ok)
{
    pthread_mutex_lock(&visit->lock);
    visit->folded++;
    visit->has_failed |= !ok;
    pthread_cond_broadcast(&visit->has_folded);
    pthread_mutex_unlock(&visit->lock);
}

/* `selected` receives a new array. */
static struct segment segment_of(const struct extract *extract, struct piece piece, bool **selected)
{
    const struct trace *trace = &extract->trace;
    struct segment segment = {.model = &extract->model,
                              .selected = NULL,
                              .visible = extract->visible,
                              .first_op = 0,
                              .end_op = (uint32_t)trace->ops.count,
                              .from_ns = piece.from_ns,
                              .to_ns = piece.to_ns};
    /* Operations that were read alone are in no order, but all its own. */
    if (extract->model.ops) {
        segment.first_op = trace_first_op_from(trace, piece.from_ns);
        segment.end_op = trace_first_op_from(trace, piece.to_ns);
    }
    segment.selected = *selected = memory_zeroed(trace->ops.count, sizeof **selected);
    memcpy(*selected + segment.first_op, extract->visible + segment.first_op,
           segment.end_op - segment.first_op);
    return segment;
}

static void fold(struct visit *visit, const struct extract *extract, const struct segment *segment)
{
    if (extract->lacks_range && !visit->has_seen_ranges)
        visit->segments->error = extract->error;
    visit->has_seen_ranges |= extract->trace.ranges.count > 0;
    visit->has_found_range |= !extract->lacks_range;
    visit->segments->has_selected |= selection_first(segment->model, segment->selected) != NONE;
    warnings_add(&visit->warnings, segment);
    visit->visitor.fold(visit->visitor.context, segment);
}

static void *work(void *context)
{
    const struct worker *worker = context;
    struct visit *visit = worker->visit;
    struct segments *segments = visit->segments;
    for (size_t index; take_next(visit, &index);) {
        struct piece piece = segment_plan_piece(&segments->plan, index, index + 1);
        if (piece.from_ns > visit->visitor.skips_from_ns &&
            piece.to_ns <= visit->visitor.skips_to_ns) {
            await_turn(visit, index);
            end_turn(visit, true);
            continue;
        }
        struct extract extract;
        bool ok = extract_load(
            &extract, segments,
            (struct extract_order){
                .pieces = &piece,
                .count = 1,
                .depth = visit->visitor.depth,
                .lead_ns = visit->visitor.leads_ns ? visit->visitor.leads_ns[index] : 0,
                .database = worker->database ? worker->database : segments->database,
                .lock = worker->database ? NULL : &visit->database_lock});
        bool *selected = NULL;
        struct segment segment = ok ? segment_of(&extract, piece, &selected) : (struct segment){0};
        if (ok && visit->visitor.prepare)
            segment.prepared = visit->visitor.prepare(visit->visitor.context, &segment);

        if (await_turn(visit, index)) {
            progress_show("reading", (int64_t)index, (int64_t)segment_plan_count(&segments->plan));
            if (ok)
                fold(visit, &extract, &segment);
            else
                segments->error = extract.error;
        }
        end_turn(visit, ok);
        free(segment.prepared);
        free(selected);
        extract_free(&extract);
    }
    return NULL;
}

bool segments_visit(struct segments *segments, struct segment_visitor visitor)
{
    struct visit visit = {.segments = segments,
                          .visitor = visitor,
                          .database_lock = PTHREAD_MUTEX_INITIALIZER,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .has_folded = PTHREAD_COND_INITIALIZER,
                          .warnings = warnings_start(&segments->catalog.trace)};
    struct worker workers[MOST_THREADS] = {{.visit = &visit}};
    size_t count = (size_t)min64((int64_t)cores_count(), MOST_THREADS);
    for (size_t i = 1; i < count; i++)
        workers[i] =
            (struct worker){.visit = &visit, .database = reader_open_again(segments->database)};
    size_t started = 1;
    while (started < count &&
           pthread_create(&workers[started].thread, NULL, work, &workers[started]) == 0)
        started++;
    work(&workers[0]);
    for (size_t i = 1; i < count; i++) {
        if (i < started)
            pthread_join(workers[i].thread, NULL);
        sqlite3_close(workers[i].database);
    }
    progress_clear();
    memory_give_back();

    struct health health;
    health_of_trace_without(&health, &segments->catalog.trace, segments->left_out);
    warnings_finish(&visit.warnings, &segments->op_configs, &health);
    bool is_full = visitor.skips_from_ns >= visitor.skips_to_ns;
    health_free(is_full ? &segments->health : &health);
    segments->health = is_full ? health : segments->health;
    segments->has_filter_error = is_full && !visit.has_failed && !visit.has_found_range;
    if (!visit.has_failed && !segments->has_filter_error)
        segments->error.text[0] = '\0';
    return !segments->error.text[0];
}

bool source_visit(struct source source, struct segment_visitor visitor)
{
    if (source.segments)
        return segments_visit(source.segments, visitor);
    struct segment whole = segment_whole(source.model, source.selected);
    whole.prepared = visitor.prepare ? visitor.prepare(visitor.context, &whole) : NULL;
    visitor.fold(visitor.context, &whole);
    free(whole.prepared);
    return true;
}
