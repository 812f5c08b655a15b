#include "schema/writer_spans.h"

#include "base/number.h"

/* Choices, which bound the collector's memory. */
enum {
    RECENT_CALLS = 1 << 17,
    MOST_EARLY_OPS = 1 << 14,
};

/* What a call's name says. */
enum trait {
    TRAIT_NONE,
    TRAIT_OPAQUE,
    TRAIT_SYNCS_DEVICE,
    TRAIT_SYNCHRONOUS_COPY,
    TRAIT_RECORDS,
    TRAIT_READS_TIME,
};

/* Only the agent's traces can prove anything, so the driver's names are enough. */
static enum trait trait_of_name(const char *name)
{
    static const struct {
        const char *prefix;
        enum trait trait;
    } traits[] = {
        {.prefix = "cuLaunchHostFunc", .trait = TRAIT_OPAQUE},
        {.prefix = "cuStreamAddCallback", .trait = TRAIT_OPAQUE},
        {.prefix = "cuStreamWriteValue", .trait = TRAIT_OPAQUE},
        {.prefix = "cuStreamWaitValue", .trait = TRAIT_OPAQUE},
        {.prefix = "cuSignalExternalSemaphores", .trait = TRAIT_OPAQUE},
        {.prefix = "cuCtxSynchronize", .trait = TRAIT_SYNCS_DEVICE},
        {.prefix = "cuEventRecord", .trait = TRAIT_RECORDS},
        {.prefix = "cuEventElapsedTime", .trait = TRAIT_READS_TIME},
    };
    for (size_t i = 0; i < COUNT_OF(traits); i++)
        if (strncmp(name, traits[i].prefix, strlen(traits[i].prefix)) == 0)
            return traits[i].trait;
    return strstr(name, "Memcpy") && !strstr(name, "Async") ? TRAIT_SYNCHRONOUS_COPY : TRAIT_NONE;
}

static enum trait trait_of(struct writer *writer, const struct writer_process *process,
                           const struct record_call *call)
{
    if (call->flags & (CALL_WAITS | CALL_SIGNALS))
        return TRAIT_OPAQUE;
    uint32_t name = map_get(&process->call_names, call->name);
    if (name == NONE)
        return TRAIT_NONE;
    while (writer->spans.name_traits.count <= name) {
        const char *next =
            intern_get(&writer->call_names, (uint32_t)writer->spans.name_traits.count);
        array_push(&writer->spans.name_traits, (uint8_t)trait_of_name(next));
    }
    return writer->spans.name_traits.items[name];
}

static void store_span(struct writer *writer, enum span_kind kind)
{
    struct open_span *span = &writer->spans.open[kind];
    if (span->has_grown)
        rows_insert(&writer->rows, TABLE_SPAN, cell_int(span->id),
                    cell_text(vocabulary_word(&span_kinds, kind)), cell_int(span->first_ns),
                    cell_int(span->last_ns));
    span->has_grown = false;
}

void spans_add(struct writer *writer, enum span_kind kind, int64_t first_ns, int64_t last_ns)
{
    struct open_span *span = &writer->spans.open[kind];
    int64_t calls = (int64_t)writer->totals.calls;
    /* A timer's span says something of every wait in it, so it may hold no gap. */
    bool is_near = kind == SPAN_TIMER ? first_ns <= span->last_ns && last_ns >= span->first_ns
                                      : calls - span->last_call < SPAN_GAP_CALLS;
    if (!span->id || !is_near) {
        store_span(writer, kind);
        *span = (struct open_span){
            .id = ++writer->spans.last_id, .first_ns = first_ns, .last_ns = last_ns};
    }
    span->first_ns = min64(span->first_ns, first_ns);
    span->last_ns = max64(span->last_ns, last_ns);
    span->last_call = calls;
    span->has_grown = true;
}

static void count_call(struct writer_spans *spans, uint32_t info)
{
    uint32_t index = map_number(&spans->counted_infos, info);
    if (index == spans->counts.count)
        array_push(&spans->counts, (struct info_count){.info = info});
    spans->counts.items[index].calls++;
}

static void follow_timer(struct writer *writer, struct writer_process *process, uint32_t event,
                         enum trait trait, int64_t start_ns)
{
    while (process->records.count <= event)
        array_push(&process->records, (struct event_record){0});
    struct event_record *record = &process->records.items[event];
    int64_t calls = (int64_t)writer->totals.calls;
    if (trait == TRAIT_RECORDS)
        *record = (struct event_record){.start_ns = start_ns, .call = calls};
    else if (record->call && calls - record->call >= SPAN_GAP_CALLS)
        spans_add(writer, SPAN_TIMER, record->start_ns, start_ns);
}

