#include "viewer-cli/model/api.h"

#include "base/array.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

struct api {
    const char *pattern; /* for the driver's name, less its _v2 or _ptsz */
    enum role role;
    const char *runtime_name;
};

/* The first match counts. */
static const struct api apis[] = {
    {"cuLaunchHostFunc", ROLE_CALLBACK, "cudaLaunchHostFunc"},
    {"cuStreamAddCallback", ROLE_CALLBACK, "cudaStreamAddCallback"},
    {"cuLaunchCooperativeKernel*", ROLE_LAUNCH, "cudaLaunchCooperativeKernel"},
    {"cuLaunch*", ROLE_LAUNCH, "cudaLaunchKernel"},
    {"cuGraphLaunch", ROLE_LAUNCH, "cudaGraphLaunch"},
    {"cuMemBatchDecompressAsync", ROLE_LAUNCH, NULL},
    {"cuMemset*Async", ROLE_LAUNCH, "cudaMemsetAsync"},
    {"cuMemset*", ROLE_LAUNCH, "cudaMemset"},
    {"cuMemcpy*Async", ROLE_COPY_ASYNC, "cudaMemcpyAsync"},
    {"cuMemcpy*", ROLE_COPY, "cudaMemcpy"},
    {"cuEventRecord*", ROLE_EVENT_RECORD, "cudaEventRecord"},
    {"cuStreamWaitEvent", ROLE_EVENT_WAIT, "cudaStreamWaitEvent"},
    {"cuCtxRecordEvent", ROLE_CONTEXT_RECORD, NULL},
    {"cuGreenCtxRecordEvent", ROLE_CONTEXT_RECORD, NULL},
    {"cuCtxWaitEvent", ROLE_CONTEXT_WAIT, NULL},
    {"cuGreenCtxWaitEvent", ROLE_CONTEXT_WAIT, NULL},
    {"cuStreamWriteValue*", ROLE_VALUE_WRITE, NULL},
    {"cuStreamWaitValue*", ROLE_VALUE_WAIT, NULL},
    {"cuStreamBatchMemOp", ROLE_VALUE_BATCH, NULL},
    {"cuSignalExternalSemaphoresAsync", ROLE_VALUE_WRITE, "cudaSignalExternalSemaphoresAsync"},
    {"cuWaitExternalSemaphoresAsync", ROLE_VALUE_BATCH, "cudaWaitExternalSemaphoresAsync"},
    {"cuCtxSynchronize", ROLE_SYNC_CONTEXT, "cudaDeviceSynchronize"},
    {"cuStreamSynchronize", ROLE_SYNC_STREAM, "cudaStreamSynchronize"},
    {"cuEventSynchronize", ROLE_SYNC_EVENT, "cudaEventSynchronize"},
    {"cuStreamQuery", ROLE_QUERY_STREAM, "cudaStreamQuery"},
    {"cuEventQuery", ROLE_QUERY_EVENT, "cudaEventQuery"},
    {"cuMemAlloc", ROLE_ALLOCATE, "cudaMalloc"},
    {"cuMemAllocHost", ROLE_ALLOCATE, "cudaMallocHost"},
    {"cuMemHostAlloc", ROLE_ALLOCATE, "cudaMallocHost"},
    {"cuMemAllocManaged", ROLE_ALLOCATE, "cudaMallocManaged"},
    {"cuMemAllocPitch", ROLE_ALLOCATE, "cudaMallocPitch"},
    {"cuMemAlloc*Async", ROLE_ALLOCATE, "cudaMallocAsync"},
    {"cuMemFreeAsync", ROLE_ALLOCATE, "cudaFreeAsync"},
    {"cuMemHostRegister", ROLE_ALLOCATE, "cudaHostRegister"},
    {"cuArray*Create", ROLE_ALLOCATE, "cudaMallocArray"},
    {"cuMemCreate", ROLE_ALLOCATE, NULL},
    {"cuMemRelease", ROLE_ALLOCATE, NULL},
    {"cuMemMap", ROLE_ALLOCATE, NULL},
    {"cuMemUnmap", ROLE_ALLOCATE, NULL},
    {"cuMemSetAccess", ROLE_ALLOCATE, NULL},
    {"cuMemPoolTrimTo", ROLE_ALLOCATE, "cudaMemPoolTrimTo"},
    {"cuMemAddress*", ROLE_ALLOCATE, NULL},
    {"cuMipmappedArrayCreate", ROLE_ALLOCATE, "cudaMallocMipmappedArray"},
    {"cuMipmappedArrayDestroy", ROLE_FREE, "cudaFreeMipmappedArray"},
    {"cuMemFree", ROLE_FREE, "cudaFree"},
    {"cuMemFreeHost", ROLE_FREE, "cudaFreeHost"},
    {"cuMemHostUnregister", ROLE_FREE, "cudaHostUnregister"},
    {"cuArrayDestroy", ROLE_FREE, "cudaFreeArray"},
    {"cuMemGetInfo", ROLE_OTHER, "cudaMemGetInfo"},
    {"cuMemPrefetchAsync", ROLE_OTHER, "cudaMemPrefetchAsync"},
    {"cuCtxSetLimit", ROLE_OTHER, "cudaDeviceSetLimit"},
    {"cuDevicePrimaryCtxReset", ROLE_OTHER, "cudaDeviceReset"},
    {"cuStreamCreate*", ROLE_OTHER, "cudaStreamCreate"},
    {"cuStreamDestroy", ROLE_OTHER, "cudaStreamDestroy"},
    {"cuStreamBeginCapture*", ROLE_BEGIN_CAPTURE, "cudaStreamBeginCapture"},
    {"cuStreamEndCapture", ROLE_END_CAPTURE, "cudaStreamEndCapture"},
    {"cuGraphInstantiate*", ROLE_OTHER, "cudaGraphInstantiate"},
    {"cuGraph*NodeSet*", ROLE_GRAPH_EDIT, NULL},
    {"cuGraphAdd*", ROLE_GRAPH_EDIT, NULL},
    {"cuGraphExecUpdate", ROLE_GRAPH_EDIT, "cudaGraphExecUpdate"},
    {"cuGraphExecDestroy", ROLE_OTHER, "cudaGraphExecDestroy"},
    {"cuIpcOpenMemHandle", ROLE_OTHER, "cudaIpcOpenMemHandle"},
    {"cuImportExternalMemory", ROLE_OTHER, "cudaImportExternalMemory"},
    {"cuGraphUpload", ROLE_OTHER, "cudaGraphUpload"},
    /* In JAX's traces, and in PyTorch's of Intel's GPUs. */
    {.pattern = "np.asarray(jax.Array)", .role = ROLE_COPY},
    {.pattern = "BlockHostUntilReady", .role = ROLE_SYNC_STREAM},
    {.pattern = "urEnqueueKernelLaunch*", .role = ROLE_LAUNCH},
    {.pattern = "urEnqueueUSMFill", .role = ROLE_LAUNCH},
    {.pattern = "urEnqueueUSMMemcpy", .role = ROLE_COPY_ASYNC},
    {.pattern = "urQueueFinish", .role = ROLE_SYNC_STREAM},
    {.pattern = "urEventWait", .role = ROLE_SYNC_EVENT},
};

