/* What the writer's files share. */
#pragma once

#include "base/arch.h"
#include "base/intern.h"
#include "schema/rows.h"
#include "schema/writer.h"

/* Turns one process's own ids into the trace's. */
struct writer_process {
    uint32_t id;
    struct map devices;                   /* ordinal -> index in writer.devices */
    struct map kernel_names;              /* -> number in writer.names */
    struct map call_names;                /* -> number in writer.call_names */
    struct map events;                    /* handle -> small number */
    struct map threads;                   /* thread -> index in open_calls */
    ARRAY(struct record_call) open_calls; /* each thread's call in progress; start_ns 0 if none */
    int64_t correlation;                  /* the latest, widened to 64 bits */
};

struct writer_device {
    uint32_t id;
    uint8_t uuid[16];
    struct arch arch;
};

struct writer {
    struct rows rows;
    struct writer_totals totals;
    int64_t origin_ns;
    bool has_origin;
    struct map sources; /* -> index in processes */
    ARRAY(struct writer_process) processes;
    ARRAY(struct writer_device) devices;
    struct intern names, call_names, lanes, shapes, forms;
};

/* Nanoseconds since the trace's start. */
int64_t writer_time(struct writer *writer, int64_t clock_ns);

/* A device that was never described gets a row without limits. */
const struct writer_device *writer_device(struct writer *writer, struct writer_process *process,
                                          uint32_t ordinal);

void writer_problem(struct writer *writer, const struct writer_process *process,
                    enum health_kind kind, uint64_t count, const char *detail);

/* Handles the records of work that took time, with their names; ignores all others. */
void writer_add_work(struct writer *writer, struct writer_process *process,
                     const struct record *record);

/* Stores, without an end, the calls that the process was still in. */
void writer_abandon_calls(struct writer *writer, struct writer_process *process);
