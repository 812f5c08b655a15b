#include "collector/summary.h"

#include "base/memory.h"
#include "transport/plan.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_count(FILE *line, uint64_t count, const char *one, const char *many)
{
    fprintf(line, "%" PRIu64 " %s", count, count == 1 ? one : many);
}

static const char *reason_for_no_work(const struct writer_totals *totals)
{
    struct plan plan;
    struct error ignored;
    bool has_plan = plan_read(&plan, &ignored);
    if (has_plan && !totals->processes && (plan.delay_ns || plan.start == START_PAUSED))
        return plan.delay_ns ? "no CUDA process outlasted the delay" : "KAGENT_START is paused";
    if (has_plan && totals->processes && !totals->calls && plan.start == START_PROFILER)
        return "the program never called cudaProfilerStart";
    if (!totals->processes)
        return "the command never initialized CUDA (no GPU or driver?), or it cleared "
               "CUDA_INJECTION64_PATH";
    if (totals->unrecorded_processes)
        return "the agent could not use CUPTI";
    if (totals->problems)
        return "the program ended before any of its work was delivered";
    return "the program ran no kernel, copy or fill while it was being recorded";
}

static void print_work(FILE *line, const struct writer_totals *totals)
{
    fputs("recorded ", line);
    print_count(line, totals->ops[OP_KERNEL], "kernel, ", "kernels, ");
    print_count(line, totals->ops[OP_COPY], "copy and ", "copies and ");
    print_count(line, totals->ops[OP_FILL], "fill", "fills");
    if (totals->processes > 1)
        fprintf(line, " of %" PRIu32 " processes", totals->processes);
}

char *summary_line(const struct output *output, const struct writer_totals *totals,
                   size_t still_recording)
{
    char *text = NULL;
    size_t size;
    FILE *line = memory_require(open_memstream(&text, &size));
    bool has_work = totals->ops[OP_KERNEL] || totals->ops[OP_COPY] || totals->ops[OP_FILL];
    if (has_work)
        print_work(line, totals);
    else
        fputs("recorded no GPU work", line);
    fprintf(line, " in %s", output->shown);
    if (output->was_displaced)
        fputs(" (it was moved there)", line);
    else if (output->was_taken)
        fputs(
            " (another host, or a run with other options, is writing the file that was asked for)",
            line);
    if (output->moved_to)
        fprintf(line, " (the earlier one is now %s)", output->moved_to);

    if (still_recording) {
        fputs(" so far; ", line);
        print_count(line, still_recording, "process is", "processes are");
        fputs(" still recording", line);
    } else if (!has_work) {
        fprintf(line, ": %s", reason_for_no_work(totals));
    } else if (totals->dropped_records) {
        fprintf(line, "; %" PRIu64 " records were dropped", totals->dropped_records);
    } else if (totals->problems) {
        fputs("; the trace is incomplete", line);
    }
    if (has_work && totals->has_failed)
        fputs("; the program failed", line);
    if (*totals->why_no_stalls.text)
        fprintf(line, "; %s", totals->why_no_stalls.text);
    if (has_work || totals->problems) {
        char *path = text_shell_word(output->shown);
        fprintf(line, "; next: ktrace %s %s", has_work ? "overlap" : "info", path);
        free(path);
    }
    fclose(line);
    return memory_require(text);
}
