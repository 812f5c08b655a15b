/* All but the timeline is plain HTML, which shows where scripts are off, as in a ticket's preview.
 */
#include "viewer-cli/render/report.h"

#include "viewer-cli/analysis/kernels.h"
#include "viewer-cli/render/data.h"
#include "viewer-cli/render/filters.h"
#include "viewer-cli/render/kernels.h"
#include "viewer-cli/render/note.h"
#include "viewer-cli/render/overlap.h"
#include "viewer-cli/render/parts.h"
#include "viewer-cli/render/report_data.h"
#include "viewer-cli/render/sites.h"
#include "viewer-cli/render/text.h"
#include "viewer-cli/render/verdict.h"
#include "viewer-cli/render/words.h"

#include <inttypes.h>
#include <string.h>

extern const char report_style[], report_script[];

enum {
    OPEN_FINDINGS = 3, /* the others show their details once they are clicked */
    SHOWN_PARTS = 3,
    MOST_FINDINGS = 12,
    MOST_KERNELS = 2000,
};

static void add_text(FILE *file, const char *text)
{
    while (*text) {
        size_t plain = strcspn(text, "<>&\"'");
        text_write(file, text, plain);
        text += plain;
        if (*text)
            fprintf(file, "&#%d;", *text++);
    }
}

/* Each '@' in the markup stands for the next text, which can never become markup itself. */
static void add_list(FILE *file, const char *markup, const char *const *texts, size_t count)
{
    for (size_t used = 0; *markup; markup++) {
        if (*markup == '@' && used < count)
            add_text(file, texts[used++]);
        else
            fputc(*markup, file);
    }
}

#define add(file, markup, ...)                                 \
    add_list(file, markup, (const char *const[]){__VA_ARGS__}, \
             COUNT_OF(((const char *const[]){__VA_ARGS__})))

