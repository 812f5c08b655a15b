#include "viewer-cli/render/job/job.h"

#include "viewer-cli/render/job/hang.h"
#include "viewer-cli/render/job/job_words.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/phrases/common.h"

#include <inttypes.h>

enum {
    SHOWN_LINKS = 3
};

void render_job_health(const struct job *job, bool with_all, bool as_json)
{
    struct health health = health_summary(&job->health);
    if (!as_json) {
        render_failure_text(&health);
        *health.failure = '\0';
    }
    array_each (note, &job->notes) {
        if (as_json)
            array_push(&health.warnings, *note);
        else
            text_wrapped(STYLE_WARNING, "warning: ", "%s", *note);
    }
    for (size_t i = 0; i < (with_all ? job->health.warnings.count : job->shared.count); i++)
        array_push(&health.warnings,
                   (with_all ? job->health.warnings.items : job->shared.items)[i]);
    (as_json ? render_health_json : render_health_text)(&health);
    if (!as_json && job->notes.count && !health.warnings.count)
        text_blank();
    array_free(&health.warnings);
}

/* Returns a new string, or NULL. */
static char *describe_reason(const struct stragglers *found)
{
    const struct time_use *use = found->use;
    struct words excess = words_duration(found->excess_ns);
    struct words kernel = words_cut(use ? use->name : "", 60);
    if (found->reason == REASON_BEHIND)
        return text_copy("it was already behind when its recording began");
    if (!use)
        return found->pattern == PATTERN_CHANGING
                   ? text_copy("their GPUs' work differs from step to step, as with uneven batches")
                   : NULL;
    if (found->pattern == PATTERN_CHANGING)
        return text_format("%s of that began with a GPU that idled on %s%s", excess.text,
                           cause_info(use->cause)->name, use->name);
    if (found->reason == REASON_IDLE)
        return text_format("its GPU idled for %s more than its peers' on %s%s", excess.text,
                           cause_info(use->cause)->name, use->name);
    if (found->reason == REASON_SLOW_GPU)
        return text_format("its GPU is slow: the same launches took %.2f times as long as on its "
                           "peers. Look at its clocks and temperature, and at what else runs on it",
                           found->slowdown);
    return text_format(
        "its GPU ran `%s` for %s longer than its peers' did, %s", kernel.text, excess.text,
        found->reason == REASON_MORE_WORK ? "on more or larger grids" : "in the same launches");
}

static void print_heading(const struct job_verdict *verdict)
{
    const struct job *job = verdict->job;
    double in_ns = 0;
    double waited_ns = 0;
    double steady_ns = 0;
    for (size_t rank = 0; rank < job->ranks.count; rank++) {
        const struct account *account = &verdict->accounts[rank];
        in_ns += (double)account->in_collectives_ns;
        waited_ns += (double)account->waited_ns;
        steady_ns += account->compared ? (double)rank_steady_ns(job->ranks.items[rank].own) : 0;
    }
    text_wrapped(STYLE_STRONG, "job: ", "%zu ranks, %s, %s.  waiting in them %s, transfer %s",
                 job->ranks.count, words_duration(verdict->span_ns).text,
                 words_count(job->matched, "collective", "collectives").text,
                 words_share((int64_t)waited_ns, (int64_t)steady_ns).text,
                 words_share((int64_t)(in_ns - waited_ns), (int64_t)steady_ns).text);
}

static void print_stragglers(const struct job_verdict *verdict)
{
    const struct job *job = verdict->job;
    const struct stragglers *found = &verdict->stragglers;
    struct words waited = words_of("%s (%s)", words_duration(found->kept_waiting_ns).text,
                                   words_share(found->kept_waiting_ns, found->steady_ns).text);
    if (found->pattern == PATTERN_CHANGING)
        text_wrapped(STYLE_BAD, "the late rank changes: ",
                     "no rank stands out, but their delays kept each waiting for %s", waited.text);
    else
        text_wrapped(
            STYLE_BAD,
            found->late.count > 1
                ? "some ranks are late: "
                : words_of("%s is late: ", words_rank(&job->ranks.items[found->late.items[0]]).text)
                      .text,
            "delays that began %s%s %s kept each other rank waiting for %s",
            found->late.count > 1 ? "on " : "there",
            found->late.count > 1 ? words_ranks(job, found->late.items, found->late.count).text
                                  : "",
            found->pattern == PATTERN_ALWAYS ? "all through the run" : "at times", waited.text);
    char *note = describe_reason(found);
    if (note && found->late.count > 1)
        text_wrapped(STYLE_FAINT, "   note: ", "%s is the worst, and %s",
                     words_rank(&job->ranks.items[found->late.items[0]]).text, note);
    else if (note)
        text_wrapped(STYLE_FAINT, "   note: ", "%s", note);
    free(note);
    if (found->reason != REASON_BEHIND)
        text_wrapped(STYLE_FAINT,
                     "   gain: ", "at its peers' pace, the job would take %s (%s) less",
                     words_duration(max64(verdict->gain_ns, 0)).text,
                     words_share(max64(verdict->gain_ns, 0), verdict->span_ns).text);
    if (!found->late.count)
        return;
    const struct job_rank *worst = &job->ranks.items[found->late.items[0]];
    char *path = text_shell_word(worst->file->path);
    text_styled(stdout, STYLE_FAINT, "   more: ");
    text_line("ktrace overlap %s --%s %" PRId64, path,
              worst->own->is.device < 0 ? "process" : "device",
              worst->own->is.device < 0 ? worst->own->is.pid : worst->own->is.device);
    free(path);
}

