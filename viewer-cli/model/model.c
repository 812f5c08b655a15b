#include "viewer-cli/model/model.h"

int64_t model_paused_within(const struct model *model, uint32_t process, int64_t from_ns,
                            int64_t to_ns)
{
    const struct trace_overhead *pauses = model->pauses.items;
    size_t at = FIRST_NOT(i, model->pauses.count,
                          pauses[i].process < process ||
                              (pauses[i].process == process && pauses[i].end_ns <= from_ns));
    int64_t total_ns = 0;
    for (; at < model->pauses.count && pauses[at].process == process && pauses[at].start_ns < to_ns;
         at++) {
        total_ns += max64(0, min64(pauses[at].end_ns, to_ns) - max64(pauses[at].start_ns, from_ns));
        from_ns = max64(from_ns, pauses[at].end_ns);
    }
    return total_ns;
}

void model_free(struct model *model)
{
    free(model->calls);
    free(model->ops);
    free(model->streams);
    free(model->contexts);
    free(model->devices);
    free(model->roles);
    free(model->footprints);
    free(model->slowdowns);
    free(model->is_collective);
    array_free(&model->kernel_delays);
    contention_free(&model->contention);
    free(model->callback_ns);
    free(model->channels);
    free(model->first_dependency);
    array_free(&model->dependencies);
    array_free(&model->conflicts);
    free(model->first_conflict);
    map_free(&model->carried);
    array_free(&model->pauses);
    array_free(&model->side_causes);
    dag_free(&model->dag);
}
