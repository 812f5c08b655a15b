/* What is known of each op config's kernel without timing it. */
#pragma once

#include "base/kernel_kinds.h"
#include "base/kernel_traits.h"
#include "viewer-cli/model/peaks.h"

/* The buffers that a launch is given, each from the address that names it to its end. They bound
 * the bytes that it needs from them, however often it reads each. All 0 if none is known. */
struct given_buffers {
    double read_bytes, written_bytes; /* the latter may be read too */
    double largest_bytes;
    /* It likely uses far less: it is given a part of some buffer, as a framework's allocator deals
     * out, or has too few threads to keep the memory busy. */
    bool is_loose;
};

struct kernel_facts {
    enum kernel_kind kind;
    unsigned traits;
    enum number_type type;             /* in which it computes */
    double peak_tflops, peak_gb_per_s; /* for that type; 0 if not known */
    struct given_buffers buffers;      /* on average */
};

/* Returns a new array by op config. Only a trace that has calls gives buffers. */
struct kernel_facts *kernel_facts_find(const struct trace *trace);

/* Returns false if that is not known. */
bool given_buffers_of(const struct trace *trace, uint32_t op, struct given_buffers *use);

/* Fills in the buffers of the first `count` op configs, from the operations of this trace. */
void kernel_facts_add_buffers(struct kernel_facts *facts, size_t count, const struct trace *trace);
