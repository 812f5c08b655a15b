#include "viewer-cli/import/call_ids.h"

#include "base/array.h"

/* clang-format off */
static const char *const runtime_names[] = {
    [4] = "cudaGetDeviceProperties", [13] = "cudaLaunch", [16] = "cudaSetDevice",
    [20] = "cudaMalloc", [21] = "cudaMallocPitch", [22] = "cudaFree", [23] = "cudaMallocArray",
    [24] = "cudaFreeArray", [25] = "cudaMallocHost", [26] = "cudaFreeHost",
    [27] = "cudaHostAlloc", [30] = "cudaMemGetInfo", [31] = "cudaMemcpy", [32] = "cudaMemcpy2D",
    [39] = "cudaMemcpyToSymbol", [40] = "cudaMemcpyFromSymbol", [41] = "cudaMemcpyAsync",
    [44] = "cudaMemcpy2DAsync", [47] = "cudaMemcpyToSymbolAsync",
    [48] = "cudaMemcpyFromSymbolAsync", [49] = "cudaMemset", [50] = "cudaMemset2D",
    [51] = "cudaMemsetAsync", [52] = "cudaMemset2DAsync", [126] = "cudaThreadSynchronize",
    [129] = "cudaStreamCreate", [130] = "cudaStreamDestroy", [131] = "cudaStreamSynchronize",
    [132] = "cudaStreamQuery", [135] = "cudaEventRecord", [137] = "cudaEventSynchronize",
    [138] = "cudaEventQuery", [142] = "cudaMemset3D", [143] = "cudaMemset3DAsync",
    [144] = "cudaMemcpy3D", [145] = "cudaMemcpy3DAsync", [147] = "cudaStreamWaitEvent",
    [152] = "cudaHostRegister", [153] = "cudaHostUnregister",
    [155] = "cudaDeviceEnablePeerAccess", [160] = "cudaMemcpyPeer", [161] = "cudaMemcpyPeerAsync",
    [164] = "cudaDeviceReset", [165] = "cudaDeviceSynchronize", [197] = "cudaStreamAddCallback",
    [198] = "cudaStreamCreateWithFlags", [201] = "cudaStreamDestroy",
    [202] = "cudaStreamCreateWithPriority", [206] = "cudaMallocManaged",
    [211] = "cudaLaunchKernel", [213] = "cudaLaunch", [214] = "cudaLaunchKernel",
    [215] = "cudaMemcpy", [216] = "cudaMemcpy2D", [223] = "cudaMemcpyToSymbol",
    [224] = "cudaMemcpyFromSymbol", [225] = "cudaMemcpyAsync", [228] = "cudaMemcpy2DAsync",
    [231] = "cudaMemcpyToSymbolAsync", [232] = "cudaMemcpyFromSymbolAsync", [233] = "cudaMemset",
    [234] = "cudaMemset2D", [235] = "cudaMemsetAsync", [236] = "cudaMemset2DAsync",
    [239] = "cudaStreamSynchronize", [240] = "cudaStreamQuery", [242] = "cudaEventRecord",
    [243] = "cudaMemset3D", [244] = "cudaMemset3DAsync", [245] = "cudaMemcpy3D",
    [246] = "cudaMemcpy3DAsync", [247] = "cudaStreamWaitEvent", [248] = "cudaStreamAddCallback",
    [269] = "cudaLaunchCooperativeKernel", [270] = "cudaLaunchCooperativeKernel",
    [272] = "cudaLaunchCooperativeKernelMultiDevice", [284] = "cudaLaunchHostFunc",
    [285] = "cudaLaunchHostFunc", [310] = "cudaGraphInstantiate", [311] = "cudaGraphLaunch",
    [312] = "cudaGraphLaunch", [315] = "cudaStreamBeginCapture", [316] = "cudaStreamBeginCapture",
    [319] = "cudaStreamEndCapture", [320] = "cudaStreamEndCapture", [373] = "cudaMallocAsync",
    [374] = "cudaMallocAsync", [375] = "cudaFreeAsync", [376] = "cudaFreeAsync",
};
static const char *const driver_names[] = {
    [1] = "cuInit", [10] = "cuCtxCreate", [17] = "cuCtxSynchronize", [18] = "cuModuleLoad",
    [19] = "cuModuleLoadData", [20] = "cuModuleLoadDataEx", [21] = "cuModuleLoadFatBinary",
    [29] = "cuMemAlloc", [33] = "cuMemFree", [38] = "cuMemFreeHost", [39] = "cuMemHostAlloc",
    [43] = "cuMemcpyHtoD", [45] = "cuMemcpyDtoH", [47] = "cuMemcpyDtoD",
    [60] = "cuMemcpyHtoDAsync", [62] = "cuMemcpyDtoHAsync", [64] = "cuMemcpyDtoDAsync",
    [71] = "cuMemsetD8", [75] = "cuMemsetD32", [119] = "cuEventRecord", [120] = "cuEventQuery",
    [121] = "cuEventSynchronize", [124] = "cuStreamCreate", [125] = "cuStreamQuery",
    [126] = "cuStreamSynchronize", [216] = "cuMemsetD8Async", [220] = "cuMemsetD32Async",
    [235] = "cuCtxCreate", [243] = "cuMemAlloc", [245] = "cuMemFree", [248] = "cuMemcpy",
    [249] = "cuMemsetD8", [251] = "cuMemsetD32", [271] = "cuMemHostAlloc", [276] = "cuMemcpyHtoD",
    [277] = "cuMemcpyHtoDAsync", [278] = "cuMemcpyDtoH", [279] = "cuMemcpyDtoHAsync",
    [280] = "cuMemcpyDtoD", [281] = "cuMemcpyDtoDAsync", [295] = "cuStreamWaitEvent",
    [305] = "cuMemcpy", [306] = "cuMemcpyAsync", [307] = "cuLaunchKernel", [318] = "cuMemcpyPeer",
    [319] = "cuMemcpyPeerAsync", [346] = "cuStreamAddCallback",
    [386] = "cuDevicePrimaryCtxRetain", [397] = "cuMemcpyHtoD", [398] = "cuMemcpyDtoH",
    [399] = "cuMemcpyDtoD", [408] = "cuMemcpy", [409] = "cuMemcpyPeer", [411] = "cuMemsetD8",
    [413] = "cuMemsetD32", [418] = "cuMemcpyAsync", [421] = "cuMemcpyHtoDAsync",
    [422] = "cuMemcpyDtoHAsync", [423] = "cuMemcpyDtoDAsync", [426] = "cuMemcpyPeerAsync",
    [428] = "cuMemsetD8Async", [430] = "cuMemsetD32Async", [436] = "cuStreamWaitEvent",
    [437] = "cuStreamAddCallback", [439] = "cuStreamQuery", [440] = "cuStreamSynchronize",
    [441] = "cuEventRecord", [442] = "cuLaunchKernel", [477] = "cuLaunchCooperativeKernel",
    [478] = "cuLaunchCooperativeKernel", [514] = "cuGraphLaunch", [515] = "cuGraphLaunch",
    [527] = "cuLaunchHostFunc", [528] = "cuLaunchHostFunc",
};
/* clang-format on */

const char *call_ids_name(bool of_driver, uint32_t id)
{
    if (of_driver)
        return id < COUNT_OF(driver_names) ? driver_names[id] : NULL;
    return id < COUNT_OF(runtime_names) ? runtime_names[id] : NULL;
}
