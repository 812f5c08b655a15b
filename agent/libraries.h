/* CUPTI and the CUDA driver, found at run time so that the agent links to neither. */
#pragma once

#include "base/error.h"

#include <cupti.h>
#include <cupti_pcsampling.h>
#include <cupti_profiler_target.h>

#define CUPTI_FUNCTIONS(each)                                                                      \
    each(GetVersion) each(GetResultString) each(GetCallbackName) each(GetDeviceId)                 \
        each(GetStreamIdEx) each(SetThreadIdType) each(Subscribe) each(Unsubscribe)                \
            each(EnableCallback) each(ActivityEnable) each(ActivityDisable) each(ActivityFlushAll) \
                each(ActivityGetNextRecord) each(ActivityGetNumDroppedRecords)                     \
                    each(ActivityRegisterCallbacks) each(ActivityRegisterTimestampCallback)        \
                        each(ActivitySetAttribute) each(ActivityEnableAndDump)                     \
                            each(GetGraphNodeId) each(GetContextId) each(ActivityGetAttribute)     \
                                each(EnableAllDomains)

#define CUPTI_SAMPLING_FUNCTIONS(each)                                                           \
    each(PCSamplingEnable) each(PCSamplingDisable) each(PCSamplingGetData)                       \
        each(PCSamplingGetNumStallReasons) each(PCSamplingGetStallReasons)                       \
            each(PCSamplingSetConfigurationAttribute) each(GetCubinCrc) each(ProfilerInitialize) \
                each(ProfilerGetCounterAvailability)

/* cupti.Subscribe is cuptiSubscribe, and so on. */
struct cupti_library {
#define DECLARE(name) __typeof__(cupti##name) *(name);
    CUPTI_FUNCTIONS(DECLARE)
    CUPTI_SAMPLING_FUNCTIONS(DECLARE)
#undef DECLARE
    CUptiResult (*GetGraphExecId)(CUgraphExec graph, uint32_t *id); /* NULL before 12.3 */
    uint32_t version;
    bool can_sample; /* otherwise the functions for that may be NULL */
};

/* Any of these may be NULL. */
struct driver_library {
    __typeof__(cuDeviceGetAttribute) *get_attribute;
    __typeof__(cuDeviceGetName) *get_name;
    __typeof__(cuDeviceGetUuid) *get_uuid;
    __typeof__(cuDeviceTotalMem) *get_memory;
    __typeof__(cuFuncGetAttribute) *get_function_attribute;
    __typeof__(cuKernelGetAttribute) *get_kernel_attribute;
    __typeof__(cuDeviceGetCount) *get_count;
    __typeof__(cuDevicePrimaryCtxGetState) *get_context_state;
    __typeof__(cuStreamGetCtx) *get_stream_context;
    CUresult (*get_green_context)(CUcontext *context, void *green); /* cuCtxFromGreenCtx */
    __typeof__(cuPointerGetAttributes) *get_pointer_attributes;
    __typeof__(cuMemPoolGetAttribute) *get_pool_attribute;
    __typeof__(cuDeviceGetGraphMemAttribute) *get_graph_memory;
    __typeof__(cuThreadExchangeStreamCaptureMode) *exchange_capture_mode;
    /* From CUDA 12.4: cuFuncGetParamInfo and cuKernelGetParamInfo. */
    CUresult (*get_parameter[2])(void *handle, size_t index, size_t *offset, size_t *size);
    __typeof__(cuGraphGetNodes) *get_nodes;
    __typeof__(cuGraphNodeGetType) *get_node_type;
    __typeof__(cuGraphKernelNodeGetParams) *get_kernel_node;
    __typeof__(cuGraphMemcpyNodeGetParams) *get_copy_node;
    __typeof__(cuGraphMemsetNodeGetParams) *get_fill_node;
    /* From CUDA 12.3: cuFuncGetName and cuKernelGetName. */
    CUresult (*get_symbol[2])(const char **symbol, void *handle);
    int version;
};

extern struct cupti_library cupti;
extern struct driver_library driver;

/* Fills both tables. Call it only once CUDA is initializing: loading our choice of CUPTI any
 * earlier could take the place of the copy that the program ships. */
bool libraries_load(struct error *error);

/* Like dlsym, whose result ISO C cannot convert to a function pointer. */
bool libraries_resolve(void *library, const char *name, void *function_pointer);

/* Returns whether `result` is success, and otherwise describes it. */
bool cupti_check(CUptiResult result, const char *what, struct error *error);
