#include "viewer-cli/render/page/report_stalls.h"

#include "viewer-cli/render/answers/kernel_stalls.h"
#include "viewer-cli/render/output/markup.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/page/report_row_key.h"

enum {
    MOST_KERNELS = 30,
    MOST_LINES = 300, /* of each */
};

static bool is_same_kernel(const struct trace_op_config *a, const struct trace_op_config *b)
{
    return a->name == b->name && a->device == b->device;
}

/* NULL unless it is about a slow kernel. */
static const struct trace_op_config *slow_kernel_of(const struct trace *trace,
                                                    const struct finding *finding)
{
    return finding->cause == CAUSE_SLOW_KERNEL
               ? trace_op_config_of(trace, finding->evidence.example.op)
               : NULL;
}

struct report_stalls report_stalls_of(const struct trace *trace, const struct kernel_table *kernels,
                                      const struct finding *findings, size_t finding_count)
{
    struct report_stalls stalls = {.total_ns = kernels->total_ns};
    array_each (row, &kernels->rows) {
        if (!trace->stalls.count || !kernel_diagnosis(trace, row).is_known)
            continue;
        bool is_kept = stalls.kernels.count < MOST_KERNELS;
        for (size_t i = 0; i < finding_count; i++) {
            const struct trace_op_config *slow = slow_kernel_of(trace, &findings[i]);
            is_kept |= slow && is_same_kernel(slow, row->op_config);
        }
        if (is_kept)
            array_push(&stalls.kernels, row);
        else
            stalls.omitted++;
    }
    return stalls;
}

void report_stalls_free(struct report_stalls *stalls)
{
    array_free(&stalls->kernels);
}

struct words report_stalls_address(const struct report_stalls *stalls, const struct trace *trace,
                                   const struct trace_op_config *op_config)
{
    array_each (row, &stalls->kernels)
        if (is_same_kernel((*row)->op_config, op_config))
            return words_of("stalls=%s", report_row_key(trace, op_config).text);
    return words_of("%s", "");
}

struct words report_stalls_finding_address(const struct report_stalls *stalls,
                                           const struct trace *trace, const struct finding *finding)
{
    const struct trace_op_config *slow = slow_kernel_of(trace, finding);
    return slow ? report_stalls_address(stalls, trace, slow) : words_of("%s", "");
}

static void add_listing(const struct listing *listing, uint32_t guilty_line)
{
    static const char *const kinds[] = {
        [LISTING_LINE] = "", [LISTING_FILE] = " class=file", [LISTING_GAP] = " class=faint"};
    FILE *file = text_diversion();
    fputs("<div class=\"wide long\"><table class=listing><thead><tr><th>share<th>reason<th>line"
          "<th>source<tbody>\n",
          file);
    array_each (row, &listing->rows) {
        bool is_guilty = guilty_line != NONE && row->source_line == guilty_line;
        struct words share = words_stall_share(row->share);
        fprintf(file, "<tr%s", is_guilty ? " class=guilty" : kinds[row->kind]);
        if (*share.text)
            fprintf(file, " style=--share:%.1f%%", 100 * row->share);
        markup_add(file, "><td>@<td>@<td>@<td>@</tr>\n", share.text, row->reason, row->number,
                   row->text);
    }
    fputs("</table></div>\n", file);
}

void render_report_stalls(FILE *file, const struct trace *trace, const struct report_stalls *stalls)
{
    if (!stalls->kernels.count)
        return;
    fputs("<section id=stalls><h2>Stalls</h2>\n<p class=key>A line's bar is its share of the "
          "kernel's time, in all launches. The line in bold has the most of the main reason.</p>\n",
          file);
    array_each (each, &stalls->kernels) {
        const struct kernel_stats *row = *each;
        /* The id is the whole address, so that a link arrives where scripts are off. */
        markup_add(file, "<details id=\"@\"@><summary>",
                   report_stalls_address(stalls, trace, row->op_config).text,
                   each == stalls->kernels.items ? " open" : "");
        if (trace->devices.count > 1)
            text_styled(stdout, STYLE_FAINT,
                        words_of("%s: ", words_device(trace, row->op_config->device).text).text);
        render_kernel_stalls_heading(row, stalls->total_ns);
        fputs("</summary>\n", file);
        render_kernel_stalls_body(
            trace, row, (struct listing_view){.show = add_listing, .most_lines = MOST_LINES});
        markup_add(file,
                   "<p><a href=\"#row=@\">Find its launches on the timeline</a></p></details>\n",
                   report_row_key(trace, row->op_config).text);
    }
    if (stalls->omitted)
        text_line("\"ktrace kernels --stalls KERNEL\" has the stalls of %s.",
                  words_count((int64_t)stalls->omitted, "more kernel", "more kernels").text);
    fputs("</section>\n", file);
}
