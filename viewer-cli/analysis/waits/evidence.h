/* The waits that a finding rests on. */
#pragma once

#include "viewer-cli/model/model.h"

struct wait {
    enum cause cause;
    uint32_t op;
    uint32_t blocker; /* an operation, or NONE */
    uint32_t held_by; /* a call, or NONE */
    bool held_outside;
    bool is_inferred;
    enum limiter limiter;
    int64_t waited_ns; /* for a cause inside a kernel, how much longer it ran */
    unsigned lacking;  /* see struct room */
    bool needs_second_wave;
    enum flaw flaw;
};

/* The wait that the operation is blamed on. */
struct wait wait_of(const struct model *model, uint32_t op);

struct wait wait_of_delay(const struct kernel_delay *delay);

/* The sleep that the wait is blamed on, or NULL. */
static inline const struct sleep *wait_sleep(const struct model *model, const struct wait *wait)
{
    const struct sleep *sleep =
        wait->held_outside ? model_sleep_before(model, wait->held_by) : NULL;
    return sleep && sleep->cause == wait->cause ? sleep : NULL;
}

/* Whether the time was lost on the way to its site's call. Code is built at the line that needs it.
 */
static inline bool wait_is_before_site(const struct model *model, const struct wait *wait)
{
    return wait->held_outside && wait->cause != CAUSE_RECOMPILES && !wait_sleep(model, wait);
}

/* Of the thread as it slept or built code before the call; NULL if it did neither. */
const struct trace_sample *sample_before_call(const struct model *model, uint32_t call);

/* Of the call or the sample that held it; either part is NONE if that has none. */
struct trace_place wait_stack(const struct model *model, const struct wait *wait);

static inline uint32_t wait_site(const struct model *model, const struct wait *wait)
{
    return wait_stack(model, wait).site;
}

struct wait_place {
    uint32_t site;  /* as wait_site gives it */
    uint32_t after; /* for time outside CUDA: the site at which that began, or NONE */
    bool is_before; /* the time before that site's call held it */
};

struct wait_place wait_place_of(const struct model *model, const struct wait *wait);

/* What an ordering carries; DATA_NONE for any other cause. */
enum data wait_data(const struct model *model, const struct wait *wait);

/* The conflict that explains that, or NULL. */
const struct conflict *wait_conflict(const struct model *model, const struct wait *wait);

struct evidence {
    enum data data; /* the most that one of them carries */
    int64_t ops[OP_KIND_COUNT];
    int64_t waited_ns;        /* added up, and so no measure of a gain */
    int64_t running_ns;       /* that their operations took */
    int64_t in_graphs_ns;     /* of that, by the operations of CUDA graphs */
    struct wait example;      /* the longest */
    struct wait data_example; /* one that carries `data`, unless that is DATA_NONE */
    int64_t holding_calls;    /* how many calls held them, */
    uint32_t last_holding_call;
    bool has_several_places; /* and whether those differ in their names or sites */
};

void evidence_add(const struct model *model, struct evidence *evidence, struct wait wait);

/* Visits the waits that a finding can rest on, among the operations in scope. The wait of the first
 * of those is left out: what it waited for came before. */
void evidence_visit(const struct model *model, const bool *scope,
                    void (*visit)(const struct model *model, void *context, struct wait wait),
                    void *context);

/* Whether the wait is one that the fix of its cause removes: see `keep_uncertain_waits` in a
 * scenario. */
static inline bool wait_is_removable(const struct model *model, const struct wait *wait,
                                     cause_set keep_uncertain_waits)
{
    return !data_stays(wait_data(model, wait), keep_uncertain_waits & CAUSE_BIT(wait->cause));
}

/* Adds up the removable ones for each cause. */
void evidence_gather(const struct model *model, const bool *scope, cause_set keep_uncertain_waits,
                     struct evidence evidence[CAUSE_COUNT]);

/* The same for an ordering that was there but never opened last, since another cause masked it. */
struct evidence evidence_of_masked(const struct model *model, const bool *scope, enum cause cause);

static inline int64_t evidence_count(const struct evidence *evidence)
{
    return evidence->ops[OP_KERNEL] + evidence->ops[OP_COPY] + evidence->ops[OP_FILL];
}
