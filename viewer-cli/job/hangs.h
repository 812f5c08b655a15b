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
    struct meeting meeting;  /* may be the one after its circle's last */
    const struct seat *seat; /* of a member that entered it */
    int64_t number;          /* among that member's recorded ones in the circle, from 1 */
};

/* Of several, the one whose absent members are not held up in another. */
struct hang hang_find(const struct job *job);

/* Returns NULL if the member did not enter it. */
static inline const struct seat *hang_seat(const struct job *job, struct meeting meeting,
                                           struct member member)
{
    return member_seat(job, member, (int64_t)meeting.number + member.membership->shift);
}
