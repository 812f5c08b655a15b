#include "viewer-cli/job/transfers.h"

#include "viewer-cli/analysis/measure/forecast.h"
#include "viewer-cli/model/median.h"

#include <math.h>

/* Choices: the others' bandwidth over that of a slow link, even at its quickest; and the transfers
 * that must show it. */
#define SLOW_LINK 1.5
#define FEWEST_SLOW 3

struct sort {
    enum collective_kind kind;
    struct median bytes, times;
};

static double bus_factor(enum collective_kind kind, double size)
{
    switch (kind) {
    case COLLECTIVE_ALL_REDUCE:
        return 2 * (size - 1) / size;
    case COLLECTIVE_ALL_GATHER:
    case COLLECTIVE_REDUCE_SCATTER:
    case COLLECTIVE_ALL_TO_ALL:
    case COLLECTIVE_GATHER:
    case COLLECTIVE_SCATTER:
        return size - 1;
    case COLLECTIVE_BARRIER:
    case COLLECTIVE_OTHER:
        return 0;
    default:
        return 1;
    }
}

static int size_class(double bytes)
{
    return bytes < 1 ? 0 : ilogb(bytes) + 1;
}

/* Returns -1 if a member left before the last came, or if that one's kernel waited for others too.
 */
static int64_t transfer_ns(const struct job *job, struct collective collective,
                           struct group_rank last)
{
    const struct rank *rank = job->ranks.items[last.rank].own;
    const struct member *member = collective_member(job, last, collective.number);
    const struct member *binding = rank_binding_member(rank, member->kernel);
    if (member->kernel < rank->is.first_steady || (binding && binding->early_ns > 0))
        return -1;
    array_each (group_rank, &collective.group->ranks)
        if (collective_member(job, *group_rank, collective.number)->state == MEMBER_LEAVES)
            return -1;
    return (int64_t)rank->kernels.items[member->kernel].length_ns;
}

static void measure_group(struct transfers *transfers, const struct job *job,
                          const struct comm_group *group)
{
    ARRAY(struct sort) all = {0};
    struct map numbers = {0};
    for (struct collective collective = {.group = group};
         collective.number < group->collective_count; collective.number++) {
        const struct group_rank *last = collective_last_rank(job, collective);
        int64_t ns = last ? transfer_ns(job, collective, *last) : -1;
        if (ns < 0)
            continue;
        const struct member *member =
            collective_member(job, group->ranks.items[0], collective.number);
        uint32_t number =
            map_number(&numbers, pair_key(member->kind, (uint32_t)size_class(member->bytes)));
        if (number == all.count || !all.items)
            array_push(&all, (struct sort){.kind = member->kind});
        median_add(&all.items[number].bytes, (int64_t)member->bytes);
        median_add(&all.items[number].times, ns);
    }
    array_each (sort, &all) {
        struct transfer transfer = {.group = group,
                                    .kind = sort->kind,
                                    .count = (int64_t)sort->times.seen,
                                    .bytes = median_of(&sort->bytes, 0),
                                    .usual_ns = median_of(&sort->times, 0)};
        transfer.quick_ns = sort->times.kept[sort->times.count / 8];
        transfer.bus_bytes_per_ns = bus_factor(transfer.kind, group->size) *
                                    (double)transfer.bytes / (double)max64(transfer.usual_ns, 1);
        array_push(&transfers->all, transfer);
    }
    array_free(&all);
    map_free(&numbers);
}

static int compare_sorts(const void *left, const void *right)
{
    const struct transfer *a = left;
    const struct transfer *b = right;
    if (a->kind != b->kind)
        return compare64(a->kind, b->kind);
    return a->group->size != b->group->size
               ? compare64(a->group->size, b->group->size)
               : compare64(size_class((double)a->bytes), size_class((double)b->bytes));
}

static int compare_speeds(const void *left, const void *right)
{
    const struct transfer *a = left;
    const struct transfer *b = right;
    int order = compare_sorts(a, b);
    return order ? order
                 : (a->bus_bytes_per_ns > b->bus_bytes_per_ns) -
                       (a->bus_bytes_per_ns < b->bus_bytes_per_ns);
}

static int compare_weights(const void *left, const void *right)
{
    const struct transfer *a = left;
    const struct transfer *b = right;
    if (a->lost_ns != b->lost_ns)
        return compare64(b->lost_ns, a->lost_ns);
    if (a->count * a->usual_ns != b->count * b->usual_ns)
        return compare64(b->count * b->usual_ns, a->count * a->usual_ns);
    return a->group != b->group ? compare64(a->group - b->group, 0) : compare_sorts(a, b);
}

/* These are of one sort, slowest first. */
static void find_slow(struct transfer *alike, size_t count, int64_t span_ns)
{
    for (size_t i = 0; count > 1 && i < count && alike[i].bus_bytes_per_ns > 0; i++) {
        struct transfer *own = &alike[i];
        own->others_bytes_per_ns = alike[count / 2 - (i == count / 2)].bus_bytes_per_ns;
        double ratio = own->others_bytes_per_ns / own->bus_bytes_per_ns;
        double lost_ns = (double)own->count * (double)own->usual_ns * (1 - 1 / ratio);
        if (ratio * (double)own->quick_ns > SLOW_LINK * (double)own->usual_ns &&
            own->count >= FEWEST_SLOW && lost_ns > OF_NOTE * (double)span_ns)
            own->lost_ns = (int64_t)lost_ns;
    }
}

static uint32_t find_slow_rank(const struct job *job, const struct transfers *transfers)
{
    uint32_t *counts = memory_zeroed(job->ranks.count, sizeof *counts);
    uint32_t slow = 0;
    array_each (transfer, &transfers->all) {
        slow += transfer->lost_ns > 0;
        array_each (group_rank, &transfer->group->ranks)
            counts[group_rank->rank] += transfer->lost_ns > 0;
    }
    uint32_t found = NONE;
    size_t found_count = 0;
    for (uint32_t rank = 0; rank < job->ranks.count && slow; rank++)
        if (counts[rank] == slow) {
            found = rank;
            found_count++;
        }
    free(counts);
    return found_count == 1 ? found : NONE;
}

struct transfers transfers_measure(const struct job *job, int64_t span_ns)
{
    struct transfers transfers = {0};
    array_each (group, &job->groups)
        measure_group(&transfers, job, group);
    array_sort(&transfers.all, compare_speeds);
    for (size_t first = 0, end = 0; first < transfers.all.count; first = end) {
        while (end < transfers.all.count &&
               !compare_sorts(&transfers.all.items[first], &transfers.all.items[end]))
            end++;
        if (!job_shares_gpus(job))
            find_slow(&transfers.all.items[first], end - first, span_ns);
    }
    array_sort(&transfers.all, compare_weights);
    transfers.slow_rank = find_slow_rank(job, &transfers);
    return transfers;
}
