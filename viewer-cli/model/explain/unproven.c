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

static bool meets_unrecorded_time(const struct model *model, uint32_t first, uint32_t last)
{
    const struct trace *trace = model->trace;
    uint32_t process = trace_process_of_call(trace, last);
    return trace->processes.items[process].is_partial &&
           (!first || last + 1 == trace->calls.count ||
            pauses_within(&model->pauses, process, trace->calls.items[first].start_ns,
                          trace->calls.items[last].end_ns));
}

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

void unproven_mark(struct model *model)
{
    const struct trace *trace = model->trace;
    bool lacks_calls = false;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        if (trace->ops.items[op].call == NONE) {
            lacks_calls = true;
            carriers_mark(model, op, NONE, DATA_UNKNOWN, NONE);
        }
    }
    bool *is_open = memory_zeroed(trace->calls.count, sizeof *is_open);
    uint32_t first = 0;
    bool has_opaque = lacks_calls;
    for (uint32_t last = 0; last < trace->calls.count; last++) {
        has_opaque |= issues_opaque_work(model, last);
        if (last + 1 < trace->calls.count &&
            (model_role(model, last) != ROLE_SYNC_CONTEXT || trace->contexts.count > 1))
            continue;
        bool meets = meets_unrecorded_time(model, first, last);
        for (uint32_t call = first; call <= last; call++) {
            is_open[call] |= meets;
            if (has_opaque)
                doubt_call(model, call);
        }
        first = last;
        has_opaque = lacks_calls || !trace->touch_sets.count;
    }
    doubt_open_stretches(model, is_open);
    free(is_open);
}
