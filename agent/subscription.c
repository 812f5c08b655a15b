#include "agent/subscription.h"

#include "agent/activity.h"
#include "agent/allocations.h"
#include "agent/backings.h"
#include "agent/calls.h"
#include "agent/captures.h"
#include "agent/describe.h"
#include "agent/graph_nodes.h"
#include "agent/launch_gate.h"
#include "agent/libraries.h"
#include "agent/loggers.h"
#include "agent/modules.h"
#include "agent/parameters.h"
#include "agent/pc_sampling.h"
#include "agent/publish.h"
#include "agent/refusals.h"
#include "agent/reserves.h"
#include "agent/right_of_way.h"
#include "agent/sampler.h"
#include "agent/shapes.h"
#include "agent/thread_memory.h"
#include "agent/window_calls.h"
#include "base/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define SETTLING_NS (50 * MILLISECOND_NS) /* a choice */

enum {
    MAX_CALLBACK_ID = 2048,
    DOMAIN_STATE = 6, /* this and its first id are not in every CUDA 12 header */
    STATE_FATAL_ERROR = 1,
    WARM_HEAP_BYTES = 32 << 10,
};

static CUpti_SubscriberHandle subscriber;
static struct chosen_call chosen[MAX_CALLBACK_ID];
static atomic_bool is_watching, has_all_calls, gates_launches;
static void (*_Atomic profiler_hook)(bool starts);
static void (*_Atomic errand)(void);

enum stage {
    STAGE_LASTING,
    STAGE_CAPTURES, /* after their ends, or one could seem open for good */
    STAGE_WATCHED,
};

static enum stage stage_of(struct chosen_call kind)
{
    if (kind.purpose == PURPOSE_BEGIN_CAPTURE)
        return STAGE_CAPTURES;
    return kind.purpose != PURPOSE_NONE || kind.memory >= ALLOCATES ? STAGE_LASTING : STAGE_WATCHED;
}

static void enable_calls(enum stage stage)
{
    /* A driver older than CUPTI lacks some of the functions, so failures are expected. */
    for (CUpti_CallbackId id = 1; id < MAX_CALLBACK_ID; id++)
        if (chosen[id].traits && stage_of(chosen[id]) == stage)
            cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
}

/* They stay on. After callbacks were turned off and on beside a running thread, CUPTI 13.0 has been
 * seen to report no more calls of that thread. */
void subscription_see_all_calls(void)
{
    if (!atomic_exchange(&has_all_calls, true))
        enable_calls(STAGE_WATCHED);
}

static bool has_succeeded(const CUpti_CallbackData *data)
{
    return data->functionReturnValue &&
           *(const CUresult *)data->functionReturnValue == CUDA_SUCCESS;
}

/* A graph that is captured between windows may be launched in one, and only its capture shows the
 * work of its nodes. */
static void follow_captures(const CUpti_CallbackData *data, struct chosen_call kind,
                            bool is_recorded)
{
    bool launches = kind.memory == LAUNCHES_KERNEL || kind.memory == LAUNCHES_KERNEL_EX;
    if (data->callbackSite == CUPTI_API_ENTER) {
        struct thread_memory *memory = launches && captures_are_open() ? thread_memory() : NULL;
        if (memory)
            memory->new_node = 0;
    } else if (kind.purpose == PURPOSE_BEGIN_CAPTURE && has_succeeded(data)) {
        subscription_see_all_calls();
        captures_note_begin();
        loggers_note_capture(true);
    } else if (kind.purpose == PURPOSE_END_CAPTURE) {
        captures_note_end();
        loggers_note_capture(false);
    } else if (launches && !is_recorded && captures_are_open() && has_succeeded(data)) {
        struct kernel_launch launch = arguments_of_call(data, kind);
        shapes_note_launch(&launch, data->correlationId);
    }
}

static void note_memory(const CUpti_CallbackData *data, struct chosen_call kind)
{
    bool enters = data->callbackSite == CUPTI_API_ENTER;
    if (data->functionParams && !enters && data->functionReturnValue &&
        *(const CUresult *)data->functionReturnValue == CUDA_ERROR_OUT_OF_MEMORY)
        refusals_note_call(data, kind);
    if (!data->functionParams || (!enters && !has_succeeded(data)))
        return;
    /* A library that was loaded late allocates before it launches. */
    if (!enters && kind.memory < FREES)
        loggers_look();
    if (kind.memory == IMPORTS || kind.memory == MAPS)
        activity_expect_peers();
    if (kind.memory < CREATES_BACKING)
        allocations_note_call(data, kind);
    else if (kind.memory < DESTROYS_POOL)
        backings_note_call(data, kind);
    else if (kind.memory == DESTROYS_POOL && enters)
        reserves_forget_pool(((const cuMemPoolDestroy_params *)data->functionParams)->pool);
    else if (kind.memory >= INSTANTIATES && !enters)
        graph_nodes_note_call(data, kind);
}

