#include "viewer-cli/analysis/steps/step_visits.h"

#include "viewer-cli/analysis/measure/ranges.h"
#include "viewer-cli/analysis/steps/range_names.h"
#include "viewer-cli/model/frames.h"

#include <string.h>

struct visitor {
    const struct trace *trace;
    uint32_t *places;            /* by frame */
    struct range_index compiled; /* its `model` is NULL if no range marks a compiled call */
    uint32_t first_range;        /* of those, in the visit at hand */
    visit_list visits;
};

/* The native frames under a Python line differ with the algorithm that a library picks. */
static uint32_t *find_places(const struct trace *trace)
{
    uint32_t *python = indices_of_none(trace->frames.count);
    uint32_t *places = indices_of_none(trace->frames.count);
    for (uint32_t at = 0; at < trace->frames.count; at++) {
        const struct trace_frame *frame = &trace->frames.items[at];
        uint32_t above = frame->parent == NONE ? NONE : python[frame->parent];
        python[at] = frame_is_python(frame) ? at : above;
        places[at] = *frame->module && above != NONE ? above : at;
    }
    free(python);
    return places;
}

static void index_compiled_calls(struct range_index *index, const struct model *model)
{
    enum range_meaning *meanings = range_meanings(model->trace);
    bool *included = memory_zeroed(model->trace->ranges.count, sizeof *included);
    bool has_any = false;
    for (size_t range = 0; range < model->trace->ranges.count; range++) {
        included[range] = meanings[range] == RANGE_COMPILED_CALL;
        has_any |= included[range];
    }
    if (has_any)
        ranges_index(index, model, included);
    free(included);
    free(meanings);
}

/* A function is compiled again for each shape, and each program has its own number. */
static bool call_one_function(const struct trace *trace, uint32_t range, uint32_t other)
{
    uint32_t name = trace->ranges.items[range].name;
    uint32_t other_name = trace->ranges.items[other].name;
    if (name == other_name)
        return true;
    char *stem = range_stem(trace->names.items[name].text);
    char *other_stem = range_stem(trace->names.items[other_name].text);
    bool are_same = strcmp(stem, other_stem) == 0;
    free(other_stem);
    free(stem);
    return are_same;
}

static void add_kernel(struct visitor *visitor, uint32_t op, uint32_t frame)
{
    uint32_t range = visitor->compiled.model ? ranges_of_op(&visitor->compiled, op) : NONE;
    /* The first call of a compiled function passes through the compiler's frames. */
    uint32_t own = range == NONE ? NONE : frames_own(visitor->trace, frame);
    uint32_t place = own == NONE ? visitor->places[frame] : own;
    uint32_t first = visitor->first_range;
    bool calls_again = own != NONE && first != NONE && range != first &&
                       call_one_function(visitor->trace, range, first);
    if (visitor->visits.count && array_last(&visitor->visits)->frame == place && !calls_again)
        return;
    array_push(&visitor->visits, (struct visit){.frame = place, .first_op = op, .last_op = op});
    visitor->first_range = range;
}

visit_list step_visits_find(const struct model *model, const bool *scope)
{
    const struct trace *trace = model->trace;
    struct visitor visitor = {.trace = trace, .places = find_places(trace), .first_range = NONE};
    index_compiled_calls(&visitor.compiled, model);
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        uint32_t frame = trace_call_info_of(trace, call)->frame;
        for (uint32_t op = model->calls[call].first_op; op != NONE;
             op = model->ops[op].next_of_call) {
            if (!scope[op])
                continue;
            if (frame != NONE && trace_op_config_of(trace, op)->kind == OP_KERNEL)
                add_kernel(&visitor, op, frame);
            if (!visitor.visits.count)
                continue;
            struct visit *visit = array_last(&visitor.visits);
            visit->ops++;
            visit->last_op = op > visit->last_op ? op : visit->last_op;
        }
    }
    if (visitor.compiled.model)
        ranges_free(&visitor.compiled);
    free(visitor.places);
    return visitor.visits;
}
