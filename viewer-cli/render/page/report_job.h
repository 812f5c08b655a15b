/* Which of a job's ranks a page shows, and how their traces fit together. Ranks are indices into
 * the job's. */
#pragma once

#include "viewer-cli/analysis/views/tracks.h"
#include "viewer-cli/job/verdict.h"
#include "viewer-cli/render/phrases/subject.h"

enum {
    MOST_OTHER_TRACES = 7,
    OTHER_TRACE_OPS = 50000, /* about as many are held of each */
};

/* Of those in the subject's trace, the one that the others wait for most, if any is late, or else
 * the first. NONE without a job. */
uint32_t report_job_own_rank(const struct subject *subject);

/* The rank to show beside that one: of those that it often shares collectives with, the one that
 * kept the others waiting least. NONE if it is alone. */
uint32_t report_job_punctual_rank(const struct subject *subject);

/* NONE for a row that is not one rank's. */
uint32_t report_job_rank_of_track(const struct subject *subject, const struct track *track);

/* A typical time that the others waited for the subject's own rank, of those that its model holds:
 * from about when the delay began to the end of the collective. It is empty unless that rank is
 * late.
 */
struct interval report_job_typical_delay(const struct subject *subject);

struct other_trace {
    const char *path;
    struct interval window; /* on its own clock */
};

/* Fills in up to MOST_OTHER_TRACES, and returns how many: that of the punctual rank, and then those
 * of the ranks that were waited for most. `opening` is the window that the page opens on. */
size_t report_job_other_traces(struct other_trace *others, const struct subject *subject,
                               struct interval opening);

/* Adds "clock", which leads from the trace's time to the job's and is null without a job; and
 * "joins", which has each selected kernel's parts in collectives. */
void report_job_json(const struct subject *subject);
