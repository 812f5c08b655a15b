#include "viewer-cli/model/model.h"

/* Pinning 1 GiB took 388 ms on an H200's host, and 16 MiB took 7 ms. */
#define PINNING_NS_PER_BYTE 0.38

enum {
    REPAYING_COPIES = 8 /* it takes about five to break even, at 10 GB/s against 50 */
};

int64_t model_pinning_ns(const struct model *model, uint32_t op)
{
    const struct trace_op *row = &model->trace->ops.items[op];
    if (row->call == NONE || !op_config_is_pageable(trace_op_config_of(model->trace, op)))
        return 0;
    int64_t copies = model_line_calls(model, row->call);
    return copies < REPAYING_COPIES
               ? (int64_t)lesser(PINNING_NS_PER_BYTE * (double)row->bytes, 0x1p50) / copies
               : 0;
}

static int compare_pauses(const void *left, const void *right)
{
    const struct trace_overhead *a = left;
    const struct trace_overhead *b = right;
    return a->process != b->process ? compare64(a->process, b->process)
                                    : compare64(a->start_ns, b->start_ns);
}

void pauses_sort(pause_list *list)
{
    array_sort(list, compare_pauses);
}

int64_t pauses_within(const pause_list *list, uint32_t process, int64_t from_ns, int64_t to_ns)
{
    const struct trace_overhead *pauses = list->items;
    size_t at = FIRST_NOT(i, list->count,
                          pauses[i].process < process ||
                              (pauses[i].process == process && pauses[i].end_ns <= from_ns));
    int64_t total_ns = 0;
    for (; at < list->count && pauses[at].process == process && pauses[at].start_ns < to_ns; at++) {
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
    free(model->line_calls);
    free(model->footprints);
    free(model->slowdowns);
    free(model->kernels);
    free(model->diagnoses);
    free(model->is_collective);
    array_free(&model->kernel_delays);
    contention_free(&model->contention);
    free(model->callback_ns);
    free(model->queue_heads);
    free(model->channels);
    free(model->first_dependency);
    array_free(&model->dependencies);
    array_free(&model->conflicts);
    free(model->first_conflict);
    map_free(&model->carried);
    array_free(&model->pauses);
    array_free(&model->burst_starts_ns);
    array_free(&model->no_work);
    free(model->samples);
    free(model->main_threads);
    free(model->frames);
    free(model->first_sample);
    array_free(&model->sleeps);
    map_free(&model->sleep_of);
    array_free(&model->side_causes);
    dag_free(&model->dag);
}
