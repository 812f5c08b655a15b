#include "viewer-cli/render/phrases/subject.h"

bool subject_add_up(struct subject *subject, struct totals *totals, struct totals_order order)
{
    bool ok = totals_take(totals, subject_source(subject), order);
    subject->totals = totals;
    subject->model = totals->model;
    subject->selected = totals->selected;
    return ok;
}

bool subject_visit(const struct subject *subject, struct segment_visitor visitor)
{
    return source_visit(subject_source(subject), visitor);
}

static void add_times(void *times, const struct segment *segment)
{
    op_config_times_add(times, segment, segment->selected);
}

struct op_config_time *subject_op_config_times(const struct subject *subject)
{
    struct op_config_time *times = op_config_times_create(subject->model->trace);
    if (subject_visit(subject, (struct segment_visitor){
                                   .depth = DEPTH_OP_CONFIGS, .fold = add_times, .context = times}))
        return times;
    free(times);
    return NULL;
}
