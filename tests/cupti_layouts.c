/* Where the agent expects each field that it reads from CUPTI. One binary serves all versions only
 * if this compiles against the headers of each; scripts/check-cupti sees to that. */
#include <assert.h>
#include <stddef.h>

#include <cupti.h>
#include <cupti_pcsampling.h>

#define AT(type, field, offset) static_assert(offsetof(type, field) == (offset), #type "." #field)
#define IS(name, value) static_assert((name) == (value), #name)

AT(CUpti_ActivityKernel9, cacheConfig, 4);
AT(CUpti_ActivityKernel9, registersPerThread, 6);
AT(CUpti_ActivityKernel9, start, 16);
AT(CUpti_ActivityKernel9, end, 24);
AT(CUpti_ActivityKernel9, deviceId, 40);
AT(CUpti_ActivityKernel9, contextId, 44);
AT(CUpti_ActivityKernel9, streamId, 48);
AT(CUpti_ActivityKernel9, gridX, 52);
AT(CUpti_ActivityKernel9, blockX, 64);
AT(CUpti_ActivityKernel9, staticSharedMemory, 76);
AT(CUpti_ActivityKernel9, dynamicSharedMemory, 80);
AT(CUpti_ActivityKernel9, localMemoryPerThread, 84);
AT(CUpti_ActivityKernel9, correlationId, 92);
AT(CUpti_ActivityKernel9, name, 104);
AT(CUpti_ActivityKernel9, launchType, 136);
AT(CUpti_ActivityKernel9, isSharedMemoryCarveoutRequested, 137);
AT(CUpti_ActivityKernel9, sharedMemoryExecuted, 140);
AT(CUpti_ActivityKernel9, graphNodeId, 144);
AT(CUpti_ActivityKernel9, graphId, 156);
AT(CUpti_ActivityKernel9, channelID, 168);
AT(CUpti_ActivityKernel9, channelType, 172);
AT(CUpti_ActivityKernel9, clusterX, 176);
AT(CUpti_ActivityKernel9, localMemoryTotal_v2, 192);
AT(CUpti_ActivityKernel9, maxActiveClusters, 204);
AT(CUpti_ActivityMemcpy5, copyKind, 4);
AT(CUpti_ActivityMemcpy5, srcKind, 5);
AT(CUpti_ActivityMemcpy5, dstKind, 6);
AT(CUpti_ActivityMemcpy5, bytes, 8);
AT(CUpti_ActivityMemcpy5, start, 16);
AT(CUpti_ActivityMemcpy5, end, 24);
AT(CUpti_ActivityMemcpy5, deviceId, 32);
AT(CUpti_ActivityMemcpy5, contextId, 36);
AT(CUpti_ActivityMemcpy5, streamId, 40);
AT(CUpti_ActivityMemcpy5, correlationId, 44);
AT(CUpti_ActivityMemcpy5, graphNodeId, 64);
AT(CUpti_ActivityMemcpy5, graphId, 72);
AT(CUpti_ActivityMemcpy5, channelID, 76);
AT(CUpti_ActivityMemcpy5, channelType, 80);
AT(CUpti_ActivityMemcpyPtoP4, copyKind, 4);
AT(CUpti_ActivityMemcpyPtoP4, srcKind, 5);
AT(CUpti_ActivityMemcpyPtoP4, dstKind, 6);
AT(CUpti_ActivityMemcpyPtoP4, bytes, 8);
AT(CUpti_ActivityMemcpyPtoP4, start, 16);
AT(CUpti_ActivityMemcpyPtoP4, end, 24);
AT(CUpti_ActivityMemcpyPtoP4, deviceId, 32);
AT(CUpti_ActivityMemcpyPtoP4, contextId, 36);
AT(CUpti_ActivityMemcpyPtoP4, streamId, 40);
AT(CUpti_ActivityMemcpyPtoP4, correlationId, 60);
AT(CUpti_ActivityMemcpyPtoP4, graphNodeId, 72);
AT(CUpti_ActivityMemcpyPtoP4, graphId, 80);
AT(CUpti_ActivityMemcpyPtoP4, channelID, 84);
AT(CUpti_ActivityMemcpyPtoP4, channelType, 88);
AT(CUpti_ActivityMemset4, bytes, 8);
AT(CUpti_ActivityMemset4, start, 16);
AT(CUpti_ActivityMemset4, end, 24);
AT(CUpti_ActivityMemset4, deviceId, 32);
AT(CUpti_ActivityMemset4, contextId, 36);
AT(CUpti_ActivityMemset4, streamId, 40);
AT(CUpti_ActivityMemset4, correlationId, 44);
AT(CUpti_ActivityMemset4, memoryKind, 50);
AT(CUpti_ActivityMemset4, graphNodeId, 64);
AT(CUpti_ActivityMemset4, graphId, 72);
AT(CUpti_ActivityMemset4, channelID, 76);
AT(CUpti_ActivityMemset4, channelType, 80);
AT(CUpti_ActivityStream, contextId, 4);
AT(CUpti_ActivityStream, streamId, 8);
AT(CUpti_ActivityStream, priority, 12);
AT(CUpti_ActivityStream, flag, 16);
AT(CUpti_ActivityContext, contextId, 4);
AT(CUpti_ActivityContext, deviceId, 8);
AT(CUpti_ActivityContext, nullStreamId, 14);
AT(CUpti_ActivityOverhead, overheadKind, 4);
AT(CUpti_ActivityOverhead, objectKind, 8);
AT(CUpti_ActivityOverhead, objectId, 12);
AT(CUpti_ActivityOverhead, start, 24);
AT(CUpti_ActivityOverhead, end, 32);
AT(CUpti_CallbackData, callbackSite, 0);
AT(CUpti_CallbackData, functionParams, 16);
AT(CUpti_CallbackData, functionReturnValue, 24);
AT(CUpti_CallbackData, symbolName, 32);
AT(CUpti_CallbackData, context, 40);
AT(CUpti_CallbackData, contextUid, 48);
AT(CUpti_CallbackData, correlationId, 64);
AT(CUpti_ResourceData, context, 0);
AT(CUpti_ResourceData, resourceDescriptor, 16);
AT(CUpti_ModuleResourceData, cubinSize, 8);
AT(CUpti_ModuleResourceData, pCubin, 16);
AT(CUpti_GraphData, node, 16);
AT(CUpti_GraphData, dependency, 40);
AT(CUlaunchConfig, attrs, 40);
AT(CUlaunchConfig, numAttrs, 48);
AT(CUpti_PCSamplingPCData, cubinCrc, 8);
AT(CUpti_PCSamplingPCData, pcOffset, 16);
AT(CUpti_PCSamplingPCData, functionIndex, 24);
AT(CUpti_PCSamplingPCData, functionName, 32);
AT(CUpti_PCSamplingPCData, stallReasonCount, 40);
AT(CUpti_PCSamplingPCData, stallReason, 48);
IS(sizeof(CUpti_PCSamplingPCData), CUPTI_API_VERSION >= 22 ? 64 : 56);
AT(CUpti_PCSamplingData, totalNumPcs, 32);
AT(CUpti_PCSamplingData, remainingNumPcs, 40);
AT(CUpti_PCSamplingData, pPcData, 56);
IS(sizeof(CUpti_PCSamplingConfigurationInfo), 32);

#if CUPTI_API_VERSION >= 22
AT(CUpti_ActivityContext2, parentContextId, 16);
AT(CUpti_ActivityContext2, isGreenContext, 20);
AT(CUpti_ActivityContext2, numMultiprocessors, 22);
AT(CUpti_ActivityOverhead2, correlationId, 40);
#endif

IS(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, 10);
IS(CUPTI_ACTIVITY_KIND_MEMCPY2, 22);
IS(CUPTI_ACTIVITY_KIND_STREAM, 37);
IS(CUPTI_ACTIVITY_KIND_OVERHEAD, 17);
IS(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, 5);
IS(CUPTI_CBID_RESOURCE_MODULE_LOADED, 6);
IS(CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED, 15);
IS(CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED, 39);
