#include "viewer-cli/model/frames.h"

#include <fnmatch.h>

const struct frame_pattern backward_frames[] = {{"torch/autograd/*", "*backward"}, {0}};

bool frame_matches(const struct trace_frame *frame, struct frame_pattern pattern)
{
    return (!pattern.function || fnmatch(pattern.function, frame->function, 0) == 0) &&
           (!pattern.file ||
            fnmatch(pattern.file, *frame->file ? frame->file : frame->module, 0) == 0);
}

uint32_t *frames_under(const struct trace *trace, const struct frame_pattern *patterns)
{
    uint32_t *under = indices_of_none(trace->frames.count);
    for (uint32_t at = 0; at < trace->frames.count; at++) {
        const struct trace_frame *frame = &trace->frames.items[at];
        under[at] = frame->parent == NONE ? NONE : under[frame->parent];
        for (const struct frame_pattern *pattern = patterns;
             under[at] == NONE && (pattern->file || pattern->function); pattern++)
            under[at] = frame_matches(frame, *pattern) ? at : NONE;
    }
    return under;
}

uint32_t frames_own(const struct trace *trace, uint32_t frame)
{
    while (frame != NONE && !trace->frames.items[frame].is_own)
        frame = trace->frames.items[frame].parent;
    return frame;
}
