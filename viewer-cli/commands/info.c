#include "viewer-cli/render/answers/info.h"

#include "viewer-cli/commands/study.h"

static int report(struct invocation *invocation, const struct study *study, void *unused)
{
    (void)unused;
    struct info info = info_start(study->trace);
    bool ok = subject_visit(
        &study->subject,
        (struct segment_visitor){.depth = DEPTH_GATES, .fold = info_add, .context = &info});
    info_finish(&info);
    if (ok)
        (invocation->as_json ? render_info_json : render_info_text)(&study->subject, &info,
                                                                    study->source);
    info_free(&info);
    return STATUS_DONE;
}

static int run(struct invocation *invocation)
{
    return study_run(invocation, report, NULL);
}

const struct command info_command = {
    .name = "info",
    .operands = "[TRACE...]",
    .most_operands = INT_MAX,
    .traits = COMMAND_SUMMARY | COMMAND_ALL_WARNINGS,
    .summary = "what a trace holds, and whether it is complete",
    .details =
        "Lists a trace's processes, GPUs, streams and NVTX ranges, and every loss or doubt in "
        "it. TRACE defaults to trace.db.",
    .example = "ktrace info trace.db",
    .run = run,
};
