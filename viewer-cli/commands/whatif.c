#include "viewer-cli/render/answers/whatif.h"

#include "viewer-cli/commands/changes.h"
#include "viewer-cli/commands/job_study.h"
#include "viewer-cli/render/job/job_forecast.h"

#include <inttypes.h>

struct question {
    struct scenario plain;
    int64_t rank; /* -1 for all */
    struct job_forecast wanted;
};

static void print_prediction(struct invocation *invocation, const struct subject *subject,
                             struct scenario *scenario)
{
    scenario->scope = subject->selected;
    scenario->first_op = selection_first(subject->model, subject->selected);
    struct whatif whatif = {0};
    if (scenario->first_op != NONE)
        whatif_analyse(&whatif, subject->totals, scenario);
    if (invocation->as_json) {
        render_whatif_json(subject, scenario, &whatif);
    } else if (scenario->first_op != NONE) {
        render_whatif_text(subject, scenario, &whatif);
    } else {
        render_new_health_text(subject);
        render_no_work(subject);
    }
    whatif_free(&whatif);
}

/* A long trace's excerpt is chosen for the kernels that change. Its calls are known only then. */
static int report_trace(struct invocation *invocation, const struct study *study, void *question)
{
    struct subject subject = study->subject;
    struct changes changes = {.scenario = ((const struct question *)question)->plain};
    struct totals totals = {0};
    int status = STATUS_USAGE;
    if (changes_read_kernels(invocation, study->trace, &changes)) {
        struct totals_order order = {.has_replays = true, .scales = changes.scenario.scales};
        if (!subject_add_up(&subject, &totals, order))
            status = STATUS_BAD_INPUT;
        else if (changes_read_sites(invocation, subject.model, &changes))
            status = STATUS_DONE;
    }
    if (status == STATUS_DONE)
        print_prediction(invocation, &subject, &changes.scenario);
    changes_free(&changes);
    totals_free(&totals);
    return status;
}

/* Reads the options anew for each segment of a trace. */
struct option_reader {
    const struct invocation *invocation;
    const struct question *question;
    struct changes changes; /* for the segment at hand */
    bool *has_fit;          /* by option: it named something in some segment */
    struct error error;     /* of one that has not; or empty */
};

static void try_options(struct option_reader *reader, const struct model *model)
{
    reader->error.text[0] = '\0';
    for (size_t i = 0; i < reader->invocation->options.count; i++) {
        struct invocation one = {
            .options = {.items = &reader->invocation->options.items[i], .count = 1}};
        struct changes changes = {0};
        reader->has_fit[i] =
            reader->has_fit[i] || (changes_read_kernels(&one, model->trace, &changes) &&
                                   changes_read_sites(&one, model, &changes));
        if (!reader->has_fit[i])
            reader->error = one.error;
        changes_free(&changes);
    }
}

static const struct scenario *scenario_for(void *context, const struct model *model)
{
    struct option_reader *reader = context;
    const struct scenario *scenario = &reader->changes.scenario;
    struct invocation all = {.options = reader->invocation->options};
    try_options(reader, model);
    changes_free(&reader->changes);
    reader->changes = (struct changes){.scenario = reader->question->plain};
    changes_read_kernels(&all, model->trace, &reader->changes);
    changes_read_sites(&all, model, &reader->changes);
    bool changes_anything = scenario->removed || scenario->removed_at_targets ||
                            scenario->connections || scenario->scales || scenario->priorities;
    return changes_anything ? scenario : NULL;
}

/* A kernel or a site may exist on some ranks only, as on one stage of a pipeline. */
static bool summarize(struct invocation *invocation, struct survey_order order, void *question,
                      struct summary *summary)
{
    struct option_reader reader = {.invocation = invocation,
                                   .question = question,
                                   .has_fit =
                                       memory_zeroed(invocation->options.count, sizeof(bool))};
    order.scenario_for = scenario_for;
    order.context = &reader;
    order.changed_rank = reader.question->rank;
    bool ok = survey_trace(summary, &order);
    free(summary->scenario_error);
    summary->scenario_error = text_copy(reader.error.text);
    changes_free(&reader.changes);
    free(reader.has_fit);
    return ok;
}

