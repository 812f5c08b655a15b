/* Works out by how much each kernel and each collective moves from its recorded time. That needs no
 * common clock, and with nothing changed nothing moves. */
#include "viewer-cli/job/job_replay.h"

#include <math.h>

/* A choice: the share of the time to a kernel that makes a delay, rather than the usual scatter.
 */
#define WELL_BEHIND 0.1

enum progress {
    UNSEEN,
    OPEN,
    DONE,
};

/* A kernel of a rank, or a collective of a group. */
struct task {
    uint32_t owner, number;
    bool is_collective;
};

struct mover {
    const struct job *job;
    struct job_changes changes;
    /* By kernel, and then by collective. */
    double *moved_ns;
    uint8_t *progress;
    ARRAY(struct task) stack;
};

static size_t index_of(const struct job *job, struct task task)
{
    return task.number + (task.is_collective
                              ? job->kernel_count + job->groups.items[task.owner].first_collective
                              : job->ranks.items[task.owner].first_kernel);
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

static double move_collective(struct mover *mover, const struct comm_group *group,
                              uint32_t collective)
{
    double moved_ns = -INFINITY;
    array_each (group_rank, &group->ranks) {
        const struct member *member = collective_member(mover->job, *group_rank, collective);
        moved_ns = greater(moved_ns, need(mover, (struct task){.owner = group_rank->rank,
                                                               .number = member->kernel}) -
                                         member->early_ns);
    }
    return moved_ns;
}

static double move_end(struct mover *mover, uint32_t index, uint32_t kernel)
{
    const struct job *job = mover->job;
    const struct rank *rank = job->ranks.items[index].own;
    double early_ns = 0;
    double ready_ns = need(mover, (struct task){.owner = index, .number = kernel});
    for (uint32_t at = rank->kernels.items[kernel].first_member; at != NONE;
         at = rank->members.items[at].next) {
        const struct member *member = &rank->members.items[at];
        if (member->state != MEMBER_WAITS)
            continue;
        struct collective collective = collective_of(job, rank, member);
        struct task task = {.owner = (uint32_t)(collective.group - job->groups.items),
                            .number = collective.number,
                            .is_collective = true};
        ready_ns = greater(ready_ns, need(mover, task) + member->early_ns);
        early_ns = greater(early_ns, member->early_ns);
    }
    double scale = mover->changes.variant >= VARIANT_CHANGED && rank->scales.count
                       ? rank->scales.items[kernel]
                       : 1;
    return ready_ns - early_ns + (scale - 1) * (rank->kernels.items[kernel].length_ns - early_ns);
}

static struct predecessors predecessors_at(const struct mover *mover, uint32_t index,
                                           uint32_t kernel)
{
    const struct job_changes *changes = &mover->changes;
    const struct rank *rank = mover->job->ranks.items[index].own;
    return changes->keeps_up && changes->keeps_up[index]
               ? peers_predecessors(&changes->peers[index], rank, changes->variant, kernel,
                                    changes->only_delays ? WELL_BEHIND : 0)
               : *rank_predecessors(rank, changes->variant, kernel);
}

static double move_kernel(struct mover *mover, uint32_t index, uint32_t kernel)
{
    struct predecessors predecessors = predecessors_at(mover, index, kernel);
    double moved_ns = -INFINITY;
    for (size_t i = 0; i < MOST_PREDECESSORS && predecessors.back[i]; i++)
        moved_ns = greater(moved_ns, (predecessors.back[i] == FROM_START
                                          ? 0
                                          : move_end(mover, index, kernel - predecessors.back[i])) -
                                         predecessors.slack_ns[i]);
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
                task.is_collective
                    ? move_collective(mover, &mover->job->groups.items[task.owner], task.number)
                    : move_kernel(mover, task.owner, task.number);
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
        uint32_t end = rank_kernel_count(rank->own);
        if (!end)
            continue;
        first_ns = lesser(first_ns, job_time(rank, rank->own->is.first_ns));
        last_ns = greater(last_ns, job_time(rank, rank->own->kernels.items[end].start_ns) +
                                       (moved_ns ? moved_ns[rank->first_kernel + end] : 0));
    }
    return llround(lesser(greater(last_ns - first_ns, 0), (double)-NEVER_NS));
}

int64_t job_recorded_span(const struct job *job)
{
    return span_of(job, NULL);
}

int64_t job_replay(const struct job *job, struct job_changes changes)
{
    size_t count = job->kernel_count + job->last_ranks.count;
    struct mover mover = {.job = job,
                          .changes = changes,
                          .moved_ns = memory_zeroed(count, sizeof *mover.moved_ns),
                          .progress = memory_zeroed(count, sizeof *mover.progress)};
    /* In about the order of time, which keeps the stack short. */
    enum {
        ROUNDS = 256
    };
    for (uint64_t round = 1; round <= ROUNDS; round++)
        for (uint32_t rank = 0; rank < job->ranks.count; rank++)
            run(&mover,
                (struct task){.owner = rank,
                              .number = (uint32_t)(rank_kernel_count(job->ranks.items[rank].own) *
                                                   round / ROUNDS)});
    int64_t span_ns = span_of(job, mover.moved_ns);
    free(mover.moved_ns);
    free(mover.progress);
    array_free(&mover.stack);
    return span_ns;
}
