#include "viewer-cli/render/page/report_ranks.h"

#include "viewer-cli/render/job/job_words.h"
#include "viewer-cli/render/output/json.h"

#include <string.h>

enum {
    MOST_COLUMNS = 300, /* beyond these, a column holds several steps */
    EQUAL_PARTS = 20,
};

static void rank_json(const struct job_rank *rank, const double *bounds_ns, size_t columns)
{
    const struct rank *own = rank->own;
    int64_t *waits_ns = memory_zeroed(columns, sizeof *waits_ns);
    for (uint32_t kernel = 0; kernel < rank_kernel_count(own); kernel++) {
        const struct member *member = rank_binding_member(own, kernel);
        if (!member)
            continue;
        /* By the middle of its transfer, so that a collective falls into one column for all. A step
         * may begin just as the last member comes, or just as all leave. */
        const struct collective_kernel *came = &own->kernels.items[kernel];
        double met_ns = (job_time(rank, came->start_ns) + member->early_ns +
                         job_time(rank, kernel_end_ns(came))) /
                        2;
        size_t past = FIRST_NOT(i, columns + 1, bounds_ns[i] <= met_ns);
        if (past && past <= columns)
            waits_ns[past - 1] += (int64_t)member->early_ns;
    }
    json_object(NULL);
    json_text("name", words_rank(rank).text);
    json_ints("waits", waits_ns, (int)columns);
    json_object_end();
    free(waits_ns);
}

void report_ranks_json(const struct subject *subject, const struct steps *steps,
                       struct interval whole)
{
    const struct job *job = subject->job ? subject->job->job : NULL;
    const struct job_rank *shown = NULL;
    for (size_t at = 0; job && at < job->ranks.count; at++)
        if (strcmp(job->ranks.items[at].file->path, subject->name) == 0)
            shown = &job->ranks.items[at];
    if (!shown) {
        json_null("ranks");
        return;
    }
    size_t stride = (size_t)divide_up((int64_t)steps->all.count, MOST_COLUMNS);
    size_t columns =
        stride ? (size_t)divide_up((int64_t)steps->all.count, (int64_t)stride) : EQUAL_PARTS;
    double *bounds_ns = memory_zeroed(columns + 1, sizeof *bounds_ns);
    json_object("ranks");
    json_int("stride", (int64_t)stride);
    json_array("bounds");
    for (size_t column = 0; column <= columns; column++) {
        int64_t ns = !stride ? whole.start_ns +
                                   (whole.end_ns - whole.start_ns) / EQUAL_PARTS * (int64_t)column
                     : column < columns ? steps->all.items[column * stride].start_ns
                                        : array_last(&steps->all)->end_ns;
        json_int(NULL, ns);
        bounds_ns[column] = job_time(shown, ns);
    }
    json_array_end();
    json_array("rows");
    array_each (rank, &job->ranks)
        rank_json(rank, bounds_ns, columns);
    json_array_end();
    json_object_end();
    free(bounds_ns);
}
