/* The first pass over a trace: its collectives, and how each process began and ended. The log grows
 * with the collectives and the bursts, but not with the launches. */
#pragma once

#include "viewer-cli/job/requests.h"
#include "viewer-cli/job/whereabouts.h"

struct logged_kernel {
    int64_t id; /* of its operation */
    int64_t issued_ns, start_ns;
    float length_ns;
    uint32_t process, placement, op_config;
    uint32_t launch; /* the correlation of the call that launched or captured it; or 0 */
    bool is_selected;
};

/* One request with its kernel. A graph's requests have one of these for each launch. */
struct logged_collective {
    int64_t issued_ns;
    uint32_t kernel;  /* NONE if the trace has no kernel for the request */
    uint32_t request; /* NONE if it has no request for the kernel */
};

struct logged_process {
    bool has_ops, has_requests;
    int64_t first_selected_ns;  /* the start of an operation; or INT64_MAX */
    int64_t last_collective_ns; /* the start of a selected kernel; or NEVER_NS */
    int64_t lead_from_ns;       /* how far back the next segment must see for it */
    int64_t set_up_ns;          /* when it last finished making a communicator; or NEVER_NS */
    ARRAY(int64_t) burst_starts_ns;
    struct whereabouts whereabouts;
};

struct collective_log {
    ARRAY(struct logged_process) processes;
    ARRAY(struct logged_kernel) kernels;
    struct request_log requests;
    ARRAY(struct logged_collective) collectives; /* in order of issue, once it is finished */
    bool has_bursts;

    /* By segment, for a later pass. The lead that shows what each process did last before the
     * segment, and the time before which no operation or call of its model then ends. */
    ARRAY(int64_t) leads_ns, oldest_ns;
};

/* `trace` may be a catalog. */
struct collective_log collective_log_start(const struct trace *trace);
void collective_log_add(struct collective_log *log, const struct segment *segment);
void collective_log_finish(struct collective_log *log);
void collective_log_free(struct collective_log *log);

static inline const struct trace_stream *logged_kernel_stream(const struct trace *trace,
                                                              const struct logged_kernel *kernel)
{
    return &trace->streams.items[trace->placements.items[kernel->placement].stream];
}