void spans_add_call(struct writer *writer, struct writer_process *process,
                    const struct record_call *call, uint32_t info, const struct set_use *use)
{
    int64_t start_ns = use->from_ns;
    enum trait trait = trait_of(writer, process, call);
    spans_add(writer, SPAN_CALLS, start_ns, start_ns);
    if (trait == TRAIT_OPAQUE || use->stream == NO_STREAM)
        spans_add(writer, SPAN_OPAQUE, start_ns, start_ns);
    if (trait == TRAIT_SYNCS_DEVICE)
        spans_add(writer, SPAN_DEVICE_SYNC, start_ns, start_ns);
    if (use->names_host_memory && trait != TRAIT_SYNCHRONOUS_COPY)
        spans_add(writer, SPAN_HOST_MEMORY, start_ns, start_ns);
    if (call->event && (trait == TRAIT_RECORDS || trait == TRAIT_READS_TIME))
        follow_timer(writer, process, map_number(&process->events, call->event), trait, start_ns);
    if (!use->is_named)
        count_call(&writer->spans, info);

    if (!process->recent_calls)
        process->recent_calls = memory_zeroed(RECENT_CALLS, sizeof *process->recent_calls);
    /* The further rows of a call have its correlation too. */
    struct recent_call *recent = &process->recent_calls[call->correlation % RECENT_CALLS];
    if (recent->correlation != call->correlation)
        *recent = (struct recent_call){.start_ns = start_ns,
                                       .correlation = call->correlation,
                                       .stream = use->is_named ? use->stream : NO_STREAM};
}

static void mark_placement(struct writer *writer, uint32_t placement)
{
    size_t known = writer->spans.opaque_placements.count;
    if (map_number(&writer->spans.opaque_placements, placement) == known)
        rows_insert(&writer->rows, TABLE_PLACEMENT_OPACITY, cell_int(placement));
}

/* Returns false if its call has not come. */
static bool join_op(struct writer *writer, const struct writer_process *process,
                    const struct issued_op *op)
{
    const struct recent_call *call =
        process->recent_calls ? &process->recent_calls[op->correlation % RECENT_CALLS] : NULL;
    if (!call || !call->correlation || !op->correlation ||
        (int32_t)(op->correlation - call->correlation) > 0)
        return false;
    /* If the call has been forgotten, its own spans are there, but nothing tells its placement. */
    bool is_forgotten = call->correlation != op->correlation;
    int64_t start_ns = is_forgotten ? op->start_ns : call->start_ns;
    if (op->in_graph) {
        spans_add(writer, SPAN_GRAPH, start_ns, start_ns);
    } else if (is_forgotten) {
        if (writer->spans.open[SPAN_OPAQUE].id)
            mark_placement(writer, op->placement);
    } else if (call->stream != ANY_STREAM && call->stream != op->stream) {
        mark_placement(writer, op->placement);
        spans_add(writer, SPAN_OPAQUE, start_ns, start_ns);
    }
    return true;
}

/* Gives up on the oldest of those that still lack their calls, so that at most `kept` stay. */
static void join_early_ops(struct writer *writer, struct writer_process *process, size_t kept)
{
    size_t left = 0;
    for (size_t i = 0; i < process->early_ops.count; i++) {
        struct issued_op op = process->early_ops.items[i];
        if (join_op(writer, process, &op))
            continue;
        if (process->early_ops.count - i <= kept) {
            process->early_ops.items[left++] = op;
        } else {
            mark_placement(writer, op.placement);
            spans_add(writer, SPAN_UNISSUED, op.start_ns, op.start_ns);
        }
    }
    process->early_ops.count = left;
}

void spans_add_op(struct writer *writer, struct writer_process *process, struct issued_op op)
{
    if (join_op(writer, process, &op))
        return;
    if (process->early_ops.count == MOST_EARLY_OPS)
        join_early_ops(writer, process, MOST_EARLY_OPS / 2);
    array_push(&process->early_ops, op);
}

void spans_end_process(struct writer *writer, struct writer_process *process)
{
    join_early_ops(writer, process, 0);
    array_free(&process->early_ops);
    array_free(&process->records);
    free(process->recent_calls);
    process->recent_calls = NULL;
}

void spans_flush(struct writer *writer)
{
    struct writer_spans *spans = &writer->spans;
    array_each (process, &writer->processes)
        join_early_ops(writer, process, MOST_EARLY_OPS);
    for (enum span_kind kind = 0; kind < SPAN_KIND_COUNT; kind++)
        store_span(writer, kind);
    array_each (count, &spans->counts)
        rows_insert(&writer->rows, TABLE_CALL_INFO_COUNT, cell_int(count->info),
                    cell_int(count->calls));
    array_free(&spans->counts);
    map_free(&spans->counted_infos);
    map_free(&spans->opaque_placements);
}
