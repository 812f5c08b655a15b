#include "viewer-cli/analysis/scan/extracts.h"

#include "schema/reader.h"

bool extract_around(struct extract *extract, struct segments *segments, int64_t op_id)
{
    const time_list *cuts_ns = &segments->plan.cuts_ns;
    int64_t start_ns = reader_start_of_op(segments->database, op_id);
    size_t index = FIRST_NOT(i, cuts_ns->count, cuts_ns->items[i] <= start_ns);
    struct piece piece = segment_plan_piece(&segments->plan, index, index + 1);
    return segments_extract(segments, extract, (struct extract_order){&piece, 1, DEPTH_ALL});
}

bool extract_end(struct extract *extract, struct segments *segments, enum depth depth)
{
    size_t count = segment_plan_count(&segments->plan);
    size_t taken = (size_t)min64(LONG_TRACE_ROWS / segments->plan.segment_rows, (int64_t)count);
    struct piece piece = segment_plan_piece(&segments->plan, count - taken, count);
    struct trace *all = &segments->catalog.trace;
    if (taken < count)
        array_push(&all->problems,
                   (struct trace_problem){NONE, problem_kind_of(HEALTH_LEFT_OUT)->name,
                                          "the job is judged by the end of this long trace; choose "
                                          "another part with --to, or take all with --read whole"});
    return segments_extract(segments, extract, (struct extract_order){&piece, 1, depth});
}
