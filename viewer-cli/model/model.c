#include "viewer-cli/model/model.h"

int64_t model_paused_within(const struct model *model, int64_t from_ns, int64_t to_ns)
{
    int64_t total_ns = 0;
    array_each (pause, &model->pauses) {
        total_ns += max64(0, min64(pause->end_ns, to_ns) - max64(pause->start_ns, from_ns));
        from_ns = max64(from_ns, pause->end_ns);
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
    contention_free(&model->contention);
    free(model->callback_ns);
    free(model->channels);
    free(model->first_dependency);
    array_free(&model->dependencies);
    array_free(&model->pauses);
    array_free(&model->side_causes);
    dag_free(&model->dag);
}
