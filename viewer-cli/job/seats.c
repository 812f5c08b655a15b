#include "viewer-cli/job/seats.h"

#include "base/demangle.h"
#include "viewer-cli/analysis/kernels/kernels.h"

enum {
    /* A choice: sequence numbers further apart than this are not taken for lost kernels. */
    MOST_SKIPPED = 16
};

struct row {
    ARRAY(struct seat) seats;
    int64_t last_sequence;
    uint32_t last_op;
};

struct seater {
    struct rank *rank;
    const struct rank_view *view;
    ARRAY(struct row) rows; /* by membership */
    struct intern keys;
    struct map kinds;                          /* by shape */
    struct map streams[COLLECTIVE_KIND_COUNT]; /* numbered in order of first use */
};

/* Returns NONE if a seat could not name it. */
static uint32_t number_of(struct seater *seater, struct membership wanted)
{
    const uint64_t key[] = {wanted.group, (uint64_t)wanted.peer, wanted.direction,
                            wanted.is_assumed};
    bool is_new;
    uint32_t number = intern_bytes(&seater->keys, key, sizeof key, &is_new);
    if (number > UINT16_MAX)
        return NONE;
    if (is_new) {
        wanted.first_sequence = -1;
        array_push(&seater->rank->memberships, wanted);
        array_push(&seater->rows, (struct row){.last_sequence = -1, .last_op = NONE});
    }
    return number;
}

static enum collective_kind kind_of_kernel(struct seater *seater, uint32_t op)
{
    const struct trace *trace = seater->view->model->trace;
    uint32_t shape = trace->ops.items[op].shape;
    if (map_get(&seater->kinds, shape) == NONE) {
        const char *signature = kernel_name(trace, trace_shape_of(trace, op));
        char *name = text_format("%.*s", (int)signature_name_length(signature), signature);
        map_put(&seater->kinds, shape, collective_kind_named(name));
        free(name);
    }
    return map_get(&seater->kinds, shape);
}

/* The ranks are taken to use their streams alike. A graph's branches run on any of the driver's. */
static uint32_t assumed_membership(struct seater *seater, uint32_t op, enum collective_kind kind)
{
    const struct trace *trace = seater->view->model->trace;
    const struct trace_lane *lane = trace_lane_of(trace, op);
    uint32_t ordinal = lane->in_graph ? NONE : map_number(&seater->streams[kind], lane->stream);
    return number_of(seater, (struct membership){pair_key(kind, ordinal), .is_assumed = true});
}

static uint32_t named_membership(struct seater *seater, const struct trace_collective *request)
{
    struct membership wanted = {request->group, seater->rank->is.rank};
    uint32_t of_all = number_of(seater, wanted);
    if (of_all == NONE || seater->rank->memberships.items[of_all].size == 1)
        return NONE;
    if (request->kind < COLLECTIVE_SEND)
        return of_all;
    wanted.direction = request->kind == COLLECTIVE_SEND ? TO_PEER : FROM_PEER;
    wanted.peer = request->peer;
    return number_of(seater, wanted);
}

static void skip_to_sequence(struct membership *membership, struct row *row, struct seat seat,
                             int64_t sequence)
{
    int64_t skipped = row->last_sequence < 0 ? 0 : sequence - row->last_sequence - 1;
    seat.arrival = NONE;
    for (int64_t i = 0; skipped <= MOST_SKIPPED && i < skipped; i++)
        array_push(&row->seats, seat);
    if (!row->seats.count)
        membership->first_sequence = sequence;
    row->last_sequence = sequence;
}

static void add_seat(struct seater *seater, const struct tie *tie)
{
    const struct rank_view *view = seater->view;
    /* The requests of a process with several ranks do not say whose they are. */
    const struct trace_collective *request =
        tie->request == NONE || view->device != NONE
            ? NULL
            : &view->model->trace->collectives.items[tie->request];
    bool is_named = request && request->group;
    if (tie->op == NONE ? !is_named || request->process != view->process
                        : !rank_view_has(view, tie->op))
        return;
    enum collective_kind kind = request ? request->kind : kind_of_kernel(seater, tie->op);
    kind = is_named || kind < COLLECTIVE_SEND ? kind : COLLECTIVE_OTHER;
    uint32_t number =
        is_named ? named_membership(seater, request) : assumed_membership(seater, tie->op, kind);
    if (number == NONE)
        return;
    struct membership *membership = &seater->rank->memberships.items[number];
    struct row *row = &seater->rows.items[number];
    struct seat seat = {tie->op == NONE ? NONE : view->arrival_of[tie->op], NONE,
                        request ? (float)request->bytes : 0, .kind = (uint8_t)kind,
                        (uint16_t)number};
    membership->last_request_ns = tie->issued_ns;
    if (membership->direction == WITH_ALL && row->seats.items && tie->op != NONE &&
        tie->op == row->last_op) {
        array_last(&row->seats)->bytes += seat.bytes;
        return;
    }
    if (membership->direction == WITH_ALL && is_named)
        skip_to_sequence(membership, row, seat, request->sequence);
    row->last_op = tie->op;
    array_push(&row->seats, seat);
}

static void join_rows(struct seater *seater)
{
    struct rank *rank = seater->rank;
    array_each (row, &seater->rows) {
        struct membership *membership = &rank->memberships.items[row - seater->rows.items];
        membership->first_seat = (uint32_t)rank->seats.count;
        membership->seat_count = (uint32_t)row->seats.count;
        array_each (seat, &row->seats) {
            if (seat->arrival != NONE) {
                seat->next = rank->arrivals.items[seat->arrival].first_seat;
                rank->arrivals.items[seat->arrival].first_seat = (uint32_t)rank->seats.count;
            }
            array_push(&rank->seats, *seat);
        }
        array_free(&row->seats);
    }
}

void seats_find(struct rank *rank, const struct rank_view *view, const tie_list *ties)
{
    struct seater seater = {rank, view};
    array_each (group, &view->model->trace->groups)
        if (group->process == view->process && view->device == NONE)
            number_of(&seater, (struct membership){group->id, group->place, .size = group->size});
    array_each (tie, ties)
        add_seat(&seater, tie);
    join_rows(&seater);
    array_free(&seater.rows);
    intern_free(&seater.keys);
    map_free(&seater.kinds);
    for (enum collective_kind kind = 0; kind < COLLECTIVE_KIND_COUNT; kind++)
        map_free(&seater.streams[kind]);
}
