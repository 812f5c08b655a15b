/* CUPTI's sampling of program counters, as its header describes it. */
#include "base/array.h"
#include "tests/double/double.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include <cupti_pcsampling.h>
#include <cupti_profiler_target.h>

enum {
    MOST_QUEUED = 1 << 16,
    MOST_SYMBOLS = 64,
    FIRST_INDEX = 5, /* the counters' indices are not their places in the list */
};

static const char *const states[] = {"barrier",
                                     "branch_resolving",
                                     "dispatch_stall",
                                     "drain",
                                     "gmma",
                                     "imc_miss",
                                     "lg_throttle",
                                     "long_scoreboard",
                                     "math_pipe_throttle",
                                     "membar",
                                     "mio_throttle",
                                     "misc",
                                     "no_instructions",
                                     "not_selected",
                                     "selected",
                                     "short_scoreboard",
                                     "sleeping",
                                     "tex_throttle",
                                     "wait"};

struct place {
    uint64_t cubin, offset;
    uint32_t symbol, state, samples, idle_samples;
};

static struct {
    pthread_mutex_t lock;
    bool is_enabled;
    CUpti_PCSamplingData *configured;
    uint64_t cubin;
    char symbols[MOST_SYMBOLS][128];
    bool is_unknown[MOST_SYMBOLS];
    struct place queued[MOST_QUEUED];
    size_t count;
} sampler = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool is_sampling(const char *how)
{
    const char *chosen = getenv("SAMPLING");
    return chosen && strcmp(chosen, how) == 0;
}

static uint32_t index_of(const char *symbol)
{
    uint32_t index = 0;
    while (index + 1 < MOST_SYMBOLS && *sampler.symbols[index] &&
           strcmp(sampler.symbols[index], symbol) != 0)
        index++;
    if (!*sampler.symbols[index])
        snprintf(sampler.symbols[index], sizeof *sampler.symbols, "%s", symbol);
    return index;
}

void cupti_note_recorded(const char *symbol)
{
    pthread_mutex_lock(&sampler.lock);
    if (!sampler.is_enabled)
        sampler.is_unknown[index_of(symbol)] = true;
    pthread_mutex_unlock(&sampler.lock);
}

void cupti_add_samples(const char *symbol, uint64_t offset, const char *state, uint32_t samples,
                       uint32_t idle_samples)
{
    pthread_mutex_lock(&sampler.lock);
    struct place place = {
        .cubin = sampler.cubin, .offset = offset, .samples = samples, .idle_samples = idle_samples};
    while (strcmp(states[place.state], state) != 0)
        place.state++;
    place.symbol = index_of(symbol);
    if (sampler.is_enabled && !sampler.is_unknown[place.symbol] && sampler.count < MOST_QUEUED)
        sampler.queued[sampler.count++] = place;
    pthread_mutex_unlock(&sampler.lock);
}

static void deliver(CUpti_PCSamplingData *data)
{
    for (data->totalNumPcs = 0; sampler.count && data->totalNumPcs < data->collectNumPcs;) {
        const struct place *place = &sampler.queued[--sampler.count];
        CUpti_PCSamplingPCData *to = &data->pPcData[data->totalNumPcs++];
        to->cubinCrc = place->cubin;
        to->pcOffset = place->offset;
        to->functionIndex = place->symbol;
        to->functionName = sampler.symbols[place->symbol];
        to->stallReasonCount = 2;
        to->stallReason[0] =
            (CUpti_PCSamplingStallReason){FIRST_INDEX + 2 * place->state, place->samples};
        to->stallReason[1] =
            (CUpti_PCSamplingStallReason){FIRST_INDEX + 2 * place->state + 1, place->idle_samples};
    }
    data->remainingNumPcs = sampler.count;
}

CUptiResult cuptiGetCubinCrc(CUpti_GetCubinCrcParams *call)
{
    call->cubinCrc = 1;
    for (size_t i = 0; i < call->cubinSize; i++)
        call->cubinCrc = 31 * call->cubinCrc + ((const uint8_t *)call->cubin)[i];
    sampler.cubin = call->cubinCrc;
    return CUPTI_SUCCESS;
}

bool cupti_is_sampling(void)
{
    pthread_mutex_lock(&sampler.lock);
    bool is_enabled = sampler.is_enabled;
    pthread_mutex_unlock(&sampler.lock);
    return is_enabled;
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *call)
{
    return call->structSize ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiProfilerGetCounterAvailability(CUpti_Profiler_GetCounterAvailability_Params *call)
{
    call->counterAvailabilityImageSize = 1;
    return call->pCounterAvailabilityImage && is_sampling("taken") ? CUPTI_ERROR_HARDWARE_BUSY
                                                                   : CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingEnable(CUpti_PCSamplingEnableParams *call)
{
    if (is_sampling("forbidden"))
        return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
    pthread_mutex_lock(&sampler.lock);
    bool ok = call->ctx && !sampler.is_enabled;
    sampler.is_enabled = true;
    pthread_mutex_unlock(&sampler.lock);
    return ok ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION;
}

CUptiResult cuptiPCSamplingDisable(CUpti_PCSamplingDisableParams *call)
{
    pthread_mutex_lock(&sampler.lock);
    if (sampler.configured)
        deliver(sampler.configured);
    sampler.configured = NULL;
    sampler.is_enabled = false;
    sampler.count = 0;
    pthread_mutex_unlock(&sampler.lock);
    return call->ctx ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiPCSamplingGetNumStallReasons(CUpti_PCSamplingGetNumStallReasonsParams *call)
{
    *call->numStallReasons = 1 + 2 * COUNT_OF(states);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetStallReasons(CUpti_PCSamplingGetStallReasonsParams *call)
{
    call->stallReasonIndex[0] = 0;
    snprintf(call->stallReasons[0], CUPTI_STALL_REASON_STRING_SIZE, "smsp__pcsamp_sample_count");
    for (uint32_t i = 0; i + 1 < call->numStallReasons; i++) {
        call->stallReasonIndex[i + 1] = FIRST_INDEX + i;
        snprintf(call->stallReasons[i + 1], CUPTI_STALL_REASON_STRING_SIZE,
                 "smsp__pcsamp_warps_issue_stalled_%s%s", states[i / 2],
                 i % 2 ? "_not_issued" : "");
    }
    return CUPTI_SUCCESS;
}

/* It refuses the mode that would serialize the program. */
CUptiResult cuptiPCSamplingSetConfigurationAttribute(CUpti_PCSamplingConfigurationInfoParams *call)
{
    bool ok = true;
    pthread_mutex_lock(&sampler.lock);
    for (size_t i = 0; i < call->numAttributes; i++) {
        const CUpti_PCSamplingConfigurationInfo *info = &call->pPCSamplingConfigurationInfo[i];
        if (info->attributeType == CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER)
            sampler.configured = info->attributeData.samplingDataBufferData.samplingDataBuffer;
        else if (info->attributeType == CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE)
            ok = info->attributeData.collectionModeData.collectionMode ==
                 CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS;
    }
    pthread_mutex_unlock(&sampler.lock);
    return ok ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiPCSamplingGetData(CUpti_PCSamplingGetDataParams *call)
{
    pthread_mutex_lock(&sampler.lock);
    bool ok = sampler.configured;
    if (ok && !is_sampling("late"))
        deliver(call->pcSamplingData);
    pthread_mutex_unlock(&sampler.lock);
    return ok ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION;
}
