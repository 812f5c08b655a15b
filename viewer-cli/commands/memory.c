#include "viewer-cli/commands/study.h"
#include "viewer-cli/render/answers/memory_json.h"
#include "viewer-cli/render/export/folded_memory.h"
#include "viewer-cli/render/output/json.h"

struct pass {
    int64_t top;
    bool is_by_stack, is_folded;
    struct least_room least;
};

static void compare_room(struct least_room *least, const struct memory_use *use, const char *path)
{
    const struct trace *trace = use->ledger.trace;
    array_each (memory, &use->devices) {
        if (memory->room_bytes < 0 || (least->devices++ && memory->room_bytes >= least->room_bytes))
            continue;
        free(least->trace);
        *least = (struct least_room){
            .devices = least->devices,
            .trace = text_copy(path),
            .device = trace->devices.items[memory->device].id,
            .rank = memory->level->peak_bytes
                        ? trace->processes.items[memory->level->last.process].rank
                        : -1,
            .room_bytes = memory->room_bytes,
            .total_bytes = memory->total_bytes};
    }
}

static void answer(const struct invocation *invocation, const struct study *study,
                   const struct memory_use *use, struct pass *pass)
{
    struct memory_report report = {.subject = &study->subject,
                                   .use = use,
                                   .shortage = study->shortage,
                                   .top = (size_t)pass->top,
                                   .is_by_stack = pass->is_by_stack};
    if (pass->is_folded) {
        render_health_aside(study->subject.health);
        render_folded_memory(stdout, use);
        return;
    }
    (invocation->as_json ? render_memory_json : render_memory_text)(&report);
    compare_room(&pass->least, use, study->subject.name);
}

static int report(struct invocation *invocation, const struct study *study, void *pass)
{
    struct subject subject = study->subject;
    struct totals totals;
    bool ok = subject_add_up(&subject, &totals, (struct totals_order){0});
    if (ok) {
        struct memory_use use;
        struct error error;
        ok = memory_use_find(&use,
                             (struct memory_order){.database = study->database,
                                                   .filter = study->filter,
                                                   .totals = &totals},
                             &error) ||
             fail(&invocation->error, "%s: %s", subject.name, error.text);
        if (ok)
            answer(invocation, study, &use, pass);
        memory_use_free(&use);
    }
    totals_free(&totals);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

static int run_folded(struct invocation *invocation, struct pass *pass)
{
    if (invocation->as_json || invocation->operand_count > 1)
        return refuse(invocation, STATUS_USAGE,
                      "--folded takes one trace, and does not go with --json");
    return study_file(invocation, invocation->operand_count ? invocation->operands[0] : "trace.db",
                      report, pass);
}

static int run(struct invocation *invocation)
{
    const char *by = option_value(invocation, "by");
    struct pass pass = {.top = MEMORY_USUAL_LINES,
                        .is_by_stack = by && strcmp(by, "stack") == 0,
                        .is_folded = option_value(invocation, "folded")};
    if (by && !pass.is_by_stack && strcmp(by, "line") != 0)
        return refuse(invocation, STATUS_USAGE, "--by takes line or stack, not '%s'", by);
    if (!option_integer(invocation, "top", 1, &pass.top))
        return STATUS_USAGE;
    invocation->depth = DEPTH_GATES;
    if (pass.is_folded)
        return run_folded(invocation, &pass);
    bool as_json = invocation->as_json;
    if (as_json)
        json_begin();
    int status = study_run(invocation, report, &pass);
    /* The error of a lone trace is yet to be added, and then ends the document. */
    if (!as_json) {
        render_least_room_text(&pass.least);
    } else if (!invocation->as_json || !*invocation->error.text) {
        render_least_room_json(&pass.least);
        json_end();
    }
    free(pass.least.trace);
    return status;
}

const struct command memory_command = {
    .name = "memory",
    .operands = "[TRACE...]",
    .most_operands = INT_MAX,
    .traits = COMMAND_SUMMARY | COMMAND_IGNORES_LIMITS,
    .summary = "where the GPU's memory went, and why it ran out",
    .details = "Gives each GPU's peak and the lines that held it, the parts of the driver's own "
               "figure, and any growth from step to step. Of several GPUs or a job's traces, it "
               "names the one with the least room. TRACE defaults to trace.db.",
    .example = "ktrace memory trace.db --range step",
    .options =
        (const struct option_spec[]){
            {.name = "by", .value = "line|stack", .help = "how to list the peak (default line)"},
            {.name = "top", .value = "N", .help = "list N of them (default 8)"},
            {.name = "folded", .help = "print the peak's stacks and bytes for a flame graph"},
            {0}},
    .run = run,
};
