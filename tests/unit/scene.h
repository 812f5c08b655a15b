/* Timelines written by hand. They go through the real writer and reader, onto a GPU of ten SMs of
 * compute capability 9.0. An operation is named by the number that adding it returns. */
#pragma once

#include "tests/unit/testing.h"
#include "viewer-cli/analysis/findings/overlap.h"

#include <sqlite3.h>

enum {
    SCENE_SMS = 10,
    SCENE_PROCESSES = 2,
    SCENE_THREADS = 2,
    LEGACY_STREAM = 7,
    BLOCKING_STREAM = 20, /* this and those above it; the ones below are non-blocking */
    SCENE_STREAMS = 32,
    CALL_US = 3, /* the length of a call that does not block */
};

struct scene_record {
    uint32_t process;
    struct record record;
};

/* A zeroed one is empty. */
struct scene {
    ARRAY(struct scene_record) records;
    struct intern names;
    uint32_t correlation;
    int64_t thread_free_us[SCENE_PROCESSES][SCENE_THREADS]; /* since the first call */
    uint64_t shuffle_seed;                                  /* 0 keeps the records in order */

    /* Set by scene_model. */
    struct trace trace;
    struct model model;
    struct totals totals; /* by scene_totals */
    bool *all;
};

/* A call with no times takes CALL_US, right after the one before on its thread. */
struct call_spec {
    int64_t start_us, end_us;
    uint32_t process, thread, stream, event, result;
    bool polled;
};

struct op_spec {
    int64_t start_us, end_us;
    uint32_t stream, process, thread;
    const char *call;
    int64_t called_us, issued_us; /* its call's start and end; either may be left out */
    bool has_no_call;
    uint32_t channel; /* by default the stream's own */

    const char *name;
    uint32_t blocks, threads, registers, shared_bytes, config_bytes; /* by default a small launch */
    uint64_t local_total_bytes;
    uint32_t cluster_blocks, most_clusters;

    uint64_t bytes;
    enum copy_direction direction;
    bool is_pageable;
};

uint32_t scene_op(struct scene *scene, enum op_kind kind, struct op_spec spec);
uint32_t scene_call(struct scene *scene, const char *name, struct call_spec spec);
void scene_add(struct scene *scene, struct record record);
void overhead(struct scene *scene, enum overhead_kind kind, int64_t start_us, int64_t end_us);
void range(struct scene *scene, const char *name, int64_t start_us, int64_t end_us);

#define kernel(scene, ...) scene_op(scene, OP_KERNEL, (struct op_spec){__VA_ARGS__})
#define copy(scene, ...) scene_op(scene, OP_COPY, (struct op_spec){__VA_ARGS__})
#define call(scene, name, ...) scene_call(scene, name, (struct call_spec){__VA_ARGS__})

/* Ends the adding. The caller closes it. */
sqlite3 *scene_database(struct scene *scene);

/* Ends the adding, and may be called again. */
const struct model *scene_model(struct scene *scene);

/* Of the operations in `all`. */
const struct totals *scene_totals(struct scene *scene);

/* The operation's index in the trace. NONE stays NONE. */
uint32_t scene_index(struct scene *scene, uint32_t op);

/* By how much a replay under `scenario` is shorter than one without. */
int64_t scene_gain_us(struct scene *scene, struct scenario scenario);

/* The first finding, or a zeroed one, and the verdict. It passes over `slow-kernel`, since no
 * scene says how much its kernels compute. */
struct finding scene_finding(struct scene *scene, enum verdict *verdict);

void scene_free(struct scene *scene);

#define assert_wait(scene, op, expected_cause, expected_blocker)                                \
    do {                                                                                        \
        uint32_t index_ = scene_index(scene, op);                                               \
        const struct op_facts *facts_ = &(scene)->model.ops[index_];                            \
        assert_string_equal(cause_info(facts_->cause)->name, cause_info(expected_cause)->name); \
        assert_int_equal(facts_->blocker, scene_index(scene, expected_blocker));                \
    } while (0)

#define assert_gain(scene, cause, expected_us, margin_us)                                          \
    assert_near(scene_gain_us(scene, (struct scenario){.removed = CAUSE_BIT(cause)}), expected_us, \
                margin_us)
