/* Works out by how much each arrival and each meeting moves from its recorded time. That needs no
 * common clock, and with nothing changed nothing moves. */
#include "viewer-cli/job/job_replay.h"

#include <math.h>

/* A choice: the share of the time to an arrival that makes a delay, rather than the usual scatter.
 */
#define WELL_BEHIND 0.1

enum progress {
    UNSEEN,
    OPEN,
    DONE,
};

/* An arrival of a rank, or a meeting of a circle. */
struct task {
    uint32_t owner, number;
    bool is_meeting;
};

struct mover {
    const struct job *job;
    struct job_changes changes;
    /* By arrival, and then by meeting. */
    double *moved_ns;
    uint8_t *progress;
    ARRAY(struct task) stack;
};

static size_t index_of(const struct job *job, struct task task)
{
    return task.number + (task.is_meeting
                              ? job->arrival_count + job->circles.items[task.owner].first_meeting
                              : job->ranks.items[task.owner].first_arrival);
}

/* Puts a task that is not done on the stack, and returns -INFINITY for it. One that is open is part
 * of a cycle, which only wrong matches can make. */
static double need(struct mover *mover, struct task task)
{
    size_t index = index_of(mover->job, task);
    if (mover->progress[index] == UNSEEN)
        array_push(&mover->stack, task);
    return mover->progress[index] == DONE ? mover->moved_ns[index] : -INFINITY;
}

static double move_meeting(struct mover *mover, const struct circle *circle, uint32_t meeting)
{
    double moved_ns = -INFINITY;
    array_each (member, &circle->members) {
        const struct seat *seat = meeting_seat(mover->job, *member, meeting);
        moved_ns = greater(moved_ns, need(mover, (struct task){member->rank, seat->arrival}) -
                                         seat->early_ns);
    }
    return moved_ns;
}

static double move_end(struct mover *mover, uint32_t index, uint32_t arrival)
{
    const struct job *job = mover->job;
    const struct rank *rank = job->ranks.items[index].own;
    double early_ns = 0;
    double ready_ns = need(mover, (struct task){index, arrival});
    for (uint32_t at = rank->arrivals.items[arrival].first_seat; at != NONE;
         at = rank->seats.items[at].next) {
        const struct seat *seat = &rank->seats.items[at];
        if (seat->state != SEAT_WAITS)
            continue;
        struct meeting meeting = meeting_of(job, rank, seat);
        struct task task = {(uint32_t)(meeting.circle - job->circles.items), meeting.number, true};
        ready_ns = greater(ready_ns, need(mover, task) + seat->early_ns);
        early_ns = greater(early_ns, seat->early_ns);
    }
    double scale = mover->changes.variant >= VARIANT_CHANGED && rank->scales.count
                       ? rank->scales.items[arrival]
                       : 1;
    return ready_ns - early_ns + (scale - 1) * (rank->arrivals.items[arrival].length_ns - early_ns);
}

static struct leads leads_at(const struct mover *mover, uint32_t index, uint32_t arrival)
{
    const struct job_changes *changes = &mover->changes;
    const struct rank *rank = mover->job->ranks.items[index].own;
    return changes->keeps_up && changes->keeps_up[index]
               ? peers_leads(&changes->peers[index], rank, changes->variant, arrival,
                             changes->only_delays ? WELL_BEHIND : 0)
               : *rank_leads(rank, changes->variant, arrival);
}

static double move_arrival(struct mover *mover, uint32_t index, uint32_t arrival)
{
    struct leads leads = leads_at(mover, index, arrival);
    double moved_ns = -INFINITY;
    for (size_t i = 0; i < MOST_LEADS && leads.back[i]; i++)
        moved_ns = greater(
            moved_ns,
            (leads.back[i] == FROM_START ? 0 : move_end(mover, index, arrival - leads.back[i])) -
                leads.slack_ns[i]);
    return moved_ns;
}

static void run(struct mover *mover, struct task first)
{
    need(mover, first);
    while (mover->stack.count) {
        struct task task = *array_last(&mover->stack);
        size_t index = index_of(mover->job, task);
        size_t depth = mover->stack.count;
        if (mover->progress[index] != DONE) {
            mover->progress[index] = OPEN;
            double moved_ns =
                task.is_meeting
                    ? move_meeting(mover, &mover->job->circles.items[task.owner], task.number)
                    : move_arrival(mover, task.owner, task.number);
            if (mover->stack.count > depth)
                continue;
            mover->moved_ns[index] = isfinite(moved_ns) ? moved_ns : 0;
            mover->progress[index] = DONE;
        }
        mover->stack.count--;
    }
}

/* `moved_ns` may be NULL. */
static int64_t span_of(const struct job *job, const double *moved_ns)
{
    double first_ns = INFINITY;
    double last_ns = -INFINITY;
    array_each (rank, &job->ranks) {
        uint32_t end = rank_collective_count(rank->own);
        if (!end)
            continue;
        first_ns = lesser(first_ns, job_time(rank, rank->own->is.first_ns));
        last_ns = greater(last_ns, job_time(rank, rank->own->arrivals.items[end].start_ns) +
                                       (moved_ns ? moved_ns[rank->first_arrival + end] : 0));
    }
    return llround(lesser(greater(last_ns - first_ns, 0), (double)-NEVER_NS));
}

int64_t job_recorded_span(const struct job *job)
{
    return span_of(job, NULL);
}

int64_t job_replay(const struct job *job, struct job_changes changes)
{
    size_t count = job->arrival_count + job->last_members.count;
    struct mover mover = {job, changes, memory_zeroed(count, sizeof *mover.moved_ns),
                          memory_zeroed(count, sizeof *mover.progress)};
    /* In about the order of time, which keeps the stack short. */
    enum {
        ROUNDS = 256
    };
    for (uint64_t round = 1; round <= ROUNDS; round++)
        for (uint32_t rank = 0; rank < job->ranks.count; rank++)
            run(&mover,
                (struct task){rank, (uint32_t)(rank_collective_count(job->ranks.items[rank].own) *
                                               round / ROUNDS)});
    int64_t span_ns = span_of(job, mover.moved_ns);
    free(mover.moved_ns);
    free(mover.progress);
    array_free(&mover.stack);
    return span_ns;
}
