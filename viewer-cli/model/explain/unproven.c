/* Synchronizations of the whole device cut a run into stretches, and a wait orders only the work of
 * its own stretch. With several contexts, no call waits for them all.
 *
 *     sync | A  wait  B | sync | C  wait  D | sync
 *
 * If C may use memory that it does not name, it may conflict with any other operation. So the
 * second wait is in doubt, with the two synchronizations around it, and the first wait is not. */
#include "viewer-cli/model/explain/unproven.h"

#include "viewer-cli/model/explain/carriers.h"

/* The most that the orderings of a call and of its operations carry. */
static enum data data_at(const struct model *model, uint32_t call)
{
    enum data data = model->calls[call].data;
    for (uint32_t op = model->calls[call].first_op; op != NONE; op = model->ops[op].next_of_call)
        data = model->ops[op].data > data ? model->ops[op].data : data;
    return data;
}

static void doubt_call(struct model *model, uint32_t call)
{
    carriers_mark(model, NONE, call, DATA_UNKNOWN, NONE);
    for (uint32_t op = model->calls[call].first_op; op != NONE; op = model->ops[op].next_of_call)
        carriers_mark(model, op, NONE, DATA_UNKNOWN, NONE);
}

/* Host functions, and whoever is at the other end of a value or a semaphore, name no memory. */
static bool issues_opaque_work(const struct model *model, uint32_t call)
{
    enum role role = model_role(model, call);
    bool is_opaque = role == ROLE_CALLBACK || role == ROLE_VALUE_WRITE || role == ROLE_VALUE_WAIT;
    for (uint32_t op = model->calls[call].first_op; op != NONE; op = model->ops[op].next_of_call)
        is_opaque |= model_is_opaque(model, op);
    return is_opaque;
}

struct stretch {
    uint32_t first, last; /* calls */
    bool starts_at_sync, ends_at_sync;
    bool has_opaque;
};

/* A stretch that meets unrecorded time holds work that is not known. A wait there keeps its answer
 * only if its line was also seen in whole stretches, and carried no more in those. */
static void doubt_open_stretches(struct model *model, const bool *is_open)
{
    const struct trace *trace = model->trace;
    uint8_t *most = memory_zeroed(trace->call_infos.count, sizeof *most); /* plus one */
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        uint8_t *known = &most[trace->calls.items[call].info];
        if (!is_open[call] && trace_call_info_of(trace, call)->site != NONE)
            *known = (uint8_t)max64(*known, data_at(model, call) + 1);
    }
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        uint8_t known = most[trace->calls.items[call].info];
        if (is_open[call] && (!known || known > data_at(model, call) + 1))
            doubt_call(model, call);
    }
    free(most);
}

/* In a window, the first and the last stretch go on into what was not read. */
static void mark_stretch(struct model *model, const struct unread *unread, struct stretch stretch,
                         bool *is_open)
{
    const struct trace *trace = model->trace;
    bool has_opaque = stretch.has_opaque;
    uint32_t process = trace_process_of_call(trace, stretch.last);
    bool meets = pauses_within(&model->pauses, process, trace->calls.items[stretch.first].start_ns,
                               trace->calls.items[stretch.last].end_ns);
    if (!unread->before.exists) {
        meets |= !stretch.first;
    } else if (!stretch.starts_at_sync || stretch.first < unread->first_call) {
        meets |= unread->before.meets_unrecorded_time;
        has_opaque |= unread->before.has_opaque_work;
    }
    if (!unread->after.exists) {
        meets |= stretch.last + 1 == trace->calls.count;
    } else if (!stretch.ends_at_sync || stretch.last >= unread->end_call) {
        meets |= unread->after.meets_unrecorded_time;
        has_opaque |= unread->after.has_opaque_work;
    }
    meets &= trace->processes.items[process].is_partial;
    /* A window does not show what the lines of an open stretch carry in all the others. */
    has_opaque |= meets && unread_exists(unread);
    for (uint32_t call = stretch.first; call <= stretch.last; call++) {
        is_open[call] |= meets;
        if (has_opaque || !unread_leaves_whole(unread, call))
            doubt_call(model, call);
    }
}

void unproven_mark(struct model *model, const struct unread *unread)
{
    const struct trace *trace = model->trace;
    bool lacks_calls = unread->lacks_calls;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        if (trace->ops.items[op].call == NONE) {
            lacks_calls |= !unread_has_call_of(unread, trace, op);
            carriers_mark(model, op, NONE, DATA_UNKNOWN, NONE);
        }
    }
    bool *is_open = memory_zeroed(trace->calls.count, sizeof *is_open);
    struct stretch stretch = {.has_opaque = lacks_calls};
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        stretch.last = call;
        stretch.has_opaque |= issues_opaque_work(model, call);
        stretch.ends_at_sync = ends_stretch(model, call);
        if (!stretch.ends_at_sync)
            continue;
        mark_stretch(model, unread, stretch, is_open);
        stretch = (struct stretch){.first = call,
                                   .last = call,
                                   .starts_at_sync = true,
                                   .has_opaque = lacks_calls || !trace->touch_sets.count};
    }
    if (trace->calls.count &&
        (!stretch.starts_at_sync || stretch.last > stretch.first || unread->after.exists))
        mark_stretch(model, unread, stretch, is_open);
    doubt_open_stretches(model, is_open);
    free(is_open);
}
