#include "viewer-cli/analysis/scan/excerpt_windows.h"

#include "viewer-cli/analysis/waits/parts.h"

#include <math.h>

/* Choices. A window is as long as its lead, or longer where the run would have too many. */
enum {
    FEWEST_OPS = 16384,
    MOST_OPS = 2 * FEWEST_OPS,
    USUAL_MOST_WINDOWS = 8192,
    STEPLESS_FACTOR = 2,      /* it grows by this much while it waits for a step to begin */
    KEPT_FRACTION = 400,      /* of its span: the least that a line or a kernel is noted for */
    CARRYING_LOOSENESS = 250, /* it is enough that the excerpt has some */
    BALANCE_GRADES = 16,
    WAITED_LOOSENESS = 5, /* waits overlap, and so bear on a gain less than idle time does */
};

enum trait_kind {
    TRAIT_SPAN,
    TRAIT_OPS,
    TRAIT_CARRYING, /* the waits of a cause that carry one kind of data, however few */
    TRAIT_OVERLAP,
    TRAIT_BUSY,
    TRAIT_HOST,    /* the threads' own time, which sets the pace once their waits are gone */
    TRAIT_BALANCE, /* the span, by the ratio of those two */
    TRAIT_CHANGE,  /* in that ratio, since a queue that was filled before a window drains in it */
    TRAIT_SCALED,  /* the time that the scales add */
    TRAIT_IDLE,    /* by cause */
    TRAIT_WAITED,  /* likewise */
    TRAIT_RUNNING, /* by op config's name or direction */
    TRAIT_IDLE_AT, /* by cause and site */
    TRAIT_WAITED_AT,
    TRAIT_SAMPLED_AT, /* by the thread's state and site */
    TRAIT_HOST_AT,
    TRAIT_HOLDS, /* by cause and order of length, since a fix can hide only short ones */
    TRAIT_KIND_COUNT,
};

typedef ARRAY(double) amount_list; /* by trait */

struct numbered_key {
    uint64_t key;
    uint32_t trait;
};

struct window_tally {
    const double *scales;
    size_t device_count;
    int64_t window_ops, ops, last_start_ns;
    struct map numbers;                           /* of the traits */
    struct numbered_key latest[TRAIT_KIND_COUNT]; /* most amounts are of the same as the last */
    double *grades;                               /* by device: of the last window */
    ARRAY(amount_list) open; /* the last windows, which the segment at hand may add to */
};

struct excerpt_windows *excerpt_windows_create(const struct trace *trace, int64_t ops,
                                               const double *scales)
{
    struct excerpt_windows *windows = memory_zeroed(1, sizeof *windows);
    struct window_tally *tally = windows->tally = memory_zeroed(1, sizeof *tally);
    tally->scales = scales;
    tally->device_count = trace->devices.count;
    tally->window_ops = clamp64(ops / USUAL_MOST_WINDOWS, FEWEST_OPS, MOST_OPS);
    tally->grades = memory_zeroed(trace->devices.count, sizeof *tally->grades);
    for (enum trait_kind kind = 0; kind < TRAIT_KIND_COUNT; kind++)
        tally->latest[kind].trait = NONE;
    return windows;
}

void excerpt_windows_free(struct excerpt_windows *windows)
{
    if (!windows)
        return;
    array_each (window, &windows->all)
        array_free(&window->amounts);
    array_each (amounts, &windows->tally->open)
        array_free(amounts);
    array_free(&windows->all);
    array_free(&windows->traits);
    array_free(&windows->tally->open);
    map_free(&windows->tally->numbers);
    free(windows->tally->grades);
    free(windows->tally);
    free(windows);
}

void excerpt_windows_expect_steps(struct excerpt_windows *windows, int64_t step_ops,
                                  int64_t step_ns)
{
    if (step_ops > windows->step_ops && step_ops <= STEPLESS_FACTOR * windows->tally->window_ops) {
        windows->step_ops = step_ops;
        windows->step_ns = step_ns;
    }
}

/* Where amounts are being added. */
struct account {
    struct excerpt_windows *windows;
    const struct model *model;
    amount_list *amounts;
    uint32_t device;
};

static uint64_t key_of(uint32_t device, enum trait_kind kind, unsigned class, uint32_t subject)
{
    return pair_key(device << 16 | (uint32_t)kind << 8 | class, subject);
}

