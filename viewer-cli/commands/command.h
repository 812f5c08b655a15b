/* A command of the CLI. Adding one takes a file and a row in main.c. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "viewer-cli/analysis/measure/segment.h"

#include <limits.h>
#include <stdint.h>

enum status {
    STATUS_DONE = 0,
    STATUS_CHECK_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_BAD_INPUT = 3,
};

struct option_spec {
    const char *name;
    const char *value; /* what it takes, or NULL for a flag */
    const char *help;
    char letter;      /* its short form, or 0 */
    bool is_parent_s; /* it is not passed on to the processes that summarize a job's traces */
};

struct given_option {
    const char *name;
    const char *value; /* "" for a flag */
    const struct option_spec *spec;
};

struct invocation {
    const struct command *command;
    ARRAY(struct given_option) options;
    char **operands; /* ends with NULL */
    int operand_count;
    bool as_json;
    enum depth depth;  /* which the command may lower */
    bool reads_around; /* of a long trace, only the rows around one operation: */
    int64_t op_id;
    struct error error; /* printed if it is set when the command returns */
};

enum command_trait {
    COMMAND_JSON = 1,
    COMMAND_FILTERS = 2,
    COMMAND_RUNS_PROGRAM = 4,    /* options end at the first operand */
    COMMAND_MANY_TRACES = 8,     /* all its operands are traces or folders */
    COMMAND_ALL_WARNINGS = 16,   /* even those that bear on no answer */
    COMMAND_IGNORES_CALLS = 32,  /* its answer rests on operations alone, unless it has --by */
    COMMAND_IGNORES_LIMITS = 64, /* its answer does not rest on how much fits on a GPU */
    COMMAND_SUMMARY = COMMAND_JSON | COMMAND_FILTERS | COMMAND_MANY_TRACES,
};

struct command {
    const char *name;
    const char *operands; /* for the usage line */
    int least_operands, most_operands;
    unsigned traits;
    const char *summary;
    const char *details; /* a paragraph for --help */
    const char *example;
    const struct option_spec *options; /* ends with a zeroed one; may be NULL */
    int (*run)(struct invocation *invocation);
};

/* Sets the invocation's error, and yields the status: `return refuse(invocation, STATUS_USAGE,
 * ...)`. */
#define refuse(invocation, status, ...) (error_set(&(invocation)->error, __VA_ARGS__), (status))

extern const struct command run_command, import_command, attach_command, doctor_command,
    steps_command, ranks_command, overlap_command, gaps_command, why_command, whatif_command,
    occupancy_command, share_command, kernels_command, info_command, sql_command, explain_command,
    timeline_command, report_command, export_command, diff_command, check_command, memory_command;
