#include "viewer-cli/analysis/measure/idle.h"

#include "viewer-cli/model/blame.h"

bool idle_advance(struct idle_cursor *cursor, const struct model *model, uint32_t op,
                  struct idle_stretch *stretch)
{
    const struct trace_op *row = &model->trace->ops.items[op];
    bool ends_one = cursor->busy_until_ns != NEVER_NS && row->start_ns > cursor->busy_until_ns &&
                    trace_weight_of(model->trace, op) > 0 &&
                    !model_rests_between(model, cursor->last_start_ns, row->start_ns);
    if (ends_one)
        *stretch = (struct idle_stretch){.start_ns = cursor->busy_until_ns,
                                         .end_ns = row->start_ns,
                                         .busy_before_ns = cursor->busy_ns,
                                         .ended_by = op,
                                         .is_pause = model_follows_pause(model, op),
                                         .is_queued = model->ops[op].cause == CAUSE_HOST_CALLBACK};
    cursor->busy_ns += max64(0, row->end_ns - max64(row->start_ns, cursor->busy_until_ns));
    cursor->busy_until_ns = max64(cursor->busy_until_ns, row->end_ns);
    cursor->last_start_ns = row->start_ns;
    return ends_one;
}

idle_list idle_find(const struct model *model, const bool *scope)
{
    idle_list stretches = {0};
    struct idle_cursor cursor = IDLE_CURSOR_START;
    struct idle_stretch stretch;
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        if (scope[op] && idle_advance(&cursor, model, op, &stretch))
            array_push(&stretches, stretch);
    return stretches;
}

/* Hands out a stretch from its end backwards, so that its parts always add up. */
struct ledger {
    void (*visit)(void *context, struct idle_piece piece);
    void *context;
    int64_t floor_ns, cursor_ns;
    uint32_t call;
};

static void charge_back_to(struct ledger *ledger, int64_t from_ns, enum cause cause)
{
    from_ns = clamp64(from_ns, ledger->floor_ns, ledger->cursor_ns);
    if (from_ns < ledger->cursor_ns)
        ledger->visit(ledger->context, (struct idle_piece){.start_ns = from_ns,
                                                           .end_ns = ledger->cursor_ns,
                                                           .cause = cause,
                                                           .call = ledger->call});
    ledger->cursor_ns = from_ns;
}

static void charge_parts(struct ledger *ledger, const struct call_part *parts, size_t count,
                         enum cause launching)
{
    while (count-- > 0)
        charge_back_to(ledger, parts[count].start_ns,
                       parts[count].cause ? parts[count].cause : launching);
}

static void charge_thread(const struct model *model, struct ledger *ledger, uint32_t op)
{
    enum cause launching = blame_launching(model, op);
    charge_back_to(ledger, model->ops[op].issued_ns, launching);
    for (uint32_t call = model->trace->ops.items[op].call;
         call != NONE && ledger->cursor_ns > ledger->floor_ns;
         call = model_call_before(model, call)) {
        ledger->call = call;
        struct call_part parts[MOST_CALL_PARTS];
        charge_parts(ledger, parts, blame_call(model, call, parts), launching);
        charge_parts(ledger, parts, blame_outside(model, call, parts), launching);
    }
}

void idle_visit(const struct model *model, const struct idle_stretch *stretch,
                void (*visit)(void *context, struct idle_piece piece), void *context)
{
    const struct op_facts *facts = &model->ops[stretch->ended_by];
    struct ledger ledger = {.visit = visit,
                            .context = context,
                            .floor_ns = stretch->start_ns,
                            .cursor_ns = stretch->end_ns,
                            .call = model->trace->ops.items[stretch->ended_by].call};
    int64_t opened_ns = facts->follows_host ? facts->issued_ns : facts->gpu_ready_ns;
    bool is_prompt = stretch->end_ns - opened_ns <= TOLERANCE_NS;
    enum cause cause = facts->cause ? facts->cause : CAUSE_UNEXPLAINED;

    if (facts->follows_host) {
        if (!is_prompt)
            charge_back_to(&ledger, opened_ns, cause);
        if (model->trace->ops.items[stretch->ended_by].call != NONE)
            charge_thread(model, &ledger, stretch->ended_by);
        cause = CAUSE_UNEXPLAINED; /* what is left came before the thread's first call */
    } else if (facts->follows_ordering && is_prompt && cause != CAUSE_LAZY_LOAD) {
        charge_back_to(&ledger, opened_ns, CAUSE_DISPATCH);
    }
    charge_back_to(&ledger, stretch->start_ns, cause);
}

static void keep_piece(void *split, struct idle_piece piece)
{
    array_push(&((struct idle_split *)split)->pieces, piece);
}

void idle_cut(const struct model *model, struct idle_split *split)
{
    split->pieces.count = 0;
    idle_visit(model, &split->stretch, keep_piece, split);
}

bool idle_advance_and_cut(struct idle_cursor *cursor, const struct model *model, uint32_t op,
                          struct idle_split *split)
{
    int64_t busy_before_ns = cursor->busy_ns;
    bool was_idle = idle_advance(cursor, model, op, &split->stretch);
    split->busy_ns = cursor->busy_ns - busy_before_ns;
    if (was_idle)
        idle_cut(model, split);
    else
        split->pieces.count = 0;
    return was_idle;
}