static float looseness_of(enum trait_kind kind)
{
    if (kind == TRAIT_CARRYING)
        return CARRYING_LOOSENESS;
    return kind == TRAIT_WAITED || kind == TRAIT_WAITED_AT ? WAITED_LOOSENESS : 1;
}

/* A device's span is its first trait. */
static uint32_t trait_of(const struct account *account, enum trait_kind kind, uint64_t key)
{
    struct excerpt_windows *windows = account->windows;
    struct map *numbers = &windows->tally->numbers;
    uint32_t trait = map_number(numbers, key);
    if (trait == windows->traits.count)
        array_push(
            &windows->traits,
            (struct trait){.span = map_get(numbers, key_of(account->device, TRAIT_SPAN, 0, 0)),
                           .is_count = kind == TRAIT_OPS || kind == TRAIT_CARRYING,
                           .looseness = looseness_of(kind),
                           .is_always_kept = kind < TRAIT_RUNNING});
    while (account->amounts->count <= trait)
        array_push(account->amounts, 0);
    return trait;
}

static inline void add(const struct account *account, enum trait_kind kind, unsigned class,
                       uint32_t subject, int64_t amount)
{
    struct numbered_key *latest = &account->windows->tally->latest[kind];
    uint64_t key = key_of(account->device, kind, class, subject);
    if (key != latest->key || latest->trait >= account->amounts->count)
        *latest = (struct numbered_key){.key = key, .trait = trait_of(account, kind, key)};
    account->amounts->items[latest->trait] += (double)amount;
}

static void add_sampled(void *account, struct host_time time)
{
    if (time.sample)
        add(account, TRAIT_SAMPLED_AT, time.sample->state, time.sample->site, time.idle_ns);
}

static void add_idle(struct account *account, struct idle_piece piece)
{
    int64_t length_ns = piece.end_ns - piece.start_ns;
    uint32_t site = trace_place_of_call(account->model->trace, piece.call).site;
    add(account, TRAIT_IDLE, piece.cause, 0, length_ns);
    add(account, TRAIT_IDLE_AT, piece.cause, site, length_ns);
    if (length_ns >= HOST_WORK_NS)
        add(account, TRAIT_HOLDS, piece.cause, (uint32_t)ilogb((double)length_ns) / 2, length_ns);
    if (cause_is_host_work(piece.cause) && piece.call != NONE)
        parts_visit_piece(account->model, piece, add_sampled, account);
}

/* Since the thread's last launch. */
static void add_host_time(const struct account *account, uint32_t op)
{
    const struct model *model = account->model;
    uint32_t call = model->trace->ops.items[op].call;
    if (call == NONE || model->calls[call].first_op != op)
        return;
    do {
        const struct trace_call *row = &model->trace->calls.items[call];
        const struct call_facts *facts = &model->calls[call];
        int64_t own_ns =
            (facts->has_sleep || facts->follows_pause ? 0 : model_time_outside(model, call)) +
            (facts->awaits ? 0 : row->end_ns - row->start_ns);
        add(account, TRAIT_HOST, 0, 0, own_ns);
        if (own_ns > TOLERANCE_NS)
            add(account, TRAIT_HOST_AT, 0, trace_call_info_of(model->trace, call)->site, own_ns);
        call = facts->previous;
    } while (call != NONE && model->calls[call].first_op == NONE);
}

void excerpt_windows_add_op(struct excerpt_windows *windows, const struct segment *segment,
                            uint32_t op, const struct idle_split *idle, bool may_begin_window)
{
    struct window_tally *tally = windows->tally;
    const struct model *model = segment->model;
    const struct trace_op *row = &model->trace->ops.items[op];
    bool is_full = tally->ops >= (may_begin_window ? 1 : STEPLESS_FACTOR) * tally->window_ops;
    if (!windows->all.count || (is_full && row->start_ns > tally->last_start_ns)) {
        array_push(&windows->all, (struct excerpt_window){.from_ns = row->start_ns});
        array_push(&tally->open, (amount_list){0});
        tally->ops = 0;
    }
    tally->ops++;
    tally->last_start_ns = row->start_ns;
    if (!segment->selected[op])
        return;

    struct account account = {.windows = windows,
                              .model = model,
                              .amounts = array_last(&tally->open),
                              .device = model_device_of(model, op)};
    const struct idle_stretch *stretch = &idle->stretch;
    bool was_idle = idle->pieces.count && !stretch->is_pause;
    int64_t busy_ns = idle->busy_ns;
    int64_t length_ns = row->end_ns - row->start_ns;
    const struct trace_op_config *op_config = trace_op_config_of(model->trace, op);
    add(&account, TRAIT_SPAN, 0, 0, busy_ns + (was_idle ? stretch->end_ns - stretch->start_ns : 0));
    add(&account, TRAIT_OPS, 0, 0, 1);
    add(&account, TRAIT_BUSY, 0, 0, busy_ns);
    add_host_time(&account, op);
    add(&account, TRAIT_RUNNING, op_config->kind,
        op_config->kind == OP_KERNEL ? op_config->name : op_config->direction, length_ns);
    if (length_ns > busy_ns)
        add(&account, TRAIT_OVERLAP, 0, 0, length_ns - busy_ns);
    if (tally->scales && tally->scales[row->op_config] > 1)
        add(&account, TRAIT_SCALED, 0, 0,
            (int64_t)lesser((tally->scales[row->op_config] - 1) * (double)length_ns, 0x1p56));
    if (was_idle)
        array_each (piece, &idle->pieces)
            add_idle(&account, *piece);
}

