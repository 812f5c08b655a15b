#include "viewer-cli/analysis/findings/workers.h"

/* Choices. Workers pass each batch through shared memory, and start anew in each epoch. Where
 * loading took a tenth of the time, they made one program 10% slower. */
#define WORKERS_PAY 0.15
#define CROWDED 0.25

/* To receive and unpack a small batch. One program with 8 workers lost 1.7 ms of a step to it. */
#define BATCH_NS (1500 * MICROSECOND_NS)

int64_t workers_batch_ns(const struct advice *advice, enum cause cause)
{
    return cause == CAUSE_HOST_BUSY && advice->if_small && advice->roles & FRAME_LOADER ? BATCH_NS
                                                                                        : 0;
}

/* A thread that is often ready and has no CPU shows that the cores are all taken. */
static bool lacks_cores(const struct trial *trial, bool has_workers)
{
    const struct trace *trace = trial->forecast.model->trace;
    int32_t cores = trace_process_of(trace, trial->scenario.first_op)->cores;
    int64_t ns[THREAD_STATE_COUNT] = {0};
    array_each (sample, &trace->samples)
        ns[sample->state] += sample->end_ns - sample->start_ns;
    return (cores && cores <= 1 + has_workers) ||
           (double)ns[THREAD_DESCHEDULED] > CROWDED * (double)ns[THREAD_RUNNING];
}

void workers_weigh(const struct trial *trial, struct parts *parts)
{
    int64_t total_ns = 0;
    bool has_workers = false;
    array_each (part, &parts->all) {
        if (!part->advice || !part->advice->without_cores)
            continue;
        total_ns += part->time_ns;
        has_workers |= part->advice->roles & FRAME_LOADER_WAIT;
    }
    bool is_crowded = total_ns && lacks_cores(trial, has_workers);
    bool is_small = !has_workers && !trial_reaches(trial, total_ns, WORKERS_PAY);
    array_each (part, &parts->all) {
        if (part->advice && part->advice->if_small && is_small)
            part->advice = part->advice->if_small;
        else if (part->advice && part->advice->without_cores && is_crowded)
            part->advice = part->advice->without_cores;
    }
}