static bool runs_graph(struct chosen_call kind)
{
    return kind.parameters == PARAMETERS_SECOND_STREAM;
}

static bool runs_kernels(struct chosen_call kind)
{
    return runs_graph(kind) || (kind.memory && kind.memory <= LAUNCHES_KERNEL_EX);
}

/* Around a call that issues work, allocates or begins a capture. */
static void follow_sampling(const CUpti_CallbackData *data, struct chosen_call kind)
{
    if (!kind.memory && !(kind.traits & TRAIT_LAUNCHES) && kind.purpose != PURPOSE_BEGIN_CAPTURE)
        return;
    if (data->callbackSite == CUPTI_API_ENTER) {
        if (runs_graph(kind))
            pc_sampling_note_graph_launch();
        if (runs_kernels(kind) && !captures_may_be_open())
            pc_sampling_enter_launch(data->context);
        launch_gate_enter(data->correlationId);
        return;
    }
    launch_gate_leave(data->correlationId);
    if (runs_kernels(kind) && pc_sampling_leave_launch(data->context))
        calls_publish_setup();
}

static void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData *data)
{
    struct chosen_call kind = id < MAX_CALLBACK_ID ? chosen[id] : (struct chosen_call){0};
    bool enters = data->callbackSite == CUPTI_API_ENTER;
    if (kind.purpose >= PURPOSE_OPEN_WINDOW) {
        void (*hook)(bool starts) = profiler_hook;
        if (hook && !enters)
            hook(kind.purpose == PURPOSE_OPEN_WINDOW);
        return;
    }
    if (enters)
        right_of_way_give();
    bool is_recorded = kind.traits && (kind.purpose == PURPOSE_INSTANTIATE || is_watching);
    /* What this takes is then part of the call, rather than time outside CUDA. */
    if (is_recorded && enters) {
        calls_enter(id, kind, data);
        window_calls_note(data->correlationId);
    }
    if (kind.memory >= ALLOCATES)
        note_memory(data, kind);
    follow_captures(data, kind, is_recorded);
    if (pc_sampling_is_on())
        follow_sampling(data, kind);
    else if (atomic_load_explicit(&gates_launches, memory_order_relaxed) && runs_kernels(kind))
        (enters ? launch_gate_enter : launch_gate_leave)(data->correlationId);
    if (is_recorded && !enters)
        calls_leave(id, kind, data);
    if (!enters && kind.traits & TRAIT_LAUNCHES &&
        atomic_load_explicit(&errand, memory_order_relaxed)) {
        void (*run)(void) = atomic_exchange(&errand, NULL);
        if (run)
            run();
    }
}

/* Instantiating gives a graph and its nodes the ids that their operations will have: the graph's in
 * the high half, and the node's in the low. */
static void on_dependency(const CUpti_GraphData *graph)
{
    uint64_t from;
    uint64_t to;
    if (calls_is_instantiating() &&
        cupti.GetGraphNodeId(graph->dependency, &from) == CUPTI_SUCCESS &&
        cupti.GetGraphNodeId(graph->node, &to) == CUPTI_SUCCESS && from >> 32 == to >> 32)
        publish(&(struct record){.type = RECORD_GRAPH_EDGE,
                                 .as.graph_edge = {.graph = (uint32_t)(to >> 32),
                                                   .from = (uint32_t)from,
                                                   .to = (uint32_t)to}});
}

static void begin_context(CUcontext context)
{
    int gpus = 0;
    parameters_forget_streams();
    describe_device(context);
    if (!driver.get_count || driver.get_count(&gpus) != CUDA_SUCCESS || gpus > 1)
        activity_expect_peers();
    pc_sampling_add_context(context);
}

static void end_context(CUcontext context)
{
    activity_flush(); /* the times of its operations go with the context */
    allocations_note_context_end(context);
    reserves_forget_context(context);
}

