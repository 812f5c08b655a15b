#include "viewer-cli/import/foreign_calls.h"

#include "base/number.h"
#include "schema/polling.h"
#include "viewer-cli/import/foreign_callbacks.h"

#include <string.h>

enum {
    /* Choices, checked on the public traces: a trace of this many calls is sampled if a tenth of
     * their correlations jump by this much. */
    FEWEST_CALLS = 100,
    LARGE_JUMP = 100,
    LOOK_BACK_CALLS = 64, /* bounds the cost of a search */
};

static int compare_correlations(const void *left, const void *right)
{
    const struct foreign_call *a = left;
    const struct foreign_call *b = right;
    return a->pid != b->pid ? compare64(a->pid, b->pid) : compare64(a->correlation, b->correlation);
}

/* Of two that start together, the outer comes first. */
static int compare_starts(const void *left, const void *right)
{
    const struct foreign_call *a = left;
    const struct foreign_call *b = right;
    int order = compare64(a->start_ns, b->start_ns);
    order = order ? order : compare_correlations(a, b);
    return order ? order : compare64(b->end_ns, a->end_ns);
}

bool foreign_calls_look_sampled(struct foreign *foreign)
{
    size_t jumps = 0;
    array_sort(&foreign->calls, compare_correlations);
    for (size_t i = 1; i < foreign->calls.count; i++)
        jumps += foreign->calls.items[i].correlation - foreign->calls.items[i - 1].correlation >
                 LARGE_JUMP;
    return foreign->calls.count >= FEWEST_CALLS && 10 * jumps >= foreign->calls.count;
}

static bool is_named(const struct foreign *foreign, const struct foreign_call *call,
                     const char *part)
{
    return strstr(intern_get(&foreign->texts, call->name), part);
}

static void use_outer(const struct map *outers, uint32_t pid, uint32_t *correlation)
{
    uint32_t outer = map_get(outers, pair_key(pid, *correlation));
    *correlation = outer == NONE ? *correlation : outer;
}

static void fold_inner_calls(struct foreign *foreign)
{
    struct map latest = {0}; /* by thread */
    struct map outers = {0};
    size_t kept = 0;
    array_each (call, &foreign->calls) {
        uint32_t before = map_get(&latest, pair_key(call->pid, call->thread));
        const struct foreign_call *outer = before == NONE ? NULL : &foreign->calls.items[before];
        /* Times that are rounded to microseconds can make a short call seem to be inside its
         * neighbour. */
        bool is_inside =
            outer && call->start_ns < outer->end_ns && call->end_ns <= outer->end_ns &&
            (call->correlation == outer->correlation || !is_named(foreign, call, "cuda"));
        if (is_inside && call->correlation != outer->correlation && outer->correlation != NONE)
            map_put(&outers, pair_key(call->pid, call->correlation), outer->correlation);
        if (is_inside)
            continue;
        map_put(&latest, pair_key(call->pid, call->thread), (uint32_t)kept);
        foreign->calls.items[kept++] = *call;
    }
    foreign->calls.count = kept;
    array_each (op, &foreign->ops)
        use_outer(&outers, op->pid, &op->as.transfer.op.correlation);
    array_each (target, &foreign->targets)
        use_outer(&outers, target->pid, &target->correlation);
    map_free(&latest);
    map_free(&outers);
}

/* A run becomes its last query, from the start of its first. */
static void fold_polls(struct foreign *foreign)
{
    struct run {
        struct poll_run polls;
        uint32_t first, last;
    };
    ARRAY(struct run) runs = {0};
    struct map threads = {0};
    struct foreign_call *calls = foreign->calls.items;
    uint32_t *before = indices_of_none(foreign->calls.count);
    for (uint32_t at = 0; at < foreign->calls.count; at++) {
        uint32_t thread = map_number(&threads, pair_key(calls[at].pid, calls[at].thread));
        if (thread == runs.count)
            array_push(&runs, (struct run){.first = at});
        struct run *run = &runs.items[thread];
        bool is_query = is_named(foreign, &calls[at], "Query");
        if (is_query && poll_run_takes(&run->polls, calls[at].start_ns))
            before[at] = run->last;
        else
            *run = (struct run){.first = at};
        run->last = at;
        if (!is_query ||
            !poll_run_add(&run->polls, calls[at].end_ns, foreign->has_results && !calls[at].result))
            continue;
        calls[at].start_ns = calls[run->first].start_ns;
        calls[at].is_polled = true;
        for (uint32_t other = before[at]; other != NONE && calls[other].name != NONE;
             other = before[other])
            calls[other].name = NONE;
    }
    size_t kept = 0;
    array_each (call, &foreign->calls)
        if (call->name != NONE)
            calls[kept++] = *call;
    foreign->calls.count = kept;
    free(before);
    array_free(&runs);
    map_free(&threads);
}

