/* What the analysis of a job needs of one trace. It grows with the collectives alone, so that those
 * of a thousand ranks fit in memory together. Times are on the trace's own clock. */
#pragma once

#include "viewer-cli/analysis/measure/health.h"

enum direction {
    WITH_ALL,
    TO_PEER,
    FROM_PEER,
};

/* A rank's part in a group's collectives, or in the sends between two of its members. */
struct membership {
    uint64_t group;         /* the communicator's id */
    int64_t place;          /* puts the members in order */
    int64_t first_sequence; /* -1 if the trace has no such numbers */
    int64_t last_request_ns;
    uint32_t first_member, member_count;
    int32_t size; /* of the group; 0 if not known */
    int32_t peer;
    uint8_t direction;
    uint8_t is_assumed; /* `group` then only tells the rank's streams and kinds apart */
    /* These two are the job's to fill in. */
    uint32_t comm_group; /* or NONE */
    int32_t shift;       /* which of its members is in the group's first collective */
};

enum member_state {
    MEMBER_UNMATCHED,
    MEMBER_WAITS,
    MEMBER_LEAVES, /* it was done before the last member came */
};

/* A rank's part in one collective. */
struct member {
    uint32_t kernel; /* NONE if it is not in the trace, or not selected */
    uint32_t next;   /* that kernel's next member, or NONE */
    float bytes;
    float early_ns; /* how long before the last member it came; the job fills this in, */
    uint8_t state;  /* and this */
    uint8_t kind;
    uint16_t membership;
};

enum {
    NO_USE = UINT16_MAX
};

/* A kernel that runs collectives. */
struct collective_kernel {
    int64_t start_ns;
    float length_ns;
    float idle_ns;         /* of its GPU, since the collective kernel before */
    uint32_t first_member; /* or NONE */
    uint16_t idle_use;     /* what most of that time went to, or NO_USE */
};

enum {
    MOST_PREDECESSORS = 4,
    FROM_START = UINT16_MAX,
};

/* What a kernel has to wait for on its own rank: the ends of some earlier collective kernels. Each
 * has a slack, by which it could have ended later without moving this one from its recorded start.
 */
struct predecessors {
    float slack_ns[MOST_PREDECESSORS];
    uint16_t back[MOST_PREDECESSORS]; /* so many kernels earlier, or FROM_START; 0 ends the list */
};

/* Each has its own predecessors. */
enum variant {
    VARIANT_RECORDED,
    VARIANT_REPLAYED, /* this and the rest exist only for a scenario */
    VARIANT_CHANGED,
    VARIANT_BEST,
    VARIANT_WORST,
    VARIANT_COUNT,
};

/* Something that a rank spent time on outside collectives. */
struct time_use {
    char *name; /* the kernel; or where and how the host spent the idle time, or empty */
    char *site; /* that line alone, or empty */
    int64_t ns;
    int64_t blocks; /* of all the kernel's launches */
    uint32_t cause; /* of idle time; CAUSE_NONE for GPU work */
};

struct rank_facts {
    int64_t rank; /* -1 if the process has none */
    int64_t pid;
    int64_t device;   /* -1 unless its process is a rank on each of several */
    int64_t first_ns; /* the start of its first operation */
    int64_t ended_ns; /* the last that was seen of it */
    int64_t busy_ns, idle_ns;
    uint32_t first_steady; /* the kernels before this one are start-up */
    uint8_t is_place;      /* its number is only its place in its largest group */
    uint8_t shares_gpu;    /* with another rank of its trace */
    uint8_t is_blocked;    /* in a call that never returned */
};

struct rank {
    struct rank_facts is;
    char *whereabouts; /* at its end: "in cudaDeviceSynchronize at train.py:41" */
    ARRAY(struct membership) memberships;
    ARRAY(struct member) members; /* those of a membership together, in order */
    /* In order of issue. The last has no kernel, and stands for the end of all the rank's work. */
    ARRAY(struct collective_kernel) kernels;
    ARRAY(struct predecessors) predecessors[VARIANT_COUNT]; /* by kernel */
    ARRAY(float) scales; /* by kernel, on its transfer; empty unless a scenario scales kernels */
    ARRAY(struct time_use) uses; /* after start-up */
};

struct summary {
    char *path;           /* as it was given */
    char *failure;        /* why it has nothing else; or NULL */
    bool is_filtered_out; /* that is only that a filter does not fit it */
    char *host;
    char *scenario_error; /* why the scenario does not fit this trace, or empty */
    int64_t start_unix_ns;
    uint8_t is_ceiling; /* the scenario's gain is only an upper bound */
    struct health health;
    ARRAY(struct rank) ranks;
};

typedef ARRAY(struct summary) summary_list;

void rank_free(struct rank *rank);
void summary_free(struct summary *summary);

static inline int64_t kernel_end_ns(const struct collective_kernel *kernel)
{
    return kernel->start_ns + (int64_t)kernel->length_ns;
}

static inline uint32_t rank_kernel_count(const struct rank *rank)
{
    return (uint32_t)rank->kernels.count - 1;
}

/* A rank that no scenario was tried on has the recorded ones in every variant. */
static inline const struct predecessors *rank_predecessors(const struct rank *rank,
                                                           enum variant variant, uint32_t kernel)
{
    return &rank->predecessors[rank->predecessors[variant].count ? variant : VARIANT_RECORDED]
                .items[kernel];
}

/* Whether no member can be done before the last has come. */
static inline bool member_needs_all(const struct member *member)
{
    return member->kind < COLLECTIVE_BROADCAST;
}

/* Whether two members can mean the same collective. Only some kinds have one size on all. */
static inline bool members_agree(const struct member *a, const struct member *b)
{
    bool are_sends = a->kind >= COLLECTIVE_SEND && b->kind >= COLLECTIVE_SEND;
    bool has_one_size = are_sends || a->kind == COLLECTIVE_ALL_REDUCE;
    return (are_sends || a->kind == b->kind) &&
           (!has_one_size || a->bytes == 0 || b->bytes == 0 || a->bytes == b->bytes);
}
