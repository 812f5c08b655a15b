/* The ranks of one job, with their collectives matched. A circle is the ranks that meet for a
 * series of collectives: a group, or two of its members of which one sends to the other. A meeting
 * is one of those collectives. */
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
    size_t first_arrival;    /* when those of all the ranks are numbered together */
};

struct member {
    uint32_t rank;
    struct membership *membership;
};

struct circle {
    ARRAY(struct member) members; /* of a pair, the sender first */
    int32_t size;                 /* with the members whose traces are missing */
    bool is_pair, is_assumed;
    size_t first_meeting;
    uint32_t meeting_count;
};

typedef ARRAY(char *) note_list;

struct job {
    summary_list files;
    struct job_clock *clocks;     /* by file */
    ARRAY(struct job_rank) ranks; /* by number */
    ARRAY(struct circle) circles;
    ARRAY(uint32_t) last_members; /* by meeting; NONE if it is not matched */
    size_t arrival_count;
    int64_t matched;            /* meetings */
    int64_t assumed, unmatched; /* arrivals */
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

/* Returns NULL past either end of the member's seats. */
static inline struct seat *member_seat(const struct job *job, struct member member, int64_t index)
{
    const struct membership *membership = member.membership;
    return index < 0 || index >= membership->seat_count
               ? NULL
               : &job->ranks.items[member.rank].own->seats.items[membership->first_seat + index];
}

/* Returns NULL if that seat has no kernel. */
static inline const struct arrival *member_arrival(const struct job *job, struct member member,
                                                   int64_t index)
{
    const struct seat *seat = member_seat(job, member, index);
    return seat && seat->arrival != NONE
               ? &job->ranks.items[member.rank].own->arrivals.items[seat->arrival]
               : NULL;
}

/* The meeting must be one of the circle's. */
static inline struct seat *meeting_seat(const struct job *job, struct member member,
                                        uint32_t meeting)
{
    const struct membership *membership = member.membership;
    return &job->ranks.items[member.rank]
                .own->seats.items[membership->first_seat + (uint32_t)membership->shift + meeting];
}

struct meeting {
    const struct circle *circle;
    uint32_t number; /* in the circle */
};

/* Of a seat that is matched. */
static inline struct meeting meeting_of(const struct job *job, const struct rank *rank,
                                        const struct seat *seat)
{
    const struct membership *membership = &rank->memberships.items[seat->membership];
    return (struct meeting){&job->circles.items[membership->circle],
                            (uint32_t)(seat - rank->seats.items) - membership->first_seat -
                                (uint32_t)membership->shift};
}

/* Returns NULL if it is not matched. */
static inline const struct member *meeting_last_member(const struct job *job,
                                                       struct meeting meeting)
{
    uint32_t last = job->last_members.items[meeting.circle->first_meeting + meeting.number];
    return last == NONE ? NULL : &meeting.circle->members.items[last];
}

/* The seat that kept an arrival waiting longest, or NULL if none could. */
static inline const struct seat *rank_binding_seat(const struct rank *rank, uint32_t arrival)
{
    const struct seat *binding = NULL;
    for (uint32_t at = rank->arrivals.items[arrival].first_seat; at != NONE;
         at = rank->seats.items[at].next) {
        const struct seat *seat = &rank->seats.items[at];
        if (seat->state == SEAT_WAITS && (!binding || seat->early_ns > binding->early_ns))
            binding = seat;
    }
    return binding;
}

/* From its first steady collective's turn to its end. */
static inline int64_t rank_steady_ns(const struct rank *rank)
{
    uint32_t first = rank->is.first_steady;
    return array_last(&rank->arrivals)->start_ns -
           (first ? arrival_end_ns(&rank->arrivals.items[first - 1]) : rank->is.first_ns);
}

static inline bool job_shares_gpus(const struct job *job)
{
    array_each (rank, &job->ranks)
        if (rank->own->is.shares_gpu)
            return true;
    return false;
}
