/* Finds the collective that a job hung in. */
#pragma once

#include "viewer-cli/job/job.h"

enum hang_kind {
    HANG_NONE,
    HANG_DISAGREE,   /* the members asked for different collectives */
    HANG_ABSENT,     /* some never asked for it */
    HANG_UNFINISHED, /* all did, and all are blocked */
};

struct hang {
    enum hang_kind kind;
    struct collective collective; /* may be the one after its group's last */
    const struct member *member;  /* of a rank that entered it */
    int64_t number;               /* among that rank's recorded ones in the group, from 1 */
};

/* Of several, the one whose absent members are not held up in another. */
struct hang hang_find(const struct job *job);

/* Returns NULL if the rank did not enter it. */
static inline const struct member *hang_member(const struct job *job, struct collective collective,
                                               struct group_rank group_rank)
{
    return member_at(job, group_rank, (int64_t)collective.number + group_rank.membership->shift);
}