static void add_device(FILE *file, const struct trace *trace, const struct device_overlap *device)
{
    const struct usage *whole = &device->whole;
    add(file,
        "<section class=device><p class=verdict><b class=\"@\">@</b> @</p><p>@: @, @.</p>\n<div "
        "class=split aria-hidden=true>",
        verdict_name(device->verdict), verdict_name(device->verdict), verdict_meaning(device).text,
        words_device(trace, device->device).text,
        words_count(whole->streams, "stream", "streams").text, words_duration(whole->span_ns).text);
    const int64_t parts_ns[] = {whole->span_ns - whole->busy_ns, whole->busy_ns - whole->overlap_ns,
                                whole->overlap_ns};
    static const char *const parts[] = {"idle", "one stream", "overlapped"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        fprintf(file, "<i class=part%zu style=\"flex:%" PRId64 "\"></i>", i,
                1000 * (parts_ns[i] >> 8) / max64(whole->span_ns >> 8, 1));
    fputs("</div><p class=key>", file);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        add(file, "<span><i class=part@></i>@ @</span> ", words_of("%zu", i).text, parts[i],
            words_share(parts_ns[i], whole->span_ns).text);
    if (device->steady.span_ns < whole->span_ns)
        add(file, "<span>steady state: @ from @, idle @</span> ",
            words_duration(device->steady.span_ns).text, words_moment(device->steady.first_ns).text,
            words_share(device->steady.span_ns - device->steady.busy_ns, device->steady.span_ns)
                .text);
    if (device->steps.all.count)
        add(file, "<span>@ of about @</span>",
            words_count(steps_steady_count(&device->steps), "step", "steps").text,
            words_duration(device->steps.median_ns).text);
    if (copies_take_most_time(device))
        add(file, " <span>copies: @</span>", verdict_copies(trace, device).text);
    fputs("</p></section>\n", file);
}

static void add_finding(FILE *file, const struct subject *subject, const struct overlap *overlap,
                        const struct finding *finding)
{
    const struct trace *trace = subject->model->trace;
    const struct wait *example = &finding->evidence.example;
    char *headline = finding_headline(subject->model, overlap, finding);
    char *note = note_of_wait(subject->model, example);
    char *help = help_for_finding(subject->model, finding);
    char *data = data_of_finding(subject->model, finding);
    add(file, "<li class=\"finding@\"><button><b>@</b>: @</button>\n",
        finding < overlap->findings.items + OPEN_FINDINGS ? "" : " later",
        cause_info(finding->cause)->name, headline);
    uint32_t site = wait_site(subject->model, example);
    for (size_t i = 0; i < finding->parts.all.count && i < SHOWN_PARTS; i++) {
        char *part = part_text(trace, &finding->parts.all.items[i]);
        add(file, "<p><span>@</span>@</p>\n",
            words_duration(finding->parts.all.items[i].time_ns).text, part);
        free(part);
    }
    if (site != NONE && !finding->parts.all.count) {
        char *place = site_text(&trace->sites.items[site]);
        add(file, "<p><span>@</span>@ <code>@</code></p>\n",
            wait_preposition(subject->model, example), place, trace->sites.items[site].source);
        free(place);
    }
    if (finding->range != NONE && (example->held_outside || site == NONE))
        add(file, "<p><span>range</span>@</p>\n",
            trace->names.items[trace->ranges.items[finding->range].name].text);
    add(file, "<p><span>note</span>@</p>\n", note);
    if (*finding_caveat(finding).text)
        add(file, "<p><span>note</span>@</p>\n", finding_caveat(finding).text);
    if (data)
        add(file, "<p><span>data</span>@</p>\n", data);
    free(data);
    add(file, "<p><span>help</span>@</p></li>\n", help);
    free(headline);
    free(note);
    free(help);
}

static size_t add_findings(FILE *file, const struct subject *subject, const struct overlap *overlap)
{
    size_t count = 0;
    fputs("<h2>Findings</h2>\n<ol>\n", file);
    array_each (finding, &overlap->findings) {
        if (finding->standing == STANDING_MINOR || count == MOST_FINDINGS)
            break;
        add_finding(file, subject, overlap, finding);
        count++;
    }
    fputs("</ol>\n", file);
    if (!count)
        add(file, "<p>@</p>\n", no_findings_meaning(subject, overlap));
    return count;
}

static void add_cell(FILE *file, double value, const char *text)
{
    add(file, "<td data-value=\"@\">@", words_of("%.15g", value).text, text);
}

static void add_kernel(FILE *file, const struct kernel_stats *row, int64_t total_ns)
{
    const struct footprint *footprint = row->footprint;
    bool is_known = footprint->occupancy.is_exact;
    double waves = is_known ? (double)footprint->blocks / (double)footprint->wave_blocks : 0;
    int64_t mean_ns = row->total_ns / row->count;
    add(file, "<tr><td title=\"@\">@", row->name, words_cut(row->short_name, 120).text);
    add_cell(file, (double)row->total_ns, words_duration(row->total_ns).text);
    add_cell(file, (double)row->total_ns, words_share(row->total_ns, total_ns).text);
    add_cell(file, (double)row->count, words_of("%" PRId64, row->count).text);
    add_cell(file, (double)mean_ns, words_duration(mean_ns).text);
    add_cell(file, (double)row->shape->registers, words_of("%" PRId64, row->shape->registers).text);
    add_cell(file, footprint->occupancy.fraction,
             is_known ? words_of("%.0f%%", 100 * footprint->occupancy.fraction).text : "-");
    add(file, "<td>@", is_known ? limiter_name(footprint->occupancy.limiter) : "-");
    add_cell(file, waves, is_known ? words_waves(footprint).text : "-");
    fputc('\n', file);
}

static void add_kernels(FILE *file, const struct subject *subject)
{
    static const char *const headings[] = {"kernel",    "total",     "share",   "count", "mean",
                                           "registers", "occupancy", "limiter", "waves"};
    struct kernel_table table;
    struct shape_time *times = subject_shape_times(subject);
    kernels_analyse(&table, subject->model, times, 0);
    free(times);
    fputs("<h2>Kernels</h2>\n<table id=kernels><thead><tr>", file);
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        add(file, i == 1 ? "<th aria-sort=descending><button>@</button>" : "<th><button>@</button>",
            headings[i]);
    fputs("<tbody>\n", file);
    for (size_t i = 0; i < table.rows.count && i < MOST_KERNELS; i++)
        add_kernel(file, &table.rows.items[i], table.total_ns);
    fputs("</table>\n", file);
    if (table.rows.count > MOST_KERNELS)
        fprintf(file, "<p>\"ktrace kernels\" lists %zu more.</p>\n",
                table.rows.count - MOST_KERNELS);
    kernels_free(&table);
}

static void add_analysis(FILE *file, const struct subject *subject, const struct overlap *overlap)
{
    array_each (device, &overlap->devices)
        add_device(file, subject->model->trace, device);
    size_t findings = add_findings(file, subject, overlap);
    fputs("<section id=timeline><h2>Timeline</h2><noscript>The timeline needs "
          "JavaScript.</noscript>\n"
          "<p id=caption aria-live=polite></p>\n"
          "<div id=viewport><div id=rows><canvas id=canvas tabindex=0 role=img "
          "aria-label=Timeline></canvas></div></div>\n"
          "<p id=legend class=key></p>\n"
          "<p class=key>Zoom: wheel, W and S. Pan: drag, A and D, arrows. Whole trace: 0. Click an "
          "operation for its blocker.</p>"
          "</section><div id=tip hidden></div>\n",
          file);
    if (subject->census)
        fputs("<p>The timeline holds only the pieces that were replayed. For another part, make "
              "the report with --from and --to.</p>\n",
              file);
    add_kernels(file, subject);
    fputs("<script id=data type=application/octet-stream>", file);
    FILE *text = filter_base64(file);
    FILE *packed = filter_gzip(text);
    render_report_data(packed, subject, overlap, findings);
    fclose(packed);
    fclose(text);
    fprintf(file, "</script>\n<script>\n%s</script>\n", report_script);
}

bool render_report(FILE *file, const struct subject *subject)
{
    const char *name = basename(subject->name);
    add(file,
        "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
        "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; script-src "
        "'unsafe-inline'; style-src 'unsafe-inline'\">\n"
        "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n<title>ktrace: "
        "@</title>\n",
        name);
    fprintf(file, "<style>\n%s</style>\n", report_style);
    add(file,
        "<header><h1>ktrace <span>@</span></h1><button id=theme hidden>Light or "
        "dark</button></header>\n",
        name);
    array_each (warning, &subject->health->warnings)
        add(file, "<p class=warning><b>warning</b> @</p>\n", *warning);
    struct overlap overlap;
    overlap_analyse(&overlap, subject->model, subject->selected, subject->census);
    if (overlap.devices.count)
        add_analysis(file, subject, &overlap);
    else
        fprintf(file, "<p>No GPU work in this %s.</p>\n",
                subject->is_filtered ? "selection" : "trace");
    overlap_free(&overlap);
    fputs("</html>\n", file);
    return true;
}
