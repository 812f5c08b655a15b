/* The words are those of the other commands, diverted to the page. All but the drawings is plain
 * HTML, which shows where scripts are off, as in a ticket's preview. */
#include "viewer-cli/render/page/report.h"
#include "viewer-cli/render/phrases/common.h"

#include "viewer-cli/job/notes.h"
#include "viewer-cli/render/answers/finding.h"
#include "viewer-cli/render/answers/overlap.h"
#include "viewer-cli/render/answers/verdict.h"
#include "viewer-cli/render/job/job.h"
#include "viewer-cli/render/job/job_words.h"
#include "viewer-cli/render/job/ranks.h"
#include "viewer-cli/render/output/markup.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/page/report_data.h"
#include "viewer-cli/render/page/report_diff.h"
#include "viewer-cli/render/page/report_job.h"
#include "viewer-cli/render/page/report_memory.h"
#include "viewer-cli/render/page/report_roofline.h"
#include "viewer-cli/render/page/report_stalls.h"
#include "viewer-cli/render/page/report_tables.h"
#include "viewer-cli/render/phrases/note.h"

#include <inttypes.h>
#include <string.h>

extern const char report_style[], report_script[], report_timeline[];

enum {
    MOST_FINDINGS = 12,
};

/* The bar is of the time that the verdict is about. */
static void add_device(FILE *file, const struct model *model, const struct overlap *overlap,
                       const struct device_overlap *device)
{
    const struct usage *steady = &device->steady;
    int64_t span_ns = usage_recorded_span(steady);
    const int64_t parts_ns[] = {span_ns - steady->busy_ns, steady->busy_ns - steady->overlap_ns,
                                steady->overlap_ns};
    static const char *const parts[] = {"idle", "one stream", "overlapped"};
    fprintf(file, "<section class=device data-gpu=%" PRId64 "><div class=verdict>\n",
            model->trace->devices.items[device->device].id);
    render_verdict_text(model, overlap, device);
    fputs("</div><div class=split aria-hidden=true>", file);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        fprintf(file, "<i class=part%zu style=\"flex:%.4f\"></i>", i,
                1000 * (double)parts_ns[i] / (double)max64(span_ns, 1));
    fprintf(file, "</div><p class=key><span>%s%s:</span> ",
            steady->span_ns < device->whole.span_ns ? "The steady state" : "All of it",
            steady->paused_ns ? ", without its pauses" : "");
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        markup_add(file, "<span><i class=part@></i>@ @</span> ", words_of("%zu", i).text, parts[i],
                   words_share(parts_ns[i], span_ns).text);
    fputs("</p></section>\n", file);
}

static void add_findings(FILE *file, const struct subject *subject, const struct overlap *overlap,
                         const struct preview *previews, size_t count,
                         const struct report_stalls *stalls)
{
    fputs("<section id=findings><h2>Findings</h2>\n", file);
    render_findings_lead(subject, overlap);
    for (size_t rank = 0; rank < count; rank++) {
        const struct wait *typical = &previews[rank].example;
        char *note = note_of_wait(subject->model, typical);
        fputs("<div class=finding>\n", file);
        render_finding_text(subject, overlap, &overlap->findings.items[rank], rank + 1, false);
        if (typical->op != overlap->findings.items[rank].evidence.example.op)
            text_wrapped(STYLE_FAINT, " typical: ", "%s", note);
        fprintf(file,
                "<p class=\"under show\"><a href=\"#finding=%zu\">Show a typical one on the "
                "timeline</a></p>",
                rank + 1);
        struct words address = report_stalls_finding_address(stalls, subject->model->trace,
                                                             &overlap->findings.items[rank]);
        if (*address.text)
            markup_add(file, "<p class=under><a href=\"#@\">Show the kernel's stalls</a></p>",
                       address.text);
        fputs("</div>\n", file);
        free(note);
    }
    render_findings_close(subject->model, overlap, count);
    fputs("</section>\n", file);
}

static void add_other_traces(FILE *file, const struct subject *subject, struct interval opening)
{
    struct other_trace traces[MOST_OTHER_TRACES];
    size_t count = report_job_other_traces(traces, subject, opening);
    for (size_t i = 0; i < count; i++)
        subject->others->add(subject->others->context, file, traces[i].path, traces[i].window);
    if (subject->others->diff)
        fputs(subject->others->diff->before_data, file);
}

