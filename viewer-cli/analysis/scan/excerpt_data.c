#include "viewer-cli/analysis/scan/excerpt_data.h"

#include "base/cores.h"
#include "base/parallel.h"

struct judge {
    struct model *excerpt;
    const struct model *alone;
    const struct piece *piece;
    bool *is_op_judged, *is_call_judged; /* of the excerpt */
};

/* A piece's leads can be another's own operations, and there that one knows better. */
static bool has_say(const struct judge *judge, bool *is_judged, uint32_t op_alone)
{
    int64_t start_ns =
        op_alone == NONE ? INT64_MAX : judge->alone->trace->ops.items[op_alone].start_ns;
    bool has = !*is_judged || (start_ns >= judge->piece->from_ns && start_ns < judge->piece->to_ns);
    *is_judged = true;
    return has;
}

static void judge_ops(const struct judge *judge)
{
    const struct trace *trace = judge->excerpt->trace;
    for (uint32_t alone = 0; alone < judge->alone->trace->ops.count; alone++) {
        const struct trace_op *row = &judge->alone->trace->ops.items[alone];
        for (uint32_t op = trace_first_op_from(trace, row->start_ns);
             op < trace->ops.count && trace->ops.items[op].start_ns == row->start_ns; op++) {
            if (trace->ops.items[op].id != row->id ||
                !has_say(judge, &judge->is_op_judged[op], alone))
                continue;
            judge->excerpt->ops[op].data = judge->alone->ops[alone].data;
            judge->excerpt->ops[op].opacity = judge->alone->ops[alone].opacity;
        }
    }
}

static void judge_calls(const struct judge *judge)
{
    const struct trace *trace = judge->excerpt->trace;
    const struct trace_call *calls = trace->calls.items;
    for (uint32_t alone = 0; alone < judge->alone->trace->calls.count; alone++) {
        const struct trace_call *row = &judge->alone->trace->calls.items[alone];
        const struct call_facts *facts = &judge->alone->calls[alone];
        for (size_t call = FIRST_NOT(i, trace->calls.count, calls[i].start_ns < row->start_ns);
             call < trace->calls.count && calls[call].start_ns == row->start_ns; call++)
            if (calls[call].info == row->info && calls[call].correlation == row->correlation &&
                has_say(judge, &judge->is_call_judged[call], facts->next_op))
                judge->excerpt->calls[call].data = facts->data;
    }
}

static void judge_streams(const struct judge *judge, bool is_first)
{
    for (size_t index = 0; index < judge->excerpt->trace->streams.count; index++) {
        struct stream_facts *stream = &judge->excerpt->streams[index];
        const struct stream_facts *alone = &judge->alone->streams[index];
        stream->hides_data = (!is_first && stream->hides_data) || alone->hides_data;
        stream->shows_chains = (is_first ? stream->op_count : stream->shows_chains) &&
                               (alone->shows_chains || !alone->op_count);
    }
}

/* Pieces that are loaded side by side, each by itself. */
struct batch {
    const struct segments *segments;
    const struct piece *pieces;
    int64_t lead_ns;
    pthread_mutex_t database_lock;
    struct extract extracts[MOST_PARALLEL];
    bool is_loaded[MOST_PARALLEL];
};

static void load_alone(void *context, size_t index)
{
    struct batch *batch = context;
    batch->is_loaded[index] =
        extract_load(&batch->extracts[index], batch->segments,
                     (struct extract_order){.pieces = &batch->pieces[index],
                                            .count = 1,
                                            .depth = DEPTH_GATES,
                                            .lead_ns = batch->lead_ns,
                                            .database = batch->segments->database,
                                            .lock = &batch->database_lock});
}

bool excerpt_data_judge(struct extract *excerpt, struct segments *segments,
                        struct extract_order order)
{
    if (excerpt->trace.window.is_set || !excerpt->trace.touch_sets.count)
        return true;
    struct judge judge = {.excerpt = &excerpt->model,
                          .is_op_judged = memory_zeroed(excerpt->trace.ops.count, sizeof(bool)),
                          .is_call_judged =
                              memory_zeroed(excerpt->trace.calls.count, sizeof(bool))};
    bool ok = true;
    struct batch batch = {
        .segments = segments, .lead_ns = order.lead_ns, .database_lock = PTHREAD_MUTEX_INITIALIZER};
    int64_t most = min64((int64_t)cores_count(), MOST_PARALLEL);
    for (size_t first = 0, count; ok && first < order.count; first += count) {
        count = (size_t)min64((int64_t)(order.count - first), most);
        batch.pieces = &order.pieces[first];
        parallel_for(count, count, load_alone, &batch);
        for (size_t i = 0; i < count; i++) {
            ok = ok &&
                 (batch.is_loaded[i] || fail(&segments->error, "%s", batch.extracts[i].error.text));
            judge.piece = &batch.pieces[i];
            judge.alone = &batch.extracts[i].model;
            if (ok) {
                judge_ops(&judge);
                judge_calls(&judge);
                judge_streams(&judge, first + i == 0);
            }
            extract_free(&batch.extracts[i]);
        }
    }
    free(judge.is_op_judged);
    free(judge.is_call_judged);
    return ok;
}
