#include "viewer-cli/analysis/measure/range_tally.h"

static void split_piece(struct range_tally *tally, const struct range_index *index,
                        struct idle_piece piece, int sign)
{
    const struct trace *trace = index->model->trace;
    for (int64_t from_ns = piece.start_ns, until_ns = INT64_MAX; from_ns < piece.end_ns;
         from_ns = until_ns) {
        uint32_t range =
            piece.call == NONE ? NONE : ranges_at(index, piece.call, from_ns, &until_ns);
        uint32_t name = range == NONE ? NONE : trace->ranges.items[range].name;
        uint32_t number = map_number(&tally->numbers, name);
        if (number == tally->parts.count)
            array_push(&tally->parts, (struct range_part){.name = name});
        struct range_part *part = &tally->parts.items[number];
        int64_t length_ns = sign * (min64(until_ns, piece.end_ns) - from_ns);
        part->idle_ns += length_ns;
        part->host_busy_ns += piece.cause == CAUSE_HOST_BUSY ? length_ns : 0;
    }
}

static int compare_range_parts(const void *left, const void *right)
{
    const struct range_part *a = left;
    const struct range_part *b = right;
    int order = compare64(b->host_busy_ns, a->host_busy_ns);
    order = order ? order : compare64(b->idle_ns, a->idle_ns);
    return order ? order : compare64(a->name, b->name);
}

void range_tally_add(struct range_tally *tally, const struct range_index *index,
                     const struct idle_split *idle, int sign)
{
    array_each (piece, &idle->pieces)
        split_piece(tally, index, *piece, sign);
}

range_part_list range_tally_finish(struct range_tally *tally)
{
    range_part_list parts = tally->parts;
    size_t kept = 0;
    array_each (part, &parts)
        if (part->idle_ns > 0)
            parts.items[kept++] = *part;
    parts.count = kept;
    array_sort(&parts, compare_range_parts);
    map_free(&tally->numbers);
    *tally = (struct range_tally){0};
    return parts;
}
