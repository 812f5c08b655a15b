#include "schema/format.h"

#include "base/array.h"
#include "schema/warp_states.h"

#include <fnmatch.h>
#include <string.h>

#define VOCABULARY(name, ...)                                \
    static const char *const name##_words[] = {__VA_ARGS__}; \
    const struct vocabulary name = {name##_words, COUNT_OF(name##_words)}

VOCABULARY(op_kinds, "kernel", "copy", "fill");
VOCABULARY(stream_kinds, "unknown", "blocking", "non-blocking", "legacy");
VOCABULARY(copy_directions, "unknown", "host-to-device", "device-to-host", "device-to-device",
           "host-to-host", "peer");
VOCABULARY(memory_kinds, "unknown", "pageable", "pinned", "device", "array", "managed");
VOCABULARY(span_kinds, "opaque", "exposed", "unissued", "graph", "host-memory", "device-sync",
           "timer", "pause", "calls");
VOCABULARY(work_kinds, "", "matmul", "convolution", "attention", "streaming");
VOCABULARY(number_types, "", "fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "fp4", "int8");
VOCABULARY(call_effects, "", "waits", "signals");
VOCABULARY(buffer_kinds, "device", "pinned", "managed", "pool", "virtual", "imported");
VOCABULARY(thread_states, "running", "gil", "gc", "io", "waiting", "descheduled");
VOCABULARY(wait_kinds, "", "thread", "event", "peer", "child", "time");
VOCABULARY(accesses, "table", "read", "write", "may-write");
VOCABULARY(opacities, "unexamined", "", "variables", "code", "loads", "pointer", "graph");
VOCABULARY(overhead_kinds, "other", "compiler", "module-load", "function-load", "queue-full",
           "profiler-flush", "profiler-buffer", "profiler-setup", "paused", "resting");
VOCABULARY(warp_states, WARP_STATE_NAMES);
VOCABULARY(instruction_kinds, "unknown", "other", "float", "double", "tensor", "load", "store",
           "atomic", "local", "shared", "shared-atomic", "barrier");
VOCABULARY(collective_kinds, "other", "all-reduce", "all-gather", "reduce-scatter", "all-to-all",
           "barrier", "broadcast", "reduce", "gather", "scatter", "send", "receive");

enum collective_kind collective_kind_named(const char *name)
{
    static const char *const patterns[COLLECTIVE_KIND_COUNT] = {
        "*send?(_)recv*",
        "*@(all?(_)reduce|cross_device_reduce)*",
        "*all?(_)gather*",
        "*reduce?(_)scatter*",
        "*all?(_)to?(_)all*",
        "*barrier*",
        "*@(broadcast|bcast)*",
        "*reduce*",
        "*gather*",
        "*scatter*",
        "*send*",
        "*recv*"};
    for (enum collective_kind kind = 0; kind < COLLECTIVE_KIND_COUNT; kind++)
        if (fnmatch(patterns[kind], name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return kind;
    return COLLECTIVE_OTHER;
}

static const struct problem_kind problem_kinds[] = {
    {.name = "unknown", .message = "the recorder reported a problem"},
    [HEALTH_DROPPED] = {"dropped", "records were dropped because the collector fell behind",
                        PROBLEM_DROPS},
    [HEALTH_CUPTI_DROPPED] = {"cupti-dropped", "records were dropped by CUPTI", PROBLEM_DROPS},
    [HEALTH_CUT_SHORT] =
        {.name = "cut-short",
         .message = "the process ended without running its exit handlers (a signal, _exit "
                    "or exec), so its last operations may be missing"},
    [HEALTH_UNFINISHED] = {.name = "unfinished",
                           .message =
                               "operations have no times and are left out: they had not finished "
                               "when recording ended"},
    [HEALTH_NOT_RECORDING] = {.name = "not-recording", .message = "the process was not recorded"},
    [HEALTH_DAMAGED] = {.name = "damaged", .message = "some records could not be read"},
    [HEALTH_CUPTI_ERROR] = {.name = "cupti-error", .message = "CUPTI reported an error"},
    [HEALTH_RANGES_LOST] = {.name = "ranges-lost",
                            .message = "NVTX ranges are missing: too many were open at once"},
    [HEALTH_RANGES_LATE] = {"ranges-late",
                            "NVTX may have started before the agent, so ranges can be missing; "
                            "\"ktrace run\" and LD_PRELOAD are in time for it",
                            PROBLEM_DOUBT},
    [HEALTH_BLIND] = {.name = "blind",
                      .message = "another tool took CUPTI over, so the trace is blind"},
    [HEALTH_TRIMMED] = {"trimmed", "only the end of the run was kept, as asked", PROBLEM_DOUBT},
    [HEALTH_IMPORTED] = {"imported", "an imported trace", PROBLEM_DOUBT},
    [HEALTH_SAMPLED] = {"sampled",
                        "the trace looks sampled: many calls are missing between those that it "
                        "has, so its idle time means nothing",
                        PROBLEM_DROPS},
    [HEALTH_FAULT] =
        {.name = "fault",
         .message =
             "a kernel faulted and cut the work short, so the last operations may be missing"},
    [HEALTH_NO_MEMORY] = {"no-memory", "calls were dropped because the program had no memory left",
                          PROBLEM_DROPS},
    [HEALTH_UNKNOWN_PYTHON] =
        {"unknown-python",
         "the trace has no Python lines, as ktrace does not know this interpreter", PROBLEM_DOUBT},
    [HEALTH_WHOLE_GRAPHS] = {"whole-graphs",
                             "each launch of a graph shows as one kernel, as asked; record without "
                             "--graphs whole to see inside",
                             PROBLEM_DOUBT},
    [HEALTH_LEFT_OUT] = {"left-out", "not imported", PROBLEM_DOUBT},
    [HEALTH_REPAIRED] = {"repaired", "the JSON is not valid", PROBLEM_DOUBT},
    [HEALTH_BAD_TIMES] = {.name = "bad-times", .message = "some times cannot be right"},
    [HEALTH_UNREAD] = {.name = "unread",
                       .message = "some of the GPU's work cannot be read, and shows as idle time"},
    [HEALTH_CANNOT_PEEK] = {"cannot-peek",
                            "the system forbids process_vm_readv, so ranges have no names and "
                            "buffers and Python's samples are missing",
                            PROBLEM_DOUBT},
    [HEALTH_LOST_LAUNCHES] = {"lost-launches",
                              "launches have no kernel in the file: its profiler dropped them, and "
                              "the GPU may have been busy where it looks idle",
                              PROBLEM_DROPS},
    [HEALTH_FAILED] = {"failed", "the program failed", PROBLEM_FAILURE},
    [HEALTH_NO_LINES] = {.name = "no-lines",
                         .message = "places have no lines",
                         .weight = PROBLEM_DOUBT},
    [HEALTH_NO_STALLS] = {.name = "no-stalls",
                          .message = "stalls were not sampled",
                          .weight = PROBLEM_DOUBT},
    [HEALTH_MAY_HAVE_RUN_OUT] = {.name = "may-have-run-out",
                                 .message = "the program may have run out of GPU memory",
                                 .weight = PROBLEM_DOUBT},
};

const char *vocabulary_word(const struct vocabulary *vocabulary, unsigned value)
{
    return vocabulary->words[value < vocabulary->count ? value : 0];
}

unsigned vocabulary_value(const struct vocabulary *vocabulary, const char *word)
{
    for (unsigned value = 0; value < vocabulary->count; value++)
        if (strcmp(vocabulary->words[value], word) == 0)
            return value;
    return 0;
}

const struct problem_kind *problem_kind_of(enum health_kind kind)
{
    return &problem_kinds[(size_t)kind < COUNT_OF(problem_kinds) ? kind : 0];
}

enum problem_weight problem_weight_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(problem_kinds); i++)
        if (strcmp(problem_kinds[i].name, name) == 0)
            return problem_kinds[i].weight;
    return PROBLEM_LOSS;
}