static bool check(struct invocation *invocation, const struct job *job, void *context)
{
    struct question *question = context;
    const char *scenario_error = NULL;
    array_each (rank, &job->ranks) {
        if (question->rank >= 0 && rank->own->is.rank != question->rank)
            continue;
        if (question->rank >= 0)
            question->wanted.only_rank = (uint32_t)(rank - job->ranks.items);
        scenario_error = !scenario_error || !*rank->file->scenario_error
                             ? rank->file->scenario_error
                             : scenario_error;
    }
    if (!job->matched)
        return fail(&invocation->error,
                    "there is no job to replay: that needs the same collectives "
                    "from two ranks or more");
    if (!scenario_error)
        return fail(&invocation->error,
                    "the job has no rank %" PRId64 "; \"ktrace ranks\" lists them", question->rank);
    return !*scenario_error || fail(&invocation->error, "%s", scenario_error);
}

static void report_job(struct invocation *invocation, const struct job_verdict *verdict,
                       void *context)
{
    struct job_forecast forecast =
        job_verdict_forecast(verdict, ((const struct question *)context)->wanted);
    (invocation->as_json ? render_job_forecast_json : render_job_forecast_text)(verdict, &forecast);
}

static int run(struct invocation *invocation)
{
    struct question question = {.rank = -1, .wanted.only_rank = NONE};
    if (!changes_read_plain(invocation, &question.plain) ||
        !option_integer(invocation, "rank", 0, &question.rank))
        return STATUS_USAGE;
    question.wanted.removes_late_rank = question.plain.removed & CAUSE_BIT(CAUSE_LATE_RANK);
    question.plain.removed &= ~CAUSE_BIT(CAUSE_LATE_RANK);
    bool needs_job = question.wanted.removes_late_rank || question.rank >= 0;
    return job_study_run(invocation,
                         &(struct job_study){.command = "whatif",
                                             .summarize = summarize,
                                             .check = check,
                                             .report_job = report_job,
                                             .report_trace = needs_job ? NULL : report_trace,
                                             .context = &question});
}

const struct command whatif_command = {
    .name = "whatif",
    .operands = "[TRACE...]",
    .most_operands = INT_MAX,
    .traits = COMMAND_SUMMARY,
    .summary = "predict what a change would gain",
    .details =
        "Replays the trace with changes, which combine, and predicts the span with a range. "
        "Room on the SMs, channels and copy engines still bind. The ranks of a job are replayed "
        "together, and for those --remove takes late-rank. TRACE defaults to trace.db.",
    .example = "ktrace whatif trace.db --remove pageable-copy --streams 4",
    .options =
        (const struct option_spec[]){
            {.name = "remove",
             .value = "CAUSE,...",
             .help = "give these causes their fix; see \"ktrace explain\""},
            {.name = "at",
             .value = "SITE",
             .help = "remove them only there: FILE:LINE, a function, a CUDA call or a kernel"},
            {.name = "independent",
             .value = "SITE|all",
             .help = "take the work there to share no data, whatever it names"},
            {.name = "streams",
             .value = "N",
             .help = "deal each stream's chains, or its repeats, over N streams"},
            {.name = "scale",
             .value = "KERNEL=FACTOR",
             .help = "multiply a kernel's duration; * and ? match"},
            {.name = "connections", .value = "N", .help = "as with CUDA_DEVICE_MAX_CONNECTIONS=N"},
            {.name = "priority",
             .value = "STREAM=high",
             .help = "give a stream the highest priority, or with low the lowest"},
            {.name = "rank", .value = "N", .help = "make the changes on this rank of a job alone"},
            DASK_OPTION,
            SUMMARY_OPTION,
            {0},
        },
    .run = run,
};