/* Other tools record the runtime's calls, or HIP's. These are less their "cuda" or "hip". */
static const struct api runtime_apis[] = {
    {.pattern = "LaunchHostFunc", .role = ROLE_CALLBACK},
    {.pattern = "StreamAddCallback", .role = ROLE_CALLBACK},
    {.pattern = "Graph*NodeSet*", .role = ROLE_GRAPH_EDIT},
    {.pattern = "GraphAdd*", .role = ROLE_GRAPH_EDIT},
    {.pattern = "GraphExecUpdate", .role = ROLE_GRAPH_EDIT},
    {.pattern = "*Launch*", .role = ROLE_LAUNCH},
    {.pattern = "Memset*", .role = ROLE_LAUNCH},
    {.pattern = "Memcpy*Async", .role = ROLE_COPY_ASYNC},
    {.pattern = "Memcpy*", .role = ROLE_COPY},
    {.pattern = "EventRecord*", .role = ROLE_EVENT_RECORD},
    {.pattern = "StreamWaitEvent", .role = ROLE_EVENT_WAIT},
    {.pattern = "ExecutionCtxRecordEvent", .role = ROLE_CONTEXT_RECORD},
    {.pattern = "ExecutionCtxWaitEvent", .role = ROLE_CONTEXT_WAIT},
    {.pattern = "StreamWriteValue*", .role = ROLE_VALUE_WRITE},
    {.pattern = "StreamWaitValue*", .role = ROLE_VALUE_WAIT},
    {.pattern = "SignalExternalSemaphoresAsync", .role = ROLE_VALUE_WRITE},
    {.pattern = "WaitExternalSemaphoresAsync", .role = ROLE_VALUE_BATCH},
    {.pattern = "ExecutionCtxSynchronize", .role = ROLE_SYNC_CONTEXT},
    {.pattern = "DeviceSynchronize", .role = ROLE_SYNC_CONTEXT},
    {.pattern = "ThreadSynchronize", .role = ROLE_SYNC_CONTEXT},
    {.pattern = "StreamSynchronize", .role = ROLE_SYNC_STREAM},
    {.pattern = "EventSynchronize", .role = ROLE_SYNC_EVENT},
    {.pattern = "StreamQuery", .role = ROLE_QUERY_STREAM},
    {.pattern = "EventQuery", .role = ROLE_QUERY_EVENT},
    {.pattern = "FreeAsync", .role = ROLE_ALLOCATE},
    {.pattern = "Free*", .role = ROLE_FREE},
    {.pattern = "HostFree", .role = ROLE_FREE},
    {.pattern = "HostUnregister", .role = ROLE_FREE},
    {.pattern = "*Malloc*", .role = ROLE_ALLOCATE},
    {.pattern = "HostAlloc", .role = ROLE_ALLOCATE},
    {.pattern = "HostRegister", .role = ROLE_ALLOCATE},
    {.pattern = "StreamBeginCapture*", .role = ROLE_BEGIN_CAPTURE},
    {.pattern = "StreamEndCapture", .role = ROLE_END_CAPTURE},
};

