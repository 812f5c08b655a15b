#include "viewer-cli/render/phrases/stalls.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/phrases/rates.h"

#include <inttypes.h>

enum {
    SOURCE_WIDTH = 70
};

/* A launch or a rate can show a reason that has little of the samples. */
static void append_reason(char **text, const struct diagnosis *diagnosis, enum stall_reason reason)
{
    double share = diagnosis->shares[reason];
    bool has_share = 2 * share >= diagnosis->shares[diagnosis->reason] && share >= 0.1;
    text_append(text, "%s", **text ? ", and " : "");
    if (has_share)
        text_append(text, "%s of its time goes to %s", words_fraction(share).text,
                    reason_info(reason)->words);
    else if (reason == STALL_BLOCKS)
        text_append(text, "it has too few blocks to fill the GPU");
    else
        text_append(text, "it is bound by %s", reason_info(reason)->words);
}

char *stalls_verdict(const struct diagnosis *diagnosis)
{
    char *text = text_copy("");
    append_reason(&text, diagnosis, diagnosis->reason);
    if (diagnosis->second_reason)
        append_reason(&text, diagnosis, diagnosis->second_reason);
    return text;
}

char *stalls_line(const struct trace *trace, uint32_t source_line)
{
    const struct trace_source_line *line = &trace->source_lines.items[source_line];
    char *text = text_format("%s:%" PRId64, basename(line->file), line->line);
    if (line->text && *line->text)
        text_append(&text, ": `%s`",
                    words_cut(line->text + strspn(line->text, " \t"), SOURCE_WIDTH).text);
    return text;
}

const char *stalls_why_no_lines(const struct diagnosis *diagnosis, const struct trace *trace,
                                const struct trace_op_config *op_config)
{
    struct stall_rows rows = stall_rows_of(trace, op_config);
    array_each (stall, &rows)
        if (stall->source_line != NONE)
            return NULL;
    return diagnosis->mix.has_code
               ? "its code has no lines: compile it with -lineinfo, or with lineinfo=True in numba"
               : "its code was not read, as when it was loaded before the recording began";
}

void render_stalls_json(const struct diagnosis *diagnosis, const struct trace *trace,
                        const struct trace_op_config *op_config)
{
    if (!diagnosis || !diagnosis->is_known) {
        json_null("bound");
        json_null("reasons");
        json_null("stalls");
        return;
    }
    json_text("bound", diagnosis_bound(diagnosis));
    json_array("reasons");
    json_text(NULL, reason_info(diagnosis->reason)->name);
    if (diagnosis->second_reason)
        json_text(NULL, reason_info(diagnosis->second_reason)->name);
    json_array_end();
    json_array("stalls");
    stalled_line_list lines = diagnosis_lines(diagnosis, trace, op_config);
    array_each (line, &lines) {
        const struct trace_source_line *source =
            line->source_line == NONE ? NULL : &trace->source_lines.items[line->source_line];
        if (line->share <= 0)
            break;
        json_object(NULL);
        json_text("file", source ? source->file : NULL);
        json_int_if("line", source, source ? source->line : 0);
        json_text("source", source ? source->text : NULL);
        json_real("share", line->share);
        json_text("reason", reason_info(line->reason)->name);
        json_object_end();
    }
    array_free(&lines);
    json_array_end();
}
