/* When and where a process records, as its KAGENT_ variables say. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum plan_start {
    START_AT_ONCE,
    START_PAUSED,   /* until `ktrace attach` */
    START_PROFILER, /* between cudaProfilerStart and cudaProfilerStop */
};

/* Of a recording in bursts. Both are 0 for one without rests. */
struct cadence {
    int64_t period_ns, burst_ns;
};

/* Times are 0 where they are not set. */
struct plan {
    enum plan_start start;
    int64_t delay_ns, duration_ns, keep_ns;
    int64_t sample_period_ns;  /* 0 for no samples */
    int64_t reading_period_ns; /* 0 for no readings */
    struct cadence cadence;
    bool times_whole_graphs; /* in place of their nodes */
    bool samples_stalls;
    size_t ring_bytes;
};

/* Fails, naming the variable, if one cannot be understood. */
bool plan_read(struct plan *plan, struct error *error);

enum {
    PLAN_TERMS_BYTES = 4200
};

#define PLAN_MEMORY_VARIABLE "KAGENT_MEMORY"

/* Also a setting of each process whose stalls were sampled. */
#define PLAN_STALLS_VARIABLE "KAGENT_STALLS"

/* Set for the processes under `ktrace run`, whose trace exists before they start: its terms. */
#define PLAN_HELD_VARIABLE "KAGENT_UNDER_RUN"

/* Writes, as a text, what the plan asks of a collector. Processes share a trace only if their terms
 * are the same. They are empty by default. */
void plan_terms(const struct plan *plan, char terms[PLAN_TERMS_BYTES]);

/* Whether KAGENT_MEMORY asks for every tensor. */
bool plan_wants_tensors(void);

/* KAGENT_OUTPUT, or the default. */
const char *plan_output_pattern(void);

/* Replaces %h by the host's name, %p by the pid, %q{NAME} by that variable and %% by %. `path`
 * holds PATH_MAX bytes. */
bool plan_expand_output(const char *pattern, char *path, struct error *error);

/* Writes a pattern for glob(3) that matches whatever that can give, cut to fit. */
void plan_output_glob(const char *pattern, char *glob, size_t room);
