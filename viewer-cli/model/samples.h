/* Looks up what the host's threads were doing. */
#pragma once

#include "viewer-cli/model/model.h"

void samples_index(struct model *model);

/* Some of one thread's samples, in order. */
struct sample_run {
    const uint32_t *first, *end;
};

/* Those that overlap that time. */
struct sample_run samples_within(const struct model *model, uint32_t thread, int64_t from_ns,
                                 int64_t to_ns);

static inline int64_t sample_overlap(const struct trace_sample *sample, int64_t from_ns,
                                     int64_t to_ns)
{
    return max64(0, min64(sample->end_ns, to_ns) - max64(sample->start_ns, from_ns));
}

/* Those of the time outside CUDA before a call. Where another thread handed the work over, they are
 * of whichever of the two shows more, or of the main thread if both are helpers. */
struct sample_run samples_before(const struct model *model, uint32_t call);

/* The sample of another thread that a sleeper most likely waited for in that time: the lock's
 * holder, or else one that was busy for much of it. Returns NONE if there is none. */
uint32_t samples_followed(const struct model *model, const struct trace_sample *sleeper,
                          int64_t from_ns, int64_t to_ns);
