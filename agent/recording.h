/* One recording of this process: CUPTI on one side, and a collector on the other. The caller lets
 * only one thread at a time in. */
#pragma once

#include "base/error.h"

struct recording_spec {
    const char *agent_path; /* this library's file */
    const char *output;
    bool is_late;       /* CUDA is running already */
    bool has_windows;   /* which cudaProfilerStart and cudaProfilerStop set */
    bool misses_nvtx;   /* NVTX was not told of the agent from the start */
    bool keeps_failure; /* the trace is there anyway, and should say why nothing was recorded */
};

/* A failure that was kept leaves the recording open. */
bool recording_open(const struct recording_spec *spec, struct error *error);
bool recording_is_open(void);

/* Call it a few times a second. Returns false, with the recording closed, if the collector failed.
 */
bool recording_tend(struct error *error);

/* `message` receives the line for the user, which may be empty. */
void recording_close(bool at_exit, struct error *message);
