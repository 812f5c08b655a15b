/* What the replay's files share. Host threads and orderings run ahead as far as they can, and only
 * what competes for hardware goes through the queue of events in time order. */
#pragma once

#include "viewer-cli/model/order/scenario.h"
#include "viewer-cli/model/replay/schedule.h"

enum event_kind {
    EVENT_SMS_DUE,   /* subject: a pool. Ends come before the starts of the same moment. */
    EVENT_COPY_ENDS, /* subject: an operation */
    EVENT_NODE_READY,
};

struct event {
    int64_t at_ns;
    uint32_t subject;
    uint32_t kind;
};

enum progress {
    PROGRESS_UNISSUED,
    PROGRESS_ISSUED,
    PROGRESS_STARTED,
    PROGRESS_DONE,
};

struct replay {
    const struct model *model;
    const struct scenario *scenario;
    const struct contention *contention;
    struct schedule *schedule;
    struct dag dag;
    int64_t now_ns;
    size_t started_ops;
    ARRAY(struct event) events; /* a heap */

    /* By node. */
    uint8_t *progress;
    int64_t *node_ns; /* when it was issued, and then when it was done */
    uint32_t *edges_passed;

    int64_t *cut_ns;                   /* by operation; NULL if none is shortened */
    int64_t *entered_ns, *returned_ns; /* by call; the first may be NULL */

    /* Lists of who waits for what. Waiters are numbered as the nodes and then the threads; what
     * they wait for, as the nodes and then the calls. Entries are stored plus one, so that zeroed
     * pages in which nothing waits stay untouched. */
    uint32_t *first_waiter, *next_waiter;
    ARRAY(uint32_t) runnable;

    int64_t *callback_free_ns; /* by process */
    struct replay_host *host;
    struct replay_sms *sms;
    struct replay_engines *engines;
};

/* A kernel that started before the one that it depends on had ended, and ended later, was mostly
 * waiting for it until then. A replay starts it at that end, and runs only the rest. Returns the
 * length of the rest, or -1 for any other edge of a node. */
int64_t replay_rest_after(const struct replay *replay, uint32_t node, const struct edge *edge);

void replay_post(struct replay *replay, int64_t at_ns, enum event_kind kind, uint32_t subject);

/* Takes the earliest, of which there must be one. */
struct event replay_take_event(struct replay *replay);

void replay_park(struct replay *replay, uint32_t waiter, uint32_t awaited);
void replay_wake(struct replay *replay, uint32_t awaited);
void replay_finish_node(struct replay *replay, uint32_t node, int64_t at_ns);

/* An operation starts now; it may start again after being set aside, which changes nothing. */
void replay_start_op(struct replay *replay, uint32_t op);
void replay_end_op(struct replay *replay, uint32_t op, int64_t at_ns);
