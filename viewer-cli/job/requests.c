#include "viewer-cli/job/requests.h"

#include "viewer-cli/model/collective_kernels.h"

static void tie(struct request_log *log, struct map *map, uint64_t key, uint32_t request)
{
    log->all.items[request].previous = map_get(map, key);
    map_put(map, key, request);
}

/* A grouped call launches one kernel for each communicator, in the order of their first requests.
 */
static void tie_first_group(struct request_log *log, struct asker *asker, uint64_t key,
                            bool is_captured)
{
    uint64_t group = log->all.items[asker->pending.items[0]].row.group;
    size_t kept = 0;
    array_each (request, &asker->pending) {
        if (log->all.items[*request].row.group != group) {
            asker->pending.items[kept++] = *request;
            continue;
        }
        tie(log, &log->of_launches, key, *request);
        log->all.items[*request].is_captured = is_captured;
        log->all.items[*request].lacks_kernel = !is_captured;
    }
    asker->pending.count = kept;
}

static uint64_t thread_key(const struct trace *trace, uint32_t thread)
{
    return pair_key(trace->threads.items[thread].process,
                    (uint32_t)trace->threads.items[thread].id);
}

/* Some collectives run as copies, and one of a single rank may run as nothing. So a request that is
 * still pending after other work is given up when the next one comes. */
static void add_request(struct request_log *log, const struct trace *trace,
                        const struct trace_collective *row)
{
    uint32_t request = (uint32_t)log->all.count;
    bool is_of_host = !row->correlation && row->thread != NONE;
    array_push(&log->all,
               (struct logged_request){.row = *row, .previous = NONE, .lacks_kernel = is_of_host});
    uint32_t op = collective_kernel_of(trace, row);
    if (op != NONE)
        tie(log, &log->of_kernels, (uint64_t)trace->ops.items[op].id, request);
    if (!is_of_host)
        return;
    uint32_t index = map_number(&log->of_threads, thread_key(trace, row->thread));
    if (index == log->askers.count || !log->askers.items)
        array_push(&log->askers, (struct asker){0});
    struct asker *asker = &log->askers.items[index];
    if (asker->has_moved_on)
        asker->pending.count = 0;
    asker->has_moved_on = false;
    array_push(&asker->pending, request);
    map_put(&log->last_askers, row->process, index);
}

/* Returns NULL unless that asker has pending requests. */
static struct asker *pending_asker(const struct request_log *log, uint32_t index)
{
    return index != NONE && log->askers.items[index].pending.count ? &log->askers.items[index]
                                                                   : NULL;
}

static void follow_call(struct request_log *log, const struct model *model, uint32_t call)
{
    const struct trace *trace = model->trace;
    const struct call_facts *facts = &model->calls[call];
    uint32_t process = trace_process_of_call(trace, call);
    bool launches = model->roles[trace->calls.items[call].info] == ROLE_LAUNCH;
    /* A kernel that the model lacks was captured, never ended, or lies beyond it in a deep queue.
     */
    bool may_launch_collective =
        facts->first_op == NONE
            ? launches
            : model->is_collective[trace->ops.items[facts->first_op].op_config] &&
                  !trace_placement_of(trace, facts->first_op)->in_graph;
    struct asker *asker = pending_asker(
        log, map_get(&log->of_threads, thread_key(trace, trace_call_info_of(trace, call)->thread)));
    /* A communicator that does not block launches from a thread of its own. */
    if (!asker && may_launch_collective && !facts->is_captured)
        asker = pending_asker(log, map_get(&log->last_askers, process));
    if (!asker)
        return;
    if (may_launch_collective)
        tie_first_group(log, asker, pair_key(process, trace->calls.items[call].correlation),
                        facts->is_captured);
    else
        asker->has_moved_on |= launches || facts->first_op != NONE;
}

/* Follows the calls from `call` on that start before that time, and returns the next. */
static uint32_t follow_calls(struct request_log *log, const struct model *model, uint32_t call,
                             int64_t before_ns)
{
    while (call < model->trace->calls.count && model->trace->calls.items[call].start_ns < before_ns)
        follow_call(log, model, call++);
    return call;
}

void requests_add(struct request_log *log, const struct segment *segment)
{
    const struct trace *trace = segment->model->trace;
    uint32_t call = (uint32_t)FIRST_NOT(i, trace->calls.count,
                                        trace->calls.items[i].start_ns < segment->from_ns);
    array_each (row, &trace->collectives) {
        if (!segment_owns(segment, row->start_ns))
            continue;
        call = follow_calls(log, segment->model, call, row->start_ns);
        add_request(log, trace, row);
    }
    follow_calls(log, segment->model, call, segment->to_ns);
}

void requests_free(struct request_log *log)
{
    array_free(&log->all);
    map_free(&log->of_kernels);
    map_free(&log->of_launches);
    array_each (asker, &log->askers)
        array_free(&asker->pending);
    array_free(&log->askers);
    map_free(&log->of_threads);
    map_free(&log->last_askers);
}
