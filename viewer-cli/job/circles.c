#include "viewer-cli/job/circles.h"

#include "viewer-cli/job/shifts.h"

struct entry {
    struct member member;
    int64_t place;    /* in its group */
    int64_t from, to; /* the places of a pair's sender and receiver; otherwise -1 */
};

typedef ARRAY(struct entry) entry_list;

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    const struct membership *x = a->member.membership;
    const struct membership *y = b->member.membership;
    const int64_t keys[][2] = {{x->is_assumed, y->is_assumed},
                               {(int64_t)x->group, (int64_t)y->group},
                               {x->direction != WITH_ALL, y->direction != WITH_ALL},
                               {a->from, b->from},
                               {a->to, b->to},
                               {x->direction, y->direction},
                               {a->place, b->place},
                               {a->member.rank, b->member.rank}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return compare64(keys[i][0], keys[i][1]);
    return 0;
}

/* The number of entries from `first` on that belong together. */
static size_t run_length(const entry_list *entries, const struct entry *first)
{
    const struct entry *end = first;
    const struct membership *own = first->member.membership;
    while (end < entries->items + entries->count && end->from == first->from &&
           end->to == first->to && end->member.membership->group == own->group &&
           end->member.membership->is_assumed == own->is_assumed)
        end++;
    return (size_t)(end - first);
}

static void add_circle(struct job *job, const struct entry *entries, size_t count)
{
    const struct membership *first = entries->member.membership;
    struct circle circle = {
        .size = (int32_t)count, first->direction != WITH_ALL, first->is_assumed};
    bool is_used = false;
    for (size_t i = 0; i < count; i++)
        is_used |= entries[i].member.membership->seat_count > 0;
    if (count < 2 || !is_used ||
        (circle.is_pair &&
         (count > 2 || first->direction == entries[1].member.membership->direction)))
        return;
    for (size_t i = 0; i < count; i++) {
        entries[i].member.membership->circle = (uint32_t)job->circles.count;
        circle.size = (int32_t)max64(circle.size, entries[i].member.membership->size);
        array_push(&circle.members, entries[i].member);
    }
    array_push(&job->circles, circle);
}

/* Moves those that end together with the first to the front, and returns their number. */
static size_t gather_cluster(const struct job *job, struct entry *entries, size_t count)
{
    size_t size = 1;
    for (size_t i = 1; i < count; i++) {
        struct entry entry = entries[i];
        if (shift_guess(job, entries->member, entry.member).scatter_ns > CLOSE_NS)
            continue;
        entries[i] = entries[size];
        entries[size++] = entry;
    }
    return size;
}

/* If a rank ends together with no other, the times are too rough to tell groups apart. */
static void add_assumed_circles(struct job *job, struct entry *entries, size_t count)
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
        add_circle(job, entries, *size);
        entries += *size;
    }
    array_free(&sizes);
}

static void add_pairs_of(entry_list *pairs, const struct job *job, struct member member,
                         int64_t place)
{
    array_each (other, &job->ranks.items[member.rank].own->memberships)
        if (other->direction != WITH_ALL && other->group == member.membership->group)
            array_push(pairs, (struct entry){{member.rank, other},
                                             place,
                                             other->direction == TO_PEER ? place : other->peer,
                                             other->direction == TO_PEER ? other->peer : place});
}

void circles_find(struct job *job)
{
    entry_list groups = {0};
    entry_list pairs = {0};
    for (uint32_t rank = 0; rank < job->ranks.count; rank++)
        array_each (membership, &job->ranks.items[rank].own->memberships) {
            membership->circle = NONE;
            if (membership->direction == WITH_ALL)
                array_push(&groups, (struct entry){{rank, membership}, membership->place, -1, -1});
        }
    array_sort(&groups, compare_entries);
    for (size_t at = 0, count; at < groups.count; at += count) {
        struct entry *first = &groups.items[at];
        count = run_length(&groups, first);
        if (first->member.membership->is_assumed) {
            add_assumed_circles(job, first, count);
            continue;
        }
        add_circle(job, first, count);
        for (size_t i = 0; i < count; i++)
            add_pairs_of(&pairs, job, first[i].member,
                         first[i].member.membership->size ? first[i].place : (int64_t)i);
    }
    array_sort(&pairs, compare_entries);
    for (size_t at = 0, count; at < pairs.count; at += count) {
        count = run_length(&pairs, &pairs.items[at]);
        add_circle(job, &pairs.items[at], count);
    }
    array_free(&groups);
    array_free(&pairs);
}
