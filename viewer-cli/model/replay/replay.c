#include "viewer-cli/model/replay/replay.h"

#include "viewer-cli/model/order/dag_build.h"
#include "viewer-cli/model/replay/engines.h"
#include "viewer-cli/model/replay/host.h"
#include "viewer-cli/model/replay/nodes.h"
#include "viewer-cli/model/replay/sms.h"

static void run_node(struct replay *replay, uint32_t index)
{
    const struct model *model = replay->model;
    const struct node *node = &replay->dag.nodes.items[index];
    if (node->kind == NODE_CALLBACK) {
        int64_t *free_ns =
            &replay->callback_free_ns[trace_process_of_call(model->trace, node->item)];
        *free_ns = max64(*free_ns, replay->now_ns) + model_callback_ns(model, node->item);
        replay_finish_node(replay, index, *free_ns);
    } else if (trace_op_config_of(model->trace, node->item)->kind == OP_KERNEL) {
        replay_sms_submit(replay, node->item);
    } else {
        replay_engines_submit(replay, node->item);
    }
}

/* Markers, joins and operations whose call is missing wait for no thread. */
static void issue_nodes_without_calls(struct replay *replay)
{
    const struct model *model = replay->model;
    for (uint32_t index = 0; index < replay->dag.nodes.count; index++) {
        const struct node *node = &replay->dag.nodes.items[index];
        if (node->kind == NODE_MARKER || node->kind == NODE_JOIN)
            replay_issue(replay, index, NEVER_NS);
        else if (node->kind == NODE_OP && model->trace->ops.items[node->item].call == NONE)
            replay_issue(replay, index, model->ops[node->item].issued_ns);
    }
}

static void run_to_the_end(struct replay *replay)
{
    uint32_t node_count = (uint32_t)replay->dag.nodes.count;
    for (;;) {
        while (replay->runnable.count) {
            uint32_t waiter = replay->runnable.items[--replay->runnable.count];
            if (waiter < node_count)
                replay_pass_gates(replay, waiter);
            else
                replay_host_run(replay, waiter - node_count);
        }
        if (!replay->events.count) {
            if (!replay_host_force(replay))
                return;
            continue;
        }
        struct event event = replay_take_event(replay);
        replay->now_ns = event.at_ns;
        if (event.kind == EVENT_NODE_READY)
            run_node(replay, event.subject);
        else if (event.kind == EVENT_SMS_DUE)
            replay_sms_due(replay, event.subject);
        else
            replay_engines_copy_ends(replay, event.subject);
    }
}

static void run(struct replay_times *replay_times, const struct model *model)
{
    const struct scenario *scenario = replay_times->scenario;
    struct schedule *schedule = &replay_times->schedule;
    const struct trace *trace = model->trace;
    *schedule = (struct schedule){.start_ns = memory_zeroed(trace->ops.count, sizeof(int64_t)),
                                  .end_ns = memory_zeroed(trace->ops.count, sizeof(int64_t)),
                                  .order = memory_zeroed(trace->ops.count, sizeof(uint32_t))};
    struct replay replay = {.model = model,
                            .scenario = scenario,
                            .contention =
                                scenario->contention ? scenario->contention : &model->contention,
                            .schedule = schedule,
                            .now_ns = NEVER_NS,
                            .entered_ns = replay_times->entered_ns};
    dag_build(&replay.dag, model, scenario);
    size_t node_count = replay.dag.nodes.count;
    replay.progress = memory_zeroed(node_count, sizeof *replay.progress);
    replay.node_ns = memory_zeroed(node_count, sizeof *replay.node_ns);
    replay.edges_passed = memory_zeroed(node_count, sizeof *replay.edges_passed);
    replay.first_waiter = memory_zeroed(node_count + trace->calls.count, sizeof(uint32_t));
    replay.next_waiter = memory_zeroed(node_count + trace->threads.count, sizeof(uint32_t));
    replay.callback_free_ns = memory_zeroed(trace->processes.count, sizeof(int64_t));
    for (size_t process = 0; process < trace->processes.count; process++)
        replay.callback_free_ns[process] = NEVER_NS;
    replay_sms_create(&replay);
    replay_engines_create(&replay);
    replay_host_create(&replay);

    issue_nodes_without_calls(&replay);
    run_to_the_end(&replay);

    replay_host_free(&replay);
    replay_engines_free(&replay);
    replay_sms_free(&replay);
    free(replay.cut_ns);
    free(replay.progress);
    free(replay.edges_passed);
    free(replay.first_waiter);
    free(replay.next_waiter);
    free(replay.callback_free_ns);
    array_free(&replay.events);
    array_free(&replay.runnable);
    schedule->queue = replay.dag.op_queue;
    schedule->queue_count = replay.dag.queue_count;
    replay.dag.op_queue = NULL;
    replay_times->dag = replay.dag;
    replay_times->dag.done_ns = replay.node_ns;
    replay_times->returned_ns = replay.returned_ns;
}

void replay_run(struct schedule *schedule, const struct model *model,
                const struct scenario *scenario)
{
    struct replay_times replay_times = {.scenario = scenario};
    run(&replay_times, model);
    *schedule = replay_times.schedule;
    replay_times.schedule = (struct schedule){0};
    replay_times_free(&replay_times);
}

void replay_with_times(struct replay_times *replay_times, const struct model *model,
                       const struct scenario *scenario)
{
    *replay_times = (struct replay_times){
        .scenario = scenario,
        .entered_ns = memory_zeroed(model->trace->calls.count, sizeof(int64_t))};
    run(replay_times, model);
}

void replay_times_free(struct replay_times *replay_times)
{
    schedule_free(&replay_times->schedule);
    dag_free(&replay_times->dag);
    free(replay_times->entered_ns);
    free(replay_times->returned_ns);
}
