#include "viewer-cli/render/phrases/subject.h"

bool subject_visit(const struct subject *subject, struct segment_visitor visitor)
{
    if (subject->segments)
        return segments_visit(subject->segments, visitor);
    struct segment whole = segment_whole(subject->model, subject->selected);
    whole.prepared = visitor.prepare ? visitor.prepare(visitor.context, &whole) : NULL;
    visitor.fold(visitor.context, &whole);
    free(whole.prepared);
    return true;
}

static void add_times(void *times, const struct segment *segment)
{
    shape_times_add(times, segment, segment->selected);
}

struct shape_time *subject_shape_times(const struct subject *subject)
{
    if (subject->census)
        return memory_copy(subject->census->times, subject->model->trace->shapes.count,
                           sizeof(struct shape_time));
    struct shape_time *times = shape_times_create(subject->model->trace);
    if (subject_visit(subject, (struct segment_visitor){DEPTH_SHAPES, add_times, times}))
        return times;
    free(times);
    return NULL;
}
