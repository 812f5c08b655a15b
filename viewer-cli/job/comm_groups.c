#include "viewer-cli/job/comm_groups.h"

#include "viewer-cli/job/shifts.h"

struct entry {
    struct group_rank group_rank;
    int64_t place;    /* in its group */
    int64_t from, to; /* the places of a pair's sender and receiver; otherwise -1 */
};

typedef ARRAY(struct entry) entry_list;

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    const struct membership *x = a->group_rank.membership;
    const struct membership *y = b->group_rank.membership;
    const int64_t keys[][2] = {{x->is_assumed, y->is_assumed},
                               {(int64_t)x->group, (int64_t)y->group},
                               {x->direction != WITH_ALL, y->direction != WITH_ALL},
                               {a->from, b->from},
                               {a->to, b->to},
                               {x->direction, y->direction},
                               {a->place, b->place},
                               {a->group_rank.rank, b->group_rank.rank}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return compare64(keys[i][0], keys[i][1]);
    return 0;
}

/* The number of entries from `first` on that belong together. */
static size_t run_length(const entry_list *entries, const struct entry *first)
{
    const struct entry *end = first;
    const struct membership *own = first->group_rank.membership;
    while (end < entries->items + entries->count && end->from == first->from &&
           end->to == first->to && end->group_rank.membership->group == own->group &&
           end->group_rank.membership->is_assumed == own->is_assumed)
        end++;
    return (size_t)(end - first);
}

static void add_group(struct job *job, const struct entry *entries, size_t count)
{
    const struct membership *first = entries->group_rank.membership;
    struct comm_group group = {.size = (int32_t)count,
                               .is_pair = first->direction != WITH_ALL,
                               .is_assumed = first->is_assumed};
    bool is_used = false;
    for (size_t i = 0; i < count; i++)
        is_used |= entries[i].group_rank.membership->member_count > 0;
    if (count < 2 || !is_used ||
        (group.is_pair &&
         (count > 2 || first->direction == entries[1].group_rank.membership->direction)))
        return;
    for (size_t i = 0; i < count; i++) {
        entries[i].group_rank.membership->comm_group = (uint32_t)job->groups.count;
        group.size = (int32_t)max64(group.size, entries[i].group_rank.membership->size);
        array_push(&group.ranks, entries[i].group_rank);
    }
    array_push(&job->groups, group);
}

/* Moves those that end together with the first to the front, and returns their number. */
static size_t gather_cluster(const struct job *job, struct entry *entries, size_t count)
{
    size_t size = 1;
    for (size_t i = 1; i < count; i++) {
        struct entry entry = entries[i];
        if (shift_guess(job, entries->group_rank, entry.group_rank).scatter_ns > CLOSE_NS)
            continue;
        entries[i] = entries[size];
        entries[size++] = entry;
    }
    return size;
}

/* If a rank ends together with no other, the times are too rough to tell groups apart. */
static void add_assumed_groups(struct job *job, struct entry *entries, size_t count)
{
    ARRAY(size_t) sizes = {0};
    size_t clustered = 0;
    for (size_t size; clustered < count; clustered += size) {
        size = gather_cluster(job, entries + clustered, count - clustered);
        if (size < 2)
            break;
        array_push(&sizes, size);
    }
    if (clustered < count) {
        sizes.count = 0;
        array_push(&sizes, count);
    }
    array_each (size, &sizes) {
        qsort(entries, *size, sizeof *entries, compare_entries);
        add_group(job, entries, *size);
        entries += *size;
    }
    array_free(&sizes);
}

static void add_pairs_of(entry_list *pairs, const struct job *job, struct group_rank group_rank,
                         int64_t place)
{
    array_each (other, &job->ranks.items[group_rank.rank].own->memberships)
        if (other->direction != WITH_ALL && other->group == group_rank.membership->group)
            array_push(pairs,
                       (struct entry){.group_rank = {group_rank.rank, other},
                                      .place = place,
                                      .from = other->direction == TO_PEER ? place : other->peer,
                                      .to = other->direction == TO_PEER ? other->peer : place});
}

void comm_groups_find(struct job *job)
{
    entry_list entries = {0};
    entry_list pairs = {0};
    for (uint32_t rank = 0; rank < job->ranks.count; rank++)
        array_each (membership, &job->ranks.items[rank].own->memberships) {
            membership->comm_group = NONE;
            if (membership->direction == WITH_ALL)
                array_push(&entries, (struct entry){.group_rank = {rank, membership},
                                                    .place = membership->place,
                                                    .from = -1,
                                                    .to = -1});
        }
    array_sort(&entries, compare_entries);
    for (size_t at = 0, count; at < entries.count; at += count) {
        struct entry *first = &entries.items[at];
        count = run_length(&entries, first);
        if (first->group_rank.membership->is_assumed) {
            add_assumed_groups(job, first, count);
            continue;
        }
        add_group(job, first, count);
        for (size_t i = 0; i < count; i++)
            add_pairs_of(&pairs, job, first[i].group_rank,
                         first[i].group_rank.membership->size ? first[i].place : (int64_t)i);
    }
    array_sort(&pairs, compare_entries);
    for (size_t at = 0, count; at < pairs.count; at += count) {
        count = run_length(&pairs, &pairs.items[at]);
        add_group(job, &pairs.items[at], count);
    }
    array_free(&entries);
    array_free(&pairs);
}
