#include "agent/graph_nodes.h"

#include "agent/arguments.h"
#include "agent/describe.h"
#include "agent/launch_notes.h"
#include "agent/libraries.h"
#include "agent/peek.h"
#include "agent/publish.h"
#include "agent/reserves.h"
#include "agent/seen.h"
#include "agent/shapes.h"
#include "agent/stacks.h"
#include "agent/thread_memory.h"
#include "agent/touches.h"

#include <stdlib.h>

enum {
    KEPT_NODES = 1 << 16
};

/* Where each of the latest nodes was made, until its graph is instantiated. */
static struct {
    _Atomic uint64_t id, stack;
    _Atomic uint32_t correlation;
} origins[KEPT_NODES];

static size_t origin_of(uint64_t id)
{
    return (seen_mix(id >> 32, 0) + id) % KEPT_NODES;
}

void graph_nodes_note_new(CUgraphNode node)
{
    uint64_t id;
    if (cupti.GetGraphNodeId(node, &id) != CUPTI_SUCCESS)
        return;
    origins[origin_of(id)].stack = stacks_take_if_cheap(id % 16);
    struct thread_memory *memory = thread_memory();
    if (memory)
        memory->new_node = id;
    origins[origin_of(id)].correlation =
        memory && memory->calls.current.start_ns ? memory->calls.current.correlation : 0;
    origins[origin_of(id)].id = id;
}

static const char *symbol_of(void *handle)
{
    const char *symbol = NULL;
    for (size_t way = 0; way < sizeof driver.get_symbol / sizeof *driver.get_symbol; way++)
        if (driver.get_symbol[way] && driver.get_symbol[way](&symbol, handle) == CUDA_SUCCESS)
            return symbol;
    return NULL;
}

/* A node as its graph is instantiated. */
struct instantiated {
    CUcontext context;
    uint64_t original; /* its id */
    uint32_t instance;
};

static void read_kernel(struct touch_text *text, struct instantiated place,
                        const CUDA_KERNEL_NODE_PARAMS *kernel)
{
    void *handle = kernel->func ? (void *)kernel->func : (void *)kernel->kern;
    const char *symbol = symbol_of(handle);
    describe_function(place.context, handle, symbol, NULL);
    struct kernel_launch launch = {
        .arguments = kernel->kernelParams, .extra = kernel->extra, .grid = &kernel->gridDimX};
    arguments_find_layout(&launch, place.context, handle, symbol);
    shapes_note_node(&launch, place.original, place.instance);
    arguments_scan(text, &launch);
}

/* The nodes of a child graph get other ids, and so stay unknown. */
static void read_node(struct touch_text *text, struct instantiated place, CUgraphNode node)
{
    CUgraphNodeType type;
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    CUDA_MEMCPY3D copy;
    CUDA_MEMSET_NODE_PARAMS fill;
    if (driver.get_node_type(node, &type) != CUDA_SUCCESS)
        return;
    if (type == CU_GRAPH_NODE_TYPE_KERNEL && driver.get_kernel_node(node, &kernel) == CUDA_SUCCESS)
        read_kernel(text, place, &kernel);
    else if (type == CU_GRAPH_NODE_TYPE_MEMCPY && driver.get_copy_node(node, &copy) == CUDA_SUCCESS)
        touches_of_3d_copy(text, &copy);
    else if (type == CU_GRAPH_NODE_TYPE_MEMSET && driver.get_fill_node(node, &fill) == CUDA_SUCCESS)
        touches_of_fill(text, fill.dst,
                        (fill.height - 1) * fill.pitch + fill.width * fill.elementSize);
    else if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        reserves_note_graph(place.context);
}

/* Any other kind, such as a host function, a child graph or a condition, does work that has no
 * touches. */
static bool is_plain(CUgraphNode node)
{
    CUgraphNodeType type;
    return driver.get_node_type(node, &type) == CUDA_SUCCESS &&
           (type == CU_GRAPH_NODE_TYPE_KERNEL || type == CU_GRAPH_NODE_TYPE_MEMCPY ||
            type == CU_GRAPH_NODE_TYPE_MEMSET || type == CU_GRAPH_NODE_TYPE_EMPTY);
}

/* An instance's nodes keep the low halves of their originals' ids. */
static void publish_nodes(CUcontext context, uint32_t instance, CUgraph graph)
{
    struct thread_memory *memory = thread_memory();
    size_t count = 0;
    if (!memory || !driver.get_nodes || !driver.get_node_type || !driver.get_kernel_node ||
        !driver.get_copy_node || !driver.get_fill_node ||
        driver.get_nodes(graph, NULL, &count) != CUDA_SUCCESS || !count)
        return;
    CUgraphNode *nodes = calloc(count, sizeof(CUgraphNode));
    bool has_nodes = nodes && driver.get_nodes(graph, nodes, &count) == CUDA_SUCCESS;
    bool are_plain = true;
    for (size_t i = 0; has_nodes && i < count; i++)
        are_plain &= is_plain(nodes[i]);
    for (size_t i = 0; has_nodes && i < count; i++) {
        uint64_t id;
        if (cupti.GetGraphNodeId(nodes[i], &id) != CUPTI_SUCCESS)
            continue;
        touch_text_start(&memory->touches);
        read_node(&memory->touches,
                  (struct instantiated){.context = context, .original = id, .instance = instance},
                  nodes[i]);
        if (memory->touches.count && !are_plain)
            touch_text_add(&memory->touches, TOUCH_HIDDEN_WORK, 0);
        const char *text = touch_text_finish(&memory->touches);
        struct record_graph_node node = {.graph = instance, .node = (uint32_t)id};
        if (origins[origin_of(id)].id == id) {
            node.stack = origins[origin_of(id)].stack;
            node.correlation = origins[origin_of(id)].correlation;
        }
        if (text || node.stack || node.correlation)
            publish(
                &(struct record){.type = RECORD_GRAPH_NODE, .as.graph_node = node, .text = text});
    }
    free(nodes);
}

void graph_nodes_note_call(const CUpti_CallbackData *data, struct chosen_call kind)
{
    void *const *parameters = data->functionParams;
    uint32_t instance;
    void *handle = parameters[0];
    if ((kind.memory == INSTANTIATES && !peek_into(&handle, parameters[0])) || !handle ||
        !cupti.GetGraphExecId || cupti.GetGraphExecId(handle, &instance) != CUPTI_SUCCESS)
        return;
    if (kind.memory == INSTANTIATES) {
        publish_nodes(data->context, instance, parameters[1]);
    } else if (seen_first_time(seen_mix(RECORD_GRAPH_NODE, instance))) {
        launch_notes_forget_graph(instance);
        publish(&(struct record){.type = RECORD_GRAPH_NODE,
                                 .as.graph_node = {.graph = instance, .node = NODE_UPDATED}});
    }
}
