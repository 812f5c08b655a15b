#include "viewer-cli/model/origins.h"

/* One function of one file, wherever it is in the tree. */
struct function {
    enum frame_kind kind;
    bool plans, reaches_cuda;
};

static bool *frames_above_calls(const struct trace *trace)
{
    bool *above = memory_zeroed(trace->frames.count, sizeof *above);
    array_each (info, &trace->call_infos)
        if (info->frame != NONE)
            above[info->frame] = true;
    for (size_t at = trace->frames.count; at-- > 0;)
        if (above[at] && trace->frames.items[at].parent != NONE)
            above[trace->frames.items[at].parent] = true;
    return above;
}

/* Returns a new array by frame of numbers in `functions`, which has room for one for each frame.
 * The trace keeps each text once, so equal texts have one address. */
static uint32_t *find_functions(const struct trace *trace, struct function *functions)
{
    uint32_t *numbers = indices_of_none(trace->frames.count);
    bool *above_calls = frames_above_calls(trace);
    struct intern keys = {0};
    for (size_t at = 0; at < trace->frames.count; at++) {
        const struct trace_frame *frame = &trace->frames.items[at];
        const uintptr_t key[] = {(uintptr_t)frame->function, (uintptr_t)frame->file,
                                 (uintptr_t)frame->module, frame->is_own};
        bool is_new;
        numbers[at] = intern_bytes(&keys, key, sizeof key, &is_new);
        if (is_new)
            functions[numbers[at]] = (struct function){
                .kind = frame_kind(frame), .plans = frame_roles(frame, FRAME_CUDNN_PLANNING)};
        functions[numbers[at]].reaches_cuda |= above_calls[at];
    }
    intern_free(&keys);
    free(above_calls);
    return numbers;
}

/* No list could hold every trainer and every collection of models. What they have in common is that
 * their functions lead to CUDA calls, while those of a library that only computes on the host do
 * not. */
void origins_index(struct model *model)
{
    const struct trace *trace = model->trace;
    struct function *functions = memory_zeroed(trace->frames.count, sizeof *functions);
    uint32_t *numbers = find_functions(trace, functions);
    model->frames = memory_zeroed(trace->frames.count, sizeof *model->frames);
    for (uint32_t at = 0; at < trace->frames.count; at++) {
        const struct trace_frame *frame = &trace->frames.items[at];
        const struct function *function = &functions[numbers[at]];
        struct frame_facts facts = frame->parent == NONE
                                       ? (struct frame_facts){.library = NONE, .planning = NONE}
                                       : model->frames[frame->parent];
        facts.kind = function->kind;
        if (frame->is_own)
            facts.library = NONE;
        else if (facts.kind == KIND_ORDINARY && frame_is_python(frame) && function->reaches_cuda)
            facts.library = at;
        if (facts.planning == NONE && function->plans)
            facts.planning = at;
        model->frames[at] = facts;
    }
    free(numbers);
    free(functions);
}

static bool passes_on(const struct model *model, uint32_t frame)
{
    return model->frames[frame].kind == KIND_PLUMBING || model->frames[frame].kind == KIND_CLASS;
}

uint32_t origin_line(const struct model *model, uint32_t frame)
{
    uint32_t library = frame == NONE ? NONE : model->frames[frame].library;
    return library == NONE ? frames_own(model->trace, frame) : library;
}

uint32_t origin_work(const struct model *model, uint32_t frame)
{
    const struct trace_frame *frames = model->trace->frames.items;
    uint32_t work = NONE;
    for (; frame != NONE; frame = frames[frame].parent) {
        enum frame_kind kind = model->frames[frame].kind;
        if (kind == KIND_NODE)
            return frame;
        if (kind == KIND_OPERATOR)
            work = frame;
        else if (work != NONE && kind != KIND_PLUMBING && frame_is_python(&frames[frame]))
            break;
    }
    return work;
}

/* Other classes have methods of these names too: an autograd Function has `forward`, and anything
 * may have `__call__`. So what called the method counts. */
uint32_t origin_module_at(const struct model *model, uint32_t frame)
{
    const struct trace_frame *frames = model->trace->frames.items;
    bool is_forward = strcmp(frames[frame].function, "forward") == 0;
    if (model->frames[frame].kind == KIND_CLASS)
        return frame;
    if (passes_on(model, frame) || !frame_is_python(&frames[frame]) ||
        (!is_forward && strcmp(frames[frame].function, "__call__") != 0))
        return NONE;
    bool is_dispatched = false;
    uint32_t above = frames[frame].parent;
    for (; above != NONE && passes_on(model, above); above = frames[above].parent) {
        if (model->frames[above].kind == KIND_CLASS)
            return above;
        if (!is_dispatched && strcmp(frames[above].function, "apply") == 0)
            return NONE;
        is_dispatched |= frame_roles(&frames[above], FRAME_FORWARD) != 0;
    }
    return is_forward || is_dispatched ? frame : NONE;
}

uint32_t origin_module(const struct model *model, uint32_t frame)
{
    uint32_t module = NONE;
    for (; frame != NONE && module == NONE; frame = model->trace->frames.items[frame].parent)
        module = origin_module_at(model, frame);
    return module;
}

/* The outermost frame with a name between `frame` and `line`, or else the innermost. Without a line
 * to start from, the outermost says only how the thread began. */
static uint32_t via_of(const struct model *model, uint32_t frame, uint32_t line)
{
    const struct trace_frame *frames = model->trace->frames.items;
    uint32_t via = NONE;
    for (; line != NONE && frame != line; frame = frames[frame].parent)
        if (!passes_on(model, frame) && (via == NONE || *frames[frame].function))
            via = frame;
    return via;
}

/* Native code tends to reach CUDA through small helpers, whose own lines say little. Where lines
 * are missing, the nearest caller that has one says the most. */
static uint32_t caller_of(const struct trace *trace, uint32_t own)
{
    const struct trace_frame *frames = trace->frames.items;
    uint32_t named = NONE;
    if (own == NONE || !*frames[own].module)
        return NONE;
    for (uint32_t at = frames_own(trace, frames[own].parent); at != NONE;
         at = frames_own(trace, frames[at].parent)) {
        if (frames[at].function == frames[own].function)
            continue;
        if (frames[at].line)
            return at;
        named = named == NONE && *frames[at].function ? at : named;
    }
    return named;
}

struct origin origin_of(const struct model *model, uint32_t frame, uint32_t key)
{
    if (frame == NONE)
        return NO_ORIGIN;
    uint32_t anchor = key == NONE ? frame : key;
    uint32_t own = frames_own(model->trace, anchor);
    uint32_t library = model->frames[anchor].library;
    return (struct origin){
        .library = library,
        .via = key != NONE ? key : via_of(model, frame, library == NONE ? own : library),
        .work = origin_work(model, frame),
        .planning = model->frames[frame].planning,
        .caller = caller_of(model->trace, own),
        .common = frame};
}