static void print_slow_links(const struct job_verdict *verdict)
{
    const struct transfers *transfers = &verdict->transfers;
    size_t count = 0;
    array_each (transfer, &transfers->all)
        if (transfer->lost_ns && count++ < SHOWN_LINKS)
            text_wrapped(
                STYLE_BAD, "a link is slow: ",
                "each %s of %s runs at %s, and those of other groups at %s. That took %s more",
                words_collective(transfer->kind, transfer->bytes).text,
                words_group(verdict->job, transfer->group).text,
                words_bandwidth(transfer->bus_bytes_per_ns).text,
                words_bandwidth(transfer->others_bytes_per_ns).text,
                words_duration(transfer->lost_ns).text);
    if (count > SHOWN_LINKS)
        text_line("   (and %zu more, in --json)", count - SHOWN_LINKS);
    if (transfers->slow_rank != NONE)
        text_wrapped(STYLE_FAINT, "   note: ", "only %s is in all the slow groups",
                     words_rank(&verdict->job->ranks.items[transfers->slow_rank]).text);
}

void render_job_text(const struct job_verdict *verdict)
{
    const struct job *job = verdict->job;
    render_hang_text(job, &verdict->hang);
    if (!job->matched) {
        if (!verdict->hang.kind)
            text_line("There is no telling who is late: that needs the same collectives from two "
                      "ranks or more.");
        return;
    }
    print_heading(verdict);
    if (verdict->stragglers.pattern)
        print_stragglers(verdict);
    else
        text_line("No rank stands out as late.");
    print_slow_links(verdict);
}

static void reason_json(const struct stragglers *found)
{
    static const char *const reasons[REASON_COUNT] = {NULL,        "idle",        "slow-gpu",
                                                      "more-work", "longer-work", "behind"};
    const struct time_use *use = found->use;
    char *note = describe_reason(found);
    json_int("kept_waiting_ns", found->kept_waiting_ns);
    json_text("reason", reasons[found->reason]);
    json_text("cause", use && use->cause ? cause_info(use->cause)->name : NULL);
    json_text("site", use && *use->site ? use->site : NULL);
    json_text("note", note);
    free(note);
}

static void stragglers_json(const struct job_verdict *verdict)
{
    static const char *const patterns[] = {"none", "always", "at-times", "changing"};
    const struct stragglers *found = &verdict->stragglers;
    json_text("pattern", patterns[found->pattern]);
    json_int("gain_ns", max64(verdict->gain_ns, 0));
    if (found->late.count) {
        json_object("late");
        render_rank_json(&verdict->job->ranks.items[found->late.items[0]]);
        reason_json(found);
        json_array("others");
        for (size_t i = 1; i < found->late.count; i++) {
            json_object(NULL);
            render_rank_json(&verdict->job->ranks.items[found->late.items[i]]);
            json_object_end();
        }
        json_array_end();
        json_object_end();
    } else {
        json_null("late");
    }
    if (found->pattern == PATTERN_CHANGING) {
        json_object("changing");
        reason_json(found);
        json_object_end();
    } else {
        json_null("changing");
    }
}

static void slow_links_json(const struct job_verdict *verdict)
{
    json_array("slow_links");
    array_each (transfer, &verdict->transfers.all) {
        if (!transfer->lost_ns)
            continue;
        json_object(NULL);
        render_transfer_json(verdict->job, transfer);
        json_real("others_bus_gb_per_s", transfer->others_bytes_per_ns);
        json_int("lost_ns", transfer->lost_ns);
        json_object_end();
    }
    json_array_end();
}

void render_job_fields_json(const struct job_verdict *verdict)
{
    const struct job *job = verdict->job;
    json_int("span_ns", verdict->span_ns);
    json_int("matched", job->matched);
    json_int("unmatched_kernels", job->unmatched);
    json_int("assumed_kernels", job->assumed);
    json_ints("missing_ranks", job->missing.items, (int)job->missing.count);
    stragglers_json(verdict);
    slow_links_json(verdict);
    render_hang_json(job, &verdict->hang);
}

void render_job_json(const struct job_verdict *verdict)
{
    json_object("job");
    render_job_health(verdict->job, true, true);
    render_job_fields_json(verdict);
    json_object_end();
}
