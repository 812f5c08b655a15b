#include "viewer-cli/analysis/measure/range_tally.h"

struct splitter {
    struct range_tally *tally;
    const struct range_index *index;
    int sign;
};

static void split_piece(void *context, struct idle_piece piece)
{
    struct splitter *splitter = context;
    const struct trace *trace = splitter->index->model->trace;
    for (int64_t from_ns = piece.start_ns, until_ns = INT64_MAX; from_ns < piece.end_ns;
         from_ns = until_ns) {
        uint32_t range =
            piece.call == NONE ? NONE : ranges_at(splitter->index, piece.call, from_ns, &until_ns);
        uint32_t name = range == NONE ? NONE : trace->ranges.items[range].name;
        uint32_t number = map_number(&splitter->tally->numbers, name);
        if (number == splitter->tally->parts.count)
            array_push(&splitter->tally->parts, (struct range_part){.name = name});
        struct range_part *part = &splitter->tally->parts.items[number];
        int64_t length_ns = splitter->sign * (min64(until_ns, piece.end_ns) - from_ns);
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
                     const struct idle_stretch *stretch, int sign)
{
    idle_visit(index->model, stretch, split_piece,
               &(struct splitter){.tally = tally, .index = index, .sign = sign});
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
