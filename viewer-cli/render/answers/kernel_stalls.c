#include "viewer-cli/render/answers/kernel_stalls.h"

#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/phrases/common.h"
#include "viewer-cli/render/phrases/flaws.h"
#include "viewer-cli/render/phrases/rates.h"
#include "viewer-cli/render/phrases/stalls.h"
#include "viewer-cli/render/phrases/try.h"

#include <inttypes.h>
#include <math.h>

/* Choices: the share from which a line has its figure, and that from which it has its reason. */
#define SHOWN_SHARE 0.005
#define EXPLAINED_SHARE 0.02

enum {
    NAME_WIDTH = 70,
    TAB_WIDTH = 4,
};

static int compare_places(const void *left, const void *right, void *context)
{
    const struct trace *trace = context;
    uint32_t first = ((const struct stalled_line *)left)->source_line;
    uint32_t second = ((const struct stalled_line *)right)->source_line;
    if (first == NONE || second == NONE)
        return compare64(first, second);
    const struct trace_source_line *a = &trace->source_lines.items[first];
    const struct trace_source_line *b = &trace->source_lines.items[second];
    int order = strcmp(a->file, b->file);
    return order ? order : compare64(a->line, b->line);
}

/* Returns a new string. */
static char *without_tabs(const char *source)
{
    char *text = text_copy("");
    while (*source) {
        int length = (int)strcspn(source, "\t");
        text_append(&text, "%.*s%*s", length, source, source[length] ? TAB_WIDTH : 0, "");
        source += length + (source[length] != '\0');
    }
    return text;
}

static void add_line(struct table_text *table, const struct stalled_line *line, const char *number,
                     const char *source)
{
    char *text = without_tabs(source);
    table_row(table, line->share >= SHOWN_SHARE ? words_fraction(line->share).text : "",
              line->share >= EXPLAINED_SHARE ? reason_info(line->reason)->name : "", number, text);
    free(text);
}

static void print_source(const struct trace *trace, stalled_line_list *lines)
{
    qsort_r(lines->items, lines->count, sizeof *lines->items, compare_places, (void *)trace);
    struct table_text table = {.alignment = "rlrl"};
    const struct trace_source_line *last = NULL;
    bool lacks_text = false;
    table_row(&table, "share", "reason", "line", "source");
    array_each (line, lines) {
        if (line->source_line == NONE) {
            add_line(&table, line, "", "(code without a line)");
            continue;
        }
        const struct trace_source_line *source = &trace->source_lines.items[line->source_line];
        if (!last || strcmp(last->file, source->file) != 0)
            table_row(&table, "", "", "", source->file);
        else if (source->line > last->line + 1 && source->text)
            table_row(&table, "", "", "", "...");
        add_line(&table, line, words_of("%" PRId64, source->line).text,
                 source->text ? source->text : "");
        lacks_text |= !source->text;
        last = source;
    }
    table_print(&table, 2);
    if (lacks_text)
        text_line(
            "A line has no text where its file was missing, or had changed since it was compiled.");
}

static void print_totals(const struct diagnosis *diagnosis)
{
    struct table_text table = {.alignment = "rl"};
    table_row(&table, "share", "reason");
    double shares[STALL_REASON_COUNT];
    memcpy(shares, diagnosis->shares, sizeof shares);
    for (;;) {
        enum stall_reason largest = STALL_OTHER;
        for (enum stall_reason reason = 0; reason < STALL_REASON_COUNT; reason++)
            largest = shares[reason] > shares[largest] ? reason : largest;
        if (shares[largest] < SHOWN_SHARE)
            break;
        table_row(&table, words_fraction(shares[largest]).text, reason_info(largest)->name);
        shares[largest] = 0;
    }
    table_print(&table, 2);
}

static void print_diagnosis(const struct trace *trace, const struct kernel_stats *row,
                            const struct diagnosis *diagnosis)
{
    const struct stall_mix *mix = &diagnosis->mix;
    const char *help = reason_info(diagnosis->reason)->help;
    const char *why = stalls_why_no_lines(diagnosis, trace, row->op_config);
    char *verdict = stalls_verdict(diagnosis);
    text_wrapped(STYLE_STRONG, "bound: ", "%s: %s",
                 diagnosis_bound(diagnosis) ? diagnosis_bound(diagnosis) : "not known", verdict);
    free(verdict);
    if (help)
        text_wrapped(STYLE_GOOD, " help: ", "%s", help);
    text_wrapped(
        STYLE_FAINT, " note: ", "by %.0f samples, its schedulers issue in %s of their cycles%s%s%s",
        mix->samples, words_fraction(mix->issue_rate).text,
        isnan(mix->requested) ? ""
                              : words_of(", and it asks for about %s of the memory's bandwidth",
                                         words_fraction(mix->requested).text)
                                    .text,
        why ? "; " : "", why ? why : "");
    text_blank();
    stalled_line_list lines = diagnosis_lines(diagnosis, trace, row->op_config);
    if (why)
        print_totals(diagnosis);
    else
        print_source(trace, &lines);
    array_free(&lines);
    text_blank();
}

static void print_kernel(const struct trace *trace, const struct kernel_stats *row,
                         int64_t total_ns)
{
    struct diagnosis diagnosis = kernel_diagnosis(trace, row);
    text_line("`%s`: %s of %s, %s of all kernels' time",
              words_kernel_name(row->short_name, NAME_WIDTH).text,
              words_count(row->count, "launch", "launches").text,
              words_duration(row->total_ns / row->count).text,
              words_share(row->total_ns, total_ns).text);
    if (diagnosis.is_known)
        print_diagnosis(trace, row, &diagnosis);
    else
        text_line("It has %.0f samples, which are too few to go by; let it run for longer.",
                  diagnosis.mix.samples);
    text_line("For exact counts: ncu --set full -c 1 -k regex:%s %s",
              words_plain_name(trace, row->op_config).text, try_command_of(trace));
}

void render_kernel_stalls_text(const struct subject *subject, const struct kernel_table *table,
                               size_t most_kernels)
{
    render_health_text(subject->health);
    if (!table->rows.count)
        text_line("No such kernel in this selection.");
    for (size_t i = 0; i < table->rows.count && i < most_kernels; i++) {
        if (i)
            text_blank();
        print_kernel(subject->model->trace, &table->rows.items[i], table->total_ns);
    }
    if (table->rows.count > most_kernels)
        text_line("(and %zu more; see --top)", table->rows.count - most_kernels);
}