static void find_thread(const struct foreign *foreign, struct record_overhead *overhead)
{
    size_t past =
        FIRST_NOT(i, foreign->calls.count, foreign->calls.items[i].start_ns <= overhead->start_ns);
    for (size_t at = past; at-- > 0 && past - at <= LOOK_BACK_CALLS;) {
        const struct foreign_call *call = &foreign->calls.items[at];
        if (!overhead->thread || call->end_ns >= overhead->end_ns)
            overhead->thread = call->thread;
        if (call->end_ns >= overhead->end_ns)
            break;
    }
}

/* Only a graph's launch issues several kernels on one device, whether or not the launch itself is
 * in the trace. */
static void mark_graphs(struct foreign *foreign)
{
    struct map graphs = {0};
    struct map first_devices = {0};
    array_each (call, &foreign->calls)
        if (is_named(foreign, call, "GraphLaunch"))
            map_put(&graphs, pair_key(call->pid, call->correlation), 0);
    array_each (op, &foreign->ops) {
        const struct record_op *row = &op->as.transfer.op;
        uint64_t key = pair_key(op->pid, row->correlation);
        if (op->type != RECORD_KERNEL || !row->correlation)
            continue;
        if (map_get(&first_devices, key) == NONE)
            map_put(&first_devices, key, row->device % NONE);
        else if (map_get(&first_devices, key) == row->device)
            map_put(&graphs, key, 0);
    }
    array_each (op, &foreign->ops)
        if (!op->as.transfer.op.graph &&
            map_get(&graphs, pair_key(op->pid, op->as.transfer.op.correlation)) != NONE)
            op->as.transfer.op.graph = 1;
    map_free(&graphs);
    map_free(&first_devices);
}

void foreign_calls_tidy(struct foreign *foreign)
{
    array_sort(&foreign->calls, compare_starts);
    fold_inner_calls(foreign);
    array_each (other, &foreign->records)
        if (other->record.type == RECORD_OVERHEAD && !other->record.as.overhead.thread)
            find_thread(foreign, &other->record.as.overhead);
    fold_polls(foreign);
    mark_graphs(foreign);
}

void foreign_calls_visit(struct foreign *foreign,
                         void (*visit)(void *context, const struct foreign_call *call,
                                       struct foreign_target target),
                         void *context)
{
    struct map targets = {0};
    struct map issued = {0};
    struct map latest = {0}; /* by thread: its latest operation; by process, the first */
    for (uint32_t i = 0; i < foreign->targets.count; i++)
        map_put(&targets,
                pair_key(foreign->targets.items[i].pid, foreign->targets.items[i].correlation), i);
    for (uint32_t i = (uint32_t)foreign->ops.count; i-- > 0;) {
        const struct foreign_op *op = &foreign->ops.items[i];
        map_put(&issued, pair_key(op->pid, op->as.transfer.op.correlation), i);
        map_put(&latest, pair_key(op->pid, 0), i);
    }
    uint32_t *callback_streams = foreign_callbacks_find_streams(foreign, &issued);
    array_each (call, &foreign->calls) {
        uint64_t key = pair_key(call->pid, call->correlation);
        uint64_t thread = pair_key(call->pid, call->thread);
        uint32_t index = map_get(&targets, key);
        struct foreign_target target =
            index == NONE ? (struct foreign_target){0} : foreign->targets.items[index];
        uint32_t op = map_get(&issued, key);
        if (op != NONE)
            map_put(&latest, thread, op);
        else
            op = map_get(&latest, thread);
        if (op == NONE)
            op = map_get(&latest, pair_key(call->pid, 0));
        struct record_op near =
            op == NONE ? (struct record_op){0} : foreign->ops.items[op].as.transfer.op;
        target.context = target.context ? target.context : near.context;
        if (!target.stream)
            target.stream = callback_streams[call - foreign->calls.items];
        visit(context, call, target);
    }
    map_free(&targets);
    free(callback_streams);
    map_free(&issued);
    map_free(&latest);
}
