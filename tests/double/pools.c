/* The driver's pools and graphs, as far as the agent asks about their memory. */
#include "tests/double/double.h"

#include <stdio.h>
#include <stdlib.h>

#include <cuda.h>

enum {
    POOLS = 8
};

static struct driver_pool pools[POOLS];
static _Atomic uint64_t graph_bytes;
static uint64_t node_id = 1; /* its address is the handle of the node, and of its graph */
static CUgraphNodeType node_type;
static _Atomic bool has_capture;
static _Thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

struct driver_pool *driver_pool(size_t number)
{
    return &pools[number % POOLS];
}

struct driver_pool *driver_pool_at(uint64_t address)
{
    for (struct driver_pool *pool = pools; pool < pools + POOLS; pool++)
        if (!pool->is_destroyed && address >= pool->first && address < pool->end)
            return pool;
    return NULL;
}

void driver_set_graph_memory(uint64_t bytes)
{
    graph_bytes = bytes;
}

void driver_set_capturing(bool is_capturing)
{
    has_capture = is_capturing;
}

void *driver_graph(int type)
{
    node_type = (CUgraphNodeType)type;
    return &node_id;
}

static void forbid(bool is_wrong, const char *what)
{
    if (!is_wrong)
        return;
    fprintf(stderr, "the driver was asked %s\n", what);
    abort();
}

static CUresult tell(uint64_t bytes, void *value)
{
    forbid(has_capture && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED, "during a capture");
    if (getenv("POOLS"))
        return CUDA_ERROR_NOT_SUPPORTED;
    *(cuuint64_t *)value = bytes;
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    CUstreamCaptureMode earlier = capture_mode;
    capture_mode = *mode;
    *mode = earlier;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute which, void *value)
{
    const struct driver_pool *pool = (void *)handle;
    forbid(pool->is_destroyed, "about a destroyed pool");
    return tell(which == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT ? pool->reserved_bytes : 0, value);
}

CUresult cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute which, void *value)
{
    if (device)
        return CUDA_ERROR_INVALID_DEVICE;
    return tell(which == CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT ? graph_bytes : 0, value);
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    if ((void *)graph != &node_id)
        return CUDA_ERROR_INVALID_VALUE;
    if (nodes)
        *nodes = (void *)graph;
    *count = 1;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
{
    *type = node_type;
    return (void *)node == &node_id ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* No node is of these kinds. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *parameters)
{
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D *parameters)
{
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS *parameters)
{
    return CUDA_ERROR_INVALID_VALUE;
}
