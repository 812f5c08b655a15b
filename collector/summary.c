#include "collector/summary.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_count(FILE *line, uint64_t count, const char *one, const char *many)
{
    fprintf(line, "%" PRIu64 " %s", count, count == 1 ? one : many);
}

/* Prints a path so that it can be pasted into a shell. */
static void print_argument(FILE *line, const char *path)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    const char *quote = path[strspn(path, plain)] ? "'" : "";
    fprintf(line, "%s%s", quote, *path == '-' ? "./" : "");
    for (; *path; path++) {
        if (*path == '\'')
            fputs("'\\''", line);
        else
            fputc(*path, line);
    }
    fputs(quote, line);
}

static const char *reason_for_no_work(const struct writer_totals *totals)
{
    if (!totals->processes)
        return "the command never initialized CUDA (no GPU or driver?), or it cleared "
               "CUDA_INJECTION64_PATH";
    if (totals->unrecorded_processes)
        return "the agent could not use CUPTI";
    if (totals->problems)
        return "the program ended before any of its work was delivered";
    return "the program initialized CUDA, but ran no kernel, copy or fill";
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
    if (has_work || totals->problems) {
        fprintf(line, "; next: ktrace %s ", has_work ? "overlap" : "info");
        print_argument(line, output->shown);
    }
    fclose(line);
    return memory_require(text);
}
