#include "viewer-cli/render/page/report.h"

#include "viewer-cli/commands/inputs.h"
#include "viewer-cli/commands/output.h"
#include "viewer-cli/commands/summaries.h"
#include "viewer-cli/job/job_build.h"
#include "viewer-cli/job/survey.h"
#include "viewer-cli/job/verdict.h"
#include "viewer-cli/render/page/report_data.h"
#include "viewer-cli/render/page/report_diff.h"
#include "viewer-cli/render/page/report_memory.h"

#define DEFAULT_PATH "report.html"

struct page {
    struct invocation *invocation;
    struct report_diff *diff; /* or NULL */
    struct job job;
    struct job_verdict verdict; /* its job is NULL unless the traces are of one */
};

static int find_job(struct invocation *invocation, struct page *page)
{
    summary_list summaries = {0};
    int status = summaries_gather(invocation, "ranks", &summaries);
    if (status != STATUS_DONE)
        return status;
    job_build(&page->job, &summaries);
    job_verdict_find(&page->verdict, &page->job);
    if (!job_verdict_sees_job(&page->verdict)) {
        job_verdict_free(&page->verdict);
        page->verdict.job = NULL;
    }
    return STATUS_DONE;
}

struct other {
    FILE *file;
    const struct page *page;
};

static int write_other(struct invocation *invocation, const struct study *study, void *context)
{
    (void)invocation;
    const struct other *other = context;
    struct subject subject = study->subject;
    subject.job = &other->page->verdict;
    struct totals totals;
    if (subject_add_up(&subject, &totals, (struct totals_order){.has_replays = subject.segments}))
        render_report_other_data(other->file, &subject);
    totals_free(&totals);
    return STATUS_DONE;
}

/* The page itself says which ranks it lacks. */
static void add_other(void *context, FILE *file, const char *path, struct interval window)
{
    const struct page *page = context;
    study_window(page->invocation, path, window, write_other,
                 &(struct other){.file = file, .page = page});
    page->invocation->error.text[0] = '\0';
}

/* The subject needs totals. */
static int write_with_memory(struct invocation *invocation, const struct study *study,
                             struct subject subject)
{
    struct memory_use use;
    struct error error = {0};
    bool is_read = memory_use_find(&use,
                                   (struct memory_order){.database = study->database,
                                                         .filter = study->filter,
                                                         .totals = subject.totals},
                                   &error);
    subject.memory = &(struct report_memory){
        .use = is_read ? &use : NULL, .error = error.text, .shortage = study->shortage};
    int status = output_write(invocation,
                              &(struct output_format){.default_path = DEFAULT_PATH,
                                                      .next_step = "open it in a browser",
                                                      .render = render_report},
                              &subject);
    memory_use_free(&use);
    return status;
}

static int write_page(struct invocation *invocation, const struct study *study, void *context)
{
    struct page *page = context;
    if (!page->job.files.count && survey_may_see_job(study->model) &&
        find_job(invocation, page) != STATUS_DONE)
        invocation->error.text[0] = '\0';
    char *filters = options_filter_text(invocation);
    struct subject subject = study->subject;
    subject.filters = filters;
    subject.others = &(struct report_others){.add = add_other, .context = page, .diff = page->diff};
    subject.job = page->verdict.job ? &page->verdict : NULL;
    struct totals totals;
    int status = STATUS_BAD_INPUT;
    if (subject_add_up(&subject, &totals, (struct totals_order){.has_replays = true}))
        status = write_with_memory(invocation, study, subject);
    totals_free(&totals);
    free(filters);
    return status;
}

/* A job's page is about the rank that the others wait for, or else of the first. */
static int report_on(struct invocation *invocation, const path_list *paths, struct page *page)
{
    array_each (input, paths)
        if (!output_spares(invocation, output_path(invocation, DEFAULT_PATH), *input))
            return STATUS_USAGE;
    const char *path = paths->items[0];
    if (paths->count > 1) {
        int status = find_job(invocation, page);
        if (status != STATUS_DONE)
            return status;
        if (!page->verdict.job)
            return refuse(invocation, STATUS_USAGE,
                          "%s holds %zu traces that are not of one job; name one, such as %s",
                          invocation->operands[0], paths->count, path);
        const struct stragglers *found = &page->verdict.stragglers;
        path = page->job.ranks.items[found->late.count ? found->late.items[0] : 0].file->path;
    }
    return study_file(invocation, path, write_page, page);
}

static int read_before(struct invocation *invocation, const struct study *study, void *context)
{
    (void)invocation;
    struct report_diff *diff = context;
    struct subject subject = study->subject;
    struct totals totals;
    bool ok = subject_add_up(&subject, &totals, (struct totals_order){.has_replays = true});
    if (ok)
        report_diff_set_before(diff, &subject);
    totals_free(&totals);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

/* Apart from the diff, the page is that of the second operand alone. */
static int compare(struct invocation *invocation, struct page *page)
{
    const char *before = invocation->operands[0];
    if (!output_spares(invocation, output_path(invocation, DEFAULT_PATH), before))
        return STATUS_USAGE;
    int status = study_summarize(invocation, before, &page->diff->before);
    if (status == STATUS_DONE)
        status = study_summarize(invocation, invocation->operands[1], &page->diff->after);
    if (status == STATUS_DONE)
        status = study_file(invocation, before, read_before, page->diff);
    invocation->operands++;
    invocation->operand_count--;
    if (status == STATUS_DONE)
        status = study_file(invocation, invocation->operands[0], write_page, page);
    invocation->operands--;
    invocation->operand_count++;
    return status;
}

static int run(struct invocation *invocation)
{
    path_list paths = {0};
    struct report_diff diff = {0};
    struct page page = {.invocation = invocation,
                        .diff = invocation->operand_count == 2 ? &diff : NULL};
    int status = page.diff                                ? compare(invocation, &page)
                 : inputs_list(invocation, false, &paths) ? report_on(invocation, &paths, &page)
                                                          : STATUS_BAD_INPUT;
    if (page.verdict.job)
        job_verdict_free(&page.verdict);
    job_free(&page.job);
    report_diff_free(&diff);
    folder_free(&paths);
    return status;
}

const struct command report_command = {
    .name = "report",
    .operands = "[TRACE | BEFORE AFTER]",
    .most_operands = 2,
    .traits = COMMAND_JSON | COMMAND_FILTERS,
    .summary = "the findings and the timeline, as one HTML file",
    .details = "Writes a page that works offline: where the time went, the verdict, the findings, "
               "a timeline that explains what is selected, flame graphs, memory over time, a "
               "roofline, kernels' source with their stalls, and the kernels and copies. For a "
               "job's folder, it also has a map of the ranks, and shows the late one beside "
               "another. For two traces, it begins with what changed, and shows both timelines. "
               "TRACE defaults to trace.db.",
    .example = "ktrace report trace.db -o report.html",
    .options = (const struct option_spec[]){{.name = "output",
                                             .is_parent_s = true,
                                             .value = "FILE",
                                             .help = "the page to write (default report.html)",
                                             .letter = 'o'},
                                            {0}},
    .run = run,
};
