#include "viewer-cli/analysis/scan/extracts.h"

#include "schema/reader.h"

bool extract_around(struct extract *extract, struct segments *segments, int64_t op_id)
{
    const time_list *cuts_ns = &segments->plan.cuts_ns;
    int64_t start_ns = reader_start_of_op(segments->database, op_id);
    size_t index = FIRST_NOT(i, cuts_ns->count, cuts_ns->items[i] <= start_ns);
    struct piece piece = segment_plan_piece(&segments->plan, index, index + 1);
    return segments_extract(
        segments, extract,
        (struct extract_order){.pieces = &piece, .count = 1, .depth = DEPTH_ALL});
}
