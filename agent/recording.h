/* One recording of this process: CUPTI on one side, and a collector on the other. The caller lets
 * only one thread at a time in. */
#pragma once

#include "base/error.h"
#include "transport/plan.h"

struct recording_spec {
    const char *agent_path; /* this library's file */
    const char *output;
    const char *terms; /* see plan_terms */
    bool is_late;      /* CUDA is running already */
    bool has_windows;  /* which cudaProfilerStart and cudaProfilerStop set */
    bool misses_nvtx;  /* NVTX was not told of the agent from the start */
    bool is_held;      /* by `ktrace run`, whose trace should say why nothing was recorded */
    bool times_whole_graphs, samples_stalls;
    struct cadence cadence;
};

/* Takes CUPTI for a recording that opens later. Call it as CUDA starts, when that cannot disturb
 * any other thread. A failure shows on opening. */
void recording_reserve(void);

/* A failure that was kept leaves the recording open. */
bool recording_open(const struct recording_spec *spec, struct error *error);
bool recording_is_open(void);

/* Begins and ends bursts. Returns the time by which to call it again, or INT64_MAX. */
int64_t recording_keep_time(void);

/* Only for the agent's own thread. Call it several times for each of the collector's readings. */
void recording_read_reserves(void);

/* Call it a few times a second. Returns false, with the recording closed, if the collector failed.
 */
bool recording_tend(struct error *error);

/* Call it before closing. The status is kept even if the ring is full. */
void recording_note_exit(int status);

/* `message` receives the line for the user, which may be empty. */
void recording_close(bool at_exit, struct error *message);
