/* What the commands that record share: keeping a trace open until they are done. */
#pragma once

#include "transport/plan.h"
#include "transport/ring.h"
#include "viewer-cli/commands/command.h"

#define RECORDER_OUTPUT_OPTION                                                                    \
    {                                                                                             \
        .name = "output", .value = "FILE",                                                        \
        .help =                                                                                   \
            "the trace to write (default: KAGENT_OUTPUT, or trace.db); %h, %p and %q{VAR} stand " \
            "for the host, the pid and a variable",                                               \
        .letter = 'o'                                                                             \
    }
#define RECORDER_KEEP_OPTION                                                            \
    {                                                                                   \
        .name = "keep-last", .value = "TIME",                                           \
        .help = "keep only the last of the work, such as 60s, in a file of steady size" \
    }
#define RECORDER_EVERY_OPTION                                            \
    {                                                                    \
        .name = "every", .value = "TIME",                                \
        .help = "record in bursts, one in each such period, such as 60s" \
    }
#define RECORDER_STALLS_OPTION                                                                  \
    {                                                                                           \
        .name = "stalls",                                                                       \
        .help = "sample where kernels stall, and why; one process at a time can do so on a GPU" \
    }
#define RECORDER_RECORDS_OPTION                                                 \
    {                                                                           \
        .name = "records", .value = "FILE",                                     \
        .help = "also save the raw records, which outlast any change of schema" \
    }

/* Sets the KAGENT_ variable for each such option that was given, and checks them all. */
bool recorder_export_options(struct invocation *invocation);

/* `path` holds PATH_MAX bytes. */
bool recorder_find_part(const char *name, const char *folder, char *path, struct error *error);

/* Returns a new string. With `is_pattern`, a % in the working directory is doubled. */
char *recorder_absolute(const char *path, bool is_pattern);

/* `terms` receives those of the plan in the environment; see plan_terms. */
struct ring *recorder_open_trace(enum ring_role role, const char *output,
                                 char terms[PLAN_TERMS_BYTES], struct error *error);

/* Waits for the collector, and prints its closing line if `speaks`. Returns whether it closed well.
 */
bool recorder_close_trace(struct ring *ring, bool speaks);
