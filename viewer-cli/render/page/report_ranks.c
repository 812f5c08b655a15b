#include "viewer-cli/render/page/report_ranks.h"

#include "viewer-cli/render/job/job_words.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/page/report_job.h"

enum {
    MOST_COLUMNS = 300, /* beyond these, a column holds several steps */
    EQUAL_PARTS = 20,
};

static void rank_json(const struct job_verdict *verdict, uint32_t index, const double *bounds_ns,
                      size_t columns)
{
    const struct job_rank *rank = &verdict->job->ranks.items[index];
    int64_t *delays_ns = memory_zeroed(columns, sizeof *delays_ns);
    const struct rank *own = rank->own;
    int64_t *waits_ns = memory_zeroed(columns, sizeof *waits_ns);
    for (uint32_t kernel = 0; kernel < rank_kernel_count(own); kernel++) {
        const struct member *member = rank_binding_member(own, kernel);
        float early_ns = member ? member->early_ns : 0;
        /* By the middle of its transfer, so that a collective falls into one column for all. A step
         * may begin just as the last member comes, or just as all leave. */
        const struct collective_kernel *came = &own->kernels.items[kernel];
        double met_ns =
            (job_time(rank, came->start_ns) + early_ns + job_time(rank, kernel_end_ns(came))) / 2;
        size_t past = FIRST_NOT(i, columns + 1, bounds_ns[i] <= met_ns);
        if (past && past <= columns)
            waits_ns[past - 1] += (int64_t)early_ns;
        /* The outer columns take what lies beyond them, so that a row adds up to the table's. */
        delays_ns[clamp64((int64_t)past, 1, (int64_t)columns) - 1] +=
            (int64_t)verdict->accounts[index].at_kernels_ns[kernel];
    }
    bool is_late = false;
    array_each (late, &verdict->stragglers.late)
        is_late |= *late == index;
    char *path = text_shell_word(rank->file->path);
    json_object(NULL);
    json_text("name", words_rank(rank).text);
    json_text("path", path);
    json_bool("late", is_late);
    json_ints("waits", waits_ns, (int)columns);
    json_ints("delays", delays_ns, (int)columns);
    json_object_end();
    free(path);
    free(delays_ns);
    free(waits_ns);
}

void report_ranks_json(const struct subject *subject, const struct steps *steps,
                       struct interval whole)
{
    uint32_t own = report_job_own_rank(subject);
    if (own == NONE) {
        json_null("ranks");
        return;
    }
    const struct job *job = subject->job->job;
    const struct job_rank *shown = &job->ranks.items[own];
    size_t stride = (size_t)divide_up((int64_t)steps->all.count, MOST_COLUMNS);
    size_t columns =
        stride ? (size_t)divide_up((int64_t)steps->all.count, (int64_t)stride) : EQUAL_PARTS;
    double *bounds_ns = memory_zeroed(columns + 1, sizeof *bounds_ns);
    json_object("ranks");
    uint32_t punctual = report_job_punctual_rank(subject);
    json_int("own", own);
    json_int_if("punctual", punctual != NONE, punctual);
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
    for (uint32_t rank = 0; rank < job->ranks.count; rank++)
        rank_json(subject->job, rank, bounds_ns, columns);
    json_array_end();
    json_object_end();
    free(bounds_ns);
}
