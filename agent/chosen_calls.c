#include "agent/chosen_calls.h"

#include <stdbool.h>
#include <string.h>

/* A name that ends in '*' stands for all that begin so. The first match counts. */
static const struct {
    const char *family;
    struct chosen_call call;
} families[] = {
    {"cuLaunchKernel", {.traits = TRAIT_LAUNCHES, .parameters = PARAMETERS_FUNCTION}},
    {"cuLaunchKernelEx", {.traits = TRAIT_LAUNCHES, .parameters = PARAMETERS_CONFIG_FUNCTION}},
    {"cuLaunchCooperativeKernel", {.traits = TRAIT_LAUNCHES, .parameters = PARAMETERS_FUNCTION}},
    {"cuLaunchCooperativeKernelMultiDevice",
     {.traits = TRAIT_LAUNCHES, .parameters = PARAMETERS_NONE}},
    {"cuLaunch", {.traits = TRAIT_LAUNCHES, .parameters = PARAMETERS_NONE}},
    {"cuLaunchGrid*", {.traits = TRAIT_LAUNCHES, .parameters = PARAMETERS_NONE}},
    {"cuMemBatchDecompressAsync", {.traits = TRAIT_LAUNCHES, .parameters = PARAMETERS_NONE}},
    {"cuGraphLaunch", {.traits = TRAIT_LAUNCHES, .parameters = PARAMETERS_SECOND_STREAM}},
    {"cuMemset*", {.traits = TRAIT_LAUNCHES, .parameters = PARAMETERS_NONE}},
    {"cuMemcpy*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemPrefetch*", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuMemDiscard*", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuMemAdvise", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuStreamAttachMemAsync", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuLaunchHostFunc", {.traits = TRAIT_ORDERS, .parameters = PARAMETERS_STREAM}},
    {"cuStreamAddCallback", {.traits = TRAIT_ORDERS, .parameters = PARAMETERS_STREAM}},

    {"cuEventRecord", {.traits = TRAIT_LAUNCHES, .parameters = PARAMETERS_EVENT_STREAM}},
    {"cuEventRecordWithFlags", {.traits = TRAIT_LAUNCHES, .parameters = PARAMETERS_EVENT_STREAM}},
    {"cuStreamWaitEvent", {.traits = TRAIT_ORDERS, .parameters = PARAMETERS_STREAM_EVENT}},
    {"cuCtxRecordEvent", {.traits = TRAIT_LAUNCHES, .parameters = PARAMETERS_CONTEXT_EVENT}},
    {"cuCtxWaitEvent", {.traits = TRAIT_ORDERS, .parameters = PARAMETERS_CONTEXT_EVENT}},
    {"cuGreenCtxRecordEvent",
     {.traits = TRAIT_LAUNCHES, .parameters = PARAMETERS_GREEN_CONTEXT_EVENT}},
    {"cuGreenCtxWaitEvent", {.traits = TRAIT_ORDERS, .parameters = PARAMETERS_GREEN_CONTEXT_EVENT}},
    {"cuStreamWaitValue*", {.traits = TRAIT_ORDERS, .parameters = PARAMETERS_STREAM_EVENT}},
    {"cuStreamWriteValue*", {.traits = TRAIT_LAUNCHES, .parameters = PARAMETERS_STREAM_EVENT}},
    {"cuStreamBatchMemOp", {.traits = TRAIT_ORDERS, .parameters = PARAMETERS_BATCH}},
    {"cuWaitExternalSemaphoresAsync",
     {.traits = TRAIT_ORDERS, .parameters = PARAMETERS_WAITED_SEMAPHORES}},
    {"cuSignalExternalSemaphoresAsync",
     {.traits = TRAIT_LAUNCHES, .parameters = PARAMETERS_SIGNALLED_SEMAPHORES}},

    {"cuCtxSynchronize_v2", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_CONTEXT}},
    {"cuCtxSynchronize", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuStreamSynchronize", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_STREAM}},
    {"cuEventSynchronize", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_EVENT}},
    {"cuEventElapsedTime", {.traits = 0, .parameters = PARAMETERS_THIRD_EVENT}},
    {"cuStreamQuery", {.traits = TRAIT_QUERY, .parameters = PARAMETERS_STREAM}},
    {"cuEventQuery", {.traits = TRAIT_QUERY, .parameters = PARAMETERS_EVENT}},

    {"cuMemAlloc", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_POINTER_SIZE}},
    {"cuMemAllocHost", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_POINTER_SIZE}},
    {"cuMemAllocManaged", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_POINTER_SIZE}},
    {"cuMemAllocAsync", {.traits = 0, .parameters = PARAMETERS_POINTER_SIZE}},
    {"cuMemAllocFromPoolAsync", {.traits = 0, .parameters = PARAMETERS_POINTER_SIZE}},
    {"cuMemAllocPitch", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemHostAlloc", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_POINTER_SIZE}},
    {"cuMemHostRegister", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_POINTER_SIZE}},
    {"cuMemHostUnregister", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemFree*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemCreate", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_POINTER_SIZE}},
    {"cuMemRelease", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemMap", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemUnmap", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemSetAccess", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemPoolTrimTo", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuArrayCreate", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuArray3DCreate", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuArrayDestroy", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMipmappedArrayCreate", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMipmappedArrayDestroy", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemPoolCreate", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemPoolDestroy", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemPoolSetAccess", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemAddress*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemMapArrayAsync", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuDeviceGraphMemTrim", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},

    {"cuIpc*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMulticast*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuImportExternal*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuDestroyExternal*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuExternalMemoryGet*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemImport*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemExport*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemPoolImport*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemPoolExport*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuMemGetHandleForAddressRange", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuFlushGPUDirectRDMAWrites", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuGraphics*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuEGLStream*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},

    {"cuCtxCreate", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuCtxDestroy", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuCtxSetLimit", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuCtxEnablePeerAccess", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuDevicePrimaryCtxRetain", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuDevicePrimaryCtxReset", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuDevicePrimaryCtxRelease", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuCtxDisablePeerAccess", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuCtxResetPersistingL2Cache", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuCheckpointProcess*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuGreenCtxCreate", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuGreenCtxDestroy", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuGreenCtxStreamCreate", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuTexObjectCreate", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuTexObjectDestroy", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuSurfObjectCreate", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuSurfObjectDestroy", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuStreamCreate*", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuStreamDestroy", {.traits = 0, .parameters = PARAMETERS_STREAM}},
    {"cuMemGetInfo", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuModuleLoad*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuModuleUnload", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuModuleGetFunction", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuLibraryLoad*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuLibraryUnload", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuLibraryGetModule", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuLibraryGetGlobal", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuLibraryGetManaged", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuModuleGetGlobal", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuFuncLoad", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuLinkAdd*", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuLinkComplete", {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE}},
    {"cuStreamBeginCapture*",
     {.traits = 0, .parameters = PARAMETERS_STREAM, .purpose = PURPOSE_BEGIN_CAPTURE}},
    {"cuStreamEndCapture",
     {.traits = 0, .parameters = PARAMETERS_STREAM, .purpose = PURPOSE_END_CAPTURE}},
    {"cuGraphInstantiate*",
     {.traits = TRAIT_BLOCKS, .parameters = PARAMETERS_NONE, .purpose = PURPOSE_INSTANTIATE}},
    {"cuGraphUpload", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuGraphExec*", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuGraphNodeSet*", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuGraphAdd*", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuGraphRemoveDependencies", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuGraphKernelNodeSet*", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuGraphMemcpyNodeSet*", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuGraphMemsetNodeSet*", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuGraphHostNodeSet*", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuGraphClone", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuGraphDestroy*", {.traits = 0, .parameters = PARAMETERS_NONE}},
    {"cuProfilerStart",
     {.traits = 0, .parameters = PARAMETERS_NONE, .purpose = PURPOSE_OPEN_WINDOW}},
    {"cuProfilerStop",
     {.traits = 0, .parameters = PARAMETERS_NONE, .purpose = PURPOSE_CLOSE_WINDOW}},
};

/* The first match counts here too. */
static const struct {
    const char *family;
    enum call_memory memory;
} memory_uses[] = {
    {"cuLaunchKernel", LAUNCHES_KERNEL},
    {"cuLaunchCooperativeKernel", LAUNCHES_KERNEL},
    {"cuLaunchKernelEx", LAUNCHES_KERNEL_EX},
    {"cuMemcpy", COPIES},
    {"cuMemcpyAsync", COPIES},
    {"cuMemcpyHtoD*", COPIES},
    {"cuMemcpyDtoH*", COPIES},
    {"cuMemcpyDtoD*", COPIES},
    {"cuMemcpyPeer*", COPIES_PEER},
    {"cuMemcpy2D*", COPIES_2D},
    {"cuMemcpy3D", COPIES_3D},
    {"cuMemcpy3DAsync", COPIES_3D},
    {"cuMemcpyBatchAsync", COPIES_BATCH},
    {"cuMemsetD8*", FILLS_8},
    {"cuMemsetD16*", FILLS_16},
    {"cuMemsetD32*", FILLS_32},
    {"cuMemsetD2D*", FILLS_2D},
    {"cuMemAlloc", ALLOCATES},
    {"cuMemAllocPitch", ALLOCATES_PITCHED},
    {"cuMemAllocHost", ALLOCATES_PINNED},
    {"cuMemHostAlloc", ALLOCATES_PINNED},
    {"cuMemAllocManaged", ALLOCATES_MANAGED},
    {"cuMemAllocAsync", ALLOCATES_IN_STREAM},
    {"cuMemAllocFromPoolAsync", ALLOCATES_FROM_POOL},
    {"cuMemAddressReserve", RESERVES},
    {"cuMemHostRegister", REGISTERS},
    {"cuIpcOpenMemHandle", IMPORTS},
    {"cuMemPoolImportPointer", IMPORTS},
    {"cuExternalMemoryGetMappedBuffer", IMPORTS},
    {"cuIpcGetMemHandle", EXPORTS},
    {"cuMemPoolExportPointer", EXPORTS},
    {"cuMemFree", FREES},
    {"cuMemFreeHost", FREES},
    {"cuMemHostUnregister", FREES},
    {"cuMemAddressFree", FREES},
    {"cuIpcCloseMemHandle", FREES},
    {"cuMemFreeAsync", FREES_IN_STREAM},
    {"cuMemCreate", CREATES_BACKING},
    {"cuMemRelease", RELEASES_BACKING},
    {"cuMemMap", MAPS},
    {"cuMemUnmap", UNMAPS},
    {"cuMemPoolDestroy", DESTROYS_POOL},
    {"cuGraphInstantiate*", INSTANTIATES},
    {"cuGraphExecUpdate", UPDATES_GRAPH},
    {"cuGraphExecKernel*", UPDATES_GRAPH},
    {"cuGraphExecMem*", UPDATES_GRAPH},
    {"cuGraphExecNode*", UPDATES_GRAPH},
};

static bool is_of_family(const char *function, const char *family)
{
    size_t length = strcspn(family, "*");
    return strncmp(function, family, length) == 0 &&
           (family[length] || !function[length] || function[length] == '_');
}

/* The first versions of these calls took 32-bit addresses, and CUDA still lists them. */
static bool is_obsolete(const char *function)
{
    static const char *const early[] = {
        "cuMemAlloc",    "cuMemAllocPitch", "cuMemAllocHost", "cuMemFree",   "cuMemcpyHtoD*",
        "cuMemcpyDtoH*", "cuMemcpyDtoD*",   "cuMemcpy2D*",    "cuMemcpy3D*", "cuMemsetD*"};
    for (size_t i = 0; i < sizeof early / sizeof *early; i++)
        if (is_of_family(function, early[i]))
            return !strstr(function, "_v") &&
                   !(strstr(function, "Memset") && strstr(function, "Async"));
    return false;
}

static enum call_memory memory_use_of(const char *function)
{
    for (size_t i = 0; i < sizeof memory_uses / sizeof *memory_uses; i++)
        if (is_of_family(function, memory_uses[i].family))
            return is_obsolete(function) ? MEMORY_USE_NONE : memory_uses[i].memory;
    return MEMORY_USE_NONE;
}

struct chosen_call chosen_call_find(const char *function)
{
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        if (!is_of_family(function, families[i].family))
            continue;
        struct chosen_call call = families[i].call;
        call.traits |= TRAIT_CHOSEN | (strstr(function, "_pt") ? TRAIT_PER_THREAD : 0) |
                       (strstr(function, "Async") ? TRAIT_ASYNC : 0);
        call.memory = (uint8_t)memory_use_of(function);
        return call;
    }
    return (struct chosen_call){0};
}
