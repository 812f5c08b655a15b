/* What a page says of the run before its own. */
#pragma once

#include "viewer-cli/analysis/views/run_summary.h"
#include "viewer-cli/render/page/report_time.h"
#include "viewer-cli/render/phrases/subject.h"

/* It needs no trace, so only one of those is in memory at a time. Zeroed, it can be freed. */
struct report_diff {
    const char *before_name;
    struct run_summary before, after;
    time_bar_list before_bars;
    char *before_data; /* its timeline, as the page holds it */
};

/* Takes all but the summaries from a subject that has totals for replays. */
void report_diff_set_before(struct report_diff *diff, const struct subject *before);
void report_diff_free(struct report_diff *diff);

/* The bars of both runs to one scale, and then what `diff` says. */
void render_report_diff(FILE *file, const struct report_diff *diff, const char *after_name,
                        const time_bar_list *after_bars);