void excerpt_windows_add_wait(struct excerpt_windows *windows, const struct model *model,
                              const struct wait *wait)
{
    size_t count = windows->tally->open.count;
    const struct excerpt_window *open = windows->all.items + windows->all.count - count;
    int64_t start_ns = model->trace->ops.items[wait->op].start_ns;
    size_t past = FIRST_NOT(i, count, open[i].from_ns <= start_ns);
    struct account account = {.windows = windows,
                              .amounts = &windows->tally->open.items[past - 1],
                              .device = model_device_of(model, wait->op)};
    add(&account, TRAIT_WAITED, wait->cause, wait_data(model, wait), wait->waited_ns);
    if (cause_has(wait->cause, CAUSE_ORDERS))
        add(&account, TRAIT_CARRYING, wait->cause, wait_data(model, wait), 1);
    add(&account, TRAIT_WAITED_AT, wait->cause, wait_site(model, wait), wait->waited_ns);
}

static double amount_of(const struct account *account, enum trait_kind kind)
{
    uint32_t trait =
        map_get(&account->windows->tally->numbers, key_of(account->device, kind, 0, 0));
    return trait < account->amounts->count ? account->amounts->items[trait] : 0;
}

/* A fix gains until either the host or the GPU sets the pace, so a mean of their ratio is not
 * enough. The span is shared between the two grades that lie nearest to that ratio. */
static void add_balance(const struct account *account)
{
    double span_ns = amount_of(account, TRAIT_SPAN);
    if (span_ns <= 0)
        return;
    double ratio = amount_of(account, TRAIT_HOST) / greater(amount_of(account, TRAIT_BUSY), 1);
    double grade = BALANCE_GRADES * ratio / (1 + ratio);
    double upper_ns = span_ns * (grade - floor(grade));
    add(account, TRAIT_BALANCE, (unsigned)grade, 0, (int64_t)(span_ns - upper_ns));
    add(account, TRAIT_BALANCE, (unsigned)grade + 1, 0, (int64_t)upper_ns);
    double *last_grade = &account->windows->tally->grades[account->device];
    add(account, TRAIT_CHANGE, 0, 0, (int64_t)(span_ns * lesser(1, fabs(grade - *last_grade))));
    *last_grade = grade;
}

void excerpt_windows_settle(struct excerpt_windows *windows)
{
    struct window_tally *tally = windows->tally;
    size_t first = windows->all.count - tally->open.count;
    array_each (amounts, &tally->open) {
        struct excerpt_window *window = &windows->all.items[first++];
        for (uint32_t device = 0; first < windows->all.count && device < tally->device_count;
             device++)
            add_balance(
                &(struct account){.windows = windows, .amounts = amounts, .device = device});
        window->amounts.count = 0;
        for (uint32_t number = 0; number < amounts->count; number++) {
            const struct trait *trait = &windows->traits.items[number];
            double amount = amounts->items[number];
            if (amount > 0 && (trait->is_always_kept || KEPT_FRACTION * amount / trait->looseness >=
                                                            amounts->items[trait->span]))
                array_push(&window->amounts,
                           (struct trait_amount){.trait = number, .amount = (float)amount});
        }
        if (first < windows->all.count)
            array_free(amounts);
        else
            tally->open.items[0] = *amounts;
    }
    tally->open.count = tally->open.count > 0;
}