enum {
    FAMILY_BYTES = 64
};

static struct api find_api(const char *function, char *family)
{
    snprintf(family, FAMILY_BYTES, "%.*s",
             (int)(*function == '_' ? strlen(function) : strcspn(function, "_")), function);
    size_t prefix = strncmp(family, "cuda", 4) == 0 ? 4 : strncmp(family, "hip", 3) == 0 ? 3 : 0;
    for (size_t i = 0; prefix && i < COUNT_OF(runtime_apis); i++)
        if (fnmatch(runtime_apis[i].pattern, family + prefix, 0) == 0)
            return runtime_apis[i];
    for (size_t i = 0; i < COUNT_OF(apis); i++)
        if (fnmatch(apis[i].pattern, family, 0) == 0)
            return apis[i];
    return (struct api){0};
}

enum role api_role(const char *function)
{
    char family[FAMILY_BYTES];
    return find_api(function, family).role;
}

bool api_leaves_work_alone(const char *function)
{
    return fnmatch("cu@(*Create|*Load|*Get[A-Z]|Link|Graph[A-Z]|StreamDestroy|EventElapsedTime|"
                   "DevicePrimaryCtx|CtxDestroy|CtxSetLimit|CtxEnablePeerAccess)*",
                   function, FNM_EXTMATCH) == 0;
}

bool api_loads_code(const char *function)
{
    return fnmatch("cu@(ModuleLoad|LibraryLoad|Link)*", function, FNM_EXTMATCH) == 0;
}

bool api_reads_timer(const char *function)
{
    return strstr(function, "EventElapsedTime");
}

void api_display_name(const char *function, char *text, size_t size)
{
    char family[FAMILY_BYTES];
    const char *runtime_name = find_api(function, family).runtime_name;
    if (runtime_name)
        snprintf(text, size, "%s (%s)", runtime_name, family);
    else
        snprintf(text, size, "%s", family);
}

bool api_is_named(const char *function, const char *name)
{
    char family[FAMILY_BYTES];
    const char *runtime_name = find_api(function, family).runtime_name;
    return strcmp(name, function) == 0 || strcmp(name, family) == 0 ||
           (runtime_name && strcmp(name, runtime_name) == 0);
}
