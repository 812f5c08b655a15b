#include "viewer-cli/job/members.h"

#include "base/demangle.h"
#include "viewer-cli/analysis/kernels/kernels.h"

enum {
    /* A choice: sequence numbers further apart than this are not taken for lost kernels. */
    MOST_SKIPPED = 16
};

struct row {
    ARRAY(struct member) members;
    int64_t last_sequence;
    uint32_t last_kernel;
};

struct sorter {
    struct rank *rank;
    struct rank_owner owner;
    const struct trace *trace;
    const struct collective_log *log;
    const uint32_t *numbers;
    ARRAY(struct row) rows; /* by membership */
    struct intern keys;
    struct map kinds;                          /* by op config */
    struct map streams[COLLECTIVE_KIND_COUNT]; /* numbered in order of first use */
};

/* Returns NONE if the number would not fit into a member. */
static uint32_t number_of(struct sorter *sorter, struct membership wanted)
{
    const uint64_t key[] = {wanted.group, (uint64_t)wanted.peer, wanted.direction,
                            wanted.is_assumed};
    bool is_new;
    uint32_t number = intern_bytes(&sorter->keys, key, sizeof key, &is_new);
    if (number > UINT16_MAX)
        return NONE;
    if (is_new) {
        wanted.first_sequence = -1;
        array_push(&sorter->rank->memberships, wanted);
        array_push(&sorter->rows, (struct row){.last_sequence = -1, .last_kernel = NONE});
    }
    return number;
}

static enum collective_kind kind_of_kernel(struct sorter *sorter, uint32_t op_config)
{
    const struct trace *trace = sorter->trace;
    if (map_get(&sorter->kinds, op_config) == NONE) {
        const char *signature = kernel_name(trace, &trace->op_configs.items[op_config]);
        char *name = text_format("%.*s", (int)signature_name_length(signature), signature);
        map_put(&sorter->kinds, op_config, collective_kind_named(name));
        free(name);
    }
    return map_get(&sorter->kinds, op_config);
}

/* The ranks are taken to use their streams alike. A graph's branches run on any of the driver's. */
static uint32_t assumed_membership(struct sorter *sorter, const struct logged_kernel *kernel,
                                   enum collective_kind kind)
{
    const struct trace_placement *placement = &sorter->trace->placements.items[kernel->placement];
    uint32_t ordinal =
        placement->in_graph ? NONE : map_number(&sorter->streams[kind], placement->stream);
    return number_of(sorter,
                     (struct membership){.group = pair_key(kind, ordinal), .is_assumed = true});
}

static uint32_t named_membership(struct sorter *sorter, const struct trace_collective *request)
{
    struct membership wanted = {.group = request->group, .place = sorter->rank->is.rank};
    uint32_t of_all = number_of(sorter, wanted);
    if (of_all == NONE || sorter->rank->memberships.items[of_all].size == 1)
        return NONE;
    if (request->kind < COLLECTIVE_SEND)
        return of_all;
    wanted.direction = request->kind == COLLECTIVE_SEND ? TO_PEER : FROM_PEER;
    wanted.peer = request->peer;
    return number_of(sorter, wanted);
}

static void skip_to_sequence(struct membership *membership, struct row *row, struct member member,
                             int64_t sequence)
{
    int64_t skipped = row->last_sequence < 0 ? 0 : sequence - row->last_sequence - 1;
    member.kernel = NONE;
    for (int64_t i = 0; skipped <= MOST_SKIPPED && i < skipped; i++)
        array_push(&row->members, member);
    if (!row->members.count)
        membership->first_sequence = sequence;
    row->last_sequence = sequence;
}

static void add_member(struct sorter *sorter, const struct logged_collective *collective)
{
    const struct collective_log *log = sorter->log;
    const struct logged_kernel *kernel =
        collective->kernel == NONE ? NULL : &log->kernels.items[collective->kernel];
    /* The requests of a process with several ranks do not say whose they are. */
    const struct trace_collective *request =
        collective->request == NONE || sorter->owner.device != NONE
            ? NULL
            : &log->requests.all.items[collective->request].row;
    bool is_named = request && request->group;
    if (kernel ? !rank_owns(sorter->owner, logged_kernel_stream(sorter->trace, kernel))
               : !is_named || request->process != sorter->owner.process)
        return;
    enum collective_kind kind = request ? request->kind : kind_of_kernel(sorter, kernel->op_config);
    kind = is_named || kind < COLLECTIVE_SEND ? kind : COLLECTIVE_OTHER;
    uint32_t number =
        is_named ? named_membership(sorter, request) : assumed_membership(sorter, kernel, kind);
    if (number == NONE)
        return;
    struct membership *membership = &sorter->rank->memberships.items[number];
    struct row *row = &sorter->rows.items[number];
    struct member member = {.kernel = kernel ? sorter->numbers[collective->kernel] : NONE,
                            .next = NONE,
                            .bytes = request ? (float)request->bytes : 0,
                            .kind = (uint8_t)kind,
                            .membership = (uint16_t)number};
    membership->last_request_ns = collective->issued_ns;
    if (membership->direction == WITH_ALL && row->members.items && kernel &&
        collective->kernel == row->last_kernel) {
        array_last(&row->members)->bytes += member.bytes;
        return;
    }
    if (membership->direction == WITH_ALL && is_named)
        skip_to_sequence(membership, row, member, request->sequence);
    row->last_kernel = collective->kernel;
    array_push(&row->members, member);
}

static void join_rows(struct sorter *sorter)
{
    struct rank *rank = sorter->rank;
    array_each (row, &sorter->rows) {
        struct membership *membership = &rank->memberships.items[row - sorter->rows.items];
        membership->first_member = (uint32_t)rank->members.count;
        membership->member_count = (uint32_t)row->members.count;
        array_each (member, &row->members) {
            if (member->kernel != NONE) {
                member->next = rank->kernels.items[member->kernel].first_member;
                rank->kernels.items[member->kernel].first_member = (uint32_t)rank->members.count;
            }
            array_push(&rank->members, *member);
        }
        array_free(&row->members);
    }
}

void members_find(struct rank *rank, struct rank_owner owner, const struct trace *trace,
                  const struct collective_log *log, const uint32_t *numbers)
{
    struct sorter sorter = {
        .rank = rank, .owner = owner, .trace = trace, .log = log, .numbers = numbers};
    array_each (group, &trace->groups)
        if (group->process == owner.process && owner.device == NONE)
            number_of(&sorter, (struct membership){
                                   .group = group->id, .place = group->place, .size = group->size});
    array_each (collective, &log->collectives)
        add_member(&sorter, collective);
    join_rows(&sorter);
    array_free(&sorter.rows);
    intern_free(&sorter.keys);
    map_free(&sorter.kinds);
    for (enum collective_kind kind = 0; kind < COLLECTIVE_KIND_COUNT; kind++)
        map_free(&sorter.streams[kind]);
}
