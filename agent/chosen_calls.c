#include "agent/chosen_calls.h"

#include <stdbool.h>
#include <string.h>

/* A name that ends in '*' stands for all that begin so. The first match counts. */
static const struct {
    const char *family;
    struct chosen_call call;
} families[] = {
    {"cuLaunchKernel", {TRAIT_LAUNCHES, PARAMETERS_FUNCTION}},
    {"cuLaunchKernelEx", {TRAIT_LAUNCHES, PARAMETERS_CONFIG_FUNCTION}},
    {"cuLaunchCooperativeKernel", {TRAIT_LAUNCHES, PARAMETERS_FUNCTION}},
    {"cuLaunchCooperativeKernelMultiDevice", {TRAIT_LAUNCHES, PARAMETERS_NONE}},
    {"cuLaunch", {TRAIT_LAUNCHES, PARAMETERS_NONE}},
    {"cuLaunchGrid*", {TRAIT_LAUNCHES, PARAMETERS_NONE}},
    {"cuMemBatchDecompressAsync", {TRAIT_LAUNCHES, PARAMETERS_NONE}},
    {"cuGraphLaunch", {TRAIT_LAUNCHES, PARAMETERS_SECOND_STREAM}},
    {"cuMemset*", {TRAIT_LAUNCHES, PARAMETERS_NONE}},
    {"cuMemcpy*", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemPrefetch*", {0, PARAMETERS_NONE}},
    {"cuMemDiscard*", {0, PARAMETERS_NONE}},
    {"cuMemAdvise", {0, PARAMETERS_NONE}},
    {"cuStreamAttachMemAsync", {0, PARAMETERS_NONE}},
    {"cuLaunchHostFunc", {TRAIT_ORDERS, PARAMETERS_STREAM}},
    {"cuStreamAddCallback", {TRAIT_ORDERS, PARAMETERS_STREAM}},

    {"cuEventRecord", {TRAIT_LAUNCHES, PARAMETERS_EVENT_STREAM}},
    {"cuEventRecordWithFlags", {TRAIT_LAUNCHES, PARAMETERS_EVENT_STREAM}},
    {"cuStreamWaitEvent", {TRAIT_ORDERS, PARAMETERS_STREAM_EVENT}},
    {"cuCtxRecordEvent", {TRAIT_LAUNCHES, PARAMETERS_CONTEXT_EVENT}},
    {"cuCtxWaitEvent", {TRAIT_ORDERS, PARAMETERS_CONTEXT_EVENT}},
    {"cuGreenCtxRecordEvent", {TRAIT_LAUNCHES, PARAMETERS_GREEN_CONTEXT_EVENT}},
    {"cuGreenCtxWaitEvent", {TRAIT_ORDERS, PARAMETERS_GREEN_CONTEXT_EVENT}},
    {"cuStreamWaitValue*", {TRAIT_ORDERS, PARAMETERS_STREAM_EVENT}},
    {"cuStreamWriteValue*", {TRAIT_LAUNCHES, PARAMETERS_STREAM_EVENT}},
    {"cuStreamBatchMemOp", {TRAIT_ORDERS, PARAMETERS_BATCH}},
    {"cuWaitExternalSemaphoresAsync", {TRAIT_ORDERS, PARAMETERS_WAITED_SEMAPHORES}},
    {"cuSignalExternalSemaphoresAsync", {TRAIT_LAUNCHES, PARAMETERS_SIGNALLED_SEMAPHORES}},

    {"cuCtxSynchronize_v2", {TRAIT_BLOCKS, PARAMETERS_CONTEXT}},
    {"cuCtxSynchronize", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuStreamSynchronize", {TRAIT_BLOCKS, PARAMETERS_STREAM}},
    {"cuEventSynchronize", {TRAIT_BLOCKS, PARAMETERS_EVENT}},
    {"cuEventElapsedTime", {0, PARAMETERS_THIRD_EVENT}},
    {"cuStreamQuery", {TRAIT_QUERY, PARAMETERS_STREAM}},
    {"cuEventQuery", {TRAIT_QUERY, PARAMETERS_EVENT}},

    {"cuMemAlloc", {TRAIT_BLOCKS, PARAMETERS_POINTER_SIZE}},
    {"cuMemAllocHost", {TRAIT_BLOCKS, PARAMETERS_POINTER_SIZE}},
    {"cuMemAllocManaged", {TRAIT_BLOCKS, PARAMETERS_POINTER_SIZE}},
    {"cuMemAllocAsync", {0, PARAMETERS_POINTER_SIZE}},
    {"cuMemAllocFromPoolAsync", {0, PARAMETERS_POINTER_SIZE}},
    {"cuMemAllocPitch", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemHostAlloc", {TRAIT_BLOCKS, PARAMETERS_POINTER_SIZE}},
    {"cuMemHostRegister", {TRAIT_BLOCKS, PARAMETERS_POINTER_SIZE}},
    {"cuMemHostUnregister", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemFree*", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemCreate", {TRAIT_BLOCKS, PARAMETERS_POINTER_SIZE}},
    {"cuMemRelease", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemMap", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemUnmap", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemSetAccess", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemPoolTrimTo", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuArrayCreate", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuArray3DCreate", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuArrayDestroy", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMipmappedArrayCreate", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMipmappedArrayDestroy", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemPoolCreate", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemPoolDestroy", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemPoolSetAccess", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemAddress*", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemMapArrayAsync", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuDeviceGraphMemTrim", {TRAIT_BLOCKS, PARAMETERS_NONE}},

    {"cuIpc*", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMulticast*", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuImportExternal*", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuDestroyExternal*", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuExternalMemoryGet*", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemImport*", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemExport*", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemPoolImport*", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemPoolExport*", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuMemGetHandleForAddressRange", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuFlushGPUDirectRDMAWrites", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuGraphics*", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuEGLStream*", {TRAIT_BLOCKS, PARAMETERS_NONE}},

    {"cuCtxCreate", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuCtxDestroy", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuCtxSetLimit", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuCtxEnablePeerAccess", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuDevicePrimaryCtxRetain", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuDevicePrimaryCtxReset", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuDevicePrimaryCtxRelease", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuCtxDisablePeerAccess", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuCtxResetPersistingL2Cache", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuCheckpointProcess*", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuGreenCtxCreate", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuGreenCtxDestroy", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuGreenCtxStreamCreate", {0, PARAMETERS_NONE}},
    {"cuTexObjectCreate", {0, PARAMETERS_NONE}},
    {"cuTexObjectDestroy", {0, PARAMETERS_NONE}},
    {"cuSurfObjectCreate", {0, PARAMETERS_NONE}},
    {"cuSurfObjectDestroy", {0, PARAMETERS_NONE}},
    {"cuStreamCreate*", {0, PARAMETERS_NONE}},
    {"cuStreamDestroy", {0, PARAMETERS_STREAM}},
    {"cuMemGetInfo", {0, PARAMETERS_NONE}},
    {"cuModuleLoad*", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuModuleUnload", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuModuleGetFunction", {0, PARAMETERS_NONE}},
    {"cuLibraryLoad*", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuLibraryUnload", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuLibraryGetModule", {0, PARAMETERS_NONE}},
    {"cuLibraryGetGlobal", {0, PARAMETERS_NONE}},
    {"cuLibraryGetManaged", {0, PARAMETERS_NONE}},
    {"cuModuleGetGlobal", {0, PARAMETERS_NONE}},
    {"cuFuncLoad", {0, PARAMETERS_NONE}},
    {"cuLinkAdd*", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuLinkComplete", {TRAIT_BLOCKS, PARAMETERS_NONE}},
    {"cuStreamBeginCapture*", {0, PARAMETERS_STREAM, PURPOSE_BEGIN_CAPTURE}},
    {"cuStreamEndCapture", {0, PARAMETERS_STREAM, PURPOSE_END_CAPTURE}},
    {"cuGraphInstantiate*", {TRAIT_BLOCKS, PARAMETERS_NONE, PURPOSE_INSTANTIATE}},
    {"cuGraphUpload", {0, PARAMETERS_NONE}},
    {"cuGraphExec*", {0, PARAMETERS_NONE}},
    {"cuGraphNodeSet*", {0, PARAMETERS_NONE}},
    {"cuGraphAdd*", {0, PARAMETERS_NONE}},
    {"cuGraphRemoveDependencies", {0, PARAMETERS_NONE}},
    {"cuGraphKernelNodeSet*", {0, PARAMETERS_NONE}},
    {"cuGraphMemcpyNodeSet*", {0, PARAMETERS_NONE}},
    {"cuGraphMemsetNodeSet*", {0, PARAMETERS_NONE}},
    {"cuGraphHostNodeSet*", {0, PARAMETERS_NONE}},
    {"cuGraphClone", {0, PARAMETERS_NONE}},
    {"cuGraphDestroy*", {0, PARAMETERS_NONE}},
    {"cuProfilerStart", {0, PARAMETERS_NONE, PURPOSE_OPEN_WINDOW}},
    {"cuProfilerStop", {0, PARAMETERS_NONE, PURPOSE_CLOSE_WINDOW}},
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
