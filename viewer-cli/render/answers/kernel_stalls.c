#include "viewer-cli/render/answers/kernel_stalls.h"

#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/phrases/common.h"
#include "viewer-cli/render/phrases/flaws.h"
#include "viewer-cli/render/phrases/rates.h"
#include "viewer-cli/render/phrases/stalls.h"
#include "viewer-cli/render/phrases/try.h"

#include <math.h>

enum {
    NAME_WIDTH = 70,
};

static void print_listing(const struct listing *listing, uint32_t guilty_line)
{
    (void)guilty_line;
    struct table_text table = {.alignment = "rlrl"};
    table_row(&table, "share", "reason", "line", "source");
    array_each (row, &listing->rows)
        table_row(&table, words_stall_share(row->share).text, row->reason, row->number, row->text);
    table_print(&table, 2);
}

static void print_source(const struct trace *trace, const struct kernel_stats *row,
                         const struct diagnosis *diagnosis, struct listing_view view)
{
    struct listing listing = listing_of(diagnosis, trace, row->op_config, view.most_lines);
    view.show(&listing, diagnosis_guilty_line(diagnosis, trace, row->op_config));
    if (listing.lacks_text)
        text_line(
            "A line has no text where its file was missing, or had changed since it was compiled.");
    if (listing.omitted_lines)
        text_line("\"ktrace kernels --stalls\" lists %s, with %s of its time.",
                  words_count((int64_t)listing.omitted_lines, "more line", "more lines").text,
                  words_fraction(listing.omitted_share).text);
    listing_free(&listing);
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
        if (!*words_stall_share(shares[largest]).text)
            break;
        table_row(&table, words_fraction(shares[largest]).text, reason_info(largest)->name);
        shares[largest] = 0;
    }
    table_print(&table, 2);
}

static void print_diagnosis(const struct trace *trace, const struct kernel_stats *row,
                            const struct diagnosis *diagnosis, struct listing_view view)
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
    if (why)
        print_totals(diagnosis);
    else
        print_source(trace, row, diagnosis, view);
    text_blank();
}

void render_kernel_stalls_heading(const struct kernel_stats *row, int64_t total_ns)
{
    text_line("`%s`: %s of %s, %s of all kernels' time",
              words_kernel_name(row->short_name, NAME_WIDTH).text,
              words_count(row->count, "launch", "launches").text,
              words_duration(row->total_ns / row->count).text,
              words_share(row->total_ns, total_ns).text);
}

void render_kernel_stalls_body(const struct trace *trace, const struct kernel_stats *row,
                               struct listing_view view)
{
    struct diagnosis diagnosis = kernel_diagnosis(trace, row);
    if (diagnosis.is_known)
        print_diagnosis(trace, row, &diagnosis, view);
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
        render_kernel_stalls_heading(&table->rows.items[i], table->total_ns);
        render_kernel_stalls_body(
            subject->model->trace, &table->rows.items[i],
            (struct listing_view){.show = print_listing, .most_lines = SIZE_MAX});
    }
    if (table->rows.count > most_kernels)
        text_line("(and %zu more; see --top)", table->rows.count - most_kernels);
}
