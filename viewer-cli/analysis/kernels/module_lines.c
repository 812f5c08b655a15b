#include "viewer-cli/analysis/kernels/module_lines.h"

#include "viewer-cli/model/origins.h"

enum {
    NEAR_LINES = 20, /* a choice: within one method, launches seldom lie further apart */
};

/* A line in a module's method. The trace keeps each text once, so equal texts have one address. */
struct method_line {
    uintptr_t file, function;
    uint32_t caller; /* a frame; or NONE, to compare lines whatever called them */
    uint32_t frame;
    int64_t line;
};

static int compare_methods(const struct method_line *a, const struct method_line *b)
{
    int order = compare64((int64_t)a->file, (int64_t)b->file);
    order = order ? order : compare64((int64_t)a->function, (int64_t)b->function);
    return order ? order : compare64(a->caller, b->caller);
}

static int compare_lines(const void *left, const void *right)
{
    const struct method_line *a = left;
    const struct method_line *b = right;
    int order = compare_methods(a, b);
    return order ? order : compare64(a->line, b->line);
}

static uint32_t leader_of(uint32_t *leaders, uint32_t frame)
{
    while (leaders[frame] != frame)
        frame = leaders[frame] = leaders[leaders[frame]];
    return frame;
}

/* Joins the frames at one line, or else those at near lines that have one caller. */
static void join(uint32_t *leaders, const struct model *model, bool by_caller)
{
    ARRAY(struct method_line) lines = {0};
    for (uint32_t at = 0; at < model->trace->frames.count; at++) {
        const struct trace_frame *frame = &model->trace->frames.items[at];
        if (frame->line && origin_module_at(model, at) == at)
            array_push(&lines, (struct method_line){.file = (uintptr_t)frame->file,
                                                    .function = (uintptr_t)frame->function,
                                                    .caller = by_caller ? frame->parent : NONE,
                                                    .frame = at,
                                                    .line = frame->line});
    }
    array_sort(&lines, compare_lines);
    array_each (line, &lines)
        if (line > lines.items && !compare_methods(line - 1, line) &&
            line->line - line[-1].line <= (by_caller ? NEAR_LINES : 0))
            leaders[leader_of(leaders, line->frame)] = leader_of(leaders, line[-1].frame);
    array_free(&lines);
}

struct line_span *module_lines_find(const struct model *model)
{
    const struct trace *trace = model->trace;
    uint32_t *leaders = indices_of_none(trace->frames.count);
    struct line_span *spans = memory_zeroed(trace->frames.count, sizeof *spans);
    for (uint32_t at = 0; at < trace->frames.count; at++) {
        leaders[at] = at;
        spans[at].first = spans[at].last = trace->frames.items[at].line;
    }
    join(leaders, model, false);
    join(leaders, model, true);
    for (uint32_t at = 0; at < trace->frames.count; at++) {
        struct line_span *span = &spans[leader_of(leaders, at)];
        span->first = min64(span->first, trace->frames.items[at].line);
        span->last = max64(span->last, trace->frames.items[at].line);
    }
    for (uint32_t at = 0; at < trace->frames.count; at++)
        spans[at] = spans[leader_of(leaders, at)];
    free(leaders);
    return spans;
}