static void on_resource(CUpti_CallbackId id, const CUpti_ResourceData *data)
{
    const CUpti_ModuleResourceData *module = data->resourceDescriptor;
    if (id == CUPTI_CBID_RESOURCE_STREAM_CREATED) {
        parameters_forget_streams();
    } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
        begin_context(data->context);
    } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        end_context(data->context);
        pc_sampling_end_context(data->context);
    } else if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
        describe_forget_functions();
        pc_sampling_drain(); /* the next module may take its addresses */
    } else if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED && module) {
        modules_note_loaded(module->pCubin, module->cubinSize);
        pc_sampling_note_module(module->pCubin, module->cubinSize);
    } else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED && data->resourceDescriptor) {
        on_dependency(data->resourceDescriptor);
    } else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED && data->resourceDescriptor &&
               !calls_is_instantiating()) {
        captures_note_node();
        graph_nodes_note_new(((const CUpti_GraphData *)data->resourceDescriptor)->node);
    }
}

static void on_fatal_error(const void *data)
{
    const struct {
        CUptiResult result;
        const char *message;
    } *notification = data;
    publish_health(HEALTH_CUPTI_ERROR, 0, notification->message);
}

static void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data)
{
    (void)unused;
    if (!publish_is_on())
        return;
    int saved_errno = errno;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        on_driver_call(id, data);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        on_resource(id, data);
    else if ((int)domain == DOMAIN_STATE && id == STATE_FATAL_ERROR)
        on_fatal_error(data);
    errno = saved_errno;
}

/* CUPTI 13.0's first subscription announces a table, and only then allocates it. A thread that
 * makes or destroys a graph's node in between crashes. Once CUPTI has started, and with memory at
 * hand that needs no page fault, that moment is as short as it can be. */
static void hasten_subscribing(void)
{
    activity_device_bytes();
    void *room = malloc(WARM_HEAP_BYTES);
    if (room)
        explicit_bzero(room, WARM_HEAP_BYTES);
    free(room);
}

bool subscription_take(bool is_late, struct error *error)
{
    CUpti_SubscriberHandle handle;
    if (subscriber)
        return true;
    if (is_late)
        hasten_subscribing();
    if (!cupti_check(cupti.Subscribe(&handle, on_callback, NULL), "cuptiSubscribe", error))
        return false;
    subscriber = handle;
    return true;
}

bool subscription_start(void (*on_profiler_call)(bool starts), struct error *error)
{
    static const CUpti_CallbackId resources[] = {
        CUPTI_CBID_RESOURCE_CONTEXT_CREATED,   CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_LOADED,     CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
        CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED,
        CUPTI_CBID_RESOURCE_STREAM_CREATED};
    for (CUpti_CallbackId id = 1; id < MAX_CALLBACK_ID; id++) {
        const char *name = NULL;
        if (cupti.GetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS || !name)
            continue;
        if (!chosen[id].traits)
            chosen[id] = chosen_call_find(name);
        if (chosen[id].traits)
            publish(
                &(struct record){.type = RECORD_CALL_NAME, .as.name = {.name = id}, .text = name});
    }
    profiler_hook = on_profiler_call;
    parameters_forget_streams();
    enable_calls(STAGE_LASTING);
    enable_calls(STAGE_CAPTURES);
    cupti.EnableCallback(1, subscriber, (CUpti_CallbackDomain)DOMAIN_STATE, STATE_FATAL_ERROR);
    for (size_t i = 0; i < sizeof resources / sizeof *resources; i++)
        if (!cupti_check(
                cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, resources[i]),
                "cuptiEnableCallback", error))
            return false;
    captures_note_node();
    return true;
}

void subscription_watch(bool is_on)
{
    calls_forget_open();
    is_watching = is_on;
    sampler_watch(is_on);
    loggers_watch(is_on);
    if (is_on)
        subscription_see_all_calls();
}

void subscription_gate_launches(void)
{
    launch_gate_reset();
    gates_launches = true;
}

void subscription_after_launch(void (*run)(void))
{
    errand = run;
}

/* The callbacks go off first, so that no thread is on its way into one as the subscription ends. */
static void unsubscribe(void)
{
    cupti.EnableAllDomains(0, subscriber);
    clock_sleep(SETTLING_NS);
    cupti.Unsubscribe(subscriber);
}

void subscription_drop(void)
{
    if (subscriber)
        unsubscribe();
    subscriber = NULL;
    errand = NULL;
    is_watching = has_all_calls = gates_launches = false;
    sampler_stop();
    captures_reset(false);
    loggers_stop();
    describe_forget_functions(); /* no unloading will be seen from here on */
}
