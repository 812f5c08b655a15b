/* The ranks of one job, with their collectives matched. In all of job/, a kernel is one that runs
 * collectives, unless a comment says otherwise. */
#pragma once

#include "viewer-cli/job/summary.h"

/* From a trace's time to the job's. */
struct job_clock {
    double offset_ns, drift;
    bool is_aligned;
};

struct job_rank {
    struct rank *own;
    const struct summary *file;
    struct job_clock *clock; /* its file's */
    size_t first_kernel;     /* when those of all the ranks are numbered together */
};

/* A rank in one of its groups. */
struct group_rank {
    uint32_t rank;
    struct membership *membership;
};

/* The ranks that share a series of collectives: those of a communicator, or a pair of them of which
 * one sends to the other. */
struct comm_group {
    ARRAY(struct group_rank) ranks; /* of a pair, the sender first */
    int32_t size;                   /* with the members whose traces are missing */
    bool is_pair, is_assumed;
    size_t first_collective;
    uint32_t collective_count;
};

typedef ARRAY(char *) note_list;

struct job {
    summary_list files;
    struct job_clock *clocks;     /* by file */
    ARRAY(struct job_rank) ranks; /* by number */
    ARRAY(struct comm_group) groups;
    /* By collective: which of its group's ranks came last. NONE if it is not matched. */
    ARRAY(uint32_t) last_ranks;
    size_t kernel_count;
    int64_t matched;            /* collectives */
    int64_t assumed, unmatched; /* kernels */
    bool counts_differ;
    ARRAY(int64_t) missing; /* ranks */
    struct health health;   /* of the traces, with each warning once */
    note_list shared;       /* the warnings that all the traces have */
    struct intern shared_gists;
    note_list notes; /* warnings about the job as a whole */
};

static inline double job_time(const struct job_rank *rank, int64_t ns)
{
    return rank->clock->offset_ns + (1 + rank->clock->drift) * (double)ns;
}

/* The rank's part in the collective that its own trace has at `index`. Returns NULL if there is
 * none. */
static inline struct member *member_at(const struct job *job, struct group_rank group_rank,
                                       int64_t index)
{
    const struct membership *membership = group_rank.membership;
    return index < 0 || index >= membership->member_count
               ? NULL
               : &job->ranks.items[group_rank.rank]
                      .own->members.items[membership->first_member + index];
}

/* Returns NULL if that member has no kernel. */
static inline const struct collective_kernel *kernel_at(const struct job *job,
                                                        struct group_rank group_rank, int64_t index)
{
    const struct member *member = member_at(job, group_rank, index);
    return member && member->kernel != NONE
               ? &job->ranks.items[group_rank.rank].own->kernels.items[member->kernel]
               : NULL;
}

/* The collective must be one of the group's. */
static inline struct member *collective_member(const struct job *job, struct group_rank group_rank,
                                               uint32_t collective)
{
    const struct membership *membership = group_rank.membership;
    return &job->ranks.items[group_rank.rank]
                .own->members
                .items[membership->first_member + (uint32_t)membership->shift + collective];
}

struct collective {
    const struct comm_group *group;
    uint32_t number; /* in the group */
};

/* Of a member that is matched. */
static inline struct collective collective_of(const struct job *job, const struct rank *rank,
                                              const struct member *member)
{
    const struct membership *membership = &rank->memberships.items[member->membership];
    return (struct collective){&job->groups.items[membership->comm_group],
                               (uint32_t)(member - rank->members.items) - membership->first_member -
                                   (uint32_t)membership->shift};
}

/* Returns NULL if it is not matched. */
static inline const struct group_rank *collective_last_rank(const struct job *job,
                                                            struct collective collective)
{
    uint32_t last = job->last_ranks.items[collective.group->first_collective + collective.number];
    return last == NONE ? NULL : &collective.group->ranks.items[last];
}

/* Of the kernel's collectives, its part in the one that kept it waiting longest. NULL if none
 * could. */
static inline const struct member *rank_binding_member(const struct rank *rank, uint32_t kernel)
{
    const struct member *binding = NULL;
    for (uint32_t at = rank->kernels.items[kernel].first_member; at != NONE;
         at = rank->members.items[at].next) {
        const struct member *member = &rank->members.items[at];
        if (member->state == MEMBER_WAITS && (!binding || member->early_ns > binding->early_ns))
            binding = member;
    }
    return binding;
}

/* From its first steady collective's turn to its end. */
static inline int64_t rank_steady_ns(const struct rank *rank)
{
    uint32_t first = rank->is.first_steady;
    return array_last(&rank->kernels)->start_ns -
           (first ? kernel_end_ns(&rank->kernels.items[first - 1]) : rank->is.first_ns);
}

static inline bool job_shares_gpus(const struct job *job)
{
    array_each (rank, &job->ranks)
        if (rank->own->is.shares_gpu)
            return true;
    return false;
}