static void add_analysis(FILE *file, const struct subject *subject, const struct overlap *overlap)
{
    size_t count = (size_t)min64((int64_t)findings_major_count(overlap), MOST_FINDINGS);
    struct preview *previews = memory_zeroed(count, sizeof *previews);
    for (size_t rank = 0; rank < count; rank++)
        previews[rank] =
            preview_of(subject->model, subject->selected, overlap, &overlap->findings.items[rank]);
    array_each (device, &overlap->devices)
        add_device(file, subject->model, overlap, device);
    const struct trace *trace = subject->model->trace;
    struct kernel_table kernels = report_kernels_of(subject);
    struct report_stalls stalls = report_stalls_of(trace, &kernels, overlap->findings.items, count);
    add_findings(file, subject, overlap, previews, count, &stalls);
    fputs(report_timeline, file);
    if (subject->segments)
        text_line("The timeline and the flame graphs hold only the pieces that were replayed. For "
                  "another part, make the report with --from and --to.");
    render_report_memory(file, subject);
    render_report_rooflines(file, trace, &kernels, &stalls);
    render_report_stalls(file, trace, &stalls);
    render_report_tables(file, subject, &kernels, &stalls);
    report_stalls_free(&stalls);
    kernels_free(&kernels);
    add_other_traces(file, subject, render_report_data(file, subject, overlap, previews, count));
    fprintf(file, "<script>\n%s</script>\n", report_script);
    for (size_t rank = 0; rank < count; rank++)
        tracks_free(&previews[rank].predicted);
    free(previews);
}

static bool is_of_several_files(const struct subject *subject)
{
    return subject->job && subject->job->job->files.count > 1;
}

static void add_job(FILE *file, const struct subject *subject)
{
    fputs("<section id=job>\n", file);
    render_job_health(subject->job->job, false, false);
    render_ranks_text(subject->job);
    fputs("<p id=map-key class=key></p><canvas id=map hidden role=img aria-label=\"Ranks by "
          "steps\"></canvas></section>\n",
          file);
    uint32_t own = report_job_own_rank(subject);
    if (is_of_several_files(subject) && own != NONE)
        markup_add(file,
                   "<h2>The verdict, findings and tables below are of @ <span class=faint>in "
                   "@</span></h2>\n",
                   words_rank(&subject->job->job->ranks.items[own]).text, subject->name);
}

/* A job's page opens with the job, and any other with its GPUs' time. */
static void add_opening(FILE *file, const struct subject *subject, const struct overlap *overlap)
{
    const struct report_diff *diff = subject->others->diff;
    time_bar_list bars = time_bars_of(subject->model->trace, overlap);
    if (diff)
        render_report_diff(file, diff, subject->name, &bars);
    if (subject->job)
        add_job(file, subject);
    if (!diff && bars.count) {
        fputs("<section id=time><h2>Where the time went</h2>\n", file);
        array_each (bar, &bars)
            render_time_bar(file, bar,
                            (struct time_bar_view){.lead = "", .width = 1, .is_own = true});
        fputs("</section>\n", file);
    }
    time_bars_free(&bars);
    array_each (warning, &subject->health->warnings)
        if (!diff && (!subject->job || !notes_have_said(subject->job->job, *warning)))
            text_wrapped(STYLE_WARNING, "warning: ", "%s", *warning);
}

/* Returns a new string. */
static char *title_of(const struct subject *subject)
{
    if (subject->others->diff)
        return text_format("%s against %s", basename(subject->name),
                           basename(subject->others->diff->before_name));
    return is_of_several_files(subject)
               ? text_format("a job of %zu ranks", subject->job->job->ranks.count)
               : text_copy(basename(subject->name));
}

bool render_report(FILE *file, const struct subject *subject)
{
    char *name = title_of(subject);
    markup_add(
        file,
        "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
        "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; script-src "
        "'unsafe-inline'; style-src 'unsafe-inline'\">\n"
        "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n<title>ktrace: "
        "@</title>\n",
        name);
    fprintf(file, "<style>\n%s</style>\n", report_style);
    markup_add(file,
               "<header><h1>ktrace <span>@</span></h1><button id=theme hidden>Light or "
               "dark</button></header>\n",
               name);
    free(name);
    text_divert(file);
    if (!subject->job)
        render_failure_text(subject->health);
    if (subject->filters && *subject->filters)
        text_wrapped(STYLE_STRONG, "filters: ", "%s", subject->filters);
    struct overlap overlap;
    overlap_analyse(&overlap, subject->totals);
    add_opening(file, subject, &overlap);
    if (overlap.devices.count) {
        add_analysis(file, subject, &overlap);
    } else {
        render_no_work(subject);
        render_report_memory(file, subject);
    }
    overlap_free(&overlap);
    text_divert(NULL);
    fputs("</html>\n", file);
    return true;
}
